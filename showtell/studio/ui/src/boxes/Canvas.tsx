import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Corners } from "../api";
import type { Boxes } from "./BoxPanel";
import { between, centredOn, type Point, same, smallestAt } from "./geometry";
import { isTaught, nameOf, Outline, Overlay, styleOf } from "./Outlines";

/** On the screen. A shorter drag is a click. */
const LEAST_DRAG = 6;

/** Hides each name that would cover another. That of the box in hand comes first. */
function hideCovering(overlay: Element) {
  const inHand = overlay.querySelectorAll<HTMLElement>(":is(.chosen, .pointed) > span");
  const names = new Set([...inHand, ...overlay.querySelectorAll<HTMLElement>(".outline > span")]);
  const shown: DOMRect[] = [];
  for (const [name, own] of [...names].map((one) => [one, one.getBoundingClientRect()] as const)) {
    const covers = shown.some(
      (one) =>
        one.left < own.right &&
        own.left < one.right &&
        one.top < own.bottom &&
        own.top < one.bottom,
    );
    name.style.visibility = covers ? "hidden" : "";
    if (!covers) shown.push(own);
  }
}

/** With more, only the box in hand is named, or the names would hide the photo. */
const MOST_NAMED = 24;

/** The boxes over the large photo. A click chooses one or a proposal, and a drag draws one. */
export function Canvas({ scene, proposed, chosen, onChoose }: Boxes) {
  const [start, setStart] = useState<Point>();
  const [pointed, setPointed] = useState<Corners>();
  const known = scene.boxes.map(({ box }) => box);
  const canvas = useRef<HTMLSpanElement>(null);
  useLayoutEffect(() => {
    const overlay = canvas.current?.parentElement as Element;
    const observer = new ResizeObserver(() => hideCovering(overlay));
    observer.observe(overlay);
    return () => observer.disconnect();
  });

  function read(event: PointerEvent & { currentTarget: Element }) {
    const frame = event.currentTarget.getBoundingClientRect();
    const scale = scene.size[0] / frame.width;
    const inside = (place: number, side: number) =>
      Math.round(10 * Math.min(Math.max(place * scale, 0), side)) / 10;
    const point: Point = [
      inside(event.clientX - frame.left, scene.size[0]),
      inside(event.clientY - frame.top, scene.size[1]),
    ];
    const [x0, y0, x1, y1] = between(start ?? point, point);
    const drawn = Math.min(x1 - x0, y1 - y0) > Math.max(1, LEAST_DRAG * scale);
    const box: Corners | undefined = drawn
      ? [x0, y0, x1, y1]
      : (smallestAt(known, point) ?? centredOn(proposed, point));
    return { point, box };
  }

  const isNew = (box: Corners | undefined): box is Corners =>
    box !== undefined && !known.some((one) => same(one, box));
  return (
    <Overlay scene={scene}>
      {scene.boxes.map((one) => {
        const mark = same(one.box, chosen) ? "chosen" : same(one.box, pointed) ? "pointed" : "";
        const named = mark || (known.length <= MOST_NAMED && !one.background);
        return (
          <Outline
            key={`${one.box}`}
            box={one.box}
            scene={scene}
            kind={`${styleOf(one)} ${mark} ${isTaught(one) ? "" : "open"}`}
            name={named ? nameOf(one) : undefined}
          />
        );
      })}
      {isNew(chosen) && <Outline box={chosen} scene={scene} kind="hue solid chosen open" />}
      {isNew(pointed) && <Outline box={pointed} scene={scene} kind="hue dashed pointed" />}
      <span
        ref={canvas}
        class="canvas"
        onPointerDown={(event) => {
          if (event.button) return;
          event.currentTarget.setPointerCapture(event.pointerId);
          setStart(read(event).point);
        }}
        onPointerMove={(event) => setPointed(read(event).box)}
        onPointerUp={(event) => start && onChoose(read(event).box)}
        onLostPointerCapture={() => setStart(undefined)}
        onPointerLeave={() => setPointed(undefined)}
      />
    </Overlay>
  );
}
