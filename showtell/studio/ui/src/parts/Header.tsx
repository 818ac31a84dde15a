import {
  Camera,
  Check,
  CircleAlert,
  ClipboardCheck,
  CloudOff,
  Film,
  Keyboard,
  LayoutGrid,
  ListChecks,
  PackageOpen,
  Redo2,
  SunMoon,
  Undo2,
} from "lucide-preact";
import type { State } from "../api";
import { route } from "../route";
import { failure, objects, saving, state, travel, unsaved } from "../store";
import { opening } from "../words/Sidebar";
import { IconButton, Link, Spinner } from "./basics";

const SCREENS = [
  { screen: undefined, title: "Library", icon: LayoutGrid },
  { screen: "review", title: "Review", icon: ListChecks, hidden: () => objects.value },
  { screen: "clips", title: "Clips", icon: Film, hidden: () => !state.value?.clips },
  { screen: "camera", title: "Camera", icon: Camera, hidden: () => objects.value },
  { screen: "check", title: "Check", icon: ClipboardCheck },
  { screen: "export", title: "Export", icon: PackageOpen },
];

const screens = () => SCREENS.filter((one) => !one.hidden?.());

export const currentScreen = () =>
  screens().find(({ screen }) => screen === route.value.screen) ?? SCREENS[0];

const root = document.documentElement;
root.style.colorScheme = localStorage.getItem("theme") ?? "";

/** A choice that matches the system's is forgotten, so that the page follows the system again. */
function switchTheme() {
  const other = matchMedia("(prefers-color-scheme: dark)").matches ? "light" : "dark";
  root.style.colorScheme = root.style.colorScheme === other ? "" : other;
  localStorage.setItem("theme", root.style.colorScheme);
}

function Saved({ state }: { state: State }) {
  if (!state.families.length && !saving.value && !unsaved.value) return null;
  const [icon, text] = failure.value
    ? [<CloudOff key="off" />, "Not connected"]
    : saving.value
      ? [<Spinner key="busy" />, "Saving"]
      : unsaved.value
        ? [<CircleAlert key="bad" />, "Last change not saved"]
        : [<Check key="done" />, "Saved"];
  return (
    <span class="saved shrinks">
      {icon}
      <span>{text}</span>
    </span>
  );
}

export function Header({ state }: { state: State }) {
  return (
    <header>
      <button
        type="button"
        class="skip"
        onClick={() =>
          document.querySelector<HTMLElement>("#grid, #main:not(:has(#grid))")?.focus()
        }
      >
        Skip to the content
      </button>
      <div class="brand">
        <img src="/static/icon.svg" alt="showtell" />
        <strong class="clip">{state.name}</strong>
        <Saved state={state} />
      </div>
      <nav aria-label="Screens">
        {screens().map((one) => (
          <Link
            key={one.title}
            to={{ screen: one.screen, family: route.value.family }}
            current={one === currentScreen()}
          >
            <one.icon />
            {one.title}
          </Link>
        ))}
      </nav>
      <div class="tools">
        <IconButton
          icon={Undo2}
          label={state.undo ? `Undo: ${state.undo}` : "Undo"}
          disabled={!state.undo}
          onClick={() => travel("undo")}
        />
        <IconButton
          icon={Redo2}
          label={state.redo ? `Redo: ${state.redo}` : "Redo"}
          disabled={!state.redo}
          onClick={() => travel("redo")}
        />
        <IconButton icon={SunMoon} label="Switch between light and dark" onClick={switchTheme} />
        <span class="wide-only">
          <IconButton icon={Keyboard} label="Keys" onClick={opening({ dialog: "keys" })} />
        </span>
      </div>
    </header>
  );
}
