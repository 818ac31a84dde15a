import { family } from "../store";

/** The label that a number key stands for: 1 to 9 for the family's words, and 0 for none. */
export function labelForKey(event: KeyboardEvent) {
  const current = family.value;
  if (!current || event.ctrlKey || event.metaKey || event.repeat || !/^\d$/.test(event.key)) return;
  const word = event.key === "0" ? null : current.words[Number(event.key) - 1]?.word;
  return word === undefined ? undefined : { family: current.name, word };
}

export const isUnlabelKey = (event: KeyboardEvent) => ["Backspace", "Delete"].includes(event.key);
