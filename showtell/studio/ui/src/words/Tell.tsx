import { Sparkles } from "lucide-preact";
import { useId, useState } from "preact/hooks";
import type { State } from "../api";
import { useAction } from "../hooks";
import { Dialog, Problem, Submit } from "../parts/basics";
import { go } from "../route";
import { change, families, family, objects, open } from "../store";
import { count } from "../text";

/** Commas part words. With semicolons, only those do, so that a description can hold commas. */
function wordsIn(text: string): string[] {
  const parts = text.includes(";")
    ? text.split(";").flatMap((line) => line.match(/[^,:]+(:.*)?/g) ?? [])
    : text.split(",");
  return parts.map((word) => word.trim()).filter(Boolean);
}

function Reading({ words }: { words: string[] }) {
  if (!words.length) return null;
  return (
    <p class="muted reading" aria-live="polite">
      Read as {count(words.length, "word")}:
      {words.map((one) => {
        const [word, description] = one.split(/:\s+(.*)/);
        return (
          <span key={one}>
            {" "}
            <code>{word}</code>
            {description && ` (${description})`}
          </span>
        );
      })}
    </p>
  );
}

function TellForm({ action, home }: { action: string; home: string }) {
  const [text, setText] = useState("");
  const [name, setName] = useState(home);
  const [{ busy, error, submit }, list] = [useAction(), useId()];
  async function tell() {
    await change("tell", { words: wordsIn(text), family: name.trim() || null });
    open.value = undefined;
    const told = name.trim().toLowerCase();
    go({ family: (families.value.find((f) => f.name === told) ?? families.value.at(-1))?.name });
  }
  return (
    <form class="tell" onSubmit={submit(tell)}>
      <label class="grow">
        Names, with commas between
        <input
          required
          data-first
          autocomplete="off"
          placeholder={objects.value ? "bird, squirrel" : "daisy, rose, tulip"}
          value={text}
          onInput={(event) => setText(event.currentTarget.value)}
        />
      </label>
      <label>
        Each is a kind of (optional)
        <input
          list={list}
          autocomplete="off"
          placeholder={objects.value ? "animal" : "flower"}
          maxLength={100}
          value={name}
          onInput={(event) => setName(event.currentTarget.value)}
        />
      </label>
      <datalist id={list}>
        {families.value.map((one) => one.choice && <option key={one.name} value={one.name} />)}
      </datalist>
      <Submit busy={busy}>{busy ? "Reading the names…" : action}</Submit>
      <Reading words={wordsIn(text)} />
      {busy && (
        <p class="muted patience" role="status">
          The first time, the model’s text side has to load, which may take a minute.
        </p>
      )}
      <Problem>{error}</Problem>
    </form>
  );
}

export function Welcome({ state }: { state: State }) {
  return (
    <section class="welcome" aria-labelledby="welcome">
      <h2 id="welcome">
        <Sparkles />
        What should it {state.objects ? "find" : "tell apart"}?
      </h2>
      {state.objects ? (
        <>
          <p>
            Open a photo, click an object or drag a box around it, and type its word. Others like it
            are then found in all your photos.
            {state.reads_text && " Everyday things can also be found by name alone."}
          </p>
          {state.reads_text && <TellForm action="Find them" home="" />}
        </>
      ) : state.reads_text ? (
        <>
          <p>Type a few names, and your photos are sorted by them. Then correct what is wrong.</p>
          <TellForm action="Sort my photos" home="" />
        </>
      ) : (
        <p>
          This model learns from photos alone. Select three or more of one kind below, and type
          their word. Then do the same for another kind.
        </p>
      )}
    </section>
  );
}

export function TellDialog({ onClose }: { onClose(): void }) {
  return (
    <Dialog title="Add words" onClose={onClose}>
      <p class="muted">
        Words of one kind make a family, and a photo gets at most one of them. Name another kind to
        start another family. A name may have a description: <code>body: a baby’s bodysuit</code>.
        If one holds commas, part the names with semicolons.
      </p>
      <TellForm action="Add" home={family.value?.choice ? family.value.name : ""} />
    </Dialog>
  );
}
