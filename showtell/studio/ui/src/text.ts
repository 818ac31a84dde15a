import type { Family } from "./api";

export const number = (value: number) => value.toLocaleString("en");
export const count = (value: number, noun: string) =>
  `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
export const percent = (value: number | null) =>
  value === null ? "–" : `${Math.round(100 * value)}%`;

export const sentence = (text: string) => `${text.charAt(0).toUpperCase()}${text.slice(1)}.`;

/** A label in words. Null is none of the family's words. */
export const spoken = (word: string | null, family?: Family) =>
  word ?? (family && !family.choice ? `not ${family.name}` : "none of these");

/** Words are the user's, so "constructor" must not find what every object has. */
export const own = <T>(record: Record<string, T> | undefined, key: string | undefined) =>
  record && key !== undefined && Object.hasOwn(record, key) ? record[key] : undefined;
