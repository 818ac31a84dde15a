import { ImagePlus } from "lucide-preact";
import { useEffect, useState } from "preact/hooks";
import { go, route } from "../route";
import { addPhotos, complain } from "../store";
import { Empty } from "./basics";

export async function addAndShow(files: File[]) {
  if (!files.length) return;
  const [first, second] = await addPhotos(files);
  if (first === undefined) return;
  const photo = second === undefined ? `${first}` : undefined;
  go({ family: route.value.family, show: "added", photo });
}

/** The files in a dropped folder and its subfolders, but for hidden ones. */
async function filesIn(entry: FileSystemEntry): Promise<File[]> {
  if (entry.isFile)
    return [await new Promise<File>((...ends) => (entry as FileSystemFileEntry).file(...ends))];
  const [reader, files] = [(entry as FileSystemDirectoryEntry).createReader(), [] as File[]];
  for (;;) {
    const some = await new Promise<FileSystemEntry[]>((...ends) => reader.readEntries(...ends));
    if (!some.length) return files;
    for (const one of some) if (!one.name.startsWith(".")) files.push(...(await filesIn(one)));
  }
}

async function addDropped({ items }: DataTransfer) {
  const found = [...items].map((item) => {
    const entry = item.webkitGetAsEntry();
    return entry?.isDirectory ? filesIn(entry) : [item.getAsFile() ?? []].flat();
  });
  const files = (await Promise.all(found)).flat();
  if (!files.length) throw new Error("That folder has no photos.");
  await addAndShow(files);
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
      if (event.type === "drop") addDropped(event.dataTransfer).catch(complain);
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
