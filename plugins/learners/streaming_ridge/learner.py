"""Ridge regression of each family, fitted as if all of its lessons had been one.

It keeps the examples' sums and scatter, and no example. A family's words exclude each other, so
the old words' statistics are the new word's counter-examples, and the other way round. ACIL (Zhuang
et al., 2022) learns new classes in the same way.
"""

from collections.abc import Iterator, Sequence

import attrs
import numpy as np
from attrs.validators import ge, gt, le

from core import NO, YES, ConceptLearner, Context, Examples, Floats, Graph, ShowtellError
from core.types import Ints
from plugins.learners.streaming_ridge.head import Head
from plugins.learners.streaming_ridge.moments import Label, Moments

HEAD = "streaming-ridge"
"""Its name in the memory's state. Each family's moments have this name and then the family's."""


@attrs.frozen
class StreamingRidgeSettings:
    alpha: float = attrs.field(default=100.0, validator=gt(0))
    """The penalty on the weights' size."""
    unseen_bias: float = attrs.field(default=0.0, validator=[ge(0), le(1000)])
    """The most log odds in favour of each pair of words that no example has had together."""


class StreamingRidge(ConceptLearner):
    settings: StreamingRidgeSettings

    def learn(self, lesson: Examples, context: Context) -> None:
        state = context.memory.state
        stored = state.get(HEAD)
        head = Head.from_entry(stored) if stored else Head.empty(lesson.percepts.shape[1])
        _check(lesson, head, context)
        shown, fitted = [], dict[str, str | None]()
        for key, family, rows, labels in _labelled(lesson, head):
            moments = Moments.of(lesson.percepts[rows], labels)
            if earlier := state.get(f"{HEAD} {key}"):
                moments = Moments.from_entry(earlier).joined(moments)
            state[f"{HEAD} {key}"] = moments.to_entry()
            head = head.widened(key, moments.labels)
            shown.append((rows, head.places(key, labels)))
            if len(moments.labels) > 1:
                own = head.places(key, moments.labels)
                fit = moments.regression(self.settings.alpha)
                head.weights[own], head.biases[own], head.precisions[own] = fit
                fitted |= dict.fromkeys(filter(None, moments.labels), family)
        for word in dict.fromkeys([*lesson.words, *fitted]):  # An export has this order.
            if word in fitted:
                context.keep(word, {}, fitted[word])
        if shown:
            table = np.zeros((len(lesson), len(head.columns)), np.float32)
            for rows, places in shown:
                table[rows, places] = 1
            together = head.together | (table.T @ table > 0)
            state[HEAD] = attrs.evolve(head, together=together).to_entry()

    def score(self, percepts: Floats, words: Sequence[str], context: Context) -> Floats:
        return _head(words, context).score(percepts, words, self.settings.unseen_bias)

    def to_onnx(self, graph: Graph, features: str, words: Sequence[str], context: Context) -> str:
        return _head(words, context).to_onnx(graph, features, words, self.settings.unseen_bias)


def _head(words: Sequence[str], context: Context) -> Head:
    for word in words:
        context.recall(word)
    return Head.from_entry(context.memory.state[HEAD])


def _key(lesson: Examples, word: str) -> str:
    """A word without a family is a family of one."""
    return f"family {family}" if (family := lesson.family_of(word)) else f"word {word}"


def _check(lesson: Examples, head: Head, context: Context) -> None:
    """The statistics so far must be of this space, and of these families."""
    for key, word in head.columns:
        if word and context.knows(word):
            context.recall(word)
        if word and word in lesson.words and key != _key(lesson, word):
            raise ShowtellError(
                f"{word!r} was learned in another family, whose statistics it is part of. Keep "
                "its family as it was, or use another words file."
            )


def _labelled(lesson: Examples, head: Head) -> Iterator[tuple[str, str | None, Ints, list[Label]]]:
    """Each family's key and name, the rows whose label in it is known, and those labels."""
    families: dict[str, list[str]] = {}
    for word in lesson.words:
        families.setdefault(_key(lesson, word), []).append(word)
    for key, words in families.items():
        table = lesson.columns(words)
        # If the lesson leaves out a known word, a row with none of its own may have that one.
        whole = all(word in words for own, word in head.columns if own == key and word)
        classes = np.column_stack([table == YES, (table == NO).all(axis=1) & whole])
        if len(rows := np.flatnonzero(classes.any(axis=1))):
            labels = [*words, None]
            found = [labels[place] for place in classes[rows].argmax(axis=1)]
            yield key, lesson.family_of(words[0]), rows, found
