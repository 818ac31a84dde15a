import { address, type Family, type Measured } from "../api";
import { useAnswer } from "../hooks";
import { Link } from "../parts/basics";
import { objects } from "../store";
import { count, percent } from "../text";

export const useSample = (family: Family, stamp?: unknown) =>
  useAnswer<Measured | null>(address("sample", { family: family.name }), stamp).data;

export function Estimate({ measured }: { measured: Measured | null | undefined }) {
  if (!measured?.estimate) return null;
  const { accuracy, low, high, photos } = measured.estimate;
  return (
    <p class="headline estimate" role="status">
      <strong>{percent(accuracy)}</strong>
      <span>
        of the guesses were right when the sample was drawn (95% interval {Math.floor(100 * low)}%
        to {Math.ceil(100 * high)}%), going by {count(photos, "unlabelled photo")}.
      </span>
    </p>
  );
}

export function SamplePanel({ family }: { family: Family }) {
  const measured = useSample(family);
  if (objects.value) return null;
  const to = (seed: number) => ({ screen: "review", family: family.name, sample: `${seed}` });
  return (
    <section class="panel">
      <h2>How right is the library?</h2>
      <Estimate measured={measured} />
      <p class="muted">
        Your labels may be of easier or harder photos than the rest. Correct the guesses for some
        that are drawn at random, and stop when you like. Four times as many halve the interval.
      </p>
      <div class="row links">
        {measured && measured.left > 0 && <Link to={to(measured.seed)}>Go on with the sample</Link>}
        <Link to={to(Date.now())}>{measured ? "Draw a new sample" : "Check a fair sample"}</Link>
      </div>
    </section>
  );
}
