import { useId, useState } from "preact/hooks";
import { families, family, parts } from "../store";

const FIRST_FAMILY = "kind";

type Props = { suggested?: string; onPick(family: string, word: string): void };

/** Labels by typing. The start of a known word is enough, and any other text is a new word. */
export function WordField({ onPick, suggested = "" }: Props) {
  const [text, setText] = useState(suggested);
  const [hint, typed] = [useId(), text.trim().toLowerCase()];
  const known = [family.value ?? [], families.value]
    .flat()
    .flatMap((one) => one.words.map(({ word }) => ({ family: one.name, word })));
  const exact = known.find(({ word }) => word === typed);
  const match = exact ?? (typed ? known.find(({ word }) => word.startsWith(typed)) : undefined);
  const home = [family.value, ...families.value].find((one) => one?.choice);
  const fresh = { family: home?.name ?? FIRST_FAMILY, word: typed };
  const pick = (chosen: typeof fresh) => (event: Event) => {
    event.preventDefault();
    if (typed) onPick(chosen.family, chosen.word);
    setText("");
    // Or the field would swallow the keys that come next.
    const form = (event.target as Element).closest("form");
    if (typed && form?.contains(document.activeElement)) form.focus();
  };
  if (parts.value && !family.value) return null; // The normal photos come first.
  return (
    <form class="word-field" tabIndex={-1} onSubmit={pick(match ?? fresh)}>
      <input
        name="word"
        aria-label="Label with a word"
        aria-describedby={hint}
        placeholder="Type a word…"
        autocomplete="off"
        maxLength={100}
        value={text}
        onInput={(event) => setText(event.currentTarget.value)}
      />
      <span id={hint} class="choices" aria-live="polite">
        {match && (
          <button type="submit" class="primary">
            <span class="clip">{match.word}</span>
          </button>
        )}
        {typed && !exact && (
          <button type="button" class={match ? "" : "primary"} onClick={pick(fresh)}>
            <span class="clip">New word “{typed}”</span>
          </button>
        )}
      </span>
    </form>
  );
}

export function focusWordField(within: string) {
  const field = document.querySelector<HTMLInputElement>(`${within} .word-field input`);
  field?.focus();
  field?.select();
}
