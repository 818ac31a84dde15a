import { Trash2 } from "lucide-preact";
import { useId, useState } from "preact/hooks";
import type { State } from "../api";
import { useAction } from "../hooks";
import { Dialog, Problem, Submit } from "../parts/basics";
import { amend, route } from "../route";
import { change } from "../store";
import { count } from "../text";
import { giveKey, keyOf, keysInUse } from "./places";
import { opening } from "./Sidebar";

type Props = { state: State; word: string; onClose(): void };

/** A query with one word spelled anew. A longer word that holds it is left alone. */
function respelled(query: string, words: string[], old: string, fresh: string): string {
  const longestFirst = words.toSorted((a, b) => b.length - a.length);
  const any = longestFirst.map((word) => word.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&")).join("|");
  const pattern = new RegExp(`(?<![\\p{L}\\p{N}])(${any})(?:e?s)?(?![\\p{L}\\p{N}])`, "giu");
  return query.replace(pattern, (all, word: string) => (word.toLowerCase() === old ? fresh : all));
}

export function EditDialog({ state, word, onClose }: Props) {
  const [name, setName] = useState(word);
  const [{ busy, error, submit }, list] = [useAction(), useId()];
  const home = state.families.find((one) => one.words.some((w) => w.word === word));
  const words = home?.words ?? [];
  const others = words.filter((one) => one.word !== word);
  const defined = state.defined.find((one) => one.word === word);
  const taught = words.find((one) => one.word === word)?.taught;
  const typed = name.trim().toLowerCase();
  const merging = others.some((one) => one.word === typed);

  const known = [...state.families.flatMap((one) => one.words), ...state.defined];
  const swapped = (text: string) =>
    respelled(
      text,
      known.map((one) => one.word),
      word,
      typed,
    );
  const altered = merging
    ? state.defined.filter((one) => swapped(one.reading) !== one.reading)
    : [];

  async function rename() {
    await change("rename", { old: word, new: name });
    const { word: shown, where } = route.value;
    amend({ word: shown === word ? typed : shown, where: where && swapped(where) }, true);
    onClose();
  }
  async function forget() {
    await change("forget", { word });
    if (route.value.word === word) amend({ word: undefined }, true);
    onClose();
  }

  return (
    <Dialog title={`Edit “${word}”`} onClose={onClose}>
      <form class="stack" onSubmit={submit(rename)}>
        {defined && (
          <p>
            <code>{defined.reading}</code>{" "}
            <button type="button" class="quiet" onClick={opening({ dialog: "define", word })}>
              Change the definition
            </button>
          </p>
        )}
        <label>
          {others.length ? "A new name, or another word to merge it into" : "A new name"}
          <input
            required
            data-first
            list={list}
            autocomplete="off"
            maxLength={100}
            value={name}
            onFocus={(event) => event.currentTarget.select()}
            onInput={(event) => setName(event.currentTarget.value)}
          />
        </label>
        <datalist id={list}>
          {others.map((one) => (
            <option key={one.word} value={one.word} />
          ))}
        </datalist>
        {altered.map((one) => (
          <p class="note" key={one.word}>
            “{one.word}” would then mean <code>{swapped(one.reading)}</code>
          </p>
        ))}
        {home && others.length > 0 && (
          <label class="inline">
            Number key
            <select
              value={keyOf(word, home) ?? ""}
              onChange={(event) => giveKey(word, home, Number(event.currentTarget.value))}
            >
              <option value="" disabled>
                None
              </option>
              {Array.from({ length: keysInUse(home) }, (_, place) => place + 1).map((key) => (
                <option key={key} value={key}>
                  {key}
                </option>
              ))}
            </select>
          </label>
        )}
        <p class="muted">
          {taught
            ? `Forgetting it takes its label from ${count(taught, state.objects ? "object" : "photo")}. `
            : ""}
          No photo is deleted, and you can undo either.
        </p>
        <Problem>{error}</Problem>
        <div class="row">
          <button type="button" class="danger" onClick={submit(forget)}>
            <Trash2 />
            Forget
          </button>
          <span class="grow" />
          <Submit busy={busy} disabled={typed === word}>
            {merging ? "Merge" : "Rename"}
          </Submit>
        </div>
      </form>
    </Dialog>
  );
}
