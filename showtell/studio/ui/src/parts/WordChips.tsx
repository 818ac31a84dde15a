import type { Family } from "../api";
import { spoken } from "../text";
import { byPlace, keyOf } from "../words/places";

type Props = { family: Family; none?: boolean; onPick(family: string, word: string | null): void };

/** A family's words, with their number keys. */
export function WordChips({ family, none, onPick }: Props) {
  return (
    <div class="chips">
      {[...byPlace(family), ...(none && !family.normal ? [null] : [])].map((word) => {
        const key = word === null ? 0 : keyOf(word, family);
        return (
          <button type="button" key={word} onClick={() => onPick(family.name, word)}>
            {key !== undefined && <kbd>{key}</kbd>}
            <span class="clip">{spoken(word, family)}</span>
          </button>
        );
      })}
    </div>
  );
}
