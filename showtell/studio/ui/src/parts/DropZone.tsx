import { ImagePlus } from "lucide-preact";
import { useEffect, useState } from "preact/hooks";
import { go, route } from "../route";
import { addPhotos } from "../store";
import { Empty } from "./basics";

export async function addAndShow(files: File[]) {
  if (!files.length) return;
  const [first, second] = await addPhotos(files);
  if (first === undefined) return;
  const photo = second === undefined ? `${first}` : undefined;
  go({ family: route.value.family, show: "added", photo });
}

/** The whole page takes dropped and pasted files. */
export function DropZone() {
  const [over, setOver] = useState(false);
  useEffect(() => {
    const stop = new AbortController();
    const drag = (event: DragEvent) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      setOver(event.type === "dragover" || (event.type === "dragleave" && !!event.relatedTarget));
      if (event.type === "drop") addAndShow([...event.dataTransfer.files]);
    };
    for (const type of ["dragover", "dragleave", "drop"] as const) {
      addEventListener(type, drag, { signal: stop.signal });
    }
    const paste = (event: ClipboardEvent) => addAndShow([...(event.clipboardData?.files ?? [])]);
    addEventListener("paste", paste, { signal: stop.signal });
    return () => stop.abort();
  }, []);
  if (!over) return null;
  return (
    <div class="drop">
      <Empty icon={ImagePlus} title="Drop to add">
        <p>The photos are copied into a folder beside your words file.</p>
      </Empty>
    </div>
  );
}
