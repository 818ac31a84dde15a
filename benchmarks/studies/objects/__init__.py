"""`teach` on a few photos of boxes, drawn from a train.csv, and `check` on a test.csv."""

import csv
import itertools
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import fmean

import numpy as np
from more_itertools import map_reduce

from benchmarks.studies import labelling
from benchmarks.studies.tables import grid
from benchmarks.studies.trials import Metrics, Request, Trial
from benchmarks.sweep import Sweep
from core import Progress, UsageError
from showtell import ReadOptions, Vocabulary
from showtell_lib.sources import read_source

LABELLING = "objects-labelling"


def trials(request: Request) -> Iterator[Trial]:
    for data, size, seed in itertools.product(request.subjects, request.sizes, request.seeds):
        if not ((data / "train.csv").is_file() and (data / "test.csv").is_file()):
            raise UsageError(f"{data} is no folder with a train.csv and a test.csv. Give one.")
        if "labelling" in request.measures:
            for way in labelling.WAYS:
                yield request.trial(LABELLING, way, partial(_labelled, way), [data], size, seed)
        else:
            yield request.trial("objects", "teach", _measure, [data], size, seed)


def _teach(words: Vocabulary, trial: Trial) -> set[Path]:
    """Teach the trial's photos, and give them."""
    (data,), job = trial.subjects, trial.job
    with (data / "train.csv").open(newline="", encoding="utf-8") as file:
        header, *rows = filter(None, csv.reader(file))
    photos = np.random.default_rng(job.seed).permutation(sorted({row[0] for row in rows}))
    drawn = set(photos[: job.settings["task"]["taught"]])
    with (sheet := words.path.with_suffix(".csv")).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *(row for row in rows if row[0] in drawn)])
    words.teach(sheet, read=ReadOptions(images=data))
    return {data / photo for photo in drawn}


def _labelled(way: str, words: Vocabulary, trial: Trial) -> Metrics:
    """From a few taught photos, one box at a time. The exam is the objects found and named."""
    (data,), taught = trial.subjects, _teach(words, trial)
    lesson, exam = (
        [
            labelling.Item(row.image, family, word, row.box)
            for row in read_source(data / sheet).photos
            for family, word in row.labels.items()
            if row.box and row.image not in taught
        ]
        for sheet in ("train.csv", "test.csv")
    )
    right = partial(labelling.share_right, words, exam)
    return labelling.walk(words, way, lesson, right, trial.job.seed)


def _measure(words: Vocabulary, trial: Trial) -> Metrics:
    _teach(words, trial)
    checked = words.check(trial.subjects[0] / "test.csv")
    return {
        "all": checked.all,
        "precision": fmean(word.precision or 0 for word in checked.words.values()),
        "recall": fmean(word.recall or 0 for word in checked.words.values()),
    }


def write_up(swept: Sweep, folder: Path, _progress: Progress) -> Iterator[str]:
    yield "# Objects"
    if walks := [result for result in swept.results if result.task == LABELLING]:
        yield from labelling.write_up(walks, folder)
        return
    yield (
        "The mean of the draws. Precision and recall are of what `detect` reports at its own "
        "threshold, averaged over the words."
    )
    rows = []
    for (subject, photos), draws in map_reduce(
        swept.results,
        lambda result: (result.data["source"], result.settings["task"]["taught"]),
        lambda result: [result.metrics[name] for name in ("all", "precision", "recall")],
    ).items():
        averages, precisions, recalls = np.array(draws).T
        cells = averages.mean(), min(averages), max(averages), precisions.mean(), recalls.mean()
        rows.append([subject, str(photos or "all"), *(f"{cell:.3f}" for cell in cells)])
    yield grid(["subject", "photos", "mAP", "lowest", "highest", "precision", "recall"], rows)
