import { Box, Check, Copy, Download, FolderTree, type LucideIcon, Sheet, Tag } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { address, type Exported, type Family, post, type State } from "../api";
import { useAction, useAnswer } from "../hooks";
import { IconButton, Problem, Submit } from "../parts/basics";
import { complain, toast, version } from "../store";
import { count } from "../text";

const PRINT_WORDS = `scores, present = model.run(["scores", "present"], {"images": images})
for word, score, found in zip(words, scores[0], present[0]):
    if found:
        print(word, f"{score:.2f}")`;
const PRINT_OBJECTS = `outputs = model.run(["found", "boxes", "present"], {"images": images})
found, boxes, present = (output[0] for output in outputs)
for box, has in zip(boxes[found], present[found]):
    print(*box.round().astype(int), *np.array(words)[has])`;

const PRINT_VERDICT = `outputs = model.run(["present", "anomaly", "map"], {"images": images})
present, anomaly, heat_map = (output[0] for output in outputs)
print(*np.array(words)[present], f"{anomaly:.2f}")`;

const snippet = (path: string, { objects, parts }: State) => `# pip install onnxruntime pillow
import json, os, sys
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import numpy as np, onnxruntime
from PIL import Image, ImageOps

model = onnxruntime.InferenceSession(${JSON.stringify(path)})
words = json.loads(model.get_modelmeta().custom_metadata_map["words"])
photo = ImageOps.exif_transpose(Image.open(sys.argv[1])).convert("RGB")
images = np.asarray(photo)[None]
${objects ? PRINT_OBJECTS : parts ? PRINT_VERDICT : PRINT_WORDS}
`;

function Snippet({ code }: { code: string }) {
  const copy = () =>
    navigator.clipboard.writeText(code).then(() => {
      toast.value = { text: "Copied." };
    }, complain);
  return (
    <div class="snippet">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <pre tabIndex={0}>{code}</pre>
      <IconButton icon={Copy} label="Copy the code" onClick={copy} />
    </div>
  );
}

type Props = {
  kind: string;
  icon: LucideIcon;
  title: string;
  action: string;
  family?: string;
  disabled?: boolean;
  children: ComponentChildren;
  after?(made: Exported | undefined): ComponentChildren;
};

function Way({ kind, icon: Icon, title, action, family, disabled, children, after }: Props) {
  const [latest, setMade] = useState<Exported>();
  const earlier = useAnswer<Exported[]>(address("exports"), "").data;
  const { busy, error, submit } = useAction();
  const made =
    busy || error ? undefined : (latest ?? earlier?.findLast((one) => one.kind === kind));
  const make = async () => setMade(await post<Exported>("exports", { kind, family }));
  return (
    <section class={`panel way ${kind}`} aria-label={title}>
      <h2>
        <span class="emblem">
          <Icon />
        </span>
        {title}
      </h2>
      <p class="muted">{children}</p>
      <form class="row" onSubmit={submit(make)}>
        <Submit busy={busy} disabled={disabled}>
          {busy ? "Working…" : action}
        </Submit>
        {made?.download && (
          <a class="button" href={address(made.download)} download>
            <Download />
            Download
          </a>
        )}
      </form>
      <Problem>{error}</Problem>
      <div role="status">
        {made && (
          <p class="made">
            <Check />
            <span>
              {made.message} {made.path && <code>{made.path}</code>}
              {made.version < (version.value ?? 0) && (
                <small>Your words have changed since it was made.</small>
              )}
            </span>
          </p>
        )}
      </div>
      {after?.(made)}
    </section>
  );
}

export function Export({ state, family }: { state: State; family: Family }) {
  const photos = count(state.photos - state.counts.unreadable, "photo");
  const taught = state.families.some((one) => one.taught);
  return (
    <div class="ways">
      <Way
        kind="model"
        icon={Box}
        title="A model"
        action="Export the model"
        after={(made) => <Snippet code={snippet(made?.path ?? "model.onnx", state)} />}
      >
        One ONNX file that takes a photo and gives its{" "}
        {state.objects ? "objects" : state.parts ? "verdict and heat map" : "words"}, with no need
        of showtell. It is then tried on some of your photos, which may take a minute. It holds
        summaries of the photos that you labelled.
      </Way>
      <Way
        kind="labels"
        icon={Sheet}
        title="Your labels"
        action="Write the sheet"
        disabled={!taught}
      >
        A CSV sheet with a row for each {state.objects ? "box" : "photo"} that you labelled, and no
        guesses.
      </Way>
      <Way
        kind="folders"
        icon={FolderTree}
        title="Sorted folders"
        action="Copy into folders"
        family={family.name}
        disabled={!state.photos}
      >
        Copies of {photos}, in a folder for each “{family.name}”. The originals stay where they are.
      </Way>
      <Way kind="xmp" icon={Tag} title="Keywords" action="Write XMP files" disabled={!state.photos}>
        An XMP file beside each of {photos}, for digiKam or Lightroom. Keywords that are there
        already are kept.
      </Way>
    </div>
  );
}
