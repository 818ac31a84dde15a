import { objects, parts, state } from "../store";
import { Dialog } from "./basics";

const KEYS: [string, string][] = [
  ["← ↑ ↓ →", "Move in the grid; with Shift, select on the way"],
  ["Space", "Select the photo"],
  ["Ctrl A", "Select all"],
  ["Esc", "Select none, or close"],
  ["Enter", "Open the large view"],
  ["1 9", "Label with the word that has this key"],
  ["0", "Label as none of these"],
  ["L", "Label by typing a word"],
  ["Delete", "Take this family’s label away"],
  ["A", "In Review, accept the guesses"],
  ["M", "More like this"],
  ["/", "Search"],
  ["Ctrl Z", "Undo; with Shift, redo"],
  ["?", "This list"],
];

const BOX_KEYS: [string, string][] = [
  ["← ↑ ↓ →", "Move in the grid, or to the next photo"],
  ["Enter", "Open the photo"],
  ["N", "Choose the next box; with Shift, the one before"],
  ["P", "Choose the next proposed box; with Shift, the one before"],
  ["1 9", "Label the box with the word that has this key"],
  ["0", "Label the box as not an object"],
  ["L", "Label the box by typing a word"],
  ["Delete", "Take the box’s labels away"],
  ["A", "Accept the found boxes"],
  ["Esc", "Close"],
  ...KEYS.slice(-3),
];

const PART_KEYS: [string, string][] = [
  ...KEYS.filter(([key]) => key !== "0"),
  ["H", "In the large view, hide or show the heat map"],
  ["P", "In the large view, propose a box around a defect"],
];
const CLIP_KEYS: [string, string][] = [["I O", "In Clips, start or end the span here"]];

export function KeysDialog({ onClose }: { onClose(): void }) {
  const usual = [...(parts.value ? PART_KEYS : KEYS), ...(state.value?.clips ? CLIP_KEYS : [])];
  return (
    <Dialog title="Keys" onClose={onClose}>
      <dl class="keys">
        {(objects.value ? BOX_KEYS : usual).map(([keys, meaning]) => (
          <div key={keys}>
            <dt>
              {keys.split(" ").map((key) => (
                <>
                  {key === "9" && "to"}
                  <kbd key={key}>{key}</kbd>
                </>
              ))}
            </dt>
            <dd>{meaning}</dd>
          </div>
        ))}
      </dl>
      <p class="muted">On a Mac, use ⌘ for Ctrl.</p>
    </Dialog>
  );
}
