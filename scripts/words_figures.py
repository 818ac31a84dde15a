"""Measure `showtell teach` on any SOURCE, for the figures in docs/your-words-figures.md.

Draws come from the `photos` task, and go through `Vocabulary` as a user's sheet would. Seeds from
1000 up were used to choose the defaults; published figures use lower ones.
"""

import argparse
import csv
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from tabulate import tabulate

from core import Progress, Registry, TaskContext
from core.images import read_image
from core.settings import parse_assignments
from showtell import Vocabulary
from showtell_lib.sources import Photo, read_source

Figures = dict[str, float]


class Trial:
    """One source, and a scratch folder for the sheets and words files made from it."""

    def __init__(self, source: Path, options: argparse.Namespace, scratch: Path) -> None:
        self.source, self.options, self.scratch = source.resolve(), options, scratch
        self.photos = {photo.image: photo for photo in read_source(self.source).photos}

    def draw(self, count: int, seed: int) -> tuple[list[Photo], list[Photo]]:
        """Photos to teach, and all those of the held-out combinations."""
        task = Registry.installed().tasks["photos"].create({"taught": count})
        (stage,) = task.stages(TaskContext(data=self.source, seed=seed))
        lesson, exam = stage.lessons[0].objects, stage.exams[0].objects
        return [self.photos[path] for path in lesson], [self.photos[path] for path in exam]

    def sheet(self, photos: Sequence[Photo]) -> Path:
        kinds = {name: None for photo in photos for name in photo.labels}
        with (path := self.scratch / "sheet.csv").open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, ["image", *kinds])
            writer.writeheader()
            for photo in photos:
                cells = {
                    n: "yes" if word == n else word or "none" for n, word in photo.labels.items()
                }
                writer.writerow({"image": photo.image, **cells})
        return path

    def taught(self, photos: Sequence[Photo], **wishes: Any) -> Vocabulary:
        (path := self.scratch / "trial.words").unlink(missing_ok=True)
        settings = parse_assignments(self.options.set, ["perceiver"])["perceiver"]
        words = Vocabulary(path, perceiver_settings=settings, progress=Progress())
        words.teach(self.sheet(photos), learner=self.options.learner, **wishes)
        return words


def paths(photos: Sequence[Photo]) -> list[Path]:
    return [photo.image for photo in photos]


def unfamiliar(words: Vocabulary, photos: Sequence[Path]) -> float:
    return float(np.mean([one.unfamiliar for one in words.tag(photos) if not one.error]))


def quality(trial: Trial, count: int, seed: int) -> Figures:
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    taught, held = trial.draw(count, seed)
    words = trial.taught(taught)
    defined = [words.define(sentence).word for sentence in trial.options.define]
    checked = words.check(trial.sheet(held))
    known, new = (words.embed(paths(part)).features for part in (taught, held))
    right = np.ones(len(held), bool)
    for family in {name for photo in taught for name in photo.labels}:
        told, truth = (
            np.array([p.labels.get(family, "?") for p in part]) for part in (taught, held)
        )
        model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
        model.fit(known[told != "?"], told[told != "?"])
        right &= (model.predict(new) == truth) | (truth == "?")
    figures = {
        "all right": checked.all,
        "logistic regression": right.mean(),
        "calibration error": checked.calibration_error,
        "unfamiliar": checked.unfamiliar,
        "features": known.shape[1],
    }
    f1 = [checked.words[word].f1 or 0 for word in defined]
    return figures | ({"defined F1": float(np.mean(f1))} if f1 else {})


def gate(trial: Trial, count: int, seed: int) -> Figures:
    """The share that is unfamiliar. With --groups, half of the groups are taught."""
    import skimage.data

    taught, held = trial.draw(count, seed)
    if sheet := trial.options.groups:
        with sheet.open(encoding="utf-8") as file:
            group = {sheet.resolve().parent / path: day for path, day in list(csv.reader(file))[1:]}
        random = np.random.default_rng(seed)
        names = random.permutation(sorted(set(group.values())))
        own = set(names[: len(names) // 2])
        taught = [photo for path, photo in trial.photos.items() if group[path] in own]
        taught = [taught[row] for row in random.permutation(len(taught))[:count]]
        held = [photo for path, photo in trial.photos.items() if group[path] not in own]
    words = trial.taught(taught, strictness=trial.options.strictness)
    figures = {
        "its own subject": unfamiliar(words, paths(held)[:: trial.options.every]),
        "scikit-image": unfamiliar(words, [Path(skimage.data.data_dir)]),
    }
    if trial.options.other:
        others = paths(read_source(trial.options.other).photos)[:: trial.options.every]
        figures["the other subject"] = unfamiliar(words, others)
    return figures


def second(trial: Trial, count: int, seed: int) -> Figures:
    """What teaching --other does to the first subject's words."""
    taught, held = trial.draw(count, seed)
    words = trial.taught(taught)
    for sentence in trial.options.define:
        words.define(sentence)
    before = list(words.tag(paths(held)))
    own = set(before[0].scores)
    other = Trial(trial.options.other, trial.options, trial.scratch)
    words.teach(other.sheet(other.draw(count, seed)[0]))
    same = [
        old.scores.items() <= new.scores.items() and set(old.words) == own.intersection(new.words)
        for old, new in zip(before, words.tag(paths(held)), strict=True)
    ]
    strays = [bool(own.intersection(one.words)) for one in words.tag(list(other.photos))]
    return {"identical": float(np.mean(same)), "others with a word": float(np.mean(strays))}


def export(trial: Trial, count: int, seed: int) -> Figures:
    """The source's photos, through `tag` and through a model that takes pixels."""
    import onnxruntime

    words = trial.taught(trial.draw(count, seed)[0])
    for sentence in trial.options.define:
        words.define(sentence)
    words.export(model := trial.scratch / "trial.onnx", input="images")
    session = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])
    names = json.loads(session.get_modelmeta().custom_metadata_map["words"])
    same, gaps = [], []
    for tagged in words.tag(list(trial.photos)[:: trial.options.every]):
        pixels = {"images": read_image(tagged.photo)[None]}
        scores, present = session.run(["scores", "present"], pixels)
        same.append(np.compress(present[0], names).tolist() == tagged.words)
        gaps.append(np.abs(scores[0] - [tagged.scores[name] for name in names]).max())
    return {"photos tagged": len(same), "same words": float(np.mean(same)), "gap": max(gaps)}


def speed(trial: Trial, count: int, seed: int) -> Figures:
    """Whole commands: `teach` with features cached, and `tag` on a photo that is not."""
    taught, held = trial.draw(count, seed)
    path = trial.taught(taught).path
    path.unlink()
    flags = [part for setting in trial.options.set for part in ("--set", setting)]
    teach = _command("teach", path, trial.sheet(taught), *flags)
    Image.fromarray(read_image(held[0].image)).save(new := trial.scratch / "new.jpg")
    new.write_bytes(new.read_bytes() + os.urandom(16))
    return {"teach, s": teach["s"], "tag, s": _command("tag", path, new)["s"]}


def stream(trial: Trial, count: int, seed: int) -> Figures:
    """`tag` on 20,000 distinct files, with a tiny perceiver and a cache of its own."""
    os.environ["SHOWTELL_CACHE"] = str(trial.scratch / "cache")
    model, path = trial.scratch / "tiny", trial.scratch / "tiny.words"
    # Torch stays out of this process, as a child's peak memory starts from its parent's.
    make = "import sys, pathlib, tests.tiny_models as t; t.tiny_siglip(pathlib.Path(sys.argv[1]))"
    subprocess.run([sys.executable, "-c", make, model], check=True, cwd=Path(__file__).parents[1])
    sheet = trial.sheet(trial.draw(count, seed)[0])
    _command("teach", path, sheet, "--set", f"perceiver.model={model}")
    (folder := trial.scratch / "many").mkdir(exist_ok=True)
    random = np.random.default_rng(seed)
    for number in range(20_000):
        Image.fromarray(random.integers(0, 256, (48, 64, 3), np.uint8)).save(
            folder / f"{number}.jpg"
        )
    return _command("tag", path, folder, "--format", "jsonl")


def _command(*arguments: object) -> Figures:
    start = time.perf_counter()
    command = [sys.executable, "-m", "showtell", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        times = [time.perf_counter() - start for _ in process.stdout or ()]
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(command)} failed.")
    seconds, megabytes = time.perf_counter() - start, usage.ru_maxrss / 1024
    return {"lines": len(times), "first line, s": times[0], "s": seconds, "peak MB": megabytes}


def picture(scratch: Path, path: Path, settings: Sequence[str]) -> None:
    """The README's commands on the samples, and a screenshot of the page that they write."""
    for command in (
        ["samples", "cards"],
        ["teach", "cards.words", "cards/labels.csv", *(f"--set={one}" for one in settings)],
        ["define", "cards.words", "a lucky card is a red card that is not striped"],
        ["find", "cards.words", "lucky card", "cards/new", "--html", "found.html"],
    ):
        subprocess.run([sys.executable, "-m", "showtell", *command], cwd=scratch, check=True)
    flags = ["--headless", "--no-sandbox", "--hide-scrollbars", "--window-size=1100,452"]
    flags += ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    shot = [f"--screenshot={path.resolve()}", (scratch / "found.html").as_uri()]
    subprocess.run([shutil.which("chromium") or "chromium", *flags, *shot], check=True)


MEASURES = {measure.__name__: measure for measure in (quality, gate, second, export, speed, stream)}


def rows(trial: Trial, options: argparse.Namespace) -> Iterator[Figures]:
    for count in options.taught:
        draws = defaultdict(list)
        for seed in range(options.seed, options.seed + options.draws):
            for name, value in MEASURES[options.measure](trial, count, seed).items():
                draws[name].append(value)
        yield {"photos": count, **{name: float(np.mean(values)) for name, values in draws.items()}}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=[*MEASURES, "picture"])
    parser.add_argument("source", type=Path, help="a SOURCE; for `picture`, the PNG to write")
    parser.add_argument("--taught", type=int, nargs="+", default=[30, 100, 300])
    parser.add_argument("--draws", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0, help="of the first draw")
    parser.add_argument("--set", action="append", default=[], metavar="perceiver.KEY=VALUE")
    parser.add_argument("--learner")
    parser.add_argument("--strictness", type=float)
    parser.add_argument("--define", action="append", default=[], metavar="SENTENCE")
    parser.add_argument("--other", type=Path, help="a SOURCE of another subject, with other words")
    parser.add_argument("--groups", type=Path, help="a CSV of each image and its day")
    parser.add_argument("--every", type=int, default=1, help="tag only every Nth photo")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if options.measure == "picture":
            picture(Path(scratch), options.source, options.set)
        else:
            trial = Trial(options.source, options, Path(scratch))
            print(tabulate(list(rows(trial, options)), "keys", "github", floatfmt=".4g"))


if __name__ == "__main__":
    main()
