import { signal } from "@preact/signals";
import { useEffect, useMemo } from "preact/hooks";
import type { Heat } from "../api";
import { Overlay } from "../boxes/Outlines";

/** Whether the large view has the map over its photo. */
export const heatShown = signal(true);

export function HeatMap({ heat: { png, size } }: { heat: Heat }) {
  const url = useMemo(() => {
    const bytes = Uint8Array.from(atob(png), (letter) => letter.charCodeAt(0));
    return URL.createObjectURL(new Blob([bytes], { type: "image/png" }));
  }, [png]);
  useEffect(() => () => URL.revokeObjectURL(url), [url]);
  return (
    <Overlay scene={{ size, boxes: [] }}>
      <img class="heat" src={url} alt="" />
    </Overlay>
  );
}
