import { Check } from "lucide-preact";
import type { Scores } from "../api";
import { families, family, state } from "../store";
import { labelsOf, own, spoken } from "../text";
import { keyOf } from "../words/places";
import { Meter } from "./basics";

type Props = {
  answer: Scores;
  labels?: Record<string, string | null>;
  /** What a click on a word does, for its button's name. */
  verb: string;
  onPick(family: string, word: string | null): void;
  bestFirst?: boolean;
};

/** Each word's score, family by family. A click on a word gives it to the photo. */
export function ScoreList({ answer, labels, verb, onPick, bestFirst }: Props) {
  const score = (word: string | null) => own(answer.scores, word ?? undefined) ?? null;
  const meter = (word: string) => (
    <Meter value={score(word)} strong={answer.words.includes(word)} />
  );
  const defined = state.value?.defined ?? [];
  return (
    <div class="scores">
      {families.value.map((one) => {
        const words = one.words.map(({ word }) => word);
        const listed = bestFirst
          ? words.toSorted((a, b) => (score(b) ?? 0) - (score(a) ?? 0))
          : words;
        return (
          <section key={one.name}>
            <h3>{one.name}</h3>
            {labelsOf(one, listed).map((word) => {
              const key = word === null ? 0 : keyOf(word, one);
              const given = own(labels, one.name) === word;
              return (
                <button
                  type="button"
                  key={word}
                  aria-pressed={labels && given}
                  title={`${verb} “${spoken(word, one)}”`}
                  onClick={() => onPick(one.name, word)}
                >
                  {one === family.value && key !== undefined ? <kbd>{key}</kbd> : <span />}
                  <span class="name">
                    <span class="clip">{spoken(word, one)}</span>
                    {given && <Check />}
                  </span>
                  {word !== null && meter(word)}
                </button>
              );
            })}
          </section>
        );
      })}
      {defined.length > 0 && (
        <section>
          <h3>Defined</h3>
          {defined.map(({ word }) => (
            <div key={word}>
              <span />
              <span class="clip">{word}</span>
              {meter(word)}
            </div>
          ))}
        </section>
      )}
    </div>
  );
}
