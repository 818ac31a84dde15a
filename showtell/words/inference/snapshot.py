"""One revision of a words file, loaded: it turns percepts into answers."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Self

import attrs
import numpy as np

from core import Floats, Memory, UnreadableObject, UsageError, Word, unknown_name
from showtell.words.answers import Answer
from showtell.words.decisions import Head
from showtell.words.decisions.detector import Detector
from showtell.words.decisions.inspector import Inspected, Inspector
from showtell.words.decisions.operators import InNumpy
from showtell.words.inference.detection import Rows, check_detector, not_of_objects, rows_of
from showtell.words.inference.labels import Labels
from showtell.words.inference.predictions import Predictions, of_raw_scores
from showtell.words.storage import records
from showtell.words.storage.history import HISTORY, Steps
from showtell.words.storage.learners import score_words
from showtell.words.storage.patches import read_inspector
from showtell.words.storage.records import Defined, Example, Family, Label
from showtell.words.storage.scenes import read_detector
from showtell.words.storage.words_file import current, in_ram, no_words, only_raw_scores
from showtell_lib.features.extractor import FeatureExtractor
from showtell_lib.features.percepts import Percept
from showtell_lib.features.photos import PhotoRef
from showtell_lib.features.space import FeatureSpace
from showtell_lib.sources import tidy


@attrs.frozen(eq=False, kw_only=True)
class Snapshot:
    """It never changes and holds no file, so threads may share it while others teach."""

    steps: Steps
    stored_space: FeatureSpace | None
    """None for a file in which nothing is taught or learned."""
    families: Mapping[str, Family]
    definitions: Mapping[str, Defined]
    decisions: Head | None
    """None for a file from a benchmark run, which has only raw scores."""
    memory: Memory
    """A copy of what the learners keep."""
    taught: Mapping[str, Sequence[Label]]
    """The labels, by their photo's key."""
    examples: Mapping[str, Example]
    """The same by id, with their features, if they were asked for. Answering needs none."""
    detector: Detector | None = None
    """Where the words are of objects, what finds those."""
    inspector: Inspector | None = None
    """Where there is a normal word, what judges a photo by its patches."""

    @classmethod
    def of(cls, stored: Memory, *, examples: bool = False) -> Self:
        with current(stored) as memory:
            space, copy = records.read_space(memory), in_ram()
            copy.path = memory.path
            for namespace in memory.namespaces():
                if namespace.partition("/")[0] not in (*records.NAMESPACES, HISTORY):
                    copy.shelf(namespace).update(records.read_all(memory, namespace))
            raw = None if space else next((Word.read(copy, word) for word in copy.words), None)
            return cls(
                steps=Steps.read(memory),
                stored_space=FeatureSpace(raw.perceiver, raw.space, 0) if raw else space,
                families=records.read_families(memory),
                definitions=records.read_definitions(memory),
                decisions=None if raw else records.read_head(memory),
                memory=copy,
                taught=records.read_labels(memory),
                examples=records.read_examples(memory) if examples else {},
                detector=read_detector(memory),
                inspector=read_inspector(memory),
            )

    @property
    def revision(self) -> int:
        return self.steps.revision

    @property
    def space(self) -> FeatureSpace:
        if self.stored_space is None:
            raise no_words(self.memory.path)
        return self.stored_space

    @property
    def head(self) -> Head:
        if self.decisions is None:
            raise only_raw_scores(self.memory.path)
        return self.decisions

    @property
    def words(self) -> list[str]:
        """The learned words, then the defined ones."""
        return self.decisions.words if self.decisions else list(self.memory.words)

    @property
    def finds_objects(self) -> bool:
        return self.detector is not None

    @property
    def gives_boxes(self) -> bool:
        return bool(self.detector or self.inspector)

    @cached_property
    def labels(self) -> Labels:
        return Labels(self.taught, self.families, self.head)

    def learned(self) -> Self:
        """Itself, if it has a word to answer with."""
        if not self.words:
            raise no_words(self.memory.path)
        return self

    def without_labels(self) -> Self:
        """The model alone, as it is judged and exported."""
        return attrs.evolve(self, taught={})

    def detecting(self, threshold: float | None = None) -> Self:
        """Itself if it finds objects, and with another `threshold` if one is given."""
        check_detector(self.detector, self.space, self.memory.path)
        if self.detector is None:
            raise not_of_objects(self.memory.path)
        if threshold is None:
            return self
        if not 0 <= threshold <= 1:
            raise UsageError(f"The threshold cannot be {threshold:g}. Choose from 0 to 1.")
        return attrs.evolve(self, detector=attrs.evolve(self.detector, threshold=threshold))

    def family(self, name: str) -> Family:
        if name not in self.labels.families:
            raise unknown_name("family", name, self.families)
        return self.families[name]

    def keywords(self, family: str | None = None) -> dict[str, list[str]]:
        """Each word as its family, if it has one, and its plain spelling. Or one family's words."""
        keywords = {word: [word] for word in self.words}
        for name, one in self.families.items():
            keywords |= {
                w: [name, one.plain(w)] if one.kind == "choice" else [w] for w in one.named
            }
        if family is None:
            return keywords
        return {word: keywords[word] for word in self.family(tidy(family)).named}

    def answer(self, photos: Iterable[PhotoRef], extractor: FeatureExtractor) -> Iterator[Answer]:
        """One for each photo, in order, as it is ready. An unreadable one has an `error`."""
        check_detector(self.detector, self.space, self.memory.path)
        for batch in extractor.batches(photos, self.space):
            answers = self.answers([one for one in batch if isinstance(one, Percept)])
            for one in batch:
                if isinstance(one, UnreadableObject):
                    assert isinstance(one.name, PhotoRef)
                    yield Answer(one.name.given, error=one.reason)
                else:
                    yield next(answers)

    def answers(self, percepts: Sequence[Percept]) -> Iterator[Answer]:
        if percepts:
            predictions = self.predictions(percepts)
            yield from (predictions.answer(at, one.photo) for at, one in enumerate(percepts))

    def tag(self, features: Floats) -> Iterator[Answer]:
        """An answer for each row of features, with the row's number as its photo."""
        if np.ndim(features) != 2:
            raise UsageError(f"Give features as [photos, dim], not {list(np.shape(features))}.")
        photos = (PhotoRef(row, at) for at, row in enumerate(np.asarray(features, np.float32)))
        return iter(list(self.answer(photos, FeatureExtractor())))

    def predictions(
        self, percepts: Sequence[Percept], words: Sequence[str] | None = None, *, gates: bool = True
    ) -> Predictions:
        """For one or more photos, with their labels laid over."""
        labels = self.labels if self.taught else None
        whole = self.stored_space and self.stored_space.grid
        rows = rows_of(
            [p.as_whole() for p in percepts] if whole else percepts, self.detector, labels
        )
        if (inspector := self.inspector) is None:
            return self._predictions(rows, words, gates)
        scores = (score_words(self.memory, one.features, inspector.scored) for one in percepts)
        maps, worst = zip(*map(inspector.inspect, scores), strict=True)
        (family,) = self.head.families.values()
        anomalies, raw = inspector.judge(np.array(worst), rows.features, family.words)
        inspected = [
            Inspected(heat.reshape(one.regions.grid), anomaly, one.size)
            for heat, anomaly, one in zip(maps, anomalies.tolist(), percepts, strict=True)
        ]
        rows = rows._replace(raw=raw)
        return attrs.evolve(self._predictions(rows, words, gates), inspected=inspected)

    def predict(self, features: Floats, words: Sequence[str] | None = None) -> Predictions:
        """The guesses for float32[rows, dim]. Only the families behind `words` are asked."""
        return self._predictions(Rows(features), words, True)

    def _predictions(self, rows: Rows, words: Sequence[str] | None, gates: bool) -> Predictions:
        features, do = rows.features, InNumpy()
        if (learned := self.decisions) is None:
            words = words or self.words
            families = {word: Word.read(self.memory, word).family for word in words}
            family_of = {word: family for word, family in families.items() if family}
            return of_raw_scores(score_words(self.memory, features, words), words, family_of)
        if not self.families:
            nothing = of_raw_scores(np.empty((len(features), 0), np.float32), [], {})
            return attrs.evolve(nothing, objects=rows.objects)
        labels, head = self.labels, self.labels.head
        words = words or labels.words
        asked = [word for name in head.families_behind(words) for word in self.families[name].words]
        if (raw := rows.raw) is None:
            raw = score_words(self.memory, features, learned.needs(asked))
        verdicts = labels.widened(
            learned.verdicts(do, features if gates else None, raw, asked), len(raw)
        )
        decided, labelled = labels.over(verdicts, rows.said)
        guessed = head.outputs(do, verdicts, words)
        final = head.outputs(do, decided, words) if labelled else guessed
        scores, chances = guessed["scores"].astype(np.float32), final["scores"].astype(np.float32)
        if objects := rows.objects:
            scores, chances = (
                scores * objects.objectness[:, None],
                chances * objects.chances[:, None],
            )
        return Predictions(
            words=words,
            scores=scores,
            present=final["present"],
            unfamiliar=final["unfamiliar"],
            guesses=guessed["guesses"],
            family_of=head.lexicon.family_of,
            objects=objects,
            verdicts=verdicts,
            decided=decided,
            labelled=labelled,
            chances=chances,
            waiting=[word for word in labels.waiting if word in words],
        )
