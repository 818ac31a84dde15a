import { Images, SearchX } from "lucide-preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { address, type Listing, type State } from "../api";
import { useAnswer } from "../hooks";
import { Empty, Link, Loading, Problem } from "../parts/basics";
import { route } from "../route";
import { family } from "../store";
import { count } from "../text";
import { Sidebar } from "../words/Sidebar";
import { Welcome } from "../words/Welcome";
import { Grid } from "./Grid";
import { LabelBar } from "./LabelBar";
import { clearSelection, cursor, listed, selected } from "./selection";
import { AddPhotos, Toolbar } from "./Toolbar";

/** Each label changes every score a little. Photos keep their order, so none jumps from the hand. */
function inOldOrder(listing: Listing, old: number[]): number[] {
  const places = new Map(old.map((id, place) => [id, place]));
  const place = (id: number) => places.get(id) ?? old.length;
  let first = 0;
  return listing.groups.flatMap(({ count }) => {
    first += count;
    return listing.ids.slice(first - count, first).sort((a, b) => place(a) - place(b));
  });
}

export function Library({ state }: { state: State }) {
  const { photo, screen: _, ...view } = route.value;
  const url = address("photos", { ...view, family: view.sets ? undefined : family.value?.name });

  // Nor do newly perceived photos push in while some are being chosen or looked at.
  const progress = useRef("");
  if (!selected.value.size && !photo)
    progress.current = `${state.photos} ${state.waiting} ${state.listing}`;
  const answer = useAnswer<Listing>(url, `${state.version} ${progress.current}`);
  const listing = answer.data;

  const words = state.families.flatMap((one) => one.words.filter((w) => w.learned)).length;
  const ranking = `${answer.url} ${words} ${listing?.groups[0]?.title ? !state.waiting : progress.current}`;
  const before = useRef({ ranking: "", ids: [] as number[] });
  const ids = useMemo(() => {
    if (!listing) return [];
    const same = before.current.ranking === ranking;
    before.current = { ranking, ids: same ? inOldOrder(listing, before.current.ids) : listing.ids };
    return before.current.ids;
  }, [listing]);

  useLayoutEffect(() => {
    listed.value = ids;
    return () => {
      listed.value = [];
    };
  }, [ids]);
  useLayoutEffect(() => {
    clearSelection();
    cursor.value = undefined;
  }, [url]);

  function body() {
    const error = answer.error ?? listing?.error;
    if (error) {
      return (
        <Empty icon={SearchX} title="That could not be looked for">
          <Problem>{error}</Problem>
          <Link to={{}}>Show all photos</Link>
        </Empty>
      );
    }
    if (listing && ids.length) return <Grid key={answer.url} ids={ids} groups={listing.groups} />;
    if (!listing || state.listing) return <Loading>Finding your photos…</Loading>;
    if (view.sets && state.waiting)
      return <Loading>Every photo has to be looked at first…</Loading>;
    if (!state.photos) {
      return (
        <Empty icon={Images} title="No photos yet">
          <p>
            Drop photos anywhere on this page
            {!state.objects && (
              <>
                , or use the <Link to={{ screen: "camera" }}>camera</Link>
              </>
            )}
            . For a whole folder, start the studio with its name:
          </p>
          <code>showtell studio {state.name} photos/</code>
          {state.clips > 0 && (
            <Link to={{ screen: "clips" }}>See the {count(state.clips, "clip")}</Link>
          )}
          <AddPhotos primary />
        </Empty>
      );
    }
    return (
      <Empty
        icon={SearchX}
        title={view.sets === "duplicates" ? "No photo is here twice" : "No photo fits"}
      >
        {state.waiting > 0 && <p>Some photos are still being looked at, and may fit.</p>}
        <Link to={{ family: view.family }}>Show all photos</Link>
      </Empty>
    );
  }

  return (
    <div class="library">
      <aside class="wide-only" aria-label="Filters and words">
        <Sidebar state={state} />
      </aside>
      <main id="main" tabIndex={-1}>
        <h1 class="unseen">Library</h1>
        {!state.families.length && (!state.problem || state.may_switch) && (
          <Welcome state={state} />
        )}
        {state.photos > 0 && <Toolbar listing={listing} loading={answer.loading} />}
        {body()}
        {!state.objects && <LabelBar ids={ids} />}
      </main>
    </div>
  );
}
