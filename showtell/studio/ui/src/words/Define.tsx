import { useState } from "preact/hooks";
import { address, type Preview, type State } from "../api";
import { useAction, useAnswer } from "../hooks";
import { Dialog, Photo, Problem, Submit } from "../parts/basics";
import { go, route } from "../route";
import { change } from "../store";
import { count } from "../text";

const [PHOTOS_SHOWN, PAUSE_MS] = [10, 200];

type Props = { state: State; word: string | undefined; onClose(): void };

export function DefineDialog({ state, word, onClose }: Props) {
  const old = state.defined.find((one) => one.word === word);
  const [sentence, setSentence] = useState(old?.sentence ?? "");
  const url = sentence.trim() ? address("definition", { sentence }) : undefined;
  const { data, error, loading } = useAnswer<Preview>(url, state.version, PAUSE_MS);
  const saving = useAction();
  const [first, second] = state.families.flatMap((one) => one.words.filter((w) => w.learned));
  const example = second ? `${first?.word} or ${second.word}` : `not ${first?.word}`;
  const read = data && !data.error ? data : undefined;
  const replacing = read?.replaces && !loading && read.word !== word;

  async function define() {
    await change("define", { sentence, replaces: replacing ? read.word : word });
    onClose();
    if (read && !loading) go({ family: route.value.family, word: read.word });
  }

  return (
    <Dialog title={old ? "Change a definition" : "Define a word"} onClose={onClose}>
      <form class="stack" onSubmit={saving.submit(define)}>
        <label>
          A sentence, built on your words with “and”, “or” and “not”
          <input
            required
            data-first
            autocomplete="off"
            maxLength={1000}
            placeholder={`favourite means ${example}`}
            value={sentence}
            onInput={(event) => setSentence(event.currentTarget.value)}
          />
        </label>
        <div class="preview" aria-live="polite">
          {read ? (
            <>
              <p>
                <code>
                  {read.word} = {read.reading}
                </code>{" "}
                fits {count(read.ids.length, "photo")}
              </p>
              {replacing && (
                <p class="note">
                  This replaces{" "}
                  <code>
                    {read.word} = {read.replaces}
                  </code>
                </p>
              )}
              <div class="mosaic">
                {read.ids.slice(0, PHOTOS_SHOWN).map((id) => (
                  <span class="frame" key={id}>
                    <Photo id={id} />
                  </span>
                ))}
              </div>
            </>
          ) : (
            <p class="muted">
              {error ?? data?.error ?? "As you type, you see how it is read, and what it fits."}
            </p>
          )}
        </div>
        <Problem>{saving.error}</Problem>
        <div class="row end">
          <Submit busy={saving.busy}>
            {replacing ? `Replace “${read.word}”` : "Save the word"}
          </Submit>
        </div>
      </form>
    </Dialog>
  );
}
