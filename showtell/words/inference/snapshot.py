"""One revision of a words file, loaded: it turns features into answers."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import compress
from typing import Any, Self

import attrs
import numpy as np
from numpy.typing import NDArray

from core import Floats, Memory, Word, unknown_name
from core.types import Flags
from showtell.words.decisions import FamilyHead, Head, Verdict
from showtell.words.decisions.detector import Detector
from showtell.words.decisions.operators import InNumpy
from showtell.words.results import Tagged
from showtell.words.storage import records
from showtell.words.storage.history import HISTORY, Steps
from showtell.words.storage.learners import score_words
from showtell.words.storage.records import Example, Family
from showtell.words.storage.scenes import read_detector
from showtell.words.storage.words_file import current, in_ram, no_words, only_raw_scores
from showtell_lib.definitions import parse_definition, parse_query
from showtell_lib.features.space import FeatureSpace
from showtell_lib.sources import tidy

QUERY = "\0"
"""A query is a defined word for the moment, under a name that no word can have."""


@attrs.frozen(eq=False)
class Predictions:
    """The answers for some photos, a row each."""

    words: Sequence[str]
    scores: Floats
    present: Flags
    """Both are [photos, words]."""
    unfamiliar: Flags
    verdicts: Mapping[str, Verdict] = attrs.field(factory=dict)
    """By family. A file of raw scores has none."""
    families: Mapping[str, FamilyHead] = attrs.field(factory=dict)

    @cached_property
    def guesses(self) -> dict[str, list[str]]:
        """By family, each photo's best word, whether or not the family applies."""
        return {
            name: [self.families[name].words[best] for best in one.ungated[:, :-1].argmax(axis=1)]
            for name, one in self.verdicts.items()
        }

    def tagged(self, row: int, photo: Any) -> Tagged:
        scores = dict(zip(self.words, self.scores[row].tolist(), strict=True))
        scores.pop(QUERY, None)
        words = [word for word in compress(self.words, self.present[row].tolist()) if word != QUERY]
        guesses = {name: best[row] for name, best in self.guesses.items()}
        return Tagged(photo, words, scores, bool(self.unfamiliar[row]), None, guesses)


@attrs.frozen(eq=False, kw_only=True)
class Snapshot:
    """It never changes and holds no file, so threads may share it while others teach."""

    revision: int
    space: FeatureSpace
    families: Mapping[str, Family]
    decisions: Head | None
    """None for a file from a benchmark run, which has only raw scores."""
    memory: Memory
    """A copy of what the learners keep."""
    examples: Mapping[str, Example]
    """The taught photos by id, if they were asked for. Answering needs none of them."""
    detector: Detector | None = None
    """Where the words are of objects, what finds those."""

    @classmethod
    def of(cls, stored: Memory, *, examples: bool = False) -> Self:
        with current(stored) as memory:
            space, copy = records.read_space(memory), in_ram()
            copy.path = memory.path
            for namespace in memory.namespaces():
                if namespace.partition("/")[0] not in (*records.NAMESPACES, HISTORY):
                    copy.shelf(namespace).update(records.read_all(memory, namespace))
            if (first := next(iter(copy.words), None)) is None:
                raise no_words(memory.path)
            word = Word.read(copy, first)
            return cls(
                revision=Steps.read(memory).revision,
                space=space or FeatureSpace(word.perceiver, word.space, 0),
                families=records.read_families(memory),
                decisions=records.read_head(memory) if space else None,
                memory=copy,
                examples=records.read_examples(memory) if examples else {},
                detector=read_detector(memory),
            )

    @property
    def head(self) -> Head:
        if self.decisions is None:
            raise only_raw_scores(self.memory.path)
        return self.decisions

    @property
    def words(self) -> list[str]:
        """The shown words, then the defined ones."""
        return self.decisions.words if self.decisions else list(self.memory.words)

    def keywords(self, family: str | None = None) -> dict[str, list[str]]:
        """Each word as its family, if it has one, and its plain spelling. Or one family's words."""
        keywords = {word: [word] for word in self.words}
        for name, one in self.families.items():
            if one.kind == "choice":
                keywords |= {word: [name, one.plain(word)] for word in one.words}
        if family is None:
            return keywords
        if (name := tidy(family)) not in self.head.families:
            raise unknown_name("family", name, self.head.families)
        return {word: keywords[word] for word in self.head.families[name].words}

    def with_query(self, text: str) -> tuple[Self, str]:
        """A snapshot that also has the word QUERY, and how `text` was read."""
        query = parse_query(text, self.head.lexicon_for(self.memory.path))
        head = self.head.with_definition(QUERY, query.expression)
        return attrs.evolve(self, decisions=head), str(query)

    def with_definition(self, sentence: str) -> tuple[Self, str, str]:
        """A snapshot in which QUERY means what `sentence` defines, its word, and its reading."""
        definition = parse_definition(sentence, self.head.lexicon_for(self.memory.path))
        head = self.head.with_definition(QUERY, definition.expression)
        return attrs.evolve(self, decisions=head), definition.word, str(definition.expression)

    def predict(self, features: Floats, words: Sequence[str] | None = None) -> Predictions:
        """For float32[photos, dim]. Only the families behind `words` are asked."""
        words = self.words if words is None else words
        if (head := self.decisions) is None:
            return self._best_of_families(score_words(self.memory, features, words), words)
        raw = score_words(self.memory, features, head.needs(words))
        verdicts = head.verdicts(InNumpy(), features, raw, words)
        outputs = head.outputs(InNumpy(), verdicts, words)
        scores = outputs["scores"].astype(np.float32)
        present, unfamiliar = outputs["present"], outputs["unfamiliar"]
        return Predictions(words, scores, present, unfamiliar, verdicts, head.families)

    def matches(
        self, features: Floats, photos: Sequence[Any]
    ) -> Iterator[tuple[int, float, Tagged]]:
        """Each row that fits QUERY, with the probability that it does, and its answers.

        A gate costs far more than a word, and can only take a match away. So the gates are asked
        only about the rows that would fit if all were open.
        """
        head, start, verdicts = self.head, 0, {}
        raw = score_words(self.memory, features, head.needs([QUERY]))
        for name, family in head.families_behind([QUERY]).items():
            verdicts[name] = family.verdict(InNumpy(), raw, start, np.ones((len(raw), 1)))
            start += len(family.words)
        (rows,) = head.outputs(InNumpy(), verdicts, [QUERY])["present"][:, 0].nonzero()
        if len(rows):
            answers = self.predict(features[rows])
            for at in np.flatnonzero(answers.present[:, -1]).tolist():
                row = int(rows[at])
                yield row, float(answers.scores[at, -1]), answers.tagged(at, photos[row])

    def tag(self, features: Floats, photos: Sequence[Any] | None = None) -> Iterator[Tagged]:
        """An answer for each row of features. `photos` names them, or else their numbers do."""
        predictions = self.predict(features)
        named = range(len(features)) if photos is None else photos
        return (predictions.tagged(row, photo) for row, photo in enumerate(named))

    def _best_of_families(self, raw: Floats, words: Sequence[str]) -> Predictions:
        """All that raw scores can say. They have no threshold, so a lone word is never present."""
        families = [Word.read(self.memory, word).family for word in words]
        present: NDArray[np.bool_] = np.zeros(raw.shape, bool)
        for family in set(families) - {None}:
            own = np.flatnonzero([other == family for other in families])
            present[np.arange(len(raw)), own[raw[:, own].argmax(axis=1)]] = True
        return Predictions(words, raw, present, np.zeros(len(raw), bool))
