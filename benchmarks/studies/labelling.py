"""Labelling one photo or box at a time, in the ways that people do, with an exam after each."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from more_itertools import map_reduce

from benchmarks.results import Result
from benchmarks.studies.charts import chart
from benchmarks.studies.tables import grid
from benchmarks.studies.trials import Metrics
from core.boxes import SAME_OBJECT, overlaps
from showtell import Vocabulary
from showtell_lib.sources import Box

WAYS = MISTAKES, KINDS, TAIL, THIRD, WRONG, MISTYPED = (
    "mistakes only",
    "one kind at a time",
    "a long tail",
    "a third of the kinds",
    "one wrong label",
    "one mistyped label",
)
LABELS, OF_A_KIND = 20, 7
PLOT = "labelling.png"


class Item(NamedTuple):
    photo: Path
    family: str
    word: str
    box: Box | None = None


def walk(
    words: Vocabulary,
    way: str,
    items: Sequence[Item],
    exam: Callable[[Collection[str]], float],
    seed: int,
) -> Metrics:
    """Label `items` in a `way`. `exam` gives the share that is right among some kinds."""
    random = np.random.default_rng(seed)
    kinds = random.permutation(sorted({item.word for item in items})).tolist()
    present = a_third(kinds) if way == THIRD else kinds
    items = [items[at] for at in random.permutation(len(items)) if items[at].word in present]
    if way == KINDS:
        items = [
            item for kind in kinds for item in [i for i in items if i.word == kind][:OF_A_KIND]
        ]
    if way == TAIL:  # Each kind is as common as the inverse of its rank, to the power of 1.5.
        sizes = Counter(item.word for item in items)
        rarity = [sizes[item.word] * (1 + kinds.index(item.word)) ** 1.5 for item in items]
        items = [items[at] for at in np.argsort(random.exponential(rarity))]
    slip, curve = random.integers(LABELS), [exam(present)]
    for item in items:
        if len(curve) > LABELS:
            break
        if way == MISTAKES and _is_guessed(words, item):
            continue
        word = item.word
        if len(curve) - 1 == slip and way == WRONG:
            word = random.choice([kind for kind in kinds if kind != word])
        if len(curve) - 1 == slip and way == MISTYPED:
            word = word[:-2] + word[-1]
        words.label(item.photo, f"{item.family}={word}", box=item.box)
        curve.append(exam(present))
    curve += curve[-1:] * (LABELS + 1 - len(curve))  # It may run out of mistakes.
    return {"all": curve[-1]} | {f"after {count}": right for count, right in enumerate(curve)}


def a_third(kinds: Sequence[str]) -> Sequence[str]:
    return kinds[: max(2, len(kinds) // 3)]


def words_at(words: Vocabulary, items: Sequence[Item]) -> Iterator[Sequence[str]]:
    """The words that each item is given. A box has those of the object that is found on it."""
    photos = list(dict.fromkeys(item.photo for item in items))
    answers = dict(zip(photos, words.tag(photos), strict=True))
    for item in items:
        if item.box is None:
            yield answers[item.photo].words
            continue
        found = answers[item.photo].objects
        near = overlaps(np.array([item.box]), np.reshape([one.box for one in found], (-1, 4)))[0]
        yield found[near.argmax()].words if near.max(initial=0) >= SAME_OBJECT else ()


def share_right(words: Vocabulary, items: Sequence[Item], kinds: Collection[str]) -> float:
    asked = [item for item in items if item.word in kinds]
    pairs = zip(asked, words_at(words, asked), strict=True)
    return float(np.mean([item.word in given for item, given in pairs]))


def write_up(results: Sequence[Result], folder: Path) -> Iterator[str]:
    """The worst that happened in any order, and the curves."""
    curves = map_reduce(
        results,
        lambda result: (result.data["source"], result.learner),
        lambda result: [100 * result.metrics[f"after {count}"] for count in range(LABELS + 1)],
        np.array,
    )
    if not curves:
        return
    rows = []
    for (subject, way), own in sorted(curves.items(), key=lambda pair: pair[0]):
        changes = np.diff(own).min(), (own - own[:, :1]).min(), (own[:, -1] - own[:, 0]).mean()
        start = [subject, way, str(len(own)), f"{own[:, 0].mean():.1f}"]
        rows.append([*start, *(f"{change:+.1f}" for change in changes)])
    header = ["subject", "way", "orders", "start", "worst step", "lowest", f"mean after {LABELS}"]
    yield f"## Labelling one at a time\n\n{grid(header, rows)}"
    subjects = sorted({subject for subject, _ in curves})
    with chart(folder / PLOT, width=max(2.6 * len(subjects), 6), height=3.6) as figure:
        each = dict(zip(subjects, figure.subplots(1, len(subjects), squeeze=False)[0], strict=True))
        for (subject, way), own in curves.items():
            gains, colour = own - own[:, :1], f"C{WAYS.index(way)}"
            each[subject].plot(gains.T, color=colour, alpha=0.25, linewidth=0.6)
            each[subject].plot(gains.mean(axis=0), color=colour, label=way, linewidth=2)
            each[subject].set(title=subject, xlabel="labels", xticks=range(0, LABELS + 1, 5))
        each[subjects[0]].set(ylabel="points gained")
        handles, labels = each[subjects[0]].get_legend_handles_labels()
        figure.legend(handles, labels, loc="outside lower center", ncols=3, frameon=False)
    yield f"![Accuracy after each label, in each order and as their mean]({PLOT})"


def _is_guessed(words: Vocabulary, item: Item) -> bool:
    return item.word in next(words_at(words, [item]))
