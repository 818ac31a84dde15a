// What the server last said, and the changes that are sent to it.
import { computed, signal } from "@preact/signals";
import {
  type Added,
  type ApiError,
  address,
  type BoxLabel,
  type Changed,
  type Corners,
  type Label,
  messageOf,
  post,
  request,
  type State,
} from "./api";
import { route } from "./route";
import { count, spoken } from "./text";

const POLL_MS = 700;

export const state = signal<State>();
export const failure = signal<ApiError>();
export const saving = signal(0);
export const version = computed(() => state.value?.version);
export const families = computed(() => state.value?.families ?? []);
/** Whether the words are of objects in photos, so that a label belongs to a box. */
export const objects = computed(() => state.value?.objects ?? false);
/** The family that the grid is sorted by, and that the number keys label. */
export const family = computed(
  () => families.value.find((one) => one.name === route.value.family) ?? families.value[0],
);

export type Toast = { text: string; notes?: string[]; bad?: boolean; undoes?: number };
export const toast = signal<Toast>();

export type Open =
  | { dialog: "tell" | "define" | "keys" | "sidebar"; word?: string }
  | { dialog: "edit"; word: string };
export const open = signal<Open>();

let finished = 0;

export async function refresh() {
  const before = finished;
  try {
    const fresh = await request<State>(address("state"));
    // An answer that crossed with a change may be older than the one that the change brought.
    const same = JSON.stringify(fresh) === JSON.stringify(state.value);
    if (before === finished && !saving.value && !same) state.value = fresh;
    failure.value = undefined;
  } catch (error) {
    failure.value = error as ApiError;
  }
}

export async function poll() {
  if (!(document.hidden || saving.value) || !state.value) await refresh();
  if (failure.value?.status !== 401) setTimeout(poll, failure.value ? 4 * POLL_MS : POLL_MS);
}

let last: Promise<unknown> = Promise.resolve();

/** Changes go one at a time, in order. Once the file has one, `done` shows and its version comes. */
export function change(path: string, body: object, done: string): Promise<number> {
  saving.value++;
  const sent = last
    .then(() => post<Changed>(path, { ...body, more: saving.value > 1 }))
    .then(({ version: made, state: fresh, notes }) => {
      const undoable = made !== version.value && path !== "undo";
      if (fresh) state.value = fresh;
      toast.value = { text: done, notes, undoes: undoable ? made : undefined };
      return made;
    })
    .finally(() => {
      finished++;
      saving.value--;
    });
  last = sent.catch(() => {});
  return sent;
}

export function complain(error: unknown) {
  toast.value = { text: messageOf(error), bad: true };
}

/** A label that was given here. `savedIn` is the first version that has it. */
export type Given = { family: string; word: string | null; savedIn?: number };
/** By photo, so that a label shows at once, and stays until the photo's tile is fetched again. */
export const given = signal<ReadonlyMap<number, Given>>(new Map());

/** With `keep`, a photo that has a label by then keeps it. False means that nothing was saved. */
export function label(labels: Label[], { keep = false, reviewed = false } = {}): Promise<boolean> {
  const photos = count(labels.flatMap((one) => one.photos).length, "photo");
  const [only, second] = labels;
  const home = families.value.find((one) => one.name === only?.family);
  const as = only && !second ? ` “${spoken(only.word, home)}”` : "";
  const mine = new Map<number, Given>(
    (keep ? [] : labels).flatMap(({ photos, ...one }) => photos.map((id) => [id, one] as const)),
  );
  given.value = new Map([...given.value, ...mine]);
  function settle(savedIn?: number) {
    const next = new Map(given.value);
    for (const [id, one] of mine) {
      if (next.get(id) !== one) continue;
      if (savedIn !== undefined) next.set(id, { ...one, savedIn });
      else next.delete(id);
    }
    given.value = next;
    return savedIn !== undefined;
  }
  return change("label", { labels, keep, reviewed }, `Labelled ${photos}${as}.`).then(
    settle,
    (error) => {
      complain(error);
      return settle();
    },
  );
}

/** With no labels, the photo has no object. */
export function labelBoxes(photo: number, labels: BoxLabel[]) {
  const boxes = new Set(labels.map(({ box }) => `${box}`)).size;
  const done = ["Saved that the photo has no object.", "Labelled the box."][boxes];
  return change("label-boxes", { photo, labels }, done ?? `Labelled ${boxes} boxes.`).catch(
    complain,
  );
}

export const unlabel = (photos: number[]) =>
  change("unlabel", { photos }, `Unlabelled ${count(photos.length, "photo")}.`).catch(complain);

export const unlabelBox = (photo: number, box: Corners) =>
  change("unlabel-box", { photo, box }, "Unlabelled the box.").catch(complain);

export const rescan = () => post("rescan").then(refresh, complain);

export function travel(direction: "undo" | "redo") {
  if (!state.value?.[direction] && !saving.value) return;
  change(direction, {}, direction === "undo" ? "Undone." : "Redone.").catch(complain);
}

/** Copies files into the library, and gives the ids of those that are photos. */
export async function addPhotos(files: File[]): Promise<number[]> {
  const [ids, skipped]: [number[], string[]] = [[], []];
  for (const [index, file] of files.entries()) {
    if (files.length > 1) toast.value = { text: `Adding ${index + 1} of ${files.length}…` };
    const form = new FormData();
    form.append("files", file, file.name);
    try {
      const added = await post<Added>("photos", form);
      ids.push(...added.ids);
      skipped.push(...added.skipped);
    } catch (error) {
      skipped.push(`Skipped ${file.name}. ${messageOf(error)}`);
    }
  }
  await refresh();
  toast.value = { text: `Added ${count(ids.length, "photo")}.`, notes: skipped, bad: !ids.length };
  return ids;
}
