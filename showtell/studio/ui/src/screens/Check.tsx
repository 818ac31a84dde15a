import { ClipboardCheck } from "lucide-preact";
import { address, type Check as Checked, type Corners, type Family } from "../api";
import { CloseUp } from "../boxes/Outlines";
import { useAnswer, useTiles } from "../hooks";
import { FalseAlarms } from "../inspection/FalseAlarms";
import { Empty, Link, Loading, Meter, PhotoLink, Problem } from "../parts/basics";
import { route } from "../route";
import { label, labelBoxes, objects, unlabel, unlabelBox } from "../store";
import { count, number, percent, spoken } from "../text";
import { SamplePanel } from "./Sample";
import { Threshold } from "./Threshold";

type Props = { checked: Checked; family: Family };

const sum = (cells: Checked["cells"]) => cells.reduce((total, cell) => total + cell.count, 0);

const example = () => (objects.value ? "object" : "photo");

function Qualities({ checked }: Props) {
  return (
    <section class="panel">
      <h2>Each word</h2>
      <table class="qualities">
        <thead>
          <tr>
            <th scope="col">Word</th>
            <th scope="col">{objects.value ? "Boxes" : "Photos"}</th>
            <th scope="col">
              Precision <small>right when it says so</small>
            </th>
            <th scope="col">
              Recall <small>found when present</small>
            </th>
          </tr>
        </thead>
        <tbody>
          {checked.words.map(({ word, examples, precision, recall }) => (
            <tr key={word}>
              <th scope="row">{word}</th>
              <td>{number(examples)}</td>
              <td>
                <Meter value={precision} strong />
              </td>
              <td>
                <Meter value={recall} strong />
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  );
}

function Confusions({ checked: { cells }, family }: Props) {
  const outcomes = [...family.words.map(({ word }) => word), null].filter((word) =>
    cells.some((cell) => cell.label === word || cell.answer === word),
  );
  return (
    <section class="panel">
      <h2>What is taken for what</h2>
      <p class="muted">Rows are your labels, and columns its answers. A cell opens its photos.</p>
      <div class="overflow">
        <table class={outcomes.length > 5 ? "confusions many" : "confusions"}>
          <thead>
            <tr>
              <td />
              {outcomes.map((word) => (
                <th scope="col" key={word}>
                  <span class="clip">{spoken(word, family)}</span>
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {outcomes.map((label) => {
              const row = cells.filter((cell) => cell.label === label);
              return (
                <tr key={label}>
                  <th scope="row">
                    <span class="clip">{spoken(label, family)}</span>
                  </th>
                  {outcomes.map((answer) => {
                    const photos = row.find((cell) => cell.answer === answer)?.count;
                    if (!photos) return <td key={answer} />;
                    const to = { family: family.name, label: label ?? "", answer: answer ?? "" };
                    const said = `labelled ${spoken(label, family)}, taken for ${spoken(answer, family)}`;
                    return (
                      <td
                        key={answer}
                        class={label === answer ? "right" : "wrong"}
                        style={{ "--share": photos / sum(row) }}
                      >
                        <Link to={to} label={`${count(photos, example())} ${said}`}>
                          {number(photos)}
                        </Link>
                      </td>
                    );
                  })}
                </tr>
              );
            })}
          </tbody>
        </table>
      </div>
    </section>
  );
}

function Suspects({ checked: { suspects }, family }: Props) {
  const tileOf = useTiles(suspects.map(({ id }) => id));
  function outline(id: number, box: Corners | null) {
    const scene = tileOf(id)?.scene;
    return scene && box && <CloseUp id={id} box={box} scene={scene} />;
  }
  function correct(id: number, box: Corners | null, word: string | null) {
    if (box) labelBoxes(id, [{ box, family: family.name, word }]);
    else label([{ photos: [id], family: family.name, word }]);
  }
  return (
    <section class="panel">
      <h2>Likely wrong labels</h2>
      <p class="muted">
        {suspects.length
          ? "Your other photos disagree with these. If a label is right, leave it."
          : "No label looks wrong."}
      </p>
      <ul class="suspects">
        {suspects.map(({ id, box, label: given, likelier, score }) => (
          <li key={`${id} ${box}`}>
            <PhotoLink id={id} name={tileOf(id)?.name ?? "the photo"} over={outline(id, box)} />
            <div>
              <p>
                Labelled <strong>{spoken(given, family)}</strong>, but looks like{" "}
                <strong>{spoken(likelier, family)}</strong> ({percent(score)})
              </p>
              <div class="row">
                <button type="button" onClick={() => correct(id, box, likelier)}>
                  <span class="clip">Change to {spoken(likelier, family)}</span>
                </button>
                <button
                  type="button"
                  class="quiet"
                  onClick={() =>
                    box ? unlabelBox(id, box, family.name) : unlabel([id], family.name)
                  }
                >
                  Unlabel
                </button>
              </div>
            </div>
          </li>
        ))}
      </ul>
    </section>
  );
}

/** How well objects are found, whatever their words. */
function finding({ finding }: Checked): string {
  if (!finding) return "Label objects in two photos or more to see how many it finds by itself.";
  const recall = `By itself it finds ${percent(finding.recall)} of the ${count(finding.examples, "labelled object")}`;
  if (finding.precision === null) return `${recall}.`;
  return `${recall}, and ${percent(finding.precision)} of what it finds are labelled objects.`;
}

function mistakes({ mistakes: { rejected, missed } }: Checked): string {
  const good = rejected ? `Good photos rejected: ${rejected}. They also set the threshold.` : "";
  return `${good} ${missed ? `Defects missed: ${missed}.` : "Label some defects to see how many it misses."}`;
}

export function Check({ family }: { family: Family }) {
  const { data, error, loading } = useAnswer<Checked>(address("check", { family: family.name }));
  if (error) return <Problem>{error}</Problem>;
  if (!data || loading) return <Loading>Cross-validating…</Loading>;
  const { whole } = data;
  if (objects.value && family.words.filter((one) => one.learned).length === 1)
    return <p class="headline">{finding(data)} With a second word, its words are checked too.</p>;
  if (!whole || !sum(data.cells)) {
    return (
      <>
        <SamplePanel family={family} />
        <Empty icon={ClipboardCheck} title="Too few labels to check against">
          <p>Label a few photos of each word, and its quality is measured here.</p>
          <Link to={{ family: route.value.family }}>Label some photos</Link>
        </Empty>
      </>
    );
  }
  const props = { checked: data, family };
  return (
    <>
      <p class="headline">
        {whole.accuracy !== null && !family.normal && <strong>{percent(whole.accuracy)}</strong>}
        <span>
          {family.normal
            ? mistakes(data)
            : whole.accuracy === null
              ? `For figures, ${objects.value ? "" : "check a fair sample, or "}label three different ${example()}s of each word in the library.`
              : `right, of ${count(whole.measured, `labelled ${example()}`)}. Always answering “${whole.commonest}” would get ${percent(whole.baseline)}.`}
          {whole.reviewed > 0 &&
            ` The ${count(whole.reviewed, "label")} from Review or Groups taught it, but cannot measure it, as its own guesses were in view.`}
          {whole.confused.length > 0 &&
            ` It cannot tell ${whole.confused
              .slice(0, 5)
              .map(([first, second]) => `“${first}” from “${second}”`)
              .join(", or ")}.`}
          {objects.value &&
            whole.accuracy !== null &&
            " That is of their words, given their boxes."}
          {objects.value && ` ${finding(data)}`}
          {data.elsewhere > 0 &&
            ` The library cannot show ${count(data.elsewhere, `labelled ${example()}`)} from clips or other folders.`}
        </span>
      </p>
      <div class="columns">
        <div>
          <Qualities {...props} />
          {family.normal && <FalseAlarms key={family.false_alarms} family={family} />}
          {!objects.value && <Threshold family={family} words={data.words} />}
        </div>
        <div>
          <SamplePanel family={family} />
          <Confusions {...props} />
          <Suspects {...props} />
        </div>
      </div>
    </>
  );
}
