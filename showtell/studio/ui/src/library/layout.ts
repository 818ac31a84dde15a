// Where each photo of the grid lies, by arithmetic alone, so that only those in sight are drawn.
import type { Group } from "../api";

const [GAP, CAPTION, HEADING] = [10, 30, 48];

export type Section = Group & { first: number; top: number; rowsTop: number; rows: number };

export function layOut(groups: Group[], width: number) {
  const smallest = width < 600 ? 104 : width < 1500 ? 148 : 176;
  const columns = Math.max(1, Math.floor((width + GAP) / (smallest + GAP)));
  const side = (width - GAP * (columns - 1)) / columns;
  const pitch = Math.round(side) + CAPTION + GAP;
  let [first, height] = [0, 0];
  const sections = groups.map((group): Section => {
    const rows = Math.ceil(group.count / columns);
    const rowsTop = height + (group.title ? HEADING : GAP);
    const section = { ...group, first, top: height, rowsTop, rows };
    [first, height] = [first + group.count, rowsTop + rows * pitch];
    return section;
  });
  const total = first;
  const sectionOf = (index: number) => sections.findLast((one) => one.first <= index) as Section;

  function place(index: number) {
    const { first, rowsTop } = sectionOf(index);
    const [row, column] = [Math.floor((index - first) / columns), (index - first) % columns];
    return {
      left: column * (side + GAP),
      top: rowsTop + row * pitch,
      width: side,
      height: pitch - GAP,
    };
  }

  function between(from: number, to: number): number[] {
    return sections.flatMap(({ first, rowsTop, count }) => {
      const start = Math.max(0, Math.floor((from - rowsTop) / pitch)) * columns;
      const end = Math.min(count, Math.ceil((to - rowsTop) / pitch) * columns);
      return Array.from({ length: Math.max(0, end - start) }, (_, n) => first + start + n);
    });
  }

  /** The photo a row below or above, in the same column where there is one. */
  function vertical(index: number, step: 1 | -1): number {
    const section = sectionOf(index);
    const column = (index - section.first) % columns;
    const row = Math.floor((index - section.first) / columns) + step;
    const inside = row >= 0 && row < section.rows;
    const next = inside ? section : sections[sections.indexOf(section) + step];
    if (!next) return index;
    const nextRow = inside ? row : step > 0 ? 0 : next.rows - 1;
    return next.first + Math.min(next.count - 1, nextRow * columns + column);
  }

  return { sections, height, total, pitch, place, between, vertical };
}
