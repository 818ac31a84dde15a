"""Words from their names and their examples together, from no example upwards.

A family's score is a weighted sum of linear classifiers:

- the cosine with each word's name, less that name's mean cosine with the family's examples;
- `lda` in the span of the names, which has few dimensions, and so needs few examples;
- `lda` on all the features, and on those that text is compared with, if they are only a part.

`stacking` finds the weights, so a name that means nothing, or the wrong thing, is voted out. Scores
are logits within a family. Without a text tower, this is `lda`.

That needs examples which are typical of their words. Where the words were told, the examples may be
only their mistakes, so `corrections` moves the names' scores by small steps until they prove to be
typical. `library` learns from unlabelled photos, and `rare_words` keeps a slip from doing harm.

GDA (Wang et al., 2024) also adds a discriminant to the text, with a weight that it searches for on
a validation set. Here the examples are their own, and some words may have none.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import attrs
import numpy as np
from numpy.typing import NDArray

from core import (
    Context,
    Examples,
    Floats,
    Graph,
    UsageError,
    WordText,
    embed_words,
    text_slice,
    unit_rows,
)
from core.types import Arrays, Flags, Ints
from plugins.learners.lda.corrections import MANY_LABELS, corrected, discriminant_share
from plugins.learners.lda.discriminant import (
    MOST_HELD_OUT,
    Discriminant,
    held_out_rows,
    threads_for,
)
from plugins.learners.lda.learner import (
    UNIT,
    Lda,
    LdaSettings,
    against_rest,
    each_family,
    keep_layer,
)
from plugins.learners.lda.library import FEWEST_PHOTOS, adapted, distinct, with_lone_threshold
from plugins.learners.lda.rare_words import near_only
from plugins.learners.lda.stacking import stack
from plugins.learners.lda.updating import FEWEST_EXAMPLES, Statistics

Array: TypeAlias = NDArray[Any]

NAME_WEIGHT, FEATURES_WEIGHT, SPAN_WEIGHT = 85.0, 4.0, 0.3
"""Before any example is seen: logits for a cosine of 1, and for a discriminant's margin. The span's
is multiplied by the root of its dimension."""
SPAN_SHRINKAGE = 0.5
BLEND_PENALTY, UNSHOWN_BONUS = 0.2, 0.1
LEAST_LEAD = 1.0
SHORTEST = np.array(1e-12, np.float32)
ANYTHING = WordText("thing")
"""The name of what has none of the words."""
FEWEST_OF_NONE = 3
"""With fewer examples, "none of the words" is treated as a rare word is."""
LIBRARY_WORTH = 2.0
"""The photos a word at which unlabelled ones count for half."""
LONG_DESCRIPTION = 200
"""In characters."""
LEAST_FIT = 1.5
"""The logits by which an unlabelled photo's best name must beat ANYTHING, or it is left out."""


class Classifier(NamedTuple):
    weights: Array
    """[classes, dim]"""
    biases: Array
    held_out: Array
    """[held_out_rows, classes] each example's scores when it is left out."""
    precision: Any = 0.0
    noise: Any = 0.0
    """Both are as in `Statistics`, if they were asked for."""

    def times(self, factor: float) -> "Classifier":
        return Classifier(*(factor * field for field in self))


class _Family(NamedTuple):
    x: Array
    classes: Ints
    names: Array
    """[classes, dim]"""
    library: Array
    """[photos, dim] unlabelled, and perhaps none."""
    told: bool
    lone: bool


@attrs.frozen
class LdaTextSettings(LdaSettings):
    apart: bool = False
    """Whether the last `lda` leaves out the features that text is compared with."""


class LdaText(Lda):
    settings: LdaTextSettings

    def learn(self, lesson: Examples, context: Context) -> None:
        if context.has_text:
            self._learn_with_text(lesson, context, for_updates=False)
        else:
            super().learn(lesson, context)

    def learn_for_updates(self, lesson: Examples, context: Context) -> Arrays:
        if not context.has_text:
            return super().learn_for_updates(lesson, context)
        all_shown = lesson.teachable() == list(lesson.words)
        return self._learn_with_text(lesson, context, all_shown and len(lesson) >= FEWEST_EXAMPLES)

    def score(self, percepts: Floats, words: Sequence[str], context: Context) -> Floats:
        weights, biases = self._stacked(words, context)
        products, lengths = self._products(percepts, weights)
        divisors = np.where(_takes_unit(words, context), lengths.clip(SHORTEST)[:, None], 1)
        return np.asarray(products / divisors + biases, np.float32)

    def to_onnx(self, graph: Graph, features: str, words: Sequence[str], context: Context) -> str:
        weights, biases = self._stacked(words, context)
        lengths = graph.op("Max", graph.op("ReduceL2", features, np.array([1], np.int64)), SHORTEST)
        divisors = graph.op("Where", _takes_unit(words, context), lengths, np.ones(1, np.float32))
        scores = graph.op("Div", graph.op("MatMul", features, weights), divisors)
        return graph.op("Add", scores, biases)

    def _learn_with_text(self, lesson: Examples, context: Context, for_updates: bool) -> Arrays:
        known = {*lesson.teachable(), *lesson.texts}
        statistics: Arrays = {}
        words = [word for word in lesson.words if word in known]
        said = [*map(lesson.text_of, words), ANYTHING]
        texts = embed_words(said, context.text).astype(np.float64)
        if len(lesson) and (width := lesson.percepts.shape[1]) != texts.shape[1]:
            raise UsageError(
                f"The perceiver's features are of length {texts.shape[1]}, and these of {width}. "
                "Give it the settings that they were made with."
            )
        unlabelled = distinct(unit_rows(lesson.unlabelled.reshape(-1, texts.shape[1])))
        for members, percepts, classes in each_family(lesson, words):
            count = len(members)
            places = [*members, -1] if count == 1 or count in classes else members
            x = unit_rows(percepts.reshape(len(classes), texts.shape[1]))
            # Single precision halves the time and the memory, where those count.
            x = x.astype(np.float64 if len(x) <= MOST_HELD_OUT else np.float32, copy=False)
            rare = np.array([said[place].rare for place in places])
            rare[count:] = np.count_nonzero(classes == count) < FEWEST_OF_NONE
            rare &= np.isin(range(len(places)), classes) & (np.count_nonzero(~rare) > 1)
            usual, kept = np.flatnonzero(~rare), ~rare[classes]
            family = _Family(
                x[kept] if rare.any() else x,
                np.searchsorted(usual, classes[kept]),
                texts[places][usual],
                _of_subject(unlabelled, texts[members], texts[-1], [said[m] for m in members]),
                told=any(said[member].told for member in members),
                lone=count == 1,
            )
            layer = np.empty((len(places), x.shape[1] + 1))
            with threads_for(len(x)):
                layer[usual], fitted = self._fit_usual(family, for_updates and not rare.any())
            for one in np.flatnonzero(rare):
                own = classes == one
                layer[one] = near_only(layer[usual], x[own], x[~own], family.library)
            own_words = [words[member] for member in members]
            keep_layer(lesson, own_words, against_rest(layer, count), context, {UNIT: True})
            if fitted and for_updates and not rare.any():
                statistics = Statistics.of(x, classes, fitted.precision, fitted.noise).to_arrays()
        return statistics

    def _fit_usual(self, family: _Family, for_updates: bool) -> tuple[Array, Classifier | None]:
        """[classes, dim + 1] the layer, and the discriminant in it, if it has any say."""
        x, classes, names, library, told, lone = family
        steady, share = np.zeros(1), 1.0
        if (told or not len(x)) and len(x) < MANY_LABELS[1]:
            prior = np.pad(NAME_WEIGHT * (names - names.mean(axis=0)), [(0, 0), (0, 1)])
            prior = (with_lone_threshold if lone else adapted)(prior, library)
            steady = corrected(prior, x, classes, library, lone=lone)
            if not (share := discriminant_share(prior, x, classes)):
                return steady, None
        fitted = self._fit_classes(x, classes, names, for_updates)
        layer = np.column_stack([fitted.weights, fitted.biases])
        if not lone:
            strength = LIBRARY_WORTH / (LIBRARY_WORTH + len(x) / len(names))
            layer = adapted(layer, library, strength)
        return share * layer + (1 - share) * steady, fitted

    def _fit_classes(self, x: Array, classes: Ints, names: Array, for_updates: bool) -> Classifier:
        parts = [_by_name(x, classes, names).times(NAME_WEIGHT)]
        if len(shown := np.unique(classes)) < 2:
            if len(shown):  # All that one word's examples can show is how far its name falls short.
                typical = parts[0].held_out.mean(axis=0)
                shortfall = np.delete(typical, shown).max() + LEAST_LEAD - typical[shown]
                parts[0].biases[shown] += np.maximum(shortfall, 0)
            return parts[0]
        share, dim = len(shown) / len(names), names.shape[1]
        _, lengths, axes = np.linalg.svd(names - names.mean(axis=0), full_matrices=False)
        if len(axes := axes[lengths > 1e-6]):
            spanned = x @ axes.T.astype(x.dtype)
            found = _by_examples(spanned, classes, names, SPAN_SHRINKAGE, for_updates)
            precision = axes.T @ found.precision @ axes if for_updates else 0.0
            found = found._replace(weights=found.weights @ axes, precision=precision)
            parts.append(found.times(share * SPAN_WEIGHT * np.sqrt(len(axes))))
        variance = x.var(axis=0) + 1e-12
        scale = (variance + np.median(variance) / len(x)) ** -0.5
        textual, everything = text_slice(names), slice(0, dim)
        last = (
            slice(textual.stop, dim) if self.settings.apart and textual.stop < dim else everything
        )
        for columns in (views := [last] if textual == last else [textual, last]):
            own, outside = scale[columns], (columns.start, dim - columns.stop)
            scaled = x[:, columns] * own
            found = _by_examples(scaled, classes, names, self.settings.shrinkage, for_updates)
            found = found._replace(
                weights=np.pad(found.weights * own, [(0, 0), outside]),
                precision=for_updates and np.pad(found.precision * np.outer(own, own), outside),
            )
            parts.append(found.times(share * FEATURES_WEIGHT / len(views)))
        held_out = np.stack([part.held_out for part in parts], axis=-1)
        weighted = map(Classifier.times, parts, stack(held_out, classes[held_out_rows(len(x))]))
        return Classifier._make(map(sum, zip(*weighted, strict=True)))


def _of_subject(
    unlabelled: Floats, names: Array, anything: Array, texts: Sequence[WordText]
) -> Floats:
    """Those that some name fits, if there are enough.

    A lone word needs the others too, and a long description fits even its own photos poorly.
    """
    if len(names) > 1 and all(len(text.description) < LONG_DESCRIPTION for text in texts):
        leads = unlabelled @ (names - anything).T.astype(np.float32)
        unlabelled = unlabelled[NAME_WEIGHT * leads.max(axis=1) > LEAST_FIT]
    return unlabelled if len(unlabelled) >= FEWEST_PHOTOS else unlabelled[:0]


def _takes_unit(words: Sequence[str], context: Context) -> Flags:
    """Which words were learned with text, and so from percepts of unit length."""
    return np.array([UNIT in context.recall(word).notes for word in words])


def _by_name(x: Array, classes: Ints, names: Array) -> Classifier:
    weights = names - names.mean(axis=0)
    scores, biases = x @ weights.T.astype(x.dtype), np.zeros(len(names))
    if len(shown := np.unique(classes)):
        typical = np.stack([scores[classes == one].mean(axis=0) for one in shown])
        own = np.eye(len(names), dtype=bool)[shown]
        # A name is not to be marked down for fitting its own examples.
        typical[own] -= typical[own].mean() - typical[~own].mean()
        biases = -typical.mean(axis=0) * np.sqrt(len(shown) / len(names))
    return Classifier(weights, biases, scores[held_out_rows(len(x))] + biases)


def _by_examples(
    x: Array, classes: Ints, names: Array, shrinkage: float, for_updates: bool
) -> Classifier:
    """A discriminant with a margin of 1. A class with no example is a blend of the others."""
    shown, places, sizes = np.unique(classes, return_inverse=True, return_counts=True)
    centre = np.mean([x[classes == one].mean(axis=0) for one in shown], axis=0)
    fitted = Discriminant.fit(x - centre, places, shrinkage, with_precision=for_updates)
    blend, margin = _blend(names, shown), fitted.margin
    # What its noise adds to each mean's squared length. Lone examples leave that to be guessed.
    noise = 2 * fitted.biases + (fitted.weights * fitted.means).sum(axis=1)
    noise += margin * (sizes.max() == 1)
    weights = blend @ fitted.weights
    biases = (np.square(blend) @ noise - (weights * (blend @ fitted.means)).sum(axis=1)) / 2
    biases[np.setdiff1d(range(len(names)), shown)] += UNSHOWN_BONUS * margin
    shared = sizes[places[held_out_rows(len(x))], None] > 1
    held_out = ((fitted.held_out - fitted.biases) @ blend.T + biases) * shared
    classifier = Classifier(weights, biases - weights @ centre, held_out)
    if for_updates:
        classifier = classifier._replace(precision=fitted.precision, noise=fitted.noise)
    return classifier.times(1 / margin if margin > 1e-12 else 0)


def _blend(names: Array, shown: Ints) -> Array:
    """[names, shown] each name as a mixture of the shown ones, by kernel ridge regression."""
    centred = names - names[shown].mean(axis=0)
    kernel, identity = centred @ centred[shown].T, np.eye(len(shown))
    penalty = BLEND_PENALTY * kernel[shown].diagonal().mean() + 1e-9
    blend: Array = kernel @ np.linalg.inv(kernel[shown] + penalty * identity)
    blend += (1 - blend.sum(axis=1, keepdims=True)) / len(shown)
    blend[shown] = identity
    return blend
