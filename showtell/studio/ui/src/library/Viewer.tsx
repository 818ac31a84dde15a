import { ChevronLeft, ChevronRight, Eraser, ScanSearch, Trash2 } from "lucide-preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import { address, type Corners, type Detail, type State } from "../api";
import { BoxPanel } from "../boxes/BoxPanel";
import { Canvas } from "../boxes/Canvas";
import { useAnswer, useKeys } from "../hooks";
import { DefectPanel, marked } from "../inspection/DefectPanel";
import { HeatMap, heatShown } from "../inspection/HeatMap";
import { Dialog, IconButton, Loading, Photo, PhotoLink, Problem } from "../parts/basics";
import { isUnlabelKey, labelForKey } from "../parts/labelKeys";
import { ScoreList } from "../parts/ScoreList";
import { Toasts } from "../parts/Toasts";
import { focusWordField, WordField } from "../parts/WordField";
import { amend } from "../route";
import { change, complain, family, label, labelBoxes, travel, unlabel } from "../store";
import { cursor, listed } from "./selection";

export function Viewer({ id, state }: { id: number; state: State }) {
  const stamp = `${state.version} ${state.waiting} ${state.listing} ${state.plan}`;
  const { data, error, loading } = useAnswer<Detail>(address(`photos/${id}`), stamp);
  // A label may move the photo in the grid behind, and the next one must still be the next.
  const ready = listed.value.length > 0;
  const ids = useMemo(() => listed.value, [ready]);
  const wasAdded = useRef<number | undefined>(undefined);
  const place = ids.indexOf(id);
  const [previous, next] = place < 0 ? [] : [ids[place - 1], ids[place + 1]];

  function step(to: number | undefined) {
    if (to === undefined) return;
    cursor.value = to;
    amend({ photo: `${to}` }, true);
  }
  const [choice, setChoice] = useState<{ id: number; box: Corners | undefined }>();
  const chosen = choice?.id === id ? choice.box : undefined;
  function give(home: string, word: string | null) {
    const defect = chosen && word !== family.value?.normal;
    if (defect) labelBoxes(id, [{ box: chosen, family: home, word }]);
    else label([{ photos: [id], family: home, word }]);
  }
  const findAlike = () => amend({ like: `${id}`, sets: undefined, photo: undefined });
  const close = () => amend({ photo: undefined });
  const remove = () => change("remove", { photos: [id] }).then(close, complain);

  useKeys((event) => {
    const keyed = !state.objects && labelForKey(event);
    if (event.ctrlKey || event.metaKey) {
      if (event.key.toLowerCase() !== "z") return false;
      travel(event.shiftKey ? "redo" : "undo");
    } else if (keyed) give(keyed.family, keyed.word);
    else if (isUnlabelKey(event) && !state.objects) unlabel([id], family.value?.name);
    else if (event.key === "ArrowLeft") step(previous);
    else if (event.key === "ArrowRight") step(next);
    else if (event.key === "m") findAlike();
    else if (event.key === "l") focusWordField("dialog");
    else return false;
    return true;
  }, true);

  const tile = data?.tile;
  // An undo may take away the very photo that is open.
  useLayoutEffect(() => {
    if (tile?.id === id && wasAdded.current === id && !tile.added) close();
    wasAdded.current = tile?.added ? tile.id : undefined;
  }, [tile]);
  const fresh = tile?.id === id ? data : undefined;
  const heat = fresh?.tile.heat;
  const scene = heat && family.value ? marked(fresh, heat, family.value) : fresh?.tile.scene;
  const boxes = fresh &&
    scene && {
      scene,
      proposed: heat?.spots ?? fresh.proposed,
      chosen,
      onChoose: (box: Corners | undefined) => setChoice({ id, box }),
    };
  return (
    <Dialog title={tile?.name ?? "Photo"} kind="viewer" onClose={close}>
      <div class="stage" tabIndex={-1} data-first>
        {!error && <Photo key={id} id={id} alt={tile?.name ?? "The photo"} large />}
        {heat && heatShown.value && <HeatMap heat={heat} />}
        {boxes && <Canvas {...boxes} />}
        {previous !== undefined && (
          <span class="previous">
            <IconButton icon={ChevronLeft} label="Previous photo" onClick={() => step(previous)} />
          </span>
        )}
        {next !== undefined && (
          <span class="next">
            <IconButton icon={ChevronRight} label="Next photo" onClick={() => step(next)} />
          </span>
        )}
      </div>
      <div class="facts" aria-busy={loading}>
        <Problem>{error ?? (tile?.error && `This file cannot be read: ${tile.error}.`)}</Problem>
        {!data && !error && !state.objects && <Loading>Loading…</Loading>}
        {state.objects && !boxes && !error && !tile?.error && (
          <Loading>Looking for objects…</Loading>
        )}
        {tile?.scene && Object.keys(tile.labels).length > 0 && (
          <div class="note row">
            <span class="grow">Labelled as having no object.</span>
            <button type="button" onClick={() => unlabel([id])}>
              Take that back
            </button>
          </div>
        )}
        {boxes &&
          (heat ? <DefectPanel heat={heat} {...boxes} /> : <BoxPanel photo={id} {...boxes} />)}
        {data && tile && !tile.error && !state.objects && (
          <>
            <div class="row">
              <button type="button" onClick={findAlike}>
                <ScanSearch />
                More like this
              </button>
              {Object.keys(tile.labels).length > 0 && (
                <button type="button" onClick={() => unlabel([id])}>
                  <Eraser />
                  {Object.keys(tile.labels).length > 1 ? "Take all labels away" : "Unlabel"}
                </button>
              )}
            </div>
            {tile.waiting && <Loading>This photo has not been looked at yet.</Loading>}
            {tile.unfamiliar && (
              <p class="note">Unfamiliar: it is unlike anything that your words are about.</p>
            )}
            {data.nearest.length > 0 && (
              <section>
                <h3>Nearest taught photos</h3>
                <div class="nearest">
                  {data.nearest.map((one) => (
                    <PhotoLink key={one.id} id={one.id} name={one.name}>
                      <span>{Object.values(one.labels).filter(Boolean).join(", ") || "none"}</span>
                    </PhotoLink>
                  ))}
                </div>
              </section>
            )}
            <ScoreList
              key={id}
              answer={{ ...tile, scores: data.scores }}
              labels={tile.labels}
              verb="Label it"
              onPick={give}
              bestFirst
            />
            <WordField onPick={give} />
          </>
        )}
        {tile?.added && (
          <div class="row">
            <button type="button" class="danger" onClick={remove}>
              <Trash2 />
              Remove this added photo
            </button>
          </div>
        )}
        <p class="path">{data?.path}</p>
      </div>
      <Toasts />
    </Dialog>
  );
}
