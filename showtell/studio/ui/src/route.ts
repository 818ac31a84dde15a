// The address holds the whole view, so that Back, reloading and a second tab all work.
import { signal } from "@preact/signals";
import { token } from "./api";

const KEYS = [
  "screen",
  "family",
  "show",
  "sets",
  "word",
  "text",
  "where",
  "like",
  "label",
  "answer",
  "order",
  "photo",
  "sample",
  "clip",
] as const;

export type Route = Partial<Record<(typeof KEYS)[number], string | undefined>>;

function read(): Route {
  const given = new URLSearchParams(location.search);
  return Object.fromEntries(KEYS.flatMap((key) => (given.has(key) ? [[key, given.get(key)]] : [])));
}

export const route = signal(read());

addEventListener("popstate", () => {
  route.value = read();
});

export function href(to: Route): string {
  const query = new URLSearchParams({ token });
  for (const key of KEYS) if (to[key] !== undefined) query.set(key, to[key]);
  return `/?${query}`;
}

export function go(to: Route, replace = false) {
  if (href(to) === href(route.value)) return;
  history[replace ? "replaceState" : "pushState"](null, "", href(to));
  route.value = read();
}

/** Change some parts of the view, and keep the rest. */
export const amend = (changes: Route, replace = false) =>
  go({ ...route.value, ...changes }, replace);
