import { CircleAlert, Download, Info, X } from "lucide-preact";
import { useState } from "preact/hooks";
import type { State } from "../api";
import { failure, rescan } from "../store";
import { count, number } from "../text";
import { IconButton, Spinner } from "./basics";

/** What is going on behind the page, or has gone wrong there. */
export function Banners({ state }: { state: State }) {
  const [dismissed, setDismissed] = useState<string[]>([]);
  const problem = failure.value?.message ?? state.problem;
  const done = state.photos - state.waiting;
  return (
    <section class="banners" aria-label="Status">
      {problem && (
        <div class="banner bad" role="alert">
          <CircleAlert />
          <span class="grow">{problem}</span>
          {!failure.value && (
            <button type="button" onClick={rescan}>
              Try again
            </button>
          )}
        </div>
      )}
      {!problem && state.plan.length > 0 && (
        <div class="banner" role="status">
          <Download />
          <span>
            <strong>Getting ready.</strong> The studio has to {state.plan.join(", and ")}. That may
            take a few minutes. {state.activity}
          </span>
        </div>
      )}
      {!problem && !state.plan.length && (state.waiting > 0 || state.listing) && (
        <div class="banner">
          <Spinner />
          <span>
            {state.listing
              ? `Found ${count(state.photos, "photo")} so far`
              : `Looked at ${number(done)} of ${count(state.photos, "photo")}`}
          </span>
          <progress aria-label="Photos looked at" max={state.photos} value={done} />
          <span class="wide-only">You can start meanwhile.</span>
        </div>
      )}
      {state.notices
        .filter((notice) => !dismissed.includes(notice))
        .map((notice) => (
          <div class="banner" key={notice}>
            <Info />
            <span class="grow">{notice}</span>
            <IconButton
              icon={X}
              label="Dismiss"
              onClick={() => setDismissed([...dismissed, notice])}
            />
          </div>
        ))}
    </section>
  );
}
