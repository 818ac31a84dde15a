// What a file with no words offers.
import { Sparkles } from "lucide-preact";
import { address, type Listing, post, type State } from "../api";
import { useAction, useAnswer } from "../hooks";
import { clearSelection, listed } from "../library/selection";
import { Link, Photo, Submit } from "../parts/basics";
import { amend, route } from "../route";
import { complain, refresh, teachNormal } from "../store";
import { count, number } from "../text";
import { TellForm } from "./Tell";

const GROUPS_SHOWN = 12;

/** Its height never changes, so the photos below do not move when the groups come. */
function Groups({ state }: { state: State }) {
  const busy = state.listing || state.waiting > 0 || state.plan.length > 0;
  const url = busy ? undefined : address("photos", { sets: "groups" });
  const { ids = [], groups = [] } = useAnswer<Listing>(url, state.photos).data ?? {};
  let next = 0;
  return (
    <div class="offer">
      <Link to={{ sets: "groups" }}>
        Or name {groups.length > 1 ? `its ${number(groups.length)} groups` : "the folder’s groups"}
        {groups.slice(0, GROUPS_SHOWN).map(({ title, count, of }) => {
          next += count;
          return (
            <span class="group" key={title} aria-hidden="true">
              <Photo id={ids[next - count] as number} />
              {state.reads_text && title}
              <span class="figure">{number(of ?? count)}</span>
            </span>
          );
        })}
      </Link>
    </div>
  );
}

function Parts({ state }: { state: State }) {
  const { busy, submit } = useAction();
  const ids = listed.value;
  const ready = ids.length > 0 && !state.listing && !state.waiting;
  return (
    <>
      <p>
        Show it good parts, and it finds where others depart from them. Select the good ones, 19 or
        more if you can, or take all that are shown below.
      </p>
      <form class="row" onSubmit={submit(() => teachNormal(ids))}>
        <Submit busy={busy} disabled={!ready}>
          These are all normal
        </Submit>
        <span class="muted">{count(ids.length, "photo")}</span>
      </form>
    </>
  );
}

function Objects({ state }: { state: State }) {
  return (
    <>
      <p>
        Open a photo, click an object or drag a box around it, and type its word. Others like it are
        then found in all your photos.
        {state.reads_text && " Everyday things can also be found by name alone."}
      </p>
      {state.reads_text && <TellForm action="Find them" home="" />}
    </>
  );
}

function WholePhotos({ state }: { state: State }) {
  if (route.value.sets === "groups")
    return <p>Press Name beside a group, deselect what does not belong, and type its word.</p>;
  return (
    <>
      <p>
        {state.reads_text
          ? "Type a few names, and your photos are sorted by them. Then correct what is wrong."
          : "This model learns from photos alone. Select three or more of one kind below, and type their word. Then do the same for another kind."}
      </p>
      {state.reads_text && <TellForm action="Sort my photos" home="" />}
      {state.photos > 0 && <Groups state={state} />}
    </>
  );
}

const JOBS = {
  photos: { title: "Sort photos", question: "What should it tell apart?", Body: WholePhotos },
  objects: { title: "Find objects", question: "What should it find?", Body: Objects },
  parts: { title: "Inspect parts", question: "Which photos are normal?", Body: Parts },
};

function turnTo(job: string) {
  clearSelection();
  amend({ sets: undefined, text: undefined });
  post("switch", { job }).then(refresh, complain);
}

export function Welcome({ state }: { state: State }) {
  const now = state.parts ? "parts" : state.objects ? "objects" : "photos";
  const { question, Body } = JOBS[now];
  return (
    <section class="welcome" aria-labelledby="welcome">
      <div class="row">
        <h2 id="welcome">
          <Sparkles />
          {question}
        </h2>
        <div class="jobs" hidden={!state.may_switch}>
          {Object.entries(JOBS).map(([job, { title }]) => (
            <button type="button" key={job} aria-pressed={job === now} onClick={() => turnTo(job)}>
              {title}
            </button>
          ))}
        </div>
      </div>
      <Body state={state} />
    </section>
  );
}
