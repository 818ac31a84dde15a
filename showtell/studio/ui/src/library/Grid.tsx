import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { Group } from "../api";
import { useTiles } from "../hooks";
import { focusWordField } from "../parts/WordField";
import { amend } from "../route";
import { objects, state } from "../store";
import { number } from "../text";
import { layOut } from "./layout";
import { cursor, focusGrid, select, selected, suggestion } from "./selection";
import { TileView } from "./TileView";

const BEYOND_SIGHT = 400;
/** The grid is drawn again only after it has scrolled this far. */
const STEP = 200;
const LABEL_BAR = 130;

let shownBefore = false;

export function Grid({ ids, groups }: { ids: number[]; groups: Group[] }) {
  const [scroller, sheet] = [useRef<HTMLDivElement>(null), useRef<HTMLDivElement>(null)];
  const [size, setSize] = useState({ width: 0, height: 0 });
  const [top, setTop] = useState(0);
  const layout = useMemo(() => layOut(groups, size.width), [groups, size.width]);
  const [anchor, lastIndex] = [useRef<number | undefined>(undefined), useRef(0)];

  useLayoutEffect(() => {
    const measure = () =>
      setSize({
        width: sheet.current?.clientWidth ?? 0,
        height: scroller.current?.clientHeight ?? 0,
      });
    const observer = new ResizeObserver(measure);
    observer.observe(scroller.current as Element);
    measure();
    return () => observer.disconnect();
  }, [scroller, sheet]);

  // What had the focus may have gone with the last grid, as the first screen's form does.
  useLayoutEffect(() => {
    if (shownBefore && size.width && document.activeElement === document.body) focusGrid();
    shownBefore ||= size.width > 0;
  }, [size.width > 0]);

  // If the cursor's photo has left the view, the one that took its place has the cursor.
  const at = cursor.value;
  const found = useMemo(() => (at === undefined ? -1 : ids.indexOf(at)), [ids, at]);
  const index = found >= 0 ? found : Math.min(lastIndex.current, ids.length - 1);
  useLayoutEffect(() => {
    lastIndex.current = index;
    if (at !== undefined) cursor.value = ids[index];
  });

  // The cursor stays in sight, also when a new answer moves its photo to another section.
  const cursorTop = found < 0 ? undefined : layout.place(found).top;
  useLayoutEffect(() => {
    const view = scroller.current;
    if (found < 0 || !view || !view.querySelector("#grid:focus-visible")) return;
    const { top, height } = layout.place(found);
    const least = top + height + LABEL_BAR - view.clientHeight;
    view.scrollTop = Math.min(top - 48, Math.max(view.scrollTop, least));
  }, [at, cursorTop]);

  const [from, to] = [top - BEYOND_SIGHT, top + size.height + BEYOND_SIGHT];
  const drawn = size.width ? layout.between(from, to) : [];
  const tileOf = useTiles(drawn.map((place) => ids[place] as number));

  function selectFromAnchor(place: number) {
    const start = Math.max(0, ids.indexOf(anchor.current ?? (ids[index] as number)));
    select(ids.slice(Math.min(start, place), Math.max(start, place) + 1));
  }

  function pick(place: number, event: MouseEvent | KeyboardEvent) {
    const id = ids[place] as number;
    if (objects.value) amend({ photo: `${id}` });
    else if (event.shiftKey) selectFromAnchor(place);
    else select([id], !selected.value.has(id));
    cursor.value = anchor.current = id;
  }

  function onKeyDown(event: KeyboardEvent) {
    const page = (step: 1 | -1) =>
      Array.from({ length: Math.max(1, size.height / layout.pitch) }).reduce<number>(
        (place) => layout.vertical(place, step),
        index,
      );
    const target = {
      ArrowRight: Math.min(index + 1, ids.length - 1),
      ArrowLeft: Math.max(index - 1, 0),
      ArrowDown: layout.vertical(index, 1),
      ArrowUp: layout.vertical(index, -1),
      PageDown: page(1),
      PageUp: page(-1),
      Home: 0,
      End: ids.length - 1,
    }[event.key];
    if (event.altKey) return;
    if (target !== undefined) {
      if (event.shiftKey && !objects.value) selectFromAnchor(target);
      cursor.value = anchor.current = ids[target];
    } else if (event.key === " ") pick(index, event);
    else if (event.key === "Enter") amend({ photo: `${ids[index]}` });
    else return;
    event.preventDefault();
  }

  return (
    <div
      class="scroller"
      ref={scroller}
      onScroll={(event) => setTop(STEP * Math.round(event.currentTarget.scrollTop / STEP))}
    >
      <div class="sheet" ref={sheet} style={{ height: `${layout.height + LABEL_BAR}px` }}>
        <div
          id="grid"
          role="listbox"
          aria-label="Photos"
          aria-multiselectable={!objects.value}
          aria-activedescendant={drawn.includes(index) ? `photo-${ids[index]}` : undefined}
          tabIndex={0}
          class={selected.value.size ? "selecting" : undefined}
          onKeyDown={onKeyDown}
          onFocus={() => {
            cursor.value ??= ids[layout.between(scroller.current?.scrollTop ?? 0, to)[0] ?? 0];
          }}
        >
          {drawn.map((place) => {
            const id = ids[place] as number;
            return (
              <TileView
                key={id}
                id={id}
                tile={tileOf(id)}
                box={layout.place(place)}
                position={place + 1}
                total={ids.length}
                selected={selected.value.has(id)}
                current={place === index}
                onClick={(event) => pick(place, event)}
              />
            );
          })}
        </div>
        {layout.sections
          .filter((section) => section.title && section.top >= from && section.top < to)
          .map(({ title, count, of, first, top }) => {
            const own = ids.slice(first, first + count);
            const all = own.every((id) => selected.value.has(id));
            const toggle = () => {
              select(own, !all);
              focusGrid();
            };
            const name = () => {
              selected.value = new Set(own);
              suggestion.value = state.value?.reads_text ? title : "";
              cursor.value = own[0];
              setTimeout(() => focusWordField(".label-bar"));
            };
            return (
              <div class="section-head" key={first} style={{ top: `${top}px` }}>
                <h2 class="clip">{title}</h2>
                <span class="muted">
                  {number(count)}
                  {of && of > count && ` typical, of ${number(of)}`}
                </span>
                <button type="button" class="quiet" onClick={of ? name : toggle}>
                  {of ? "Name" : all ? "Deselect" : "Select all"}
                  <span class="unseen">{`${of ? "" : " in"} ${title}`}</span>
                </button>
              </div>
            );
          })}
      </div>
    </div>
  );
}
