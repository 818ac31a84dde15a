import { ArrowLeftToLine, ArrowRightToLine, Eraser } from "lucide-preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { address, type Run, type State, type Strip } from "../api";
import { useAnswer, useKeys } from "../hooks";
import { FamilyPicker, Loading, Page, Problem } from "../parts/basics";
import { isUnlabelKey, labelForKey } from "../parts/labelKeys";
import { WordChips } from "../parts/WordChips";
import { focusWordField, WordField } from "../parts/WordField";
import { amend, route } from "../route";
import { change, complain, family } from "../store";
import { clock, own } from "../text";

const holds = (runs: Run[] | undefined, at: number) =>
  runs?.find(([first, last]) => first <= at && at <= last);

type RowProps = { name: string; runs: Run[]; times: number[]; onPick(run: Run): void };

/** Where a word holds. A click on a stretch chooses it. */
function Row({ name, runs, times, onPick }: RowProps) {
  const frames = times.length - 1;
  const share = (length: number) => `${(100 * length) / frames}%`;
  return (
    <>
      <span class="clip">{name}</span>
      <span class="track">
        {runs.map(([first, last]) => {
          const said = `${name}, ${clock(times[first])} to ${clock(times[last + 1])}`;
          return (
            <button
              type="button"
              key={first}
              aria-label={said}
              title={said}
              style={{ left: share(first), width: share(last + 1 - first) }}
              onClick={() => onPick([first, last])}
            />
          );
        })}
      </span>
    </>
  );
}

function Player({ clip, state, strip }: { clip: number; state: State; strip: Strip }) {
  const [at, setAt] = useState(0);
  const [span, setSpan] = useState<Run>();
  const slider = useRef<HTMLInputElement>(null);
  const { times, words, labelled } = strip;
  const [first, last] = span ?? [at, at];
  const [start, end] = [times[first], times[last + 1]];
  const startHere = () => setSpan([at, Math.max(at, last)]);
  const endHere = () => setSpan([Math.min(at, first), at]);
  function pick(run: Run) {
    setSpan(run);
    setAt(run[0]);
  }

  const current = family.value;
  const teachable = !state.objects && Boolean(current || !state.parts);
  function send(label: object) {
    change("label-span", { clip, start, end, ...label }).catch(complain);
    setSpan(undefined);
    slider.current?.focus({ preventScroll: true });
  }
  const give = (family: string, word: string | null) => send({ family, word });
  const takeAway = () => current && send({ family: current.name, remove: true });
  useKeys((event) => {
    const keyed = labelForKey(event);
    if (event.ctrlKey || event.metaKey || !teachable) return false;
    if (keyed) give(keyed.family, keyed.word);
    else if (isUnlabelKey(event)) takeAway();
    else if (event.key === "i") startHere();
    else if (event.key === "o") endHere();
    else if (event.key === "l") focusWordField("main");
    else return false;
    return true;
  });

  const known = [...state.families.flatMap((one) => one.words), ...state.defined];
  const rows = known.map(({ word }) => ({ name: word, runs: own(words, word) ?? [] }));
  const here = rows.filter(({ runs }) => holds(runs, at)).map(({ name }) => name);
  const row = { times, onPick: pick };
  return (
    <div class="camera">
      <div class="stack">
        <div class="viewfinder on still">
          <img src={address(`clips/${clip}/image`, { time: times[at] })} alt="The frame" />
          <p class="verdict">{here.join(", ") || "no word"}</p>
        </div>
        <section class="panel strip" aria-label="Where each word holds">
          <span>{clock(times[at])}</span>
          <input
            ref={slider}
            type="range"
            aria-label="Time"
            aria-valuetext={[clock(times[at]), ...here].join(", ")}
            max={times.length - 2}
            value={at}
            onInput={(event) => setAt(event.currentTarget.valueAsNumber)}
          />
          {rows.map((one) => (
            <Row key={one.name} {...one} {...row} />
          ))}
          <div class="mine">
            {span && <Row name="Chosen" runs={[span]} {...row} />}
            {labelled.length > 0 && <Row name="Labelled" runs={labelled} {...row} />}
          </div>
        </section>
      </div>
      {teachable && (
        <section class="panel">
          <h2 aria-live="polite">
            {span ? `From ${clock(start)} to ${clock(end)}` : `The frame at ${clock(start)}`}
          </h2>
          <p class="muted">
            Give it a word, or first choose a span. Up to 64 frames of a span are taught.
          </p>
          <div class="row">
            <button type="button" onClick={startHere}>
              <ArrowLeftToLine />
              Start here
            </button>
            <button type="button" onClick={endHere}>
              <ArrowRightToLine />
              End here
            </button>
            <button type="button" class="quiet" disabled={!current} onClick={takeAway}>
              <Eraser />
              Unlabel
            </button>
          </div>
          {current && <WordChips family={current} onPick={give} none />}
          <WordField onPick={give} />
        </section>
      )}
    </div>
  );
}

function Clip({ clip, state }: { clip: number; state: State }) {
  const [round, setRound] = useState(0);
  const url = state.plan.length ? undefined : address(`clips/${clip}`);
  const { data, error } = useAnswer<Strip>(url, `${state.version} ${round}`);
  useEffect(() => {
    if (data && !data.done) setRound((before) => before + 1);
  }, [data]);
  return (
    <>
      <Problem>{error ?? (data?.error && `Not all of it can be read: ${data.error}.`)}</Problem>
      {data && data.times.length > 0 && <Player clip={clip} state={state} strip={data} />}
      {!error && !data?.done && <Loading>Looked at {clock(data?.times.at(-1))} so far…</Loading>}
    </>
  );
}

export function Clips({ state }: { state: State }) {
  const names = useAnswer<string[]>(address("clips"), state.clips).data ?? [];
  const clip = Number(route.value.clip ?? 0);
  const tools = (
    <div class="row">
      <FamilyPicker />
      <label class="inline">
        Clip
        <select value={clip} onChange={(event) => amend({ clip: event.currentTarget.value })}>
          {names.map((name, place) => (
            <option key={place} value={place}>
              {name}
            </option>
          ))}
        </select>
      </label>
    </div>
  );
  return (
    <Page title="Clips" lead="See where each word holds, and correct it there." tools={tools}>
      <Clip key={clip} clip={clip} state={state} />
    </Page>
  );
}
