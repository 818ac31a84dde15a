"""Tying words to percepts, through a learner of examples.

The *grounds* are what that learner is taught: base words, labelled by the practice answers, and the
comparisons in other definitions, labelled by the practice rows. Every other word is logic over the
grounds, so an object reaches a composed word only through the learner's scores.
"""

from collections.abc import Mapping, Sequence
from functools import cache, cached_property

import attrs
import numpy as np
from numpy.typing import NDArray

from core import (
    NO,
    UNLABELLED,
    YES,
    ConceptLearner,
    Context,
    Entry,
    Examples,
    Exportable,
    Floats,
    Graph,
    ShowtellError,
    checked,
)
from core.types import Json
from plugins.learners.compose.practice_set import PracticeSet
from showtell_lib.definitions import (
    ANYTHING,
    NOTHING,
    Compare,
    Expression,
    Is,
    Lexicon,
    Not,
    atoms_in,
    attributes_in,
    entails,
    probability,
    probability_to_onnx,
    substituted,
    words_in,
)

SUREST = 8.0
"""The most log odds that a typical example gets, as scores on the taught objects flatter."""
_LOGIT_BOUNDS = np.array(-60, np.float32), np.array(60, np.float32)
_NEGATIVES = {"!=": "==", "<=": ">", "!>": ">", "<": ">="}
_ENTRY = "grounds"


@attrs.frozen(eq=False)
class Grounding:
    told: Lexicon
    practice_set: PracticeSet
    learns_bases: bool
    """Whether base words are learned from the answers, or left to their own definitions."""
    learner: ConceptLearner
    inner: Context
    outer: Context

    def teach(self, *, afresh: bool) -> None:
        """Teach the grounds that are new, or after more practice all of them."""
        kept = {} if afresh else dict(self._kept)
        wanted = {name: ground for name, ground in self._grounds.items() if name not in kept}
        if not wanted:
            return
        lesson = Examples(
            words=list(wanted),
            labels=np.column_stack([self._labels(ground) for ground in wanted.values()]),
            families=self._families(wanted),
            percepts=self.practice_set.percepts,
        )
        if taught := lesson.teachable():
            self.learner.learn(lesson, self.inner)
            scores = self._raw(lesson.percepts, taught)
        for name, labels in zip(lesson.words, lesson.labels.T, strict=True):
            if name in taught:
                kept[name] = _calibration(scores[:, taught.index(name)], labels)
                kept[name] |= {"family": (family := lesson.family_of(name)), "rest": 1}
                if family and not (lesson.columns(lesson.families[family]) == NO).all(1).any():
                    kept[name]["rest"] = 0
            elif self.practice_set.rows:
                kept[name] = {"constant": bool((labels == YES).any())}
            else:
                raise ShowtellError(
                    f"The practice has no example, or no counter-example, of {name!r}, so it "
                    "cannot be learned. Add practice questions about it."
                )
        self.outer.memory.state[_ENTRY] = Entry(kept)

    def chances(self, percepts: Floats) -> dict[str, Floats]:
        """Each taught ground's probability, float32[percepts]."""
        slopes, middles, kin, rest = self._layers
        logits = np.clip((self._raw(percepts, self._taught) - middles) * slopes, *_LOGIT_BOUNDS)
        odds = np.exp(logits, dtype=np.float64)
        shares = (odds / (odds @ kin + rest)).astype(np.float32)
        return dict(zip(self._taught, shares.T, strict=True))

    def chance(self, expression: Expression, chances: Mapping[str, Floats]) -> Floats:
        return probability(self._over_grounds(expression), self._lexicon, chances)

    def to_onnx(self, graph: Graph, features: str, expressions: Sequence[Expression]) -> str:
        """[n, expressions]: `chance` of `chances`, as nodes."""
        if not isinstance(self.learner, Exportable):
            raise ShowtellError(
                f"compose cannot export words that rest on {self.inner.learner.name}, which has "
                "no `to_onnx`. Choose another base learner."
            )
        slopes, middles, kin, rest = self._layers
        raw = self.learner.to_onnx(graph, features, self._taught, self.inner)
        logits = graph.op("Mul", graph.op("Sub", raw, middles), slopes)
        odds = graph.op("Exp", graph.op("Clip", logits, *_LOGIT_BOUNDS))
        shares = graph.op("Div", odds, graph.op("Add", graph.op("MatMul", odds, kin), rest))
        split = graph.ops("Split", len(rest), shares, axis=1, num_outputs=len(rest))
        columns = dict(zip(self._taught, split, strict=True))
        composed = [
            probability_to_onnx(graph, self._over_grounds(expression), self._lexicon, columns)
            for expression in expressions
        ]
        return graph.op("Concat", *composed, axis=1)

    @cached_property
    def bases(self) -> set[str]:
        asked = {word for _, word, _ in self.practice_set.verdicts} if self.learns_bases else set()
        return {w for w, e in self.told.definitions.items() if w in asked and not words_in(e)}

    @cached_property
    def _grounds(self) -> dict[str, Expression]:
        grounds: dict[str, Expression] = {}
        for word, meaning in self.told.definitions.items():
            if word in self.bases:
                grounds[word] = Is(word)
            else:
                tests = (_positive_form(a)[0] for a in atoms_in(meaning) if isinstance(a, Compare))
                grounds |= {str(test): test for test in tests}
        return grounds

    def _labels(self, ground: Expression) -> NDArray[np.int8]:
        practice_set = self.practice_set
        if isinstance(ground, Compare) and practice_set.rows:
            return np.where(ground.holds(practice_set.columns[ground.attribute]), YES, NO)

        @cache
        def implied(word: str, fits: bool) -> int:
            if word not in self.told.definitions:
                return UNLABELLED
            premise = self.told.expand(Is(word) if fits else Not(Is(word)))
            if set(attributes_in(premise)).isdisjoint(attributes_in(self.told.expand(ground))):
                return UNLABELLED
            if entails(premise, ground, self.told):
                return YES
            return NO if entails(premise, Not(ground), self.told) else UNLABELLED

        labels = np.full(len(practice_set.percepts), UNLABELLED, np.int8)
        for index, word, fits in practice_set.verdicts:
            if (label := implied(word, fits)) != UNLABELLED:
                labels[index] = label
        return labels

    def _families(self, grounds: Mapping[str, Expression]) -> dict[str, list[str]]:
        """Base words of images that give one attribute different values, such as the colours."""
        values: dict[str, dict[object, str]] = {}
        for name in () if self.practice_set.rows else grounds:
            meaning = self.told.definitions.get(name)
            if isinstance(meaning, Compare) and meaning.operator == "==":
                values.setdefault(meaning.attribute, {}).setdefault(meaning.value, name)
        return {family: list(words.values()) for family, words in values.items() if len(words) > 1}

    def _raw(self, percepts: Floats, words: Sequence[str]) -> Floats:
        given = self.learner.score(percepts, words, self.inner)
        return checked(given, (len(percepts), len(words)), f"The learner {self.inner.learner.name}")

    @cached_property
    def _kept(self) -> Json:
        return self.outer.memory.state.get(_ENTRY, Entry()).manifest

    @cached_property
    def _taught(self) -> list[str]:
        if not (taught := [name for name, kept in self._kept.items() if "slope" in kept]):
            raise ShowtellError("The practice taught compose no word. Give it varied objects.")
        return taught

    @cached_property
    def _layers(self) -> tuple[Floats, Floats, Floats, Floats]:
        """Slopes, middles, kinship [grounds, grounds], and the odds of none of a family."""
        kept = [self._kept[name] for name in self._taught]
        kin = [[a is b or (a["family"] or 0) == b["family"] for a in kept] for b in kept]
        slopes, middles, rest = (
            np.array([own[key] for own in kept], np.float32) for key in ("slope", "middle", "rest")
        )
        return slopes, middles, np.array(kin, np.float32), rest

    @cached_property
    def _lexicon(self) -> Lexicon:
        families: dict[str, list[str]] = {}
        for name in self._taught:
            if family := self._kept[name]["family"]:
                families.setdefault(family, []).append(name)
        composed = {w: e for w, e in self.told.definitions.items() if w not in self.bases}
        meanings = {word: self._over_grounds(meaning) for word, meaning in composed.items()}
        for name, kept in self._kept.items():
            if "constant" in kept:
                meanings[name] = ANYTHING if kept["constant"] else NOTHING
        return Lexicon(families=families, definitions=meanings)

    def _over_grounds(self, expression: Expression) -> Expression:
        def ground(atom: Is | Compare) -> Expression:
            if isinstance(atom, Is):
                return atom
            test, positive = _positive_form(atom)
            return Is(str(test)) if positive else Not(Is(str(test)))

        return substituted(expression, ground)


def _positive_form(comparison: Compare) -> tuple[Compare, bool]:
    """The comparison as ==, > or >=, and whether it is that or its negation."""
    sign = ">=" if comparison.operator == "!<" else comparison.operator
    return attrs.evolve(comparison, operator=_NEGATIVES.get(sign, sign)), sign not in _NEGATIVES


def _calibration(scores: Floats, labels: NDArray[np.int8]) -> dict[str, object]:
    """Log odds = slope (score − middle), for two Gaussians of one variance and equal priors."""
    yes, no = scores[labels == YES].astype(np.float64), scores[labels == NO].astype(np.float64)
    gap = yes.mean() - no.mean()
    variance = max((yes.var() + no.var()) / 2, gap**2 / (2 * SUREST), 1e-30)
    return {"slope": max(gap, 0) / variance, "middle": (yes.mean() + no.mean()) / 2}
