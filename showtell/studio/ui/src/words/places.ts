// Each word's place in its family, which gives it its number key and its colour. A place is kept
// while other words come and go, so that a remembered key never teaches another word.
import { effect, signal } from "@preact/signals";
import type { Family } from "../api";
import { state } from "../store";

export const KEYED = 9;

/** `order` also has the words that are gone, whose places wait for an undo. */
type Places = { order: string[]; words: string[] };
const places = signal<ReadonlyMap<string, string[]>>(new Map());

const storeOf = (family: Family) => `places/${state.peek()?.name}/${family.name}`;

function arranged(family: Family, old: Places): string[] {
  const words = family.words.map(({ word }) => word);
  const [gone, alsoGone] = old.words.filter((word) => !words.includes(word));
  const commonest = family.words
    .filter(({ word }) => !old.order.includes(word))
    .toSorted((a, b) => b.matches - a.matches || b.taught - a.taught)
    .map(({ word }) => word);
  const renamed = gone !== undefined && alsoGone === undefined && commonest.length === 1;
  if (renamed) return old.order.with(old.order.indexOf(gone), commonest[0] as string);
  const keyed = new Set(commonest.splice(0, Math.max(0, KEYED - old.order.length)));
  return [...old.order, ...words.filter((word) => keyed.has(word)), ...commonest];
}

function keep(family: Family, order: string[]) {
  const kept: Places = { order, words: family.words.map(({ word }) => word) };
  localStorage.setItem(storeOf(family), JSON.stringify(kept));
  places.value = new Map(places.peek()).set(family.name, order);
}

effect(() => {
  for (const family of state.value?.families ?? []) {
    const old: Places | null = JSON.parse(localStorage.getItem(storeOf(family)) ?? "null");
    // Another file may have had this name.
    const related = old && family.words.filter(({ word }) => old.order.includes(word)).length;
    keep(family, arranged(family, related ? old : { order: [], words: [] }));
  }
});

const orderOf = (family: Family | undefined) => (family && places.value.get(family.name)) ?? [];

/** From 0, or -1 for a word of another family. */
export const placeOf = (word: string, family: Family | undefined) => orderOf(family).indexOf(word);

export function keyOf(word: string, family: Family): number | undefined {
  const place = placeOf(word, family);
  return place >= 0 && place < KEYED ? place + 1 : undefined;
}

export const byPlace = (family: Family) =>
  orderOf(family).filter((word) => family.words.some((one) => one.word === word));

/** The word that had the key takes this word's place. */
export function giveKey(word: string, family: Family, key: number) {
  const order = orderOf(family);
  const other = order[key - 1];
  if (other) keep(family, order.with(order.indexOf(word), other).with(key - 1, word));
}

export const keysInUse = (family: Family) => Math.min(KEYED, orderOf(family).length);
