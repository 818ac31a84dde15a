import type { Corners } from "../api";

export type Point = [x: number, y: number];

const area = ([x0, y0, x1, y1]: Corners) => (x1 - x0) * (y1 - y0);
const holds = ([x0, y0, x1, y1]: Corners, [x, y]: Point) =>
  x0 <= x && x <= x1 && y0 <= y && y <= y1;

export const same = (one: Corners, other: Corners | undefined) =>
  other !== undefined && one.every((edge, n) => Math.abs(edge - (other[n] as number)) < 0.1);

/** The box after the chosen one, or before it. */
export function stepped(boxes: Corners[], chosen: Corners | undefined, by: number) {
  const place = boxes.findIndex((box) => same(box, chosen));
  return boxes.at((place < 0 ? Math.min(by, 0) : place + by) % boxes.length);
}

export const between = ([ax, ay]: Point, [bx, by]: Point): Corners => [
  Math.min(ax, bx),
  Math.min(ay, by),
  Math.max(ax, bx),
  Math.max(ay, by),
];

/** So that a small object can be picked in front of a large one. */
export const smallestAt = (boxes: Corners[], point: Point) =>
  boxes.filter((box) => holds(box, point)).toSorted((a, b) => area(a) - area(b))[0];

/** Proposals overlap, so moving the pointer a little offers another. */
export function centredOn(boxes: Corners[], point: Point): Corners | undefined {
  const away = ([x0, y0, x1, y1]: Corners) =>
    Math.hypot((x0 + x1) / 2 - point[0], (y0 + y1) / 2 - point[1]);
  return boxes.filter((box) => holds(box, point)).toSorted((a, b) => away(a) - away(b))[0];
}
