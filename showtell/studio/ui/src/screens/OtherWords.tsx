import { ChevronDown } from "lucide-preact";
import { useRef } from "preact/hooks";

export type Option = [text: string, pick: () => void];
type Props = { name: string; chosen?: string; options: Option[] };

/** A `select` would save the words that the arrow keys pass, even if Escape then closes it. */
export function OtherWords({ name, chosen, options }: Props) {
  const menu = useRef<HTMLDetailsElement>(null);
  const stops = () => [...(menu.current?.querySelectorAll<HTMLElement>("summary, button") ?? [])];
  const hide = () => menu.current?.removeAttribute("open");
  function close() {
    stops()[0]?.focus();
    hide();
  }
  function onKeyDown(event: KeyboardEvent) {
    const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "Escape") close();
    if (!by || !menu.current) return;
    event.preventDefault();
    menu.current.open = true;
    stops()[stops().indexOf(event.target as HTMLElement) + by]?.focus();
  }
  const onFocusOut = ({ relatedTarget: next }: FocusEvent) =>
    next && !menu.current?.contains(next as Node) && !menu.current?.matches(":active") && hide();
  if (!options.length) return null;
  return (
    <details class="others" name="others" ref={menu} onKeyDown={onKeyDown} onFocusOut={onFocusOut}>
      <summary class={chosen ? "chosen" : undefined}>
        <span class="clip">{chosen ?? "Another…"}</span>
        <span class="unseen">for {name}</span>
        <ChevronDown />
      </summary>
      <div>
        {options.map(([text, pick]) => (
          <button
            type="button"
            key={text}
            onClick={() => {
              close();
              pick();
            }}
          >
            <span class="clip">{text}</span>
          </button>
        ))}
      </div>
    </details>
  );
}
