import { Flame, SquareDashedMousePointer } from "lucide-preact";
import type { Corners, Detail, Family, Heat, Scene } from "../api";
import { type Boxes, Edges } from "../boxes/BoxPanel";
import { same, stepped } from "../boxes/geometry";
import { useKeys } from "../hooks";
import { own } from "../text";
import { heatShown } from "./HeatMap";

/** A defect's marks, as boxes with the photo's label. */
export function marked({ tile, marks }: Detail, { size }: Heat, family: Family): Scene {
  const drawn = (box: Corners) => ({ box, labels: tile.labels, background: false, words: [] });
  const good = own(tile.labels, family.name) === family.normal;
  return { size, boxes: good ? [] : marks.map((box) => ({ ...drawn(box), score: null })) };
}

export function DefectPanel({ heat, scene, proposed, chosen, onChoose }: Boxes & { heat: Heat }) {
  const propose = (by: number) => onChoose(stepped(proposed, chosen, by));
  const toggle = () => {
    heatShown.value = !heatShown.value;
  };
  useKeys((event) => {
    const key = event.key.toLowerCase();
    if (event.ctrlKey || event.metaKey) return false;
    if (key === "p") propose(event.shiftKey ? -1 : 1);
    else if (key === "h") toggle();
    else return false;
    return true;
  }, true);

  const saved = scene.boxes.some(({ box }) => same(box, chosen));
  return (
    <section class="stack chosen-box">
      <p class="headline">
        <strong class={heat.anomaly > 1 ? "over" : undefined}>{heat.anomaly.toFixed(2)}</strong>
        is its anomaly. A usual good photo has 0, and one over 1 is rejected.
      </p>
      <div class="row">
        <button type="button" aria-pressed={heatShown.value} onClick={toggle}>
          <Flame />
          Heat map
        </button>
        <button type="button" onClick={() => propose(1)}>
          <SquareDashedMousePointer />
          Propose a box
        </button>
      </div>
      <p class={chosen ? undefined : "muted"} role="status">
        {!chosen && "To mark a defect, click its spot or drag a box around it. Then name it."}
        {chosen && (saved ? "The defect is marked here." : "Give this defect a word.")}
      </p>
      {chosen && !saved && <Edges box={chosen} scene={scene} onChoose={onChoose} />}
    </section>
  );
}
