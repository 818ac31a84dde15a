"""The last step of a taught vocabulary, in NumPy or as ONNX nodes."""

from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple

import attrs
import numpy as np
from numpy.typing import NDArray

from core.errors import unknown_name
from core.graph import Graph
from core.memory import Memory
from core.types import Floats
from showtell_lib.decisions import records
from showtell_lib.decisions.arithmetic import BOOL, FLOAT, Arithmetic, InNumpy, Value
from showtell_lib.decisions.gate import COLUMNS, Gate, directions, unit_length
from showtell_lib.decisions.records import Family
from showtell_lib.definitions import (
    Expression,
    Is,
    Lexicon,
    gated,
    probability,
    probability_to_onnx,
    words_in,
)


class Verdict(NamedTuple):
    """What one family says of some photos."""

    applies: Value
    """[n, 1] of 0 or 1."""
    chances: Value
    """[n, words + 1], the last for none of the words. All are 0 where it does not apply."""
    chosen: Value
    """The same, with 1 for the likeliest and 0 for the rest."""


@attrs.frozen(eq=False)
class Head:
    """Decides words from features and raw scores.

    Where a family does not apply, neither its words nor their negations hold.
    """

    families: Mapping[str, Family]
    definitions: Mapping[str, Expression]
    exemplars: Mapping[tuple[str, ...], Floats]
    """The directions of the photos that the gates name."""

    @property
    def words(self) -> list[str]:
        """The shown words, then the defined ones."""
        return self.lexicon.known

    @cached_property
    def lexicon(self) -> Lexicon:
        choices = [family for family in self.families.values() if len(family.words) > 1]
        return Lexicon(
            families={name: family.words for name, family in self.families.items()},
            exhaustive=not any(family.calibration.allows_none for family in choices),
            definitions=self.definitions,
        )

    def needs(self, words: Sequence[str]) -> list[str]:
        """The shown words whose raw scores decide `words`, in the order that they are taken."""
        return [word for family in self.families_behind(words) for word in family.words]

    def families_behind(self, words: Sequence[str]) -> list[Family]:
        used = set()
        for word in words:
            if word not in self.lexicon.family_of and word not in self.definitions:
                raise unknown_name("word", word, self.words)
            used.update(words_in(self.lexicon.expand(Is(word))))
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

    def verdicts(self, features: Floats, raw_scores: Floats) -> dict[str, Verdict]:
        """Each family's verdict, from the raw scores of all the shown words."""
        return self._verdicts(InNumpy(), features, raw_scores, list(self.families.values()))

    def _decide(
        self, do: Arithmetic, features: Value, raw: Value, words: Sequence[str]
    ) -> dict[str, Value]:
        verdicts = self._verdicts(do, features, raw, self.families_behind(words))
        applies = do.op("Concat", *(verdict.applies for verdict in verdicts.values()), axis=1)
        any_applies = do.op("Cast", do.op("ReduceMax", applies, COLUMNS, keepdims=0), to=BOOL)
        return {
            "scores": self._columns(do, verdicts, "chances", words),
            # On 0s and 1s, a definition's probability is its truth.
            "present": do.op("Cast", self._columns(do, verdicts, "chosen", words), to=BOOL),
            "unfamiliar": do.op("Not", any_applies),
        }

    def _verdicts(
        self, do: Arithmetic, features: Value, raw: Value, families: Sequence[Family]
    ) -> dict[str, Verdict]:
        unit = unit_length(do, features)
        gates: dict[Gate, Value] = {}  # Families taught from the same photos share a gate.
        verdicts, end = {}, 0
        for family in families:
            if family.gate not in gates:
                passes = family.gate.passes(do, unit, self.exemplars)
                gates[family.gate] = do.op("Cast", passes, to=FLOAT)
            applies = gates[family.gate]
            start, end = end, end + len(family.words)
            chances = family.calibration.probabilities(do, raw, list(range(start, end)))
            chosen = do.op("Hardmax", chances, axis=1)
            verdicts[family.name] = Verdict(
                applies, do.op("Mul", chances, applies), do.op("Mul", chosen, applies)
            )
        return verdicts

    def _columns(
        self, do: Arithmetic, verdicts: Mapping[str, Verdict], field: str, words: Sequence[str]
    ) -> Value:
        """[n, words]: a field of the verdicts for shown words, and from it the defined ones."""
        parts = [getattr(verdict, field) for verdict in verdicts.values()]
        shown = do.op("Concat", *parts, axis=1)
        names = [word for name in verdicts for word in (*self.families[name].words, None)]
        column = {word: index for index, word in enumerate(names)}
        evaluate = partial(probability_to_onnx, do) if isinstance(do, Graph) else probability
        defined = [word for word in dict.fromkeys(words) if word in self.definitions]
        columns = [shown]
        for index, word in enumerate(defined, len(names)):
            meaning = self.lexicon.expand(Is(word))
            values, gates = {}, {}
            for part in words_in(meaning):
                family = self.lexicon.family_of[part]
                gates[part] = f"\0{family}"  # No word can have this name.
                values[gates[part]] = verdicts[family].applies
                values[part] = do.op("Gather", shown, np.array([column[part]], np.int64), axis=1)
            columns.append(evaluate(gated(meaning, gates), self.lexicon, values))
            column[word] = index
        wanted = np.array([column[word] for word in words], np.int64)
        return do.op("Gather", do.op("Concat", *columns, axis=1), wanted, axis=1)


def load_head(memory: Memory) -> Head | None:
    """The decisions of a taught words file, or None for one that has only raw scores."""
    if records.Settings.read(memory) is None:
        return None
    families = records.read_families(memory)
    groups = {keys for f in families.values() for keys in (f.gate.members, f.gate.strangers)} - {()}
    features = {key: records.read_features(memory, key) for key in set().union(*groups)}
    return Head(
        families,
        {word: defined.expression for word, defined in records.read_definitions(memory).items()},
        {keys: directions(keys, features) for keys in groups},
    )
