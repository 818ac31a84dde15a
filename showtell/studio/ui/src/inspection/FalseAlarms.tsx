import { useState } from "preact/hooks";
import type { Family } from "../api";
import { useAction } from "../hooks";
import { Problem, Submit } from "../parts/basics";
import { change } from "../store";

export function FalseAlarms({ family }: { family: Family }) {
  const [wanted, setWanted] = useState(Math.round(1000 * family.false_alarms) / 10);
  const { busy, error, submit } = useAction();
  const save = () => change("threshold", { word: family.normal, false_alarms: wanted / 100 });
  return (
    <section class="panel">
      <h2>False alarms</h2>
      <p class="muted">The more good photos it may reject, the fewer defects it misses.</p>
      <form class="row recall-form" onSubmit={submit(save)}>
        <label class="inline grow">
          Of good photos, reject
          <input
            type="number"
            required
            min={0.1}
            max={50}
            step={0.1}
            value={wanted}
            onInput={(event) => setWanted(event.currentTarget.valueAsNumber)}
          />
          %
        </label>
        <Submit busy={busy}>Set the threshold</Submit>
      </form>
      <Problem>{error}</Problem>
    </section>
  );
}
