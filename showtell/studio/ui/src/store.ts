// What the server last said, and the changes that are sent to it.
import { computed, signal } from "@preact/signals";
import {
  type ApiError,
  address,
  type BoxLabel,
  type Changed,
  type Corners,
  type Label,
  messageOf,
  post,
  type Query,
  request,
  type State,
  silence,
} from "./api";
import { route } from "./route";
import { sentence } from "./text";

const POLL_MS = 700;
const SILENCE_MS = 5000;

export const state = signal<State>();
export const failure = signal<ApiError>();
export const saving = signal(0);
/** Whether the last change failed. */
export const unsaved = signal(false);
/** The last change that was undone. */
export const undone = signal<Changed>();
export const version = computed(() => state.value?.version);
export const families = computed(() => state.value?.families ?? []);
/** Whether the words are of objects in photos, so that a label belongs to a box. */
export const objects = computed(() => state.value?.objects ?? false);
/** Whether it learns what is normal, so that a photo has a heat map. */
export const parts = computed(() => state.value?.parts ?? false);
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
  // A suspended server neither answers nor refuses.
  const timer = setTimeout(() => {
    failure.value = silence();
  }, SILENCE_MS);
  try {
    const fresh = await request<State>(address("state"));
    // An answer that crossed with a change may be older than the one that the change brought.
    const same = JSON.stringify(fresh) === JSON.stringify(state.value);
    if (before === finished && !saving.value && !same) state.value = fresh;
    failure.value = undefined;
  } catch (error) {
    failure.value = error as ApiError;
  }
  clearTimeout(timer);
}

export async function poll() {
  if (!(document.hidden || saving.value) || !state.value) await refresh();
  if (failure.value?.status !== 401) setTimeout(poll, failure.value ? 4 * POLL_MS : POLL_MS);
}

let last: Promise<unknown> = Promise.resolve();
let failures = 0;

/**
 * Changes go one at a time, in order. One that `relies` on those before it, as an undo does, is
 * dropped if one of them fails.
 */
function enqueue(send: () => Promise<Changed>, { relies = false, as = "" } = {}) {
  const before = failures;
  saving.value++;
  const sent = last
    .then(() => {
      if (relies && failures > before)
        throw new Error("A change could not be saved, so the one after it was not made.");
      return send();
    })
    .then(
      (changed) => {
        const { version: made, state: fresh, done, notes } = changed;
        if (fresh) state.value = fresh;
        unsaved.value = false;
        const text = done ? sentence(as ? `${as}: ${done}` : done) : "Nothing changed.";
        // A failure stays in sight until the user does something after it.
        if (failures === before)
          toast.value = { text, notes, undoes: done && as !== "undone" ? made : undefined };
        else unsaved.value = true;
        return changed;
      },
      (error) => {
        failures++;
        unsaved.value = true;
        throw error;
      },
    )
    .finally(() => {
      finished++;
      saving.value--;
    });
  last = sent.catch(() => {});
  return sent;
}

/** With `keep`, it accepts guesses, but for those that an earlier change has overruled. */
export const change = (path: string, body: Record<string, unknown>) =>
  enqueue(() => post(path, { ...body, more: saving.value > 1 }), { relies: body.keep === true });

export function complain(error: unknown) {
  toast.value = { text: messageOf(error), bad: true };
}

/** A label that was given here. `savedIn` is the first version that has it. */
export type Given = { family: string; word: string | null; savedIn?: number };
/** By photo, so that a label shows at once, and stays until the photo's tile is fetched again. */
export const given = signal<ReadonlyMap<number, Given>>(new Map());

/** With `keep`, a photo that has a label by then keeps it. False means that nothing was saved. */
export function label(labels: Label[], { keep = false, reviewed = false } = {}): Promise<boolean> {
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
  return change("label", { labels, keep, reviewed }).then(
    (changed) => settle(changed.version),
    (error) => {
      complain(error);
      return settle();
    },
  );
}

export const teachNormal = (photos: number[]) => change("normal", { photos }).catch(complain);

/** With no labels, the photo has no object. */
export const labelBoxes = (photo: number, labels: BoxLabel[], keep = false) =>
  change("label-boxes", { photo, labels, keep }).catch(complain);

/** Without a family, every label goes. */
export const unlabel = (photos: number[], family?: string) =>
  change("unlabel", { photos, family }).catch(complain);

export const unlabelBox = (photo: number, box: Corners, family?: string) =>
  change("unlabel-box", { photo, box, family }).catch(complain);

export const rescan = () => post("rescan").then(refresh, complain);

export function travel(direction: "undo" | "redo") {
  if (!state.value?.[direction] && !saving.value) return;
  enqueue(() => post(direction), { relies: true, as: `${direction}ne` }).then((changed) => {
    if (direction === "undo") undone.value = changed;
  }, complain);
}

function upload(file: File, query: Query) {
  const form = new FormData();
  form.append("files", file, file.name);
  return post<Changed>("photos", form, query);
}

/** A picture that may be long in coming still takes its turn now. */
export const keepPicture = (picture: Promise<File>, family: string, word: string | null) =>
  enqueue(async () => upload(await picture, { family, word: word ?? undefined })).catch(complain);

/** Copies files into the library as one change, and gives the ids of the new photos. */
export async function addPhotos(files: File[]): Promise<number[]> {
  const added = await enqueue(async () => {
    let all: Changed = { version: 0, state: null, done: null, photos: [], notes: [] };
    for (const [index, file] of files.entries()) {
      if (files.length > 1) toast.value = { text: `Adding ${index + 1} of ${files.length}…` };
      const one = await upload(file, { after: all.photos.at(-1) }).catch((error: ApiError) => {
        if (!error.status) throw error;
        return { ...all, notes: [`Skipped ${file.name}. ${error.message}`] };
      });
      all = { ...(one.done ? one : all), notes: [...all.notes, ...one.notes] };
    }
    return all;
  }).catch(complain);
  return added?.photos ?? [];
}
