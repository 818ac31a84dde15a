import { KeyRound, Tags, Unplug } from "lucide-preact";
import { useEffect, useLayoutEffect } from "preact/hooks";
import type { State } from "./api";
import { useKeys } from "./hooks";
import { Library } from "./library/Library";
import { Viewer } from "./library/Viewer";
import { Banners } from "./parts/Banners";
import { Dialog, Empty, FamilyPicker, Link, Loading, Page } from "./parts/basics";
import { DropZone } from "./parts/DropZone";
import { currentScreen, Header } from "./parts/Header";
import { KeysDialog } from "./parts/Keys";
import { Toasts } from "./parts/Toasts";
import { route } from "./route";
import { Camera } from "./screens/Camera";
import { Check } from "./screens/Check";
import { Clips } from "./screens/Clips";
import { Export } from "./screens/Export";
import { Review } from "./screens/Review";
import { failure, family, open, state, travel } from "./store";
import { DefineDialog } from "./words/Define";
import { EditDialog } from "./words/Edit";
import { Sidebar } from "./words/Sidebar";
import { TellDialog } from "./words/Tell";

const PAGES = {
  review: {
    body: Review,
    title: "Review",
    lead: "Here are photos of each word, and some that fit none. Correct the wrong guesses, then accept the rest.",
  },
  check: {
    body: Check,
    title: "Check",
    lead: "Each labelled photo is judged by a model that was taught without it.",
  },
  export: {
    body: Export,
    title: "Export",
    lead: "Your words file is already saved. These are for using it elsewhere.",
  },
};

const SAMPLE = {
  title: "A fair sample",
  lead: "These photos were drawn at random. Correct the wrong guesses, accept the rest, and skip none.",
};

function Screen({ state }: { state: State }) {
  const screen = currentScreen()?.screen;
  if (!screen) return <Library state={state} />;
  if (screen === "clips") return <Clips state={state} />;
  if (screen === "camera") {
    return (
      <Page title="Camera" lead="Try your words on what is in front of you, and teach them more.">
        <Camera />
      </Page>
    );
  }
  const { body: Body, ...page } = PAGES[screen as keyof typeof PAGES];
  const current = family.value;
  const sampling = screen === "review" && route.value.sample;
  return (
    <Page key={screen} {...(sampling ? SAMPLE : page)} tools={<FamilyPicker />}>
      {current?.words.some((word) => word.learned) ? (
        <Body key={`${current.name} ${sampling}`} state={state} family={current} />
      ) : (
        <Empty icon={Tags} title="No words are learned yet">
          <p>
            {state.parts
              ? "Say which photos are normal"
              : "Name a few words, or label three photos of each"}
            , and then come back.
          </p>
          <Link to={{}}>Go to the library</Link>
        </Empty>
      )}
    </Page>
  );
}

function close() {
  open.value = undefined;
}

function Dialogs({ state }: { state: State }) {
  const shown = open.value;
  switch (shown?.dialog) {
    case "tell":
      return <TellDialog onClose={close} />;
    case "define":
      return <DefineDialog state={state} word={shown.word} onClose={close} />;
    case "edit":
      return <EditDialog state={state} word={shown.word} onClose={close} />;
    case "keys":
      return <KeysDialog onClose={close} />;
    case "sidebar":
      return (
        <Dialog title="Filters and words" kind="drawer" onClose={close}>
          <Sidebar state={state} />
        </Dialog>
      );
    default:
      return null;
  }
}

function Outside() {
  const failed = failure.value;
  const locked = failed?.status === 401;
  return (
    <main class="outside">
      <h1 class="unseen">showtell studio</h1>
      {!failed && <Loading>Opening the studio…</Loading>}
      {failed && (
        <Empty
          icon={locked ? KeyRound : Unplug}
          title={locked ? "This address has no valid key" : "The studio cannot be reached"}
        >
          <p>
            {locked
              ? "The studio makes a new one each time it starts. Open the address that it printed in your terminal."
              : failed.message}
          </p>
        </Empty>
      )}
    </main>
  );
}

export function App() {
  const now = state.value;
  const title = [currentScreen()?.title, now?.name, "showtell"].filter(Boolean).join(" · ");
  useEffect(() => {
    document.title = title;
  }, [title]);
  useLayoutEffect(() => route.subscribe(close), []);
  useKeys((event) => {
    const [key, control] = [event.key.toLowerCase(), event.ctrlKey || event.metaKey];
    if (control && (key === "z" || key === "y"))
      travel(event.shiftKey || key === "y" ? "redo" : "undo");
    else if (key === "?") open.value = { dialog: "keys" };
    else return false;
    return true;
  });

  if (!now || failure.value?.status === 401) return <Outside />;
  const photo = route.value.photo;
  return (
    <>
      <Header state={now} />
      <Banners state={now} />
      <Screen state={now} />
      {photo ? <Viewer id={Number(photo)} state={now} /> : <Toasts />}
      <Dialogs state={now} />
      <DropZone />
    </>
  );
}
