import { signal } from "@preact/signals";

export const selected = signal<ReadonlySet<number>>(new Set());
/** The photo that the arrow keys are on. */
export const cursor = signal<number>();
/** The photos of the grid in order, which the large view steps through. */
export const listed = signal<number[]>([]);

/** A name for the selected photos, if they are a group that has one. */
export const suggestion = signal("");

export function select(ids: Iterable<number>, on = true) {
  const next = new Set(selected.value);
  for (const id of ids) on ? next.add(id) : next.delete(id);
  selected.value = next;
}

export function clearSelection() {
  suggestion.value = "";
  if (selected.value.size) selected.value = new Set();
}

/** The photo that a key would label: the cursor's, if the user can see that it is. */
export function underCursor(): number | undefined {
  const tile = document.querySelector(`#grid:focus-visible #photo-${cursor.value}`);
  const [own, view] = [tile, tile?.closest(".scroller")].map((one) => one?.getBoundingClientRect());
  const middle = own && own.top + own.height / 2;
  return middle && view && view.top < middle && middle < view.bottom ? cursor.value : undefined;
}

export const focusGrid = () => document.getElementById("grid")?.focus({ preventScroll: true });
