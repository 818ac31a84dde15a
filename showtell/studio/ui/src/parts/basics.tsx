import { CircleAlert, ImageOff, LoaderCircle, type LucideIcon, X } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { address } from "../api";
import { amend, go, href, type Route, route } from "../route";
import { families, family } from "../store";
import { percent } from "../text";

type Children = { children?: ComponentChildren };

export function Link(props: Children & { to: Route; current?: boolean; label?: string }) {
  const follow = (event: MouseEvent) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(props.to);
  };
  return (
    <a
      href={href(props.to)}
      aria-current={props.current ? "page" : undefined}
      aria-label={props.label}
      onClick={follow}
    >
      {props.children}
    </a>
  );
}

type IconButtonProps = { icon: LucideIcon; label: string; onClick(): void; disabled?: boolean };

export function IconButton({ icon: Icon, label, ...rest }: IconButtonProps) {
  return (
    <button type="button" class="icon" aria-label={label} title={label} {...rest}>
      <Icon />
    </button>
  );
}

export function Submit(props: Children & { busy?: boolean; disabled?: boolean }) {
  // A double click's second half would land on whatever form has come next.
  const once = (event: MouseEvent) => event.detail > 1 && event.preventDefault();
  return (
    <button
      type="submit"
      class="primary"
      onClick={once}
      disabled={props.disabled}
      aria-busy={props.busy}
    >
      {props.busy && <Spinner />}
      {props.children}
    </button>
  );
}

export const Spinner = () => <LoaderCircle class="spin" />;

export function Dialog(props: Children & { title: string; kind?: string; onClose(): void }) {
  const [dialog, id] = [useRef<HTMLDialogElement>(null), useId()];
  useLayoutEffect(() => {
    const [shown, before] = [dialog.current, document.activeElement as HTMLElement | null];
    shown?.showModal();
    shown?.querySelector<HTMLElement>("[data-first]")?.focus();
    return () => {
      shown?.close();
      before?.focus({ preventScroll: true });
    };
  }, [dialog]);
  const cancel = (event: Event) => {
    event.preventDefault();
    props.onClose();
  };
  return (
    <dialog
      ref={dialog}
      class={props.kind}
      aria-labelledby={id}
      onCancel={cancel}
      onPointerDown={(event) => event.target === dialog.current && props.onClose()}
    >
      <div class="dialog-head">
        <h2 id={id}>{props.title}</h2>
        <IconButton icon={X} label="Close" onClick={props.onClose} />
      </div>
      <div class="dialog-body">{props.children}</div>
    </dialog>
  );
}

export function Empty(props: Children & { icon: LucideIcon; title: string }) {
  return (
    <div class="empty">
      <span class="emblem">
        <props.icon />
      </span>
      <h2>{props.title}</h2>
      {props.children}
    </div>
  );
}

export function Loading({ children }: Children) {
  return (
    <p class="loading" role="status">
      <Spinner />
      {children}
    </p>
  );
}

export function Problem({ children }: Children) {
  if (!children) return null;
  return (
    <p class="problem" role="alert">
      <CircleAlert />
      <span>{children}</span>
    </p>
  );
}

export function Photo({ id, alt = "", large }: { id: number; alt?: string; large?: boolean }) {
  const [failed, setFailed] = useState<number>();
  if (failed === id) return <ImageOff class="no-photo" />;
  const src = address(`photos/${id}/image`, { size: large ? "large" : "small" });
  return <img src={src} alt={alt} draggable={false} onError={() => setFailed(id)} />;
}

/** A small photo that opens the large view. */
export function PhotoLink({
  id,
  name,
  over,
  children,
}: Children & { id: number; name: string; over?: ComponentChildren }) {
  return (
    <Link to={{ ...route.value, photo: `${id}` }} label={`Open ${name}`}>
      <span class="frame">
        <Photo id={id} />
        {over}
      </span>
      {children}
    </Link>
  );
}

export function Meter({ value, strong }: { value: number | null; strong?: boolean }) {
  return (
    <span class={strong ? "meter strong" : "meter"}>
      <span class="track">
        <span style={{ width: `${100 * (value ?? 0)}%` }} />
      </span>
      <span class="figure">{percent(value)}</span>
    </span>
  );
}

export function FamilyPicker() {
  if (families.value.length < 2) return null;
  return (
    <label class="inline">
      Family
      <select
        value={family.value?.name}
        onChange={(event) => amend({ family: event.currentTarget.value, word: undefined })}
      >
        {families.value.map(({ name }) => (
          <option key={name} value={name}>
            {name}
          </option>
        ))}
      </select>
    </label>
  );
}

export function Page(props: Children & { title: string; lead: string; tools?: ComponentChildren }) {
  return (
    <main class="page" id="main" tabIndex={-1}>
      <div class="page-head">
        <div>
          <h1>{props.title}</h1>
          <p>{props.lead}</p>
        </div>
        {props.tools}
      </div>
      {props.children}
    </main>
  );
}
