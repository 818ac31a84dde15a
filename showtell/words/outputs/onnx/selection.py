"""The words to export: what they answer live, and the same as nodes."""

from collections.abc import Sequence
from typing import Self

import attrs
import numpy as np

from core import ConceptLearner, Exportable, Floats, Graph, Memory, UsageError, Word
from core.onnx_graph import Signature
from exports.loader import Outputs
from showtell.words.decisions import Head
from showtell.words.inference.detection import check_detector
from showtell.words.inference.snapshot import Snapshot
from showtell.words.storage.learners import Restored, restore_learners
from showtell.words.storage.records import UNUSUAL
from showtell_lib.sources import tidy


def require_exportable(learner_class: type[ConceptLearner], name: str) -> None:
    """Refuse a learner whose words cannot be written as ONNX, and say why."""
    if issubclass(learner_class, Exportable):
        return
    if learner_class.score is ConceptLearner.score:
        reason = "it answers questions, and has no score for an object and a word"
    else:
        reason = "it has no `to_onnx` method (see core.Exportable)"
    raise UsageError(
        f"The learner {name} cannot be exported to ONNX: {reason}. Choose a learner that can, "
        "such as comparative, ridge or compose."
    )


@attrs.frozen(eq=False)
class Selection:
    """Some of a memory's words, in the order of the model's columns."""

    snapshot: Snapshot
    words: list[str]
    scored: list[str]
    """The words whose raw scores are needed."""
    learners: list[Restored]

    @classmethod
    def of(cls, memory: Memory, words: Sequence[str] | None) -> Self:
        snapshot = Snapshot.of(memory).learned()
        check_detector(snapshot.detector, snapshot.space, memory.path)
        chosen = known = snapshot.words
        if words is not None:
            spelled = {tidy(word): word for word in known}
            named = (word if word in known else spelled.get(tidy(word), word) for word in words)
            chosen = list(dict.fromkeys(named))
        if not chosen:
            raise UsageError("No words were chosen. Name some, or leave that out to export all.")
        scored = chosen
        if head := snapshot.decisions:
            snapshot = attrs.evolve(snapshot, decisions=head.for_export(chosen))
            scored = list(snapshot.inspector.scored) if snapshot.inspector else head.needs(chosen)
        learners = restore_learners(snapshot.memory, scored, "cpu")
        for part in learners:
            require_exportable(type(part.learner), part.context.learner.name)
        return cls(snapshot, chosen, scored, learners)

    @property
    def memory(self) -> Memory:
        return self.snapshot.memory

    @property
    def head(self) -> Head | None:
        """A taught vocabulary's decisions. Without them, the scores are raw."""
        return self.snapshot.decisions

    @property
    def first(self) -> Word:
        """One of the words, which all have the same perceiver and space."""
        return Word.read(self.memory, self.scored[0])

    @property
    def families(self) -> dict[str, list[str]]:
        families: dict[str, list[str]] = {}
        for word in self.words:
            # `unusual` is not scored, and is of the normal word's family.
            stored = self.scored[0] if word == UNUSUAL and self.snapshot.inspector else word
            if stored in self.scored and (family := Word.read(self.memory, stored).family):
                families.setdefault(family, []).append(word)
        return families

    @property
    def family_of(self) -> dict[str, str]:
        """Unlike `families`, it has the yes/no words, each of which is a family of its own."""
        own = {word: name for name, words in self.families.items() for word in words}
        homes = self.head.lexicon.family_of if self.head else own
        return {word: homes[word] for word in self.words if word in homes}

    @property
    def outputs(self) -> Signature:
        table: list[int | str] = ["n", len(self.words)]
        scores: Signature = {"scores": (np.float32, table)}
        if self.head is None:
            return scores
        flags = (np.bool_, table)
        return {**scores, "present": flags, "unfamiliar": (np.bool_, ["n"]), "guesses": flags}

    def answer(self, features: Floats) -> Outputs:
        """What the live learners, and the vocabulary's decisions, give."""
        predictions = self.snapshot.predict(features, self.words)
        return {name: getattr(predictions, name) for name in self.outputs}

    def to_onnx(self, graph: Graph, features: str) -> None:
        """Add what `answer` does, with the names in `outputs`."""
        raw = self.raw_scores(graph, features)
        head = self.head
        values = head.to_onnx(graph, features, raw, self.words) if head else {"scores": raw}
        for name in self.outputs:
            graph.name(values[name], name)

    def raw_scores(self, graph: Graph, features: str) -> str:
        """Add the learners' scores [n, scored]."""
        parts = []
        for part in self.learners:
            assert isinstance(part.learner, Exportable)
            parts.append(part.learner.to_onnx(graph, features, part.words, part.context))
        if len(parts) == 1:
            return parts[0]
        given = [word for part in self.learners for word in part.words]
        column = {word: index for index, word in enumerate(given)}
        order = np.array([column[word] for word in self.scored], np.int64)
        return graph.op("Gather", graph.op("Concat", *parts, axis=1), order, axis=1)
