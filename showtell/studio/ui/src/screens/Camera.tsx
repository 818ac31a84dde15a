import { Camera as CameraIcon, CameraOff } from "lucide-preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { messageOf, post, type Scores } from "../api";
import { useAction, useKeys } from "../hooks";
import { Empty, Problem, Submit } from "../parts/basics";
import { labelForKey } from "../parts/labelKeys";
import { ScoreList } from "../parts/ScoreList";
import { WordField } from "../parts/WordField";
import { families, keepPicture, parts } from "../store";

const PAUSE_MS = 120;
const NO_SCORES: Scores = { words: [], scores: {}, unfamiliar: false };

function frameOf(video: HTMLVideoElement | null): Promise<Blob | null> {
  if (!video?.videoWidth) return Promise.resolve(null);
  const canvas = document.createElement("canvas");
  [canvas.width, canvas.height] = [video.videoWidth, video.videoHeight];
  canvas.getContext("2d")?.drawImage(video, 0, 0);
  return new Promise((done) => canvas.toBlob(done, "image/jpeg", 0.92));
}

export function Camera() {
  const video = useRef<HTMLVideoElement>(null);
  const [stream, setStream] = useState<MediaStream>();
  const [answer, setAnswer] = useState(NO_SCORES);
  const [problem, setProblem] = useState<string>();
  const starting = useAction();

  async function start() {
    const wanted = { video: { facingMode: "environment", width: { ideal: 960 } } };
    const opened = await navigator.mediaDevices.getUserMedia(wanted).catch(({ name }) => {
      throw new Error(
        name === "NotAllowedError"
          ? "The browser was not allowed to use the camera. Allow it beside the address bar."
          : "No camera could be opened. Plug one in, or close the program that is using it.",
      );
    });
    if (video.current) setStream(opened);
    else for (const track of opened.getTracks()) track.stop(); // The screen was left meanwhile.
  }

  useEffect(() => {
    if (!stream || !video.current) return;
    video.current.srcObject = stream;
    let running = true;
    stream.getVideoTracks()[0]?.addEventListener("ended", () => {
      running = false;
      setStream(undefined);
      setProblem("The camera has gone. Plug it in, and start it again.");
    });
    (async () => {
      while (running) {
        const frame = document.hidden ? null : await frameOf(video.current);
        try {
          const scores = frame && (await post<Scores>("scores", frame));
          if (scores && running) setAnswer(scores);
          if (running) setProblem(undefined);
        } catch (error) {
          if (running) setProblem(messageOf(error));
        }
        await new Promise((done) => setTimeout(done, PAUSE_MS));
      }
    })();
    return () => {
      running = false;
      for (const track of stream.getTracks()) track.stop();
      setAnswer(NO_SCORES);
    };
  }, [stream]);

  function keep(family: string, word: string | null) {
    if (!stream || !video.current?.videoWidth) return setProblem("Start the camera first.");
    const picture = frameOf(video.current).then((frame) => new File([frame ?? ""], "camera.jpg"));
    keepPicture(picture, family, word);
  }

  useKeys((event) => {
    const keyed = labelForKey(event);
    if (keyed) keep(keyed.family, keyed.word);
    return keyed;
  });

  return (
    <div class="camera">
      <div class={stream ? "viewfinder on" : "viewfinder"}>
        <video ref={video} autoplay muted playsInline hidden={!stream} aria-label="The camera" />
        {stream ? (
          <>
            <p class="verdict">
              {answer.words.join(", ") || (answer.unfamiliar ? "unfamiliar" : "no word")}
            </p>
            <button type="button" onClick={() => setStream(undefined)}>
              <CameraOff />
              Stop
            </button>
          </>
        ) : (
          <Empty icon={CameraIcon} title="The camera is off">
            <p>Pictures stay on this computer, and are kept only when you give one a word.</p>
            <form onSubmit={starting.submit(start)}>
              <Submit busy={starting.busy}>Start the camera</Submit>
            </form>
            <Problem>{starting.error}</Problem>
          </Empty>
        )}
      </div>
      <section class="panel stack">
        <h2>Live scores</h2>
        <p class="muted">
          {parts.value && !families.value.length
            ? "First say in the library which photos are normal."
            : `${families.value.length ? "Click" : "Type"} a word to keep the picture as an example of it.`}
        </p>
        <Problem>{problem}</Problem>
        <ScoreList answer={answer} verb="Keep the picture as" onPick={keep} />
        <WordField onPick={keep} />
      </section>
    </div>
  );
}
