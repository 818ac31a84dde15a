import { Eraser, ScanSearch, X } from "lucide-preact";
import { useKeys } from "../hooks";
import { IconButton } from "../parts/basics";
import { isUnlabelKey, labelForKey } from "../parts/labelKeys";
import { WordChips } from "../parts/WordChips";
import { focusWordField, WordField } from "../parts/WordField";
import { amend, route } from "../route";
import { family, label, parts, teachNormal, unlabel } from "../store";
import { number, spoken } from "../text";
import {
  clearSelection,
  cursor,
  focusGrid,
  select,
  selected,
  suggestion,
  underCursor,
} from "./selection";

/** What can be done to the selected photos. The keys also work on the photo under the cursor. */
export function LabelBar({ ids }: { ids: number[] }) {
  const current = family.value;

  function targets(): number[] {
    if (selected.value.size) return [...selected.value];
    return [underCursor() ?? []].flat();
  }

  function act(action: (photos: number[]) => unknown) {
    const photos = targets();
    if (!photos.length) return;
    action(photos);
    const done = new Set(photos);
    const after = ids.slice(ids.indexOf(cursor.value ?? -1) + 1);
    cursor.value = after.find((id) => !done.has(id)) ?? cursor.value;
    clearSelection();
    focusGrid();
  }

  // A group's typical photos are the easy ones, so they must not measure the words.
  const reviewed = route.value.sets === "groups";
  const give = (family: string, word: string | null) =>
    act((photos) => label([{ photos, family, word }], { reviewed }));
  const findAlike = () => act(([id]) => amend({ like: `${id}`, sets: undefined }));
  const takeAway = () => act((photos) => unlabel(photos, current?.name));

  function dismiss() {
    clearSelection();
    focusGrid();
  }

  useKeys((event) => {
    const keyed = labelForKey(event);
    if (event.ctrlKey || event.metaKey) {
      if (event.key !== "a") return false;
      select(ids);
    } else if (keyed) give(keyed.family, keyed.word);
    else if (isUnlabelKey(event)) takeAway();
    else if (event.key === "Escape") clearSelection();
    else if (event.key === "m") findAlike();
    else if (event.key === "l") {
      select(targets());
      queueMicrotask(() => focusWordField(".label-bar"));
    } else return false;
    return true;
  });

  if (!selected.value.size) return null;
  return (
    <section
      class="label-bar"
      aria-label="Label the selected photos"
      onKeyDown={(event) => event.key === "Escape" && dismiss()}
    >
      <div class="row">
        <IconButton icon={X} label="Clear the selection" onClick={dismiss} />
        <strong role="status">{number(selected.value.size)} selected</strong>
        <WordField key={suggestion.value} suggested={suggestion.value} onPick={give} />
        {parts.value && !current && (
          <button type="button" class="primary" onClick={() => act(teachNormal)}>
            These are normal
          </button>
        )}
        {current && !current.normal && (
          <button type="button" onClick={() => give(current.name, null)}>
            <kbd>0</kbd>
            <span class="clip">{spoken(null, current)}</span>
          </button>
        )}
        <span class="grow" />
        {selected.value.size === 1 && (
          <button type="button" class="quiet shrinks" onClick={findAlike}>
            <ScanSearch />
            <span>More like this</span>
          </button>
        )}
        <button type="button" class="quiet shrinks" onClick={takeAway}>
          <Eraser />
          <span>Unlabel</span>
        </button>
      </div>
      {current && <WordChips family={current} onPick={give} />}
    </section>
  );
}
