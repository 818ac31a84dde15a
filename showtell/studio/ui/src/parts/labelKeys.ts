import { family } from "../store";
import { byPlace, keyOf } from "../words/places";

/** Quicker than this, the next photo cannot have been looked at. */
const DOUBLE_PRESS_MS = 400;

let last = { key: "", time: 0, doubled: false };
const note = (key: string) => {
  const time = Date.now();
  last = { key, time, doubled: key === last.key && time - last.time < DOUBLE_PRESS_MS };
};
addEventListener("keydown", (event) => note(event.key), true);
addEventListener("pointerdown", () => note(""), true);

/** A key that is held or pressed twice must not go on to the next photo. */
export const isMeant = (event: KeyboardEvent) =>
  !(event.ctrlKey || event.metaKey || event.repeat || last.doubled);

/** The label that a number key stands for: 1 to 9 for the family's words, and 0 for none. */
export function labelForKey(event: KeyboardEvent) {
  const current = family.value;
  if (!current || !isMeant(event) || !/^\d$/.test(event.key)) return;
  const key = Number(event.key);
  const word = key ? byPlace(current).find((one) => keyOf(one, current) === key) : null;
  if (word === undefined || (word === null && current.normal)) return;
  return { family: current.name, word };
}

export const isUnlabelKey = (event: KeyboardEvent) =>
  ["Backspace", "Delete"].includes(event.key) && isMeant(event);
