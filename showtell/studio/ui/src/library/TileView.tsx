import { Check, ImageOff, Maximize2 } from "lucide-preact";
import type { Tile } from "../api";
import { guessedIn, isTaught, Outlines, tally } from "../boxes/Outlines";
import { HeatMap } from "../inspection/HeatMap";
import { Photo, Spinner } from "../parts/basics";
import { amend, route } from "../route";
import { family, objects, parts } from "../store";
import { own, percent, spoken } from "../text";

type Props = {
  id: number;
  tile: Tile | undefined;
  box: { left: number; top: number; width: number; height: number };
  position: number;
  total: number;
  selected: boolean;
  current: boolean;
  onClick(event: MouseEvent): void;
};

/** What stands under a photo: its label if it has one, or else the answer for it. */
export function caption(tile: Tile): { kind: string; text: string; score?: number | null } {
  const current = family.value;
  const [given, guesses] = [own(tile.labels, current?.name), own(tile.guesses, current?.name)];
  if (tile.error) return { kind: "bad", text: tile.error };
  if (route.value.sets === "duplicates") return { kind: "muted", text: tile.name };
  if (tile.scene) {
    const { boxes } = tile.scene;
    const guessed = boxes.some((box) => guessedIn(box).some((one) => one === current));
    const [taught, empty] = [boxes.some(isTaught) && !guessed, Object.keys(tile.labels).length > 0];
    const text = empty ? "no object" : tally(tile.scene);
    return {
      kind: taught || empty ? "labelled" : text ? "guess" : "muted",
      text: text || tile.name,
    };
  }
  if (given !== undefined)
    return { kind: tile.unsaved ? "unsaved" : "labelled", text: spoken(given, current) };
  if (!guesses) return { kind: "muted", text: tile.name };
  const answer = guesses.find(({ word }) => word !== null && tile.words.includes(word));
  if (answer) return { kind: "guess", text: answer.word as string, score: answer.score };
  return { kind: "muted", text: tile.unfamiliar ? "unfamiliar" : spoken(null, current) };
}

export function TileView({ id, tile, box, position, total, selected, current, onClick }: Props) {
  const said = tile && caption(tile);
  const score = said?.score === undefined ? "" : percent(said.score);
  const labelled = said?.kind === "labelled";
  const spelled = [tile?.name ?? "Loading", labelled ? `labelled ${said.text}` : said?.text, score];
  const boxes = tile?.scene?.boxes.filter((one) => !one.background).length ?? 0;
  const enlarge = () => amend({ photo: `${id}` });
  const click = (event: MouseEvent) =>
    (event.target as Element).closest(".enlarge") ? enlarge() : onClick(event);
  return (
    // biome-ignore lint/a11y/useFocusableInteractive lint/a11y/useKeyWithClickEvents: the listbox has the focus and the keys
    <div
      id={`photo-${id}`}
      role="option"
      class={current ? "tile current" : "tile"}
      aria-selected={selected}
      aria-posinset={position}
      aria-setsize={total}
      aria-label={[...new Set(spelled)].filter(Boolean).join(", ")}
      title={tile?.name}
      style={Object.fromEntries(Object.entries(box).map(([side, size]) => [side, `${size}px`]))}
      onClick={click}
      onDblClick={enlarge}
    >
      <span class={objects.value || parts.value ? "frame whole" : "frame"}>
        {tile && (tile.error ? <ImageOff class="no-photo" /> : <Photo id={id} />)}
        {tile?.heat && <HeatMap heat={tile.heat} />}
        {tile?.scene && <Outlines scene={tile.scene} />}
        {boxes > 0 && <span class="total">{boxes}</span>}
      </span>
      {!objects.value && (
        <span class="tick">
          <Check />
        </span>
      )}
      <span class="enlarge" title="Open">
        <Maximize2 />
      </span>
      <span class={`caption ${said?.kind ?? ""}`}>
        {labelled && <Check />}
        {said?.kind === "unsaved" && <Spinner />}
        <span class="clip" title={said?.text}>
          {said?.text}
        </span>
        <span class="figure">{score}</span>
      </span>
    </div>
  );
}
