import type { Family } from "./api";

export const number = (value: number) => value.toLocaleString("en");
export const count = (value: number, noun: string) =>
  `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const percent = (value: number | null) =>
  value === null ? "–" : `${Math.round(100 * value)}%`;

/** Such as 1:05.5. */
export function clock(seconds = 0) {
  const tenths = Math.round(10 * seconds);
  return `${Math.floor(tenths / 600)}:${((tenths % 600) / 10).toFixed(1).padStart(4, "0")}`;
}

export const sentence = (text: string) => `${text.charAt(0).toUpperCase()}${text.slice(1)}.`;

/** A label in words. Null is none of the family's words. */
export const spoken = (word: string | null, family?: Family) =>
  word ?? (family && !family.choice ? `not ${family.name}` : "none of these");

/** A family's labels. Beside a normal word, a photo that has none of the others is unusual. */
export const labelsOf = (family: Family, words = family.words.map(({ word }) => word)) =>
  family.normal ? words : [...words, null];

/** Words are the user's, so "constructor" must not find what every object has. */
export const own = <T>(record: Record<string, T> | undefined, key: string | undefined) =>
  record && key !== undefined && Object.hasOwn(record, key) ? record[key] : undefined;
