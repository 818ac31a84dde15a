"""The last step of a taught vocabulary, in NumPy or as ONNX nodes."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path

import attrs
import numpy as np

from core.errors import unknown_name
from core.onnx_graph import Graph
from showtell.words.decisions.family import FamilyHead, Verdict
from showtell.words.decisions.gate import COLUMNS, Comparisons, References
from showtell.words.decisions.operators import BOOL, FLOAT, Arithmetic, InFloat32, InNumpy, Value
from showtell_lib.definitions import (
    Expression,
    Is,
    Lexicon,
    gated,
    probability,
    probability_to_onnx,
    words_in,
)


@attrs.frozen(eq=False)
class Head:
    """Decides words from features and raw scores.

    Where a family does not apply, neither its words nor their negations hold.
    """

    families: Mapping[str, FamilyHead]
    definitions: Mapping[str, Expression]
    references: References

    @property
    def words(self) -> list[str]:
        """The shown words, then the defined ones."""
        return self.lexicon.known

    @cached_property
    def lexicon(self) -> Lexicon:
        choices = [family for family in self.families.values() if len(family.words) > 1]
        return Lexicon(
            families={name: family.words for name, family in self.families.items()},
            exhaustive=not any(one.calibration.allows_none or one.thresholds for one in choices),
            definitions=self.definitions,
        )

    def lexicon_for(self, path: Path | None) -> Lexicon:
        """In shoes.words, "shoe" is a general noun."""
        nouns = re.findall(r"[^\W\d_]{3,}", path.stem if path else "")
        return attrs.evolve(self.lexicon, nouns=nouns)

    def needs(self, words: Sequence[str]) -> list[str]:
        """The shown words whose raw scores decide `words`, in the order that they are taken."""
        return [word for family in self.families_behind(words).values() for word in family.words]

    def families_behind(self, words: Sequence[str]) -> dict[str, FamilyHead]:
        used = set()
        for word in words:
            if word not in self.lexicon.family_of and word not in self.definitions:
                raise unknown_name("word", word, self.words)
            used.update(words_in(self.lexicon.expand(Is(word))))
        return {name: one for name, one in self.families.items() if used.intersection(one.words)}

    def check(self, definitions: Mapping[str, Expression]) -> None:
        """Refuse definitions that would make a word too intricate to evaluate."""
        head = attrs.evolve(self, definitions={**self.definitions, **definitions})
        verdicts = {name: Verdict.absent(0, one.words) for name, one in self.families.items()}
        head.columns(InNumpy(), verdicts, "chances", head.words)

    def for_export(self, words: Sequence[str]) -> "Head":
        """With gates that hold only means of photos, and none of the families that `words` lack."""
        wanted = self.families_behind(words)
        own = {key for family in wanted.values() for key in family.gate.members}
        others = {key for family in self.families.values() for key in family.gate.members} - own
        families = dict(self.families)
        for name, family in wanted.items():
            strangers = [key for key in family.gate.strangers if key not in others]
            gate = attrs.evolve(family.gate, strangers=strangers, summarised=True)
            families[name] = attrs.evolve(family, gate=gate)
        return attrs.evolve(self, families=families)

    def to_onnx(
        self, graph: Graph, features: str, raw_scores: str, words: Sequence[str]
    ) -> dict[str, str]:
        """Add the `outputs`."""
        return self.outputs(graph, self.verdicts(graph, features, raw_scores, words), words)

    def verdicts(
        self, do: Arithmetic, features: Value | None, raw: Value, words: Sequence[str]
    ) -> dict[str, Verdict]:
        """Of the families behind `words`, from the raw scores [n, needs(words)].

        Without the `features`, every gate is taken to be open.
        """
        gating = do if isinstance(do, Graph) else InFloat32()
        photos = None if features is None else Comparisons(gating, features, self.references)
        verdicts, start = {}, 0
        for name, family in self.families_behind(words).items():
            ask = family.gate.passes if gating is do else family.gate.remembered
            passes = ask(gating, photos) if photos else np.ones((len(raw), 1))
            verdicts[name] = family.verdict(do, raw, start, do.op("Cast", passes, to=FLOAT))
            start += len(family.words)
        return verdicts

    def outputs(
        self, do: Arithmetic, verdicts: Mapping[str, Verdict], words: Sequence[str]
    ) -> dict[str, Value]:
        """`scores`, `present` and `guesses` [n, words], and `unfamiliar` [n]."""
        applies = do.op("Concat", *(verdict.applies for verdict in verdicts.values()), axis=1)
        any_applies = do.op("Cast", do.op("ReduceMax", applies, COLUMNS, keepdims=0), to=BOOL)
        # A defined word is no family's guess, so it takes the column of none, which is 0.
        shown = [None if word in self.definitions else word for word in words]
        return {
            "scores": self.columns(do, verdicts, "chances", words),
            # On 0s and 1s, a definition's probability is its truth.
            "present": do.op("Cast", self.columns(do, verdicts, "chosen", words), to=BOOL),
            "unfamiliar": do.op("Not", any_applies),
            "guesses": do.op("Cast", self.columns(do, verdicts, "best", shown), to=BOOL),
        }

    def columns(
        self,
        do: Arithmetic,
        verdicts: Mapping[str, Verdict],
        field: str,
        wanted: Sequence[str | Expression | None],
    ) -> Value:
        """[n, wanted]: a field of the verdicts for shown words, and from it any expression's."""
        parts = [getattr(verdict, field) for verdict in verdicts.values()]
        shown = do.op("Concat", *parts, axis=1)
        names = [word for name in verdicts for word in (*self.families[name].words, None)]
        column: dict[str | Expression | None, int] = {word: at for at, word in enumerate(names)}
        evaluate = partial(probability_to_onnx, do) if isinstance(do, Graph) else probability
        columns = [shown]
        for one in wanted:
            if one is None or one in column:
                continue
            meaning = self.lexicon.expand(Is(one) if isinstance(one, str) else one)
            values, gates = {}, {}
            for part in words_in(meaning):
                family = self.lexicon.family_of[part]
                gates[part] = f"\0{family}"  # No word can have this name.
                values[gates[part]] = verdicts[family].applies
                values[part] = do.op("Gather", shown, np.array([column[part]], np.int64), axis=1)
            # An expression with no word in it takes only its shape from this.
            values = values or {"": next(iter(verdicts.values())).applies}
            column[one] = len(names) + len(columns) - 1
            columns.append(evaluate(gated(meaning, gates), self.lexicon, values))
        places = np.array([column[one] for one in wanted], np.int64)
        return do.op("Gather", do.op("Concat", *columns, axis=1), places, axis=1)
