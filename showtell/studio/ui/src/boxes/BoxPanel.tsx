import { Ban, Check, CheckCheck, Eraser, SquareDashedMousePointer } from "lucide-preact";
import type { Box, BoxLabel, Corners, Scene } from "../api";
import { useKeys } from "../hooks";
import { isUnlabelKey, labelForKey } from "../parts/labelKeys";
import { WordField } from "../parts/WordField";
import { families, family, labelBoxes, saving, toast, unlabelBox } from "../store";
import { own, percent, spoken } from "../text";
import { byPlace, keyOf } from "../words/places";
import { same, stepped } from "./geometry";
import { guessedIn, hueOf, isTaught, nameOf, styleOf, tally, wordsOf } from "./Outlines";

const EDGES = ["Left", "Top", "Right", "Bottom"];

export type Boxes = {
  scene: Scene;
  proposed: Corners[];
  chosen: Corners | undefined;
  onChoose(box: Corners | undefined): void;
};

export function Edges({
  box,
  scene,
  onChoose,
}: { box: Corners } & Pick<Boxes, "scene" | "onChoose">) {
  return (
    <div class="edges">
      {EDGES.map((edge, place) => (
        <label key={edge}>
          {edge}
          <input
            type="number"
            min={0}
            max={scene.size[place % 2]}
            value={Math.round(box[place] as number)}
            onInput={({ currentTarget: { valueAsNumber } }) =>
              Number.isNaN(valueAsNumber) || onChoose(box.with(place, valueAsNumber) as Corners)
            }
          />
        </label>
      ))}
    </div>
  );
}

function Words({ box, onPick }: { box?: Box; onPick(family: string, word: string | null): void }) {
  return families.value.map((one) => (
    // biome-ignore lint/a11y/useSemanticElements: these are buttons, and no form's fields
    <div class="chips" role="group" aria-label={one.name} key={one.name}>
      {[...byPlace(one), ...(one.choice ? [] : [null])].map((word) => (
        <button
          type="button"
          key={word}
          aria-pressed={!box?.background && own(box?.labels, one.name) === word}
          onClick={() => onPick(one.name, word)}
        >
          {one === family.value && word && keyOf(word, one) && (
            <kbd class={hueOf(word)}>{keyOf(word, one)}</kbd>
          )}
          <span class="clip">{spoken(word, one)}</span>
        </button>
      ))}
    </div>
  ));
}

/** Which of a box's words are the user's, and which are only guessed. */
function described(box: Box): string {
  const guessed = guessedIn(box);
  if (!isTaught(box)) return `Found as “${nameOf(box)}”.`;
  if (!guessed.length) return `Labelled “${nameOf(box)}”.`;
  const given = Object.values(box.labels).map((word) => spoken(word));
  return `Labelled “${given.join(", ")}”. “${wordsOf(box, guessed).join(", ")}” is still a guess.`;
}

/** Labels the chosen box, and lists the others, so that all can be done by keyboard. */
export function BoxPanel({ photo, scene, proposed, chosen, onChoose }: Boxes & { photo: number }) {
  const current = scene.boxes.find(({ box }) => same(box, chosen));
  const taught = current && isTaught(current);
  const found = scene.boxes.filter((one) => guessedIn(one).length);

  function give(family: string | null, word: string | null) {
    if (chosen) labelBoxes(photo, [{ box: current?.box ?? chosen, family, word }]);
    else toast.value = { text: "First click an object, or drag a box around it." };
  }
  // Its label may still be on its way.
  const unlabel = () =>
    chosen && (taught || saving.value) && unlabelBox(photo, current?.box ?? chosen);
  function accept() {
    const labels = found.flatMap((one) =>
      guessedIn(one).flatMap((home): BoxLabel[] =>
        wordsOf(one, [home]).map((word) => ({ box: one.box, family: home.name, word })),
      ),
    );
    if (labels.length) labelBoxes(photo, labels, true);
  }
  const step = (boxes: Corners[], by: number) => onChoose(stepped(boxes, chosen, by));
  /** Where nothing is proposed, the keyboard still needs a box to adjust. */
  const offered = proposed.length ? proposed : [[0, 0, ...scene.size] as Corners];

  useKeys((event) => {
    const [keyed, key] = [labelForKey(event), event.key.toLowerCase()];
    const by = event.shiftKey ? -1 : 1;
    if (event.ctrlKey || event.metaKey) return false;
    if (key === "0") give(null, null);
    else if (keyed) give(keyed.family, keyed.word);
    else if (isUnlabelKey(event)) unlabel();
    else if (key === "n")
      step(
        scene.boxes.map(({ box }) => box),
        by,
      );
    else if (key === "p") step(offered, by);
    else if (key === "a" && !event.repeat) accept();
    else return false;
    return true;
  }, true);

  const choose = (box: Corners) => () => onChoose(box);
  return (
    <>
      <section class="stack chosen-box">
        <h3>The chosen box</h3>
        <p class={chosen ? undefined : "muted"} role="status">
          {!chosen && "Click an object, or drag a box around it."}
          {chosen && !current && "Give it a word."}
          {current && described(current)}
        </p>
        <fieldset class="stack" disabled={!chosen}>
          <Words box={current} onPick={give} />
          <WordField onPick={give} />
          <div class="row">
            <button type="button" disabled={!family.value} onClick={() => give(null, null)}>
              <kbd>0</kbd>
              Not an object
            </button>
            <button type="button" disabled={!taught} onClick={unlabel}>
              <Eraser />
              Unlabel
            </button>
          </div>
        </fieldset>
        {chosen && !taught && <Edges box={chosen} scene={scene} onChoose={onChoose} />}
      </section>
      <section class="stack">
        <h3>In this photo</h3>
        <div class="row">
          {found.length > 0 && (
            <button type="button" class="primary" onClick={accept}>
              <CheckCheck />
              Accept {found.length} found
            </button>
          )}
          <button type="button" onClick={() => step(offered, 1)}>
            <SquareDashedMousePointer />
            Propose a box
          </button>
          {family.value && !scene.boxes.some(isTaught) && (
            <button type="button" onClick={() => labelBoxes(photo, [])}>
              <Ban />
              No object here
            </button>
          )}
        </div>
        <p class="tally">{tally(scene)}</p>
        <ul class="box-list">
          {scene.boxes.map((one) => (
            <li key={`${one.box}`}>
              <button type="button" aria-pressed={one === current} onClick={choose(one.box)}>
                <span class={`swatch ${styleOf(one)}`} />
                <span class="clip">{nameOf(one)}</span>
                <span class="unseen">at {one.box.map(Math.round).join(", ")},</span>
                <span class="figure">
                  {isTaught(one) && <Check />}
                  {!isTaught(one)
                    ? percent(one.score)
                    : found.includes(one)
                      ? "partly"
                      : "labelled"}
                </span>
              </button>
            </li>
          ))}
        </ul>
      </section>
    </>
  );
}
