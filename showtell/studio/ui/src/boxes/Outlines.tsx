import type { ComponentChildren } from "preact";
import type { Box, Corners, Scene } from "../api";
import { Photo } from "../parts/basics";
import { families, family } from "../store";
import { count, own } from "../text";

import { placeOf } from "../words/places";

const HUES = 8;
/** A close-up is this many times as wide as its box. */
const CLOSE_UP = 1.6;
/** The share of a photo in which a box has no room above it for its name. */
const TOP_EDGE = 0.06;

export const isTaught = (box: Box) => Object.keys(box.labels).length > 0;

/** A box's word in each family: its label, or else the answer for it. */
export function wordsOf(box: Box, among = families.value): string[] {
  return among.flatMap(({ name, words }) => {
    const given = own(box.labels, name);
    if (given !== undefined) return given ?? [];
    return words.find(({ word }) => box.words.includes(word))?.word ?? [];
  });
}

/** The families in which a box has only a guess. */
export const guessedIn = (box: Box) =>
  families.value.filter(
    (one) =>
      !box.background && own(box.labels, one.name) === undefined && wordsOf(box, [one]).length,
  );

export const nameOf = (box: Box) =>
  box.background ? "not an object" : wordsOf(box).join(", ") || "object";

const shownWord = (box: Box) => wordsOf(box, family.value ? [family.value] : [])[0];

/** The class that gives a word of the current family its colour. */
export function hueOf(word: string | undefined): string {
  const place = word === undefined ? -1 : placeOf(word, family.value);
  return place < 0 ? "hue" : `hue hue-${place % HUES}`;
}

export const styleOf = (box: Box) =>
  `${hueOf(shownWord(box))} ${box.background ? "background" : isTaught(box) && !guessedIn(box).length ? "solid" : "dashed"}`;

/** Such as "12 red cell, 1 platelet". */
export function tally({ boxes }: Scene): string {
  const objects = boxes.filter((box) => !box.background);
  const groups = [...Map.groupBy(objects, shownWord)].sort((a, b) => b[1].length - a[1].length);
  return groups
    .map(([word, { length }]) => (word ? `${length} ${word}` : count(length, "object")))
    .join(", ");
}

type OutlineProps = { box: Corners; scene: Scene; kind: string; name?: string };

export function Outline({ box: [x0, y0, x1, y1], scene, kind, name }: OutlineProps) {
  const [width, height] = scene.size;
  const [across, down] = [width, height].map((side) => (n: number) => `${(100 * n) / side}%`);
  const style = {
    left: across?.(x0),
    top: down?.(y0),
    width: across?.(x1 - x0),
    height: down?.(y1 - y0),
  };
  return (
    <span class={`outline ${kind}`} style={style}>
      {name && <span class={y0 < TOP_EDGE * height ? "clip within" : "clip"}>{name}</span>}
    </span>
  );
}

/** It lies exactly over the photo beside it, which is fitted into its frame. */
export function Overlay({ scene, children }: { scene: Scene; children: ComponentChildren }) {
  return (
    <span class="overlay" aria-hidden="true">
      <span style={{ "--ratio": scene.size[0] / scene.size[1] }}>{children}</span>
    </span>
  );
}

/** The part of a photo around one box, to fill a square frame. */
export function CloseUp({ id, box, scene }: { id: number; box: Corners; scene: Scene }) {
  const [x0, y0, x1, y1] = box;
  const side = CLOSE_UP * Math.max(x1 - x0, y1 - y0);
  const share = (length: number) => `${(100 * length) / side}%`;
  const style = {
    left: share((side - x0 - x1) / 2),
    top: share((side - y0 - y1) / 2),
    width: share(scene.size[0]),
    height: share(scene.size[1]),
  };
  return (
    <span class="close-up">
      <span style={style}>
        <Photo id={id} large />
        <Outline box={box} scene={scene} kind="hue hue-1 solid" />
      </span>
    </span>
  );
}

export function Outlines({ scene, boxes = scene.boxes }: { scene: Scene; boxes?: Box[] }) {
  return (
    <Overlay scene={scene}>
      {boxes.map((one) => (
        <Outline key={`${one.box}`} box={one.box} scene={scene} kind={styleOf(one)} />
      ))}
    </Overlay>
  );
}
