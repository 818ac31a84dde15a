"""What a trial does with its words file, and the figures that it gives. `all` is the headline."""

import itertools
from collections import Counter
from functools import cache, partial
from math import ceil
from pathlib import Path
from statistics import fmean
from typing import Literal

import attrs
import numpy as np
from more_itertools import map_reduce

from benchmarks.job import Unfit
from benchmarks.studies import labelling
from benchmarks.studies.photos.draws import Draw, Labels
from benchmarks.studies.trials import Metrics, Trial, name_of
from core import read_image
from exports import Model
from showtell import Vocabulary
from showtell_lib.sources import find_images, read_source

MOST_STRANGERS = 200
RECALL, RECALL_PHOTOS = 0.9, 20
ROUNDS = 3
LIBRARIES = EVEN, TAIL, THIRD, STRANGERS = ("even", "long tail", "a third", "a fifth strangers")
RAREST = 0.1
"""In a long tail, the rarest kind's photos as a share of the commonest's."""


def accuracy(words: Vocabulary, trial: Trial) -> Metrics:
    """The exam, and how the gate takes strangers."""
    request, draw = trial.request, Draw.of(trial)
    draw.teach(words, trial.job.learner)
    defined = [words.define(sentence).word for sentence in request.definitions]
    checked = draw.check(words)
    metrics = {
        "all": checked.all,
        "unfamiliar": checked.unfamiliar,
        "calibration error": checked.calibration_error,
    }
    if defined:
        metrics["defined F1"] = fmean(checked.words[word].f1 or 0 for word in defined)
    refused = {
        f"unfamiliar: {name_of(other)}": fmean(
            answer.unfamiliar for answer in words.tag(_sample(other)) if not answer.error
        )
        for other in (*request.subjects, *request.strangers)
        if request.are_strangers(trial.subjects[0], other)
    }
    return {**metrics, "strangers": fmean(refused.values()), **refused} if refused else metrics


def renamed(learner: str, how: str, words: Vocabulary, trial: Trial) -> Metrics:
    """The same photos under names that mean nothing, or under each other's names."""
    draw, random = Draw.of(trial), np.random.default_rng(trial.job.seed)
    shuffled = [random.permutation(own).tolist() for own in draw.families.values() if len(own) > 1]
    if how == "nonsense":
        names = {word: f"type_{n}" for n, word in enumerate(itertools.chain(*shuffled))}
    else:
        names = {word: own[at - 1] for own in shuffled for at, word in enumerate(own)}
    (draw := draw.renamed(names)).teach(words, learner)
    return {"all": draw.check(words).all}


def together(words: Vocabulary, trial: Trial) -> Metrics:
    """Several subjects in one file. A stray is a photo that gets another subject's word."""
    draws, strays = [Draw.of(trial, subject) for subject in range(len(trial.subjects))], []
    for draw in draws:
        draw.teach(words, trial.job.learner)
    for draw in draws:
        own = {known.word for known in words.words() if known.family in draw.families}
        strays += [not own.issuperset(answer.words) for answer in words.tag(list(draw.exam))]
    return {"all": fmean(draw.check(words).all for draw in draws), "strays": fmean(strays)}


def recall(words: Vocabulary, trial: Trial) -> Metrics:
    """Each word that has enough photos in turn, with its threshold set for a recall."""
    draw, found = Draw.of(trial), []
    counts = Counter(word for said in draw.lesson.values() for word in said.values() if word)
    if not (enough := [word for word in sorted(counts) if counts[word] >= RECALL_PHOTOS]):
        raise Unfit(f"No word of {trial.source} has {RECALL_PHOTOS} photos.")
    draw.teach(words, trial.job.learner)
    before = draw.check(words).words
    for word in enough:
        words.teach(recall={word: RECALL})
        after = draw.check(words).words[word]
        found.append([(q.recall or 0, q.precision or 0) for q in (before[word], after)])
        words.undo()
    metrics = ["recall before", "precision before", "all", "precision"]
    return dict(zip(metrics, np.mean(found, axis=0).ravel(), strict=True))


def reviewed(by_review: bool, words: Vocabulary, trial: Trial) -> Metrics:
    """From names alone, rounds of as many labels as words: in `review`'s order, or at random."""
    draw, metrics = Draw.of(trial), {}
    attrs.evolve(draw, lesson={}).teach(words)
    count = max(map(len, draw.families.values()))
    left = np.random.default_rng(trial.job.seed).permutation(np.array(list(draw.lesson))).tolist()
    for number in range(1, ROUNDS + 1):
        if by_review:
            left = [Path(row[0]) for row in words.review(left, top=len(left)).rows]
        batch, left = {photo: draw.lesson[photo] for photo in left[:count]}, left[count:]
        attrs.evolve(draw, lesson=batch).teach(words)
        metrics["all" if number == ROUNDS else f"right after round {number}"] = draw.check(
            words
        ).all
    return metrics


def labelled(way: str, words: Vocabulary, trial: Trial) -> Metrics:
    """From names alone, one label at a time."""
    attrs.evolve(draw := Draw.of(trial), lesson={}).teach(words)
    exam = partial(labelling.share_right, words, _items(draw.exam))
    return labelling.walk(words, way, _items(draw.lesson), exam, trial.job.seed)


def with_library(shape: str, words: Vocabulary, trial: Trial) -> Metrics:
    """The exam's photos, or some of them, as a folder to be sorted and as the library."""
    draw, random = Draw.of(trial), np.random.default_rng(trial.job.seed)
    kinds = map_reduce(_items(draw.exam), lambda item: item.word)
    order = random.permutation(sorted(kinds)).tolist()
    shares = dict.fromkeys(labelling.a_third(order) if shape == THIRD else order, 1.0)
    if shape == TAIL:
        shares = dict(zip(order, np.geomspace(1, RAREST, len(order)), strict=True))
    items = [
        i for word, share in shares.items() for i in kinds[word][: ceil(share * len(kinds[word]))]
    ]
    library, request = list(dict.fromkeys(item.photo for item in items)), trial.request
    if shape == STRANGERS:
        others = (*request.subjects, *request.strangers)
        pool = [
            p for o in others if request.are_strangers(trial.subjects[0], o) for p in _sample(o)
        ]
        if not pool:
            raise Unfit("There are no strangers. Give --strangers, or another subject.")
        library += [pool[at] for at in random.permutation(len(pool))[: len(library) // 4]]
    draw.teach(words, trial.job.learner.partition(",")[0])
    before = labelling.share_right(words, items, shares)
    words.teach(library=library)
    return {"all": (right := labelling.share_right(words, items, shares)), "gain": right - before}


def _items(labels: Labels) -> list[labelling.Item]:
    return [
        labelling.Item(p, name, word)
        for p, said in labels.items()
        for name, word in said.items()
        if word
    ]


def exported(input: Literal["features", "images"], words: Vocabulary, trial: Trial) -> Metrics:
    """The share of the exam's photos to which the exported model gives the words of `tag`."""
    (draw := Draw.of(trial)).teach(words, trial.job.learner)
    for sentence in trial.request.definitions:
        words.define(sentence)
    words.export(path := words.path.with_suffix(".onnx"), input=input)
    model, photos = Model(path), list(draw.exam)
    pixels = (read_image(photo)[None] for photo in photos)
    batches = [words.embed(photos).features] if input == "features" else pixels
    present = np.vstack([model.run(batch)["present"] for batch in batches])
    tagged = [np.isin(model.words, answer.words) for answer in words.tag(photos)]
    return {"all": (present == tagged).all(axis=1).mean()}


@cache
def _sample(data: Path) -> list[Path]:
    """Some of a set's photos, to stand as strangers: those of its exam, if its split is fixed."""
    if data.is_dir() and not (data / "test.csv").is_file():
        paths = [path for path in find_images(data) if isinstance(path, Path)]
    else:
        paths = [p.image for p in read_source(data / "test.csv" if data.is_dir() else data).photos]
    return [paths[at] for at in np.random.default_rng(0).permutation(len(paths))[:MOST_STRANGERS]]
