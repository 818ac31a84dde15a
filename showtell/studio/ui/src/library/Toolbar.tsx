import { Funnel, ImagePlus, type LucideIcon, RefreshCw, Search, Tags, X } from "lucide-preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Listing } from "../api";
import { useKeys } from "../hooks";
import { FamilyPicker, IconButton, Photo, Spinner } from "../parts/basics";
import { addAndShow } from "../parts/DropZone";
import { amend, type Route, route } from "../route";
import { families, family, objects, open, rescan, state } from "../store";
import { count, spoken } from "../text";
import { FILTERS, SETS } from "../words/Sidebar";

type FieldProps = { name: "text" | "where"; icon: LucideIcon; label: string; hint: string };

function Field({ name, icon: Icon, label, hint }: FieldProps) {
  const applied = route.value[name] ?? "";
  const [text, setText] = useState(applied);
  useLayoutEffect(() => setText(applied), [applied]);
  const apply = (value: string) =>
    amend({
      [name]: value.trim() || undefined,
      sets: undefined,
      ...(name === "text" && { like: undefined }),
    });
  return (
    <form
      class="field"
      onSubmit={(event) => {
        event.preventDefault();
        apply(text);
      }}
    >
      <Icon />
      <input
        type="search"
        name={name}
        aria-label={label}
        placeholder={hint}
        autocomplete="off"
        maxLength={1000}
        value={text}
        onInput={({ currentTarget: { value } }) => {
          setText(value);
          if (!value) apply("");
        }}
      />
    </form>
  );
}

export function AddPhotos({ primary }: { primary?: boolean }) {
  const input = useRef<HTMLInputElement>(null);
  return (
    <>
      <button
        type="button"
        class={primary ? "primary" : "shrinks"}
        onClick={() => input.current?.click()}
      >
        <ImagePlus />
        <span>Add photos</span>
      </button>
      <input
        ref={input}
        type="file"
        accept="image/*,.heic,.heif"
        multiple
        hidden
        onChange={({ currentTarget }) => {
          addAndShow([...(currentTarget.files ?? [])]);
          currentTarget.value = "";
        }}
      />
    </>
  );
}

function example(first: string, second: string | undefined) {
  if (objects.value) return `at least three ${first}`;
  return second ? `${first} or ${second}` : `not ${first}`;
}

export function Toolbar({ listing, loading }: { listing: Listing | undefined; loading: boolean }) {
  const { show, sets, word, like, label, answer, text, where, order } = route.value;
  const [first, second] = families.value.flatMap((one) => one.words.filter((w) => w.learned));
  useKeys((event) => {
    if (event.key !== "/") return false;
    document.querySelector<HTMLElement>(".toolbar input[type=search]")?.focus();
    return true;
  });
  const said = (cell: string | undefined) => `“${spoken(cell || null, family.value)}”`;
  const narrowed: [unknown, string, Route][] = [
    [show, FILTERS.find(({ name }) => name === show)?.title ?? "", { show: undefined }],
    [sets, SETS.find(({ name }) => name === sets)?.title ?? "", { sets: undefined }],
    [word, `${word}`, { word: undefined }],
    [like, "Like this photo", { like: undefined }],
    [
      label,
      `Labelled ${said(label)}, taken for ${said(answer)}`,
      { label: undefined, answer: undefined },
    ],
  ];
  return (
    <div class="toolbar">
      <search class="row">
        <button
          type="button"
          class="narrow-only"
          onClick={() => {
            open.value = { dialog: "sidebar" };
          }}
        >
          <Tags />
          Words
        </button>
        {state.value?.reads_text && !objects.value && (
          <Field name="text" icon={Search} label="Search by description" hint="Describe a photo…" />
        )}
        {first && (
          <Field
            name="where"
            icon={Funnel}
            label="Filter by your words"
            hint={`Your words: ${example(first.word, second?.word)}`}
          />
        )}
        <AddPhotos />
      </search>
      <div class="row summary">
        <span role="status" class="muted">
          {loading ? <Spinner /> : listing && count(listing.ids.length, "photo")}
          {!loading && listing?.reading && (
            <>
              {" · read as "}
              <code>{listing.reading}</code>
            </>
          )}
        </span>
        {narrowed
          .filter(([value]) => value !== undefined)
          .map(([, title, without]) => (
            <button type="button" class="pill" key={title} onClick={() => amend(without)}>
              {"like" in without && <Photo id={Number(like)} />}
              <span class="clip">{title}</span>
              <X />
              <span class="unseen">(remove this filter)</span>
            </button>
          ))}
        <span class="grow" />
        <IconButton icon={RefreshCw} label="Look for new photos" onClick={rescan} />
        {objects.value && <FamilyPicker />}
        {families.value.length > 0 &&
          !objects.value &&
          [sets, word, like, text, where, label].every((v) => v === undefined) && (
            <label class="inline">
              Sort by
              <select
                value={order === "name" ? "" : family.value?.name}
                onChange={({ currentTarget: { value } }) =>
                  amend(value ? { family: value, order: undefined } : { order: "name" })
                }
              >
                {families.value.map(({ name }) => (
                  <option key={name} value={name}>
                    {name}
                  </option>
                ))}
                <option value="">file name</option>
              </select>
            </label>
          )}
      </div>
    </div>
  );
}
