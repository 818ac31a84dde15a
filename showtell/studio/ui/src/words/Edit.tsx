import { Trash2 } from "lucide-preact";
import { useId, useState } from "preact/hooks";
import type { State } from "../api";
import { useAction } from "../hooks";
import { Dialog, Problem, Submit } from "../parts/basics";
import { amend, route } from "../route";
import { change } from "../store";
import { count } from "../text";
import { opening } from "./Sidebar";

type Props = { state: State; word: string; onClose(): void };

export function EditDialog({ state, word, onClose }: Props) {
  const [name, setName] = useState(word);
  const [{ busy, error, submit }, list] = [useAction(), useId()];
  const words = state.families.find((one) => one.words.some((w) => w.word === word))?.words ?? [];
  const others = words.filter((one) => one.word !== word);
  const defined = state.defined.find((one) => one.word === word);
  const taught = words.find((one) => one.word === word)?.taught;
  const typed = name.trim().toLowerCase();
  const merging = others.some((one) => one.word === typed);

  async function save(path: string, body: object, done: string) {
    await change(path, body, done);
    if (route.value.word === word) amend({ word: undefined }, true);
    onClose();
  }
  const done = merging ? `Merged “${word}” into “${typed}”.` : `Renamed “${word}” to “${typed}”.`;

  return (
    <Dialog title={`Edit “${word}”`} onClose={onClose}>
      <form class="stack" onSubmit={submit(() => save("rename", { old: word, new: name }, done))}>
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
        <p class="muted">
          {taught
            ? `Forgetting it takes its label from ${count(taught, state.objects ? "object" : "photo")}. `
            : ""}
          No photo is deleted, and you can undo either.
        </p>
        <Problem>{error}</Problem>
        <div class="row">
          <button
            type="button"
            class="danger"
            onClick={submit(() => save("forget", { word }, `Forgot “${word}”.`))}
          >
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
