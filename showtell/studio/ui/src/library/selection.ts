import { signal } from "@preact/signals";

export const selected = signal<ReadonlySet<number>>(new Set());
/** The photo that the arrow keys are on. */
export const cursor = signal<number>();
/** The photos of the grid in order, which the large view steps through. */
export const listed = signal<number[]>([]);

export function select(ids: Iterable<number>, on = true) {
  const next = new Set(selected.value);
  for (const id of ids) on ? next.add(id) : next.delete(id);
  selected.value = next;
}

export function clearSelection() {
  if (selected.value.size) selected.value = new Set();
}

export const focusGrid = () => document.getElementById("grid")?.focus({ preventScroll: true });
