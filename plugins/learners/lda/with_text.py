"""Words from their names and their examples together, from no example upwards.

A family's score is a weighted sum of linear classifiers:

- the cosine with each word's name, less that name's mean cosine with the family's examples;
- `lda` in the span of the names, which has few dimensions, and so needs few examples;
- `lda` on all the features, and on those that text is compared with, if they are only a part.

`stacking` finds the weights, so a name that means nothing, or the wrong thing, is voted out. Scores
are logits within a family. Without a text tower, this is `lda`.

GDA (Wang et al., 2024) also adds a discriminant to the text, with a weight that it searches for on
a validation set. Here the examples are their own, and some words may have none.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from core import Context, Examples, Floats, Graph, WordText
from core.perceiver import text_slice
from core.prompts import embed_words, unit_rows
from core.types import Flags, Ints
from plugins.learners.lda.discriminant import (
    MOST_HELD_OUT,
    Discriminant,
    held_out_rows,
    threads_for,
)
from plugins.learners.lda.learner import Lda, each_family
from plugins.learners.lda.stacking import stack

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


class Classifier(NamedTuple):
    weights: Array
    """[classes, dim]"""
    biases: Array
    held_out: Array
    """[held_out_rows, classes] each example's scores when it is left out."""

    def times(self, factor: float) -> "Classifier":
        return Classifier(*(factor * field for field in self))


class LdaText(Lda):
    def learn(self, lesson: Examples, context: Context) -> None:
        if not context.has_text:
            super().learn(lesson, context)
            return
        known = {*lesson.teachable(), *lesson.texts}
        words = [word for word in lesson.words if word in known]
        texts = embed_words([*map(lesson.text_of, words), ANYTHING], context.text)
        for members, percepts, classes in each_family(lesson, words):
            count = len(members)
            none = count == 1 or count in classes
            names = texts[[*members, -1] if none else members].astype(np.float64)
            x = unit_rows(percepts.reshape(len(classes), names.shape[1]))
            # Single precision halves the time and the memory, where those count.
            x = x.astype(np.float64 if len(x) <= MOST_HELD_OUT else np.float32, copy=False)
            with threads_for(len(x)):
                layer = np.column_stack(self._fit_classes(x, classes, names))
            layer = (layer[:count] - layer[count if none else 0 :].mean(axis=0)).astype(np.float32)
            for member, row in zip(members, layer, strict=True):
                arrays = {"weight": row[:-1], "bias": row[-1:]}
                context.keep(words[member], arrays, lesson.family_of(words[member]), {"unit": True})

    def score(self, percepts: Floats, words: Sequence[str], context: Context) -> Floats:
        weights, biases = self._stacked(words, context)
        x = percepts.astype(np.float64)
        lengths = np.maximum(np.linalg.norm(x, axis=1, keepdims=True), SHORTEST)
        scores = x @ weights / np.where(_takes_unit(words, context), lengths, 1) + biases
        return np.asarray(scores, np.float32)

    def to_onnx(self, graph: Graph, features: str, words: Sequence[str], context: Context) -> str:
        weights, biases = self._stacked(words, context)
        lengths = graph.op("Max", graph.op("ReduceL2", features, np.array([1], np.int64)), SHORTEST)
        divisors = graph.op("Where", _takes_unit(words, context), lengths, np.ones(1, np.float32))
        scores = graph.op("Div", graph.op("MatMul", features, weights), divisors)
        return graph.op("Add", scores, biases)

    def _fit_classes(self, x: Array, classes: Ints, names: Array) -> tuple[Array, Array]:
        parts = [_by_name(x, classes, names).times(NAME_WEIGHT)]
        if len(shown := np.unique(classes)) < 2:
            weights, biases, scores = parts[0]
            if len(shown):  # All that one word's examples can show is how far its name falls short.
                typical = scores.mean(axis=0)
                shortfall = np.delete(typical, shown).max() + LEAST_LEAD - typical[shown]
                biases[shown] += np.maximum(shortfall, 0)
            return weights, biases
        share = len(shown) / len(names)
        _, lengths, axes = np.linalg.svd(names - names.mean(axis=0), full_matrices=False)
        if len(axes := axes[lengths > 1e-6]):
            found = _by_examples(x @ axes.T.astype(x.dtype), classes, names, SPAN_SHRINKAGE)
            weight = share * SPAN_WEIGHT * np.sqrt(len(axes))
            parts.append(found._replace(weights=found.weights @ axes).times(weight))
        variance = x.var(axis=0) + 1e-12
        scale = (variance + np.median(variance) / len(x)) ** -0.5
        textual, everything = text_slice(names), slice(0, len(scale))
        for columns in (views := [everything] if textual == everything else [textual, everything]):
            scaled = x[:, columns] * scale[columns]
            found = _by_examples(scaled, classes, names, self.settings.shrinkage)
            weights = np.zeros_like(names)
            weights[:, columns] = found.weights * scale[columns]
            parts.append(
                found._replace(weights=weights).times(share * FEATURES_WEIGHT / len(views))
            )
        weights, biases, held_out = (np.stack(f, axis=-1) for f in zip(*parts, strict=True))
        factors = stack(held_out, classes[held_out_rows(len(x))])
        return weights @ factors, biases @ factors


def _takes_unit(words: Sequence[str], context: Context) -> Flags:
    """Which words were learned with text, and so from percepts of unit length."""
    return np.array(["unit" in context.recall(word).notes for word in words])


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


def _by_examples(x: Array, classes: Ints, names: Array, shrinkage: float) -> Classifier:
    """A discriminant with a margin of 1. A class with no example is a blend of the others."""
    shown, places, sizes = np.unique(classes, return_inverse=True, return_counts=True)
    centre = np.mean([x[classes == one].mean(axis=0) for one in shown], axis=0)
    fitted = Discriminant.fit(x - centre, places, shrinkage)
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
