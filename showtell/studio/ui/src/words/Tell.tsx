import { useId, useState } from "preact/hooks";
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

export function TellForm({ action, home }: { action: string; home: string }) {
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
