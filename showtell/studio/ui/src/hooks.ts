import { signal } from "@preact/signals";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { address, messageOf, request, type Tile } from "./api";
import { given, state, version } from "./store";

type Loaded<T> = { url?: string; data?: T; error?: string };

/** What `url` answers, asked again when `stamp` changes. The last answer stays meanwhile. */
export function useAnswer<T>(url: string | undefined, stamp: unknown = version.value, delay = 0) {
  const [loaded, setLoaded] = useState<Loaded<T>>({});
  useLayoutEffect(() => {
    if (!url) return setLoaded({});
    let wanted = true;
    const ask = () =>
      request<T>(url).then(
        (data) => wanted && setLoaded({ url, data }),
        (error) => wanted && setLoaded({ url, error: messageOf(error) }),
      );
    const timer = setTimeout(ask, delay);
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [url, stamp, delay]);
  return { ...loaded, loading: loaded.url !== url };
}

const MOST_TILES = 5000;
const tiles = new Map<number, { stamp: string; version: number; tile: Tile }>();
const arrivals = signal(0);

/** The tiles of the photos on screen. Scrolling quickly past a photo asks nothing about it. */
export function useTiles(ids: number[]): (id: number) => Tile | undefined {
  const now = version.value ?? 0;
  const [settled, busy] = [`${now}`, `${now} ${state.value?.waiting}`];
  const stale = ids.filter((id) => ![settled, busy].includes(tiles.get(id)?.stamp ?? "")).join();
  useLayoutEffect(() => {
    if (!stale) return;
    const ask = async () => {
      const ids = stale.split(",").map(Number);
      // A failure is shown by the poll, which meets it too.
      const found = await request<Tile[]>(address("tiles", { ids })).catch(() => []);
      if (tiles.size > MOST_TILES) tiles.clear();
      for (const tile of found)
        tiles.set(tile.id, { tile, version: now, stamp: tile.waiting ? busy : settled });
      arrivals.value++;
    };
    const timer = setTimeout(ask, 20);
    return () => clearTimeout(timer);
  }, [stale, settled, busy]);
  arrivals.value;
  const labels = given.value;
  return (id) => {
    const [known, label] = [tiles.get(id), labels.get(id)];
    if (!known || !label || known.version >= (label.savedIn ?? Infinity)) return known?.tile;
    const unsaved = label.savedIn === undefined;
    return { ...known.tile, labels: { ...known.tile.labels, [label.family]: label.word }, unsaved };
  };
}

/** Keys that are pressed outside any field, and not behind a dialog. True means it was used. */
export function useKeys(handle: (event: KeyboardEvent) => unknown, inDialog = false) {
  const latest = useRef(handle);
  latest.current = handle;
  useLayoutEffect(() => {
    const listen = (event: KeyboardEvent) => {
      // Only a text has an undo of its own.
      const fields = `input:not([type=range])${event.ctrlKey || event.metaKey ? "" : ", select"}`;
      const typing = (event.target as Element).matches(fields);
      const covered = Boolean(document.querySelector("dialog[open]")) !== inDialog;
      if (typing || covered || event.defaultPrevented || event.altKey) return;
      if (latest.current(event)) event.preventDefault();
    };
    addEventListener("keydown", listen);
    return () => removeEventListener("keydown", listen);
  }, [inDialog]);
}

/** Runs a form's action, and keeps its error to show beside it. */
export function useAction() {
  const [status, setStatus] = useState<{ busy?: boolean; error?: string }>({});
  async function run(action: () => Promise<unknown>) {
    setStatus({ busy: true });
    try {
      await action();
      setStatus({});
    } catch (error) {
      setStatus({ error: messageOf(error) });
    }
  }
  const submit = (action: () => Promise<unknown>) => (event: Event) => {
    event.preventDefault();
    if (!status.busy) run(action);
  };
  return { ...status, submit };
}
