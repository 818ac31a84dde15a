// The server's answers, as showtell/studio/models.py defines them, and the way to ask for them.

export type Word = { word: string; taught: number; learned: boolean; matches: number };
export type Family = {
  name: string;
  choice: boolean;
  normal: string;
  false_alarms: number;
  taught: number;
  words: Word[];
};
export type Defined = { word: string; sentence: string; reading: string; matches: number };
export type Filter = "unlabelled" | "labelled" | "unsure" | "unfamiliar" | "added" | "unreadable";

export type State = {
  name: string;
  version: number;
  photos: number;
  waiting: number;
  listing: boolean;
  activity: string | null;
  plan: string[];
  notices: string[];
  problem: string | null;
  reads_text: boolean;
  objects: boolean;
  parts: boolean;
  may_switch: boolean;
  counted: boolean;
  clips: number;
  families: Family[];
  defined: Defined[];
  counts: Record<Filter, number>;
  skipped: number[];
  undo: string | null;
  redo: string | null;
};

export type Guess = { word: string | null; score: number | null };
export type Corners = [x0: number, y0: number, x1: number, y1: number];
export type Box = {
  box: Corners;
  labels: Record<string, string | null>;
  background: boolean;
  words: string[];
  score: number | null;
};
export type Scene = { size: [number, number]; boxes: Box[] };
export type Heat = { size: [number, number]; png: string; anomaly: number; spots: Corners[] };
export type Tile = {
  id: number;
  name: string;
  waiting: boolean;
  added: boolean;
  error: string | null;
  words: string[];
  unfamiliar: boolean;
  labels: Record<string, string | null>;
  guesses: Record<string, Guess[]>;
  scene: Scene | null;
  heat: Heat | null;
  /** Set by the page, while a label is on its way. */
  unsaved?: boolean;
};
export type Scores = { words: string[]; scores: Record<string, number>; unfamiliar: boolean };
export type Detail = {
  tile: Tile;
  path: string;
  scores: Record<string, number>;
  nearest: Tile[];
  proposed: Corners[];
  marks: Corners[];
};
export type Group = { title: string; count: number; of: number | null };
export type Listing = { ids: number[]; groups: Group[]; reading: string; error: string | null };
export type Run = [first: number, last: number];
export type Strip = {
  times: number[];
  words: Record<string, Run[]>;
  labelled: Run[];
  done: boolean;
  error: string | null;
};
export type Preview = {
  word: string;
  reading: string;
  replaces: string | null;
  ids: number[];
  error: string | null;
};
export type Label = { photos: number[]; family: string; word: string | null };
export type BoxLabel = { box: Corners; family: string | null; word: string | null };
export type Changed = {
  version: number;
  state: State | null;
  done: string | null;
  photos: number[];
  notes: string[];
};

export type Quality = {
  word: string;
  examples: number;
  precision: number | null;
  recall: number | null;
};
export type Cell = { label: string | null; answer: string | null; count: number };
export type Suspect = {
  id: number;
  box: Corners | null;
  label: string | null;
  likelier: string | null;
  score: number;
};
export type FamilyQuality = {
  measured: number;
  accuracy: number | null;
  commonest: string | null;
  baseline: number | null;
  reviewed: number;
  confused: string[][];
};
export type Measured = {
  seed: number;
  left: number;
  estimate: Record<"photos" | "accuracy" | "low" | "high", number> | null;
};
export type Check = {
  whole: FamilyQuality | null;
  words: Quality[];
  cells: Cell[];
  suspects: Suspect[];
  finding: Quality | null;
  mistakes: { rejected?: string; missed?: string };
  elsewhere: number;
};
export type Point = {
  threshold: number;
  hits: number;
  false_alarms: number;
  matches: number;
  recalls: Record<string, number>;
};
export type Curve = {
  examples: number;
  threshold: number | null;
  recall: number | null;
  now: Point;
  points: Point[];
};
export type Exported = {
  kind: string;
  version: number;
  path: string;
  message: string;
  download: string | null;
};

export class ApiError extends Error {
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

export const token = new URLSearchParams(location.search).get("token") ?? "";

export type Query = Record<string, string | number | number[] | undefined>;

export function address(path: string, query: Query = {}): string {
  const pairs = Object.entries({ ...query, token }).flatMap(([key, value]) =>
    [value ?? []].flat().map((one) => [key, String(one)]),
  );
  return `/api/${path}?${new URLSearchParams(pairs)}`;
}

export const silence = () =>
  new ApiError("The studio is not answering. Is it still running in your terminal?", 0);

export async function request<T>(url: string, options?: RequestInit): Promise<T> {
  const response = await fetch(url, options).catch(() => {
    throw silence();
  });
  if (response.ok) return response.json();
  const { detail } = await response.json().catch(() => ({}));
  throw new ApiError(detail ?? "Something went wrong. The terminal says what.", response.status);
}

export function post<T>(path: string, body: object = {}, query: Query = {}): Promise<T> {
  const raw = body instanceof FormData || body instanceof Blob;
  return request(address(path, query), {
    method: "POST",
    body: raw ? body : JSON.stringify(body),
    headers: raw ? {} : { "Content-Type": "application/json" },
  });
}

export const messageOf = (error: unknown) => (error instanceof Error ? error.message : `${error}`);
