"""The last step of a taught vocabulary, in NumPy or as ONNX nodes."""

from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from core.decisions import records
from core.decisions.arithmetic import BOOL, FLOAT, Arithmetic, InNumpy, Value
from core.decisions.diagram import Diagram
from core.decisions.gate import COLUMNS, Gate, directions, unit_length
from core.decisions.records import Family
from core.decisions.rules import Rule, mentioned
from core.errors import unknown_name
from core.graph import Graph
from core.memory import Memory
from core.types import Floats

ONE = np.array(1, np.float32)


@attrs.frozen(eq=False)
class Head:
    """Decides words from features and raw scores.

    Each family gives a photo one *state*: one of its words, none of them, or "does not apply".
    Shown and defined words are both read from those states.
    """

    families: Mapping[str, Family]
    rules: Mapping[str, Rule]
    """The defined words."""
    exemplars: Mapping[tuple[str, ...], Floats]
    """The directions of the photos that the gates name."""

    @property
    def words(self) -> list[str]:
        """The shown words, then the defined ones."""
        return [*(word for family in self.families.values() for word in family.words), *self.rules]

    def needs(self, words: Sequence[str]) -> list[str]:
        """The shown words whose raw scores decide `words`, in the order that they are taken."""
        return [word for family in self.families_behind(words) for word in family.words]

    def families_behind(self, words: Sequence[str]) -> list[Family]:
        known = set(self.words)
        for word in words:
            if word not in known:
                raise unknown_name("word", word, known)
        used = mentioned(words, self.rules)
        return [family for family in self.families.values() if used.intersection(family.words)]

    def decide(
        self, features: Floats, raw_scores: Floats, words: Sequence[str]
    ) -> dict[str, NDArray[Any]]:
        """`scores` and `present` [n, words], and `unfamiliar` [n], from [n, needs(words)].

        A photo is unfamiliar if none of the families behind `words` applies to it.
        """
        decided = self._decide(InNumpy(), features, raw_scores, words)
        return {**decided, "scores": decided["scores"].astype(np.float32)}

    def to_onnx(
        self, graph: Graph, features: str, raw_scores: str, words: Sequence[str]
    ) -> dict[str, str]:
        """Add what `decide` does. The nodes hold the taught photos' features."""
        return self._decide(graph, features, raw_scores, words)

    def beliefs(self, features: Floats, raw_scores: Floats) -> dict[str, NDArray[Any]]:
        """For every family, the probability of each state: [n, words + 2]."""
        return self._states(InNumpy(), features, raw_scores, list(self.families.values()))[0]

    def _decide(
        self, do: Arithmetic, features: Value, raw: Value, words: Sequence[str]
    ) -> dict[str, Value]:
        families = self.families_behind(words)
        beliefs, decisions, applies = self._states(do, features, raw, families)
        diagram = Diagram({family.name: family.words for family in families}, self.rules)
        any_applies = do.op("ReduceMax", do.op("Concat", *applies, axis=1), COLUMNS, keepdims=0)
        return {
            "scores": do.op("Min", diagram.evaluate(do, beliefs, words), ONE),
            "present": do.op("Cast", diagram.evaluate(do, decisions, words), to=BOOL),
            "unfamiliar": do.op("Not", do.op("Cast", any_applies, to=BOOL)),
        }

    def _states(
        self, do: Arithmetic, features: Value, raw: Value, families: Sequence[Family]
    ) -> tuple[dict[str, Value], dict[str, Value], list[Value]]:
        """Each family's states as probabilities, and as one 1 among 0s; and each gate's answer."""
        unit = unit_length(do, features)
        applies: dict[Gate, Value] = {}  # Families taught from the same photos share a gate.
        beliefs, decisions, start = {}, {}, 0
        for family in families:
            if family.gate not in applies:
                passes = family.gate.passes(do, unit, self.exemplars)
                applies[family.gate] = do.op("Cast", passes, to=FLOAT)
            passed = applies[family.gate]
            columns = list(range(start, start := start + len(family.words)))
            within = family.calibration.probabilities(do, raw, columns)
            states = do.op(
                "Concat", do.op("Mul", within, passed), do.op("Sub", ONE, passed), axis=1
            )
            beliefs[family.name], decisions[family.name] = states, do.op("Hardmax", states, axis=1)
        return beliefs, decisions, list(applies.values())


def load_head(memory: Memory) -> Head | None:
    """The decisions of a taught words file, or None for one that has only raw scores."""
    if records.Settings.read(memory) is None:
        return None
    families = records.read_families(memory)
    groups = {
        keys for f in families.values() for keys in (f.gate.members, f.gate.strangers) if keys
    }
    features = {key: records.read_features(memory, key) for key in set().union(*groups)}
    return Head(
        families,
        {word: defined.rule for word, defined in records.read_definitions(memory).items()},
        {keys: directions(keys, features) for keys in groups},
    )
