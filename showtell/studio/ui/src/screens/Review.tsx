import { signal } from "@preact/signals";
import { Check, CheckCheck, PartyPopper } from "lucide-preact";
import { useState } from "preact/hooks";
import { address, type Family, type State, type Tile } from "../api";
import { useAction, useAnswer, useKeys, useTiles } from "../hooks";
import { Empty, Link, Loading, PhotoLink, Problem, Submit } from "../parts/basics";
import { labelForKey } from "../parts/labelKeys";
import { label } from "../store";
import { count, own, percent, spoken } from "../text";

const SKIP = -2;
const MOST_SKIPPED = 1000;
/** Photos that the user cannot judge. They are not offered again until the page is reloaded. */
const skipped = signal<number[]>([]);

type CardProps = { first: Tile; given: string | null | undefined; family: Family };

/** `first` is the photo as it was offered. Its guesses stay put while the others are corrected. */
function Card({ first: { id, name, guesses }, given, family }: CardProps) {
  const offered = own(guesses, family.name) ?? [];
  const rest = [...family.words.map(({ word }) => word), null].filter(
    (word) => !offered.some((guess) => guess.word === word),
  );
  const give = (word: string | null) =>
    label([{ photos: [id], family: family.name, word }], { reviewed: true });
  const passed = given === undefined && skipped.value.includes(id);
  function choose(place: number) {
    if (place === SKIP) skipped.value = [...skipped.value, id].slice(-MOST_SKIPPED);
    else give(rest[place] ?? null);
  }
  return (
    <li
      class={given !== undefined ? "card done" : passed ? "card skipped" : "card"}
      data-photo={id}
      aria-label={name}
    >
      <PhotoLink id={id} name={name} />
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
      <select
        aria-label={`Another word for ${name}`}
        class={given !== undefined && rest.includes(given) ? "chosen" : undefined}
        value={passed ? SKIP : given === undefined ? -1 : rest.indexOf(given)}
        onChange={(event) => choose(Number(event.currentTarget.value))}
      >
        <option value={-1} disabled>
          Another…
        </option>
        {rest.map((word, index) => (
          <option key={word} value={index}>
            {spoken(word, family)}
          </option>
        ))}
        {given === undefined && <option value={SKIP}>Skip this photo</option>}
      </select>
    </li>
  );
}

function Batch({ tiles, family, onDone }: { tiles: Tile[]; family: Family; onDone(): void }) {
  const tileOf = useTiles(tiles.map(({ id }) => id));
  const { busy, submit } = useAction();
  const given = (id: number) => own(tileOf(id)?.labels, family.name);
  const left = tiles.filter(({ id }) => given(id) === undefined && !skipped.value.includes(id));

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

  useKeys((event) => {
    const keyed = labelForKey(event);
    const card = (event.target as Element).closest<HTMLElement>("[data-photo]");
    if (!keyed || !card) return false;
    label([{ photos: [Number(card.dataset.photo)], ...keyed }], { reviewed: true });
    card.nextElementSibling?.querySelector("button")?.focus();
    return true;
  });

  return (
    <>
      <ul class="cards">
        {tiles.map((tile) => (
          <Card key={tile.id} first={tile} given={given(tile.id)} family={family} />
        ))}
      </ul>
      <form class="footer" onSubmit={submit(accept)}>
        <span class="muted">{count(family.taught, "photo")} labelled so far</span>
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
  const [{ round, skip }, setRound] = useState({ round: 0, skip: skipped.peek() });
  const [starved, setStarved] = useState(false);
  const url = address("queue", { family: family.name, skip, round });
  const stamp = `${family.words.map(({ word }) => word)} ${starved && [state.waiting, state.version]}`;
  const { data, error, loading } = useAnswer<Tile[]>(url, stamp);
  if (data?.length === 0 && !starved) setStarved(true);
  if (error) return <Problem>{error}</Problem>;
  if (!data || loading) return <Loading>Choosing photos…</Loading>;
  if (data.length) {
    if (starved) setStarved(false);
    return (
      <Batch
        key={url}
        tiles={data}
        family={family}
        onDone={() => setRound({ round: round + 1, skip: skipped.value })}
      />
    );
  }
  if (state.waiting) return <Loading>Waiting for photos to be looked at…</Loading>;
  return (
    <Empty icon={PartyPopper} title="Nothing is left to review">
      <p>
        Every photo has a label for “{family.name}”{skip.length > 0 && ", or was skipped"}.
      </p>
      <Link to={{ screen: "check", family: family.name }}>See how well it does</Link>
    </Empty>
  );
}
