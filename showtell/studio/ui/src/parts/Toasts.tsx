import { X } from "lucide-preact";
import { useEffect } from "preact/hooks";
import { toast, travel, version } from "../store";
import { IconButton } from "./basics";

const SHOWN_MS = 5000;
const NOTES_SHOWN = 3;

function dismiss() {
  toast.value = undefined;
}

export function Toasts() {
  const shown = toast.value;
  const notes = shown?.notes ?? [];
  useEffect(() => {
    if (!shown || shown.bad) return;
    const timer = setTimeout(dismiss, SHOWN_MS * (shown.notes?.length ? 3 : 1));
    return () => clearTimeout(timer);
  }, [shown]);
  return (
    <div class="toasts" role="status">
      {shown && (
        <div class={shown.bad ? "toast bad" : "toast"}>
          <div>
            {shown.text}
            {notes.slice(0, NOTES_SHOWN).map((note) => (
              <small key={note}>{note}</small>
            ))}
            {notes.length > NOTES_SHOWN && <small>And {notes.length - NOTES_SHOWN} more.</small>}
          </div>
          {shown.undoes !== undefined && shown.undoes === version.value && (
            <button type="button" class="quiet" onClick={() => travel("undo")}>
              Undo
            </button>
          )}
          <IconButton icon={X} label="Dismiss" onClick={dismiss} />
        </div>
      )}
    </div>
  );
}
