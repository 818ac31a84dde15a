import { Check, CheckCheck, PartyPopper } from "lucide-preact";
import { useState } from "preact/hooks";
import { address, type Family, type State, type Tile } from "../api";
import { useAction, useAnswer, useKeys, useTiles } from "../hooks";
import { Empty, Link, Loading, PhotoLink, Problem, Submit } from "../parts/basics";
import { labelForKey } from "../parts/labelKeys";
import { label } from "../store";
import { count, number, own, percent, spoken } from "../text";

type CardProps = { first: Tile; given: string | null | undefined; family: Family };

/** `first` is the photo as it was offered. Its guesses stay put while the others are corrected. */
function Card({ first: { id, name, guesses }, given, family }: CardProps) {
  const offered = own(guesses, family.name) ?? [];
  const rest = [...family.words.map(({ word }) => word), null].filter(
    (word) => !offered.some((guess) => guess.word === word),
  );
  const give = (word: string | null) => label([{ photos: [id], family: family.name, word }]);
  return (
    <li class={given === undefined ? "card" : "card done"} data-photo={id} aria-label={name}>
      <PhotoLink id={id} name={name} />
      {offered.map(({ word, score }, index) => (
        <button
          type="button"
          key={word}
          class={given === undefined && index === 0 ? "guess" : undefined}
          aria-pressed={given === word}
          onClick={() => give(word)}
        >
          {given === word && <Check />}
          <span class="clip">{spoken(word, family)}</span>
          <span class="figure">{percent(score)}</span>
        </button>
      ))}
      {rest.length > 0 && (
        <select
          aria-label={`Another word for ${name}`}
          class={given !== undefined && rest.includes(given) ? "chosen" : undefined}
          value={given === undefined ? -1 : rest.indexOf(given)}
          onChange={(event) => give(rest[Number(event.currentTarget.value)] ?? null)}
        >
          <option value={-1} disabled>
            Another…
          </option>
          {rest.map((word, index) => (
            <option key={word} value={index}>
              {spoken(word, family)}
            </option>
          ))}
        </select>
      )}
    </li>
  );
}

function Batch({ tiles, family, onDone }: { tiles: Tile[]; family: Family; onDone(): void }) {
  const tileOf = useTiles(tiles.map(({ id }) => id));
  const { busy, submit } = useAction();
  const given = (id: number) => own(tileOf(id)?.labels, family.name);
  const left = tiles.filter(({ id }) => given(id) === undefined);

  async function accept() {
    const best = (tile: Tile) => own(tile.guesses, family.name)?.[0]?.word ?? null;
    const labels = left.map((tile) => ({
      photos: [tile.id],
      family: family.name,
      word: best(tile),
    }));
    // A correction that is still on its way must not be overwritten by the guess that it corrects.
    if (labels.length && !(await label(labels, { keep: true }))) return;
    onDone();
  }

  useKeys((event) => {
    const keyed = labelForKey(event);
    const card = (event.target as Element).closest<HTMLElement>("[data-photo]");
    if (!keyed || !card) return false;
    label([{ photos: [Number(card.dataset.photo)], ...keyed }]);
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
        <span class="muted">
          {count(
            family.words.reduce((sum, { taught }) => sum + taught, 0),
            "photo",
          )}{" "}
          labelled so far
        </span>
        <Submit busy={busy}>
          {!busy && <CheckCheck />}
          {left.length
            ? `The ${left.length < tiles.length ? "other " : ""}${number(left.length)} are right`
            : "Next photos"}
        </Submit>
      </form>
    </>
  );
}

export function Review({ state, family }: { state: State; family: Family }) {
  const [round, setRound] = useState(0);
  const [starved, setStarved] = useState(false);
  const url = address("queue", { family: family.name, round });
  const stamp = `${family.words.map(({ word }) => word)} ${starved && [state.waiting, state.version]}`;
  const { data, error, loading } = useAnswer<Tile[]>(url, stamp);
  if (data?.length === 0 && !starved) setStarved(true);
  if (error) return <Problem>{error}</Problem>;
  if (!data || loading) return <Loading>Choosing the most useful photos…</Loading>;
  if (data.length) {
    if (starved) setStarved(false);
    return <Batch key={url} tiles={data} family={family} onDone={() => setRound(round + 1)} />;
  }
  if (state.waiting) return <Loading>Waiting for photos to be looked at…</Loading>;
  return (
    <Empty icon={PartyPopper} title="Nothing is left to review">
      <p>Every photo has a label for “{family.name}”.</p>
      <Link to={{ screen: "check", family: family.name }}>See how well it does</Link>
    </Empty>
  );
}
