import {
  Check,
  CircleDashed,
  CircleHelp,
  Copy,
  Ghost,
  ImageOff,
  ImagePlus,
  Images,
  Pencil,
  Plus,
  Shapes,
  TextCursorInput,
} from "lucide-preact";
import type { State } from "../api";
import { IconButton, Link } from "../parts/basics";
import { route } from "../route";
import { type Open, objects, open, state } from "../store";
import { count, number } from "../text";

export const FILTERS = [
  { name: "unlabelled", title: "Unlabelled", icon: CircleDashed, always: true },
  { name: "labelled", title: "Labelled", icon: Check, always: true },
  { name: "unsure", title: "Unsure", icon: CircleHelp, always: true },
  { name: "unfamiliar", title: "Unfamiliar", icon: Ghost, always: true },
  { name: "added", title: "Added here", icon: ImagePlus, always: false },
  { name: "unreadable", title: "Unreadable", icon: ImageOff, always: false },
] as const;

export const SETS = [
  { name: "groups", title: "Groups", icon: Shapes },
  { name: "duplicates", title: "Duplicates", icon: Copy },
] as const;

export const opening = (what: Open) => () => {
  open.value = what;
};

type RowProps = { word: string; family: string | undefined; matches?: number; taught?: number };

function WordRow({ word, family, matches, taught }: RowProps) {
  return (
    <li>
      <Link to={{ family, word }} current={route.value.word === word}>
        <span class="clip">{word}</span>
        {Boolean(taught) && (
          <span
            class="taught"
            title={`${count(taught ?? 0, objects.value ? "object" : "photo")} labelled`}
          >
            <Check />
            {number(taught ?? 0)}
            <span class="unseen">labelled,</span>
          </span>
        )}
        <span class="figure">
          {matches === undefined ? "needs photos" : state.value?.counted && number(matches)}
        </span>
      </Link>
      <IconButton
        icon={Pencil}
        label={`Edit ${word}`}
        onClick={opening({ dialog: "edit", word })}
      />
    </li>
  );
}

export function Sidebar({ state }: { state: State }) {
  const { family, show, sets, word, label, text, where, like } = route.value;
  const learned = state.families.some((one) => one.words.some((w) => w.learned));
  const useless = state.objects
    ? ["unsure", "unfamiliar", "groups"]
    : state.parts
      ? ["unfamiliar", "groups"]
      : [];
  const offered = ({ name }: { name: string }) => !useless.includes(name);
  const filters = FILTERS.filter((one) => offered(one) && (one.always || state.counts[one.name]));
  return (
    <div class="sidebar">
      <ul>
        <li>
          <Link to={{ family }} current={!show && !sets && !word && label === undefined}>
            <Images />
            <span class="clip">All photos</span>
            <span class="figure">{number(state.photos)}</span>
          </Link>
        </li>
        {filters.map((filter) => (
          <li key={filter.name}>
            <Link
              to={{ family, text, where, like, show: filter.name }}
              current={show === filter.name}
            >
              <filter.icon />
              <span class="clip">{filter.title}</span>
              <span class="figure">
                {(state.counted || filter.name !== "unsure") && number(state.counts[filter.name])}
              </span>
            </Link>
          </li>
        ))}
        {SETS.filter(offered).map((one) => (
          <li key={one.name}>
            <Link to={{ family, sets: one.name }} current={sets === one.name}>
              <one.icon />
              <span class="clip">{one.title}</span>
            </Link>
          </li>
        ))}
      </ul>
      <div class="row">
        <button type="button" disabled={!state.reads_text} onClick={opening({ dialog: "tell" })}>
          <Plus />
          Add words
        </button>
        <button type="button" disabled={!learned} onClick={opening({ dialog: "define" })}>
          <TextCursorInput />
          Define
        </button>
      </div>
      {state.families.map((one) => (
        <section key={one.name}>
          <h2 class="clip">{one.choice ? one.name : "Yes or no"}</h2>
          <ul>
            {one.words.map(({ word, taught, learned, matches }) => (
              <WordRow
                key={word}
                word={word}
                family={one.name}
                taught={taught}
                matches={learned ? matches : undefined}
              />
            ))}
          </ul>
        </section>
      ))}
      {state.defined.length > 0 && (
        <section>
          <h2>Defined</h2>
          <ul>
            {state.defined.map(({ word, matches }) => (
              <WordRow key={word} word={word} family={family} matches={matches} />
            ))}
          </ul>
        </section>
      )}
      {!state.families.length && <p class="muted">Your words will be listed here.</p>}
    </div>
  );
}
