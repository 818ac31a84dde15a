import { Dialog } from "./basics";

const KEYS: [string, string][] = [
  ["← ↑ ↓ →", "Move in the grid; with Shift, select on the way"],
  ["Space", "Select the photo"],
  ["Ctrl A", "Select all"],
  ["Esc", "Select none, or close"],
  ["Enter", "Open the large view"],
  ["1 9", "Label with one of the first nine words"],
  ["0", "Label as none of these"],
  ["L", "Label by typing a word"],
  ["Delete", "Take the labels away"],
  ["M", "More like this"],
  ["/", "Search"],
  ["Ctrl Z", "Undo; with Shift, redo"],
  ["?", "This list"],
];

export function KeysDialog({ onClose }: { onClose(): void }) {
  return (
    <Dialog title="Keys" onClose={onClose}>
      <dl class="keys">
        {KEYS.map(([keys, meaning]) => (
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
