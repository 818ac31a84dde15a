"""The study's trials. Each teaches a new words file, as the `showtell` command would."""

import itertools
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from statistics import fmean
from typing import Literal

import attrs
import numpy as np

from benchmarks.studies.photos.baselines import baselines
from benchmarks.studies.photos.draws import Draw, images
from benchmarks.studies.photos.study import Figures, Size, Study, Trial, name_of
from core import Floats, Registry, read_image
from showtell.words.decisions.thresholds import Target
from showtell.words.inference.evaluation import check
from showtell.words.inference.review import order
from showtell.words.inference.snapshot import Predictions, Snapshot
from showtell.words.storage.learners import open_words
from showtell.words.storage.records import FEWEST_PHOTOS
from showtell.words.storage.words_file import WordsFile
from showtell.words.training.draft import DEFAULT_LEARNER, Draft
from showtell.words.training.options import TeachOptions
from showtell.words.training.perceiver_selection import default_space
from showtell.words.training.refit import save
from showtell.words.training.teach import teach
from showtell.words.training.tell import tell
from showtell.words.training.words import define
from showtell_lib.features.extractor import stacked
from showtell_lib.features.inputs import each_photo
from showtell_lib.sources import Source, read_source

FIVE, TWENTY, ALL = Size("shots", 5), Size("shots", 20), Size("shots", None)
MOST_STRANGERS = 200
RECALL = 0.9
POOL, ROUNDS = Size("shots", 8), 3


def accuracy(study: Study) -> Iterator[Trial]:
    """Each learner and the baselines on the exam, and how the gate takes strangers."""

    def product(data: Path, size: Size, learner: str, seed: int) -> Figures:
        draw = Draw.of(data, size.settings, seed)
        with _taught(study, [draw], learner, study.definitions) as (_, snapshot):
            checked = check(snapshot, draw.exam, study.extractor)
        figures = {
            "right": checked.all,
            "unfamiliar": checked.unfamiliar,
            "calibration error": checked.calibration_error,
        }
        if defined := snapshot.head.definitions:
            figures["defined F1"] = fmean(checked.words[word].f1 or 0 for word in defined)
        others = [
            one for one in (*study.subjects, *study.strangers) if study.are_strangers(data, one)
        ]
        refused = {
            f"unfamiliar: {name_of(one)}": _answers(study, snapshot, _sample(one)).unfamiliar.mean()
            for one in others
        }
        if refused:
            figures |= {"strangers": fmean(refused.values()), **refused}
        return {learner: figures}

    def stock(data: Path, size: Size, seed: int) -> Figures:
        found = baselines(Draw.of(data, size.settings, seed), study.extractor)
        return {method: {"right": right} for method, right in found.items()}

    for data, size, seed in _draws(study, study.sizes):
        trial = partial(Trial, "accuracy", name_of(data), str(size))
        yield trial("", seed, partial(stock, data, size, seed))
        for learner in _able(study, size):
            yield trial(learner, seed, partial(product, data, size, learner, seed))


def names(study: Study) -> Iterator[Trial]:
    """The same photos under names that mean nothing, and under each other's names."""

    def run(data: Path, size: Size, learner: str, seed: int) -> Figures:
        draw, random = Draw.of(data, size.settings, seed), np.random.default_rng(seed)
        shuffled = [random.permutation(words).tolist() for words in draw.choices]
        every = itertools.chain(*shuffled)
        renamings = {
            "nonsense": {word: f"type_{number}" for number, word in enumerate(every)},
            "swapped": {word: words[at - 1] for words in shuffled for at, word in enumerate(words)},
        }
        figures = {}
        for how, renaming in renamings.items():
            with _taught(study, [renamed := draw.renamed(renaming)], learner) as (_, snapshot):
                right = check(snapshot, renamed.exam, study.extractor).all
            figures[f"{learner}, {how} names"] = {"right": right}
        return figures

    readers = _able(study, Size("shots", 0))
    for (data, size, seed), learner in itertools.product(_draws(study, [FIVE, ALL]), readers):
        run_one = partial(run, data, size, learner, seed)
        yield Trial("names", name_of(data), str(size), learner, seed, run_one)


def together(study: Study) -> Iterator[Trial]:
    """Three subjects in one file: the share of photos that get another subject's word."""

    def run(subjects: Sequence[Path], learner: str, seed: int) -> Figures:
        draws, strays = [Draw.of(data, FIVE.settings, seed) for data in subjects], []
        with _taught(study, draws, learner) as (_, snapshot):
            for draw in draws:
                answers = _answers(study, snapshot, images(draw.exam))
                own = [word for name in draw.families for word in answers.families[name].words]
                strays.append(answers.present[:, ~np.isin(answers.words, own)].any(axis=1))
            right = fmean(check(snapshot, draw.exam, study.extractor).all for draw in draws)
        return {learner: {"another's word": np.hstack(strays).mean(), "right in one file": right}}

    for subjects in itertools.combinations(study.subjects, 3):
        if all(itertools.starmap(study.are_strangers, itertools.combinations(subjects, 2))):
            name = " + ".join(map(name_of, subjects))
            for learner, seed in itertools.product(study.learners[:1], study.seeds):
                run_one = partial(run, subjects, learner, seed)
                yield Trial("together", name, str(FIVE), learner, seed, run_one)


def recall(study: Study) -> Iterator[Trial]:
    """Each word that has 20 photos in turn, with its threshold set for a recall of 0.9."""

    def run(data: Path, learner: str, seed: int) -> Figures:
        draw, found = Draw.of(data, TWENTY.settings, seed), []
        labels = [label for photo in draw.lesson.photos for label in photo.labels.values()]
        words = [word for word in sorted(set(labels)) if word and labels.count(word) >= 20]
        if not words:
            return {}
        with _taught(study, [draw], learner) as (file, snapshot):
            before = check(snapshot, draw.exam, study.extractor).words
            for word in words:
                options = TeachOptions(targets={word: Target("recall", RECALL)})
                teach(file, Source(draw.lesson.kinds, []), options, study.extractor, "teach")
                after = check(_snapshot(file), draw.exam, study.extractor).words[word]
                found.append([(q.recall or 0, q.precision or 0) for q in (before[word], after)])
                file.travel("undo")
        metrics = ["recall before", "precision before", "recall", "precision"]
        return {learner: dict(zip(metrics, np.mean(found, axis=0).ravel().tolist(), strict=True))}

    for (data, _, seed), learner in itertools.product(_draws(study, [ALL]), study.learners[:1]):
        run_one = partial(run, data, learner, seed)
        yield Trial("recall", name_of(data), str(TWENTY), learner, seed, run_one)


def reviewing(study: Study) -> Iterator[Trial]:
    """From names alone, rounds of as many labels as words: in `review`'s order, and at random."""

    def run(data: Path, learner: str, seed: int) -> Figures:
        draw, figures = Draw.of(data, POOL.settings, seed), {}
        told = attrs.evolve(draw, lesson=Source(draw.lesson.kinds, []))
        count = max(map(len, draw.families.values()))
        for how in ("review", "a random order"):
            left = np.random.default_rng(seed).permutation(np.array(draw.lesson.photos)).tolist()
            with _taught(study, [told], learner) as (file, snapshot):
                for number in range(1, ROUNDS + 1):
                    if how == "review":
                        features = _features(study, snapshot, [photo.image for photo in left])
                        left = [left[row] for row in order(snapshot, features)]
                    source, left = Source(draw.lesson.kinds, left[:count]), left[count:]
                    teach(file, source, TeachOptions(), study.extractor, "teach")
                    right = check(snapshot := _snapshot(file), draw.exam, study.extractor).all
                    figures[f"round {number}, by {how}"] = {"right after reviewing": right}
        return figures

    readers = _able(study, Size("shots", 0))
    for (data, size, seed), learner in itertools.product(_draws(study, [POOL]), readers):
        run_one = partial(run, data, learner, seed)
        yield Trial("review", name_of(data), str(size), learner, seed, run_one)


def exported(study: Study, input: Literal["features", "images"]) -> Iterator[Trial]:
    """The share of the exam's photos to which the exported model gives the words of `tag`."""

    def run(data: Path, size: Size, learner: str, seed: int) -> Figures:
        from exports import Model, export_words

        draw = Draw.of(data, size.settings, seed)
        paths = images(draw.exam)
        with _taught(study, [draw], learner, study.definitions) as (file, snapshot):
            with open_words(file.path) as memory:
                export_words(memory, path := file.path.with_suffix(".onnx"), input=input)
            model, features = Model(path), _features(study, snapshot, paths)
            batches = [features] if input == "features" else (read_image(p)[None] for p in paths)
            present = np.vstack([model.run(batch)["present"] for batch in batches])
        same = (present == snapshot.predict(features).present).all(axis=1)
        return {learner: {f"same words from {input}": same.mean()}}

    for data, size in itertools.product(study.subjects, study.sizes):
        for learner, seed in itertools.product(_able(study, size)[:1], study.seeds[:1]):
            run_one = partial(run, data, size, learner, seed)
            yield Trial(f"export from {input}", name_of(data), str(size), learner, seed, run_one)


MEASURES: dict[str, Callable[[Study], Iterator[Trial]]] = {
    "accuracy": accuracy,
    "names": names,
    "together": together,
    "recall": recall,
    "review": reviewing,
    "export": partial(exported, input="features"),
    "export-images": partial(exported, input="images"),
}


def _draws(study: Study, sizes: Sequence[Size]) -> Iterator[tuple[Path, Size, int]]:
    """With a fixed split, there is only one way to teach no photos, or all."""
    for seed, size, data in itertools.product(study.seeds, sizes, study.subjects):
        if size.photos or seed == study.seeds[0] or not (data / "test.csv").is_file():
            yield data, size, seed


def _able(study: Study, size: Size) -> list[str]:
    """The learners that `teach` lets learn from so few photos."""
    if size.photos is None or size.photos >= FEWEST_PHOTOS:
        return list(study.learners)
    if not study.extractor.embeds_text(default_space(study.extractor)):
        return []
    specs = Registry.installed().learners
    readers = [name for name in study.learners if specs.requested(name).reads_text]
    return readers if size.photos else [name for name in readers if name == DEFAULT_LEARNER.name]


@contextmanager
def _taught(
    study: Study, draws: Sequence[Draw], learner: str, definitions: Sequence[str] = ()
) -> Iterator[tuple[WordsFile, Snapshot]]:
    with tempfile.TemporaryDirectory() as scratch:
        file, extractor = WordsFile(Path(scratch, "trial.words")), study.extractor
        for draw in draws:
            if draw.lesson.photos:
                teach(file, draw.lesson, TeachOptions(learner=learner), extractor, "teach")
            else:
                for name, words in draw.families.items():
                    tell(file, words, name, None, extractor)
        for sentence in definitions:
            space = _snapshot(file).space
            with file.editing("define") as memory:
                define(draft := Draft(memory), sentence, extractor.progress)
                save(draft, space, extractor)
        yield file, _snapshot(file)


def _snapshot(file: WordsFile) -> Snapshot:
    with open_words(file.path) as memory:
        return Snapshot.of(memory, examples=True)


@cache
def _sample(data: Path) -> list[Path]:
    """Some of a set's photos, to stand as strangers: those of its exam, if its split is fixed."""
    if data.is_dir() and not (data / "test.csv").is_file():
        paths = [p for p in each_photo(data, lambda _: None) if isinstance(p, Path)]
    else:
        paths = images(read_source(data / "test.csv" if data.is_dir() else data, None))
    return [paths[at] for at in np.random.default_rng(0).permutation(len(paths))[:MOST_STRANGERS]]


def _features(study: Study, snapshot: Snapshot, paths: Sequence[Path]) -> Floats:
    return stacked(study.extractor.readable(study.extractor.extract(paths, snapshot.space), []))


def _answers(study: Study, snapshot: Snapshot, paths: Sequence[Path]) -> Predictions:
    return snapshot.predict(_features(study, snapshot, paths))
