import { Check, CheckCheck, PartyPopper } from "lucide-preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { address, type Family, type State, type Tile } from "../api";
import { useAction, useAnswer, useKeys, useTiles } from "../hooks";
import { HeatMap } from "../inspection/HeatMap";
import { Empty, Link, Loading, PhotoLink, Problem, Submit } from "../parts/basics";
import { isMeant, labelForKey } from "../parts/labelKeys";
import { route } from "../route";
import { change, complain, label, state, undone } from "../store";
import { count, labelsOf, own, percent, spoken } from "../text";
import { byPlace, keyOf } from "../words/places";
import { type Option, OtherWords } from "./OtherWords";
import { Estimate, useSample } from "./Sample";

const SKIP = "Skip this photo";

const isSkipped = (id: number) => state.value?.skipped.includes(id);

type CardProps = { first: Tile; given: string | null | undefined; family: Family };

/** `first` is the photo as it was offered. Its guesses stay put while the others are corrected. */
function Card({ first: { id, name, guesses, heat }, given, family }: CardProps) {
  const offered = own(guesses, family.name) ?? [];
  const rest = labelsOf(family).filter((word) => !offered.some((guess) => guess.word === word));
  const give = (word: string | null) =>
    label([{ photos: [id], family: family.name, word }], { reviewed: true });
  const passed = given === undefined && isSkipped(id);
  const options = rest.map((word): Option => [spoken(word, family), () => give(word)]);
  if (given === undefined)
    options.push([SKIP, () => change("skip", { photos: [id] }).catch(complain)]);
  const other = given !== undefined && rest.includes(given) ? spoken(given, family) : undefined;
  return (
    <li
      class={given !== undefined ? "card done" : passed ? "card skipped" : "card"}
      data-photo={id}
      tabIndex={-1}
      aria-label={name}
    >
      <PhotoLink id={id} name={name} over={heat && <HeatMap heat={heat} />} />
      {offered.map(({ word, score }, index) => (
        <button
          type="button"
          key={word}
          class={given === undefined && !passed && index === 0 ? "guess" : undefined}
          aria-pressed={given === word}
          onClick={() => give(word)}
        >
          {given === word && <Check />}
          <span class="clip">{spoken(word, family)}</span>
          <span class="figure">{score !== null && percent(score)}</span>
        </button>
      ))}
      <OtherWords name={name} chosen={other} options={options} />
    </li>
  );
}

function Batch({ tiles, family, onDone }: { tiles: Tile[]; family: Family; onDone(): void }) {
  const tileOf = useTiles(tiles.map(({ id }) => id));
  const { busy, submit } = useAction();
  const given = (id: number) => own(tileOf(id)?.labels, family.name);
  const left = tiles.filter(({ id }) => given(id) === undefined && !isSkipped(id));

  async function accept() {
    const best = (tile: Tile) => own(tile.guesses, family.name)?.[0]?.word ?? null;
    const labels = left.map((tile) => ({
      photos: [tile.id],
      family: family.name,
      word: best(tile),
    }));
    // A correction that is still on its way must not be overwritten by the guess that it corrects.
    if (labels.length && !(await label(labels, { keep: true, reviewed: true }))) return;
    onDone();
  }

  const cards = useRef<HTMLUListElement>(null);
  const focus = (card: Element | null | undefined) => (card as HTMLElement | null)?.focus();
  useLayoutEffect(() => {
    if (!document.querySelector("dialog[open]")) focus(cards.current?.firstElementChild);
  }, []);

  useKeys((event) => {
    const card = (event.target as Element).closest<HTMLElement>("[data-photo]");
    const keyed = labelForKey(event);
    if (event.ctrlKey || event.metaKey) return false;
    if (event.key.toLowerCase() === "a" && isMeant(event)) submit(accept)(event);
    else if (event.key === "ArrowRight") focus(card?.nextElementSibling);
    else if (event.key === "ArrowLeft") focus(card?.previousElementSibling);
    else if (keyed && card) {
      label([{ photos: [Number(card.dataset.photo)], ...keyed }], { reviewed: true });
      focus(card.nextElementSibling);
    } else return false;
    return true;
  });

  return (
    <>
      <ul class="cards" ref={cards}>
        {tiles.map((tile) => (
          <Card key={tile.id} first={tile} given={given(tile.id)} family={family} />
        ))}
      </ul>
      <form class="footer" onSubmit={submit(accept)}>
        <p class="keys-in-use muted wide-only">
          {labelsOf(
            family,
            byPlace(family).filter((word) => keyOf(word, family)),
          ).map((word) => (
            <span key={word}>
              <kbd>{word === null ? 0 : keyOf(word, family)}</kbd> {spoken(word, family)}
            </span>
          ))}
        </p>
        <span class="muted">{count(family.taught, "photo")} labelled so far</span>
        <kbd class="wide-only" title="The key that accepts them">
          A
        </kbd>
        <Submit busy={busy}>
          {!busy && <CheckCheck />}
          {left.length
            ? `${left.length < tiles.length ? "The other" : "All"} ${left.length} ${left.length > 1 ? "are" : "is"} right`
            : "Next photos"}
        </Submit>
      </form>
    </>
  );
}

export function Review({ state, family }: { state: State; family: Family }) {
  const [round, setRound] = useState(0);
  const [starved, setStarved] = useState(false);
  const { sample } = route.value;
  const url = address("queue", { family: family.name, sample, round });
  const stamp = `${family.words.map(({ word }) => word)} ${starved && [state.waiting, state.listing, state.version, state.skipped]}`;
  const { data, error, loading } = useAnswer<Tile[]>(url, stamp);

  // An undo brings back the batch that it was of.
  const past = useRef<Tile[][]>([]);
  const [back, setBack] = useState<Tile[]>();
  const photos = undone.value?.photos;
  useLayoutEffect(() => {
    const batch = [...past.current, (loading ? back : (back ?? data)) ?? []].findLast((tiles) =>
      tiles.some(({ id }) => photos?.includes(id)),
    );
    if (batch) setBack(batch);
  }, [photos]);

  // Within a batch only the corrections are saved, so the figure is asked for between batches.
  const measured = useSample(family, `${data?.map(({ id }) => id)} ${undone.value?.version}`);
  const estimate = `${measured?.seed}` === sample && <Estimate measured={measured} />;

  if (data?.length === 0 && !starved) setStarved(true);
  if (error) return <Problem>{error}</Problem>;
  const tiles = back ?? (loading ? undefined : data);
  if (!tiles) return <Loading>Choosing photos…</Loading>;
  if (tiles.length) {
    if (starved && data?.length) setStarved(false);
    const next = () => {
      past.current.push(tiles);
      setBack(undefined);
      setRound(round + 1);
    };
    return (
      <>
        {estimate}
        <Batch key={`${url} ${tiles[0]?.id}`} tiles={tiles} family={family} onDone={next} />
      </>
    );
  }
  if (state.waiting || state.listing) return <Loading>Waiting for photos to be looked at…</Loading>;
  return (
    <Empty
      icon={PartyPopper}
      title={measured?.estimate && sample ? "The sample is checked" : "Nothing is left to review"}
    >
      {estimate}
      <p>
        {measured?.estimate && sample ? "Each of its photos" : "Every photo"} has a label for “
        {family.name}”{state.skipped.length > 0 && ", or was skipped"}.
      </p>
      <Link to={{ screen: "check", family: family.name }}>See how well it does</Link>
    </Empty>
  );
}
