import { useState } from "preact/hooks";
import { address, type Curve, type Family, type Point, type Quality } from "../api";
import { useAction, useAnswer } from "../hooks";
import { Loading, Problem, Submit } from "../parts/basics";
import { amend, route } from "../route";
import { change } from "../store";
import { number, percent } from "../text";

function Figure(props: { title: string; now: number; then: number; good?: 1 | -1 }) {
  const gain = props.then - props.now;
  const tone = props.good ? (gain * props.good > 0 ? "gain" : "loss") : "muted";
  return (
    <div>
      <dt>{props.title}</dt>
      <dd>
        {number(props.then)}
        {gain !== 0 && (
          <span class={tone}>{`${gain > 0 ? "+" : "−"}${number(Math.abs(gain))}`}</span>
        )}
      </dd>
    </div>
  );
}

/** Too few photos, or only near copies, give counts but no shares. */
function Slider({ word, curve, measured }: { word: string; curve: Curve; measured: boolean }) {
  const [place, setPlace] = useState<number>();
  const { busy, error, submit } = useAction();
  const { points, now, examples } = curve;
  const shown = (place !== undefined && points[place]) || now;
  const precision = (at: Point) => (at.hits ? at.hits / (at.hits + at.false_alarms) : null);
  const recall = (at: Point) => (examples ? at.hits / examples : null);
  const line = (ratio: typeof recall) =>
    points
      .filter((at) => ratio(at) !== null)
      .map((at) => `${100 * at.threshold},${100 - 100 * (ratio(at) ?? 0)}`)
      .join(" ");
  const [wanted, setWanted] = useState(Math.round(100 * (curve.recall ?? 0.9)));
  const save = (target: { threshold?: number; recall?: number }) =>
    submit(() => change("threshold", { word, ...target }));
  const start = points.findIndex((at) => at.threshold >= now.threshold - 1e-6);
  const usual = place === undefined && curve.threshold === null;
  return (
    <>
      <form class="stack" onSubmit={save({ threshold: shown.threshold })}>
        {measured && (
          <>
            <div class="legend">
              <span class="precision">Precision {percent(precision(shown))}</span>
              <span class="recall">Recall {percent(recall(shown))}</span>
            </div>
            <svg class="curve" viewBox="1 0 98 100" preserveAspectRatio="none" aria-hidden="true">
              <path class="rule" d="M1 0H99M1 50H99M1 100H99" />
              <polyline class="precision" points={line(precision)} />
              <polyline class="recall" points={line(recall)} />
              {!usual && <path class="mark" d={`M${100 * shown.threshold} 0V100`} />}
            </svg>
          </>
        )}
        <label>
          <input
            type="range"
            min={0}
            max={points.length - 1}
            value={place ?? (start < 0 ? points.length - 1 : start)}
            aria-label={`Threshold of ${word}`}
            aria-valuetext={percent(shown.threshold)}
            onInput={(event) => setPlace(event.currentTarget.valueAsNumber)}
          />
          {usual
            ? "No threshold is set: a photo gets the word that scores best."
            : `A photo is “${word}” from a score of ${percent(shown.threshold)}.`}
        </label>
        <dl class="figures" aria-live="polite">
          <Figure title="Found" now={now.hits} then={shown.hits} good={1} />
          <Figure title="Missed" now={examples - now.hits} then={examples - shown.hits} good={-1} />
          <Figure title="False alarms" now={now.false_alarms} then={shown.false_alarms} good={-1} />
          <Figure title="In the library" now={now.matches} then={shown.matches} />
        </dl>
        {Object.entries(shown.recalls)
          .filter(([other, share]) => share !== now.recalls[other])
          .map(([other, share]) => (
            <p class="note" key={other}>
              The recall of “{other}” would go from {percent(now.recalls[other] ?? null)} to{" "}
              {percent(share)}.
            </p>
          ))}
        <Problem>{error}</Problem>
        <div class="row end">
          {curve.threshold !== null && (
            <button type="button" onClick={save({})}>
              Remove the threshold
            </button>
          )}
          <Submit busy={busy} disabled={place === undefined}>
            Use this threshold
          </Submit>
        </div>
      </form>
      <form class="row recall-form" onSubmit={save({ recall: wanted / 100 })}>
        <label class="inline grow">
          {curve.recall
            ? "As labels come, recall is kept at"
            : "Or, as labels come, keep recall at"}
          <input
            type="number"
            required
            min={1}
            max={100}
            value={wanted}
            onInput={(event) => setWanted(event.currentTarget.valueAsNumber)}
          />
          %
        </label>
        <button type="submit">Keep this recall</button>
      </form>
    </>
  );
}

export function Threshold({ family, words }: { family: Family; words: Quality[] }) {
  const shown = words.filter(({ word, examples }) => examples && word !== family.normal);
  const { word, recall } = shown.find((one) => one.word === route.value.word) ?? shown[0] ?? {};
  const url = word && address("curve", { family: family.name, word });
  const { data, error, loading } = useAnswer<Curve>(url);
  if (!word) return null;
  return (
    <section class="panel">
      <div class="row">
        <h2 class="grow">Find more, or be surer</h2>
        <label class="inline">
          Word
          <select
            value={word}
            onChange={(event) => amend({ word: event.currentTarget.value }, true)}
          >
            {shown.map((one) => (
              <option key={one.word} value={one.word}>
                {one.word}
              </option>
            ))}
          </select>
        </label>
      </div>
      <Problem>{error}</Problem>
      {data && !loading && (
        <Slider
          key={`${word} ${data.threshold} ${data.recall}`}
          word={word}
          curve={data}
          measured={recall !== null}
        />
      )}
      {loading && <Loading>Loading…</Loading>}
    </section>
  );
}
