"""What a Vocabulary's verbs return."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import attrs

from core import Floats, Progress
from showtell.words.answers import Answer


@attrs.frozen
class Found:
    reading: str
    """How the query was understood."""
    matches: Sequence[tuple[float, Answer]]
    """Best first, each with the probability that it fits or, from `search`, its cosine."""
    searched: int
    skipped: Sequence[str]


@attrs.frozen
class Group:
    name: str
    """A suggestion. A set of duplicates has none."""
    photos: Sequence[Any]


@attrs.frozen
class Grouped:
    groups: Sequence[Group]
    skipped: Sequence[str]


@attrs.frozen
class Quality:
    """How well a word is found. A ratio is None where there is nothing to divide by."""

    examples: int
    precision: float | None
    recall: float | None
    f1: float | None

    @classmethod
    def of(cls, hits: int, examples: int, claims: int) -> "Quality":
        ratios = ((hits, claims), (hits, examples), (2 * hits, examples + claims))
        return cls(examples, *(round(part / whole, 4) if whole else None for part, whole in ratios))


@attrs.frozen
class FamilyQuality:
    """How a family does as a whole, in cross-validation."""

    measured: int
    """The examples that the figures rest on."""
    accuracy: float | None
    commonest: str | None
    baseline: float | None
    """The accuracy of always giving the commonest label. These three are None from too few."""
    reviewed: int
    """Labels that accept or correct a guess. They are learned from, but measure nothing."""
    confused: Sequence[Sequence[str]]
    """The pairs of words that it cannot tell apart."""


@attrs.frozen
class Threshold:
    """The probability from which a word is present, and what it was set for."""

    measure: str
    """One of "recall", "precision", or "threshold" if it was given outright."""
    target: float
    threshold: float
    """0 if the word has no photo yet to set it from."""
    promised: bool
    """False if the taught photos are too few, or too mixed, to show that the target is met."""
    before: Quality
    """Without the family's thresholds."""


@attrs.frozen(kw_only=True)
class KnownWord:
    word: str
    kind: Literal["shown", "told", "defined"]
    """A told word has no photo yet."""
    family: str | None = None
    learner: str | None = None
    quality: Quality | None = None
    """Cross-validated, on the taught photos. Its ratios are None if too few can measure it."""
    family_quality: FamilyQuality | None = None
    sentence: str | None = None
    reading: str | None = None
    description: str | None = None
    threshold: Threshold | None = None
    false_alarms: float | None = None
    """Of a normal word, the share of its photos that the threshold is set to reject."""


@attrs.frozen
class TaughtPhoto:
    id: str
    path: str | None
    """Where it was when it was taught."""
    labels: Mapping[str, str]
    """By family, as a sheet has them: a word or none, or yes or no."""
    box: tuple[float, float, float, float] | None = None


@attrs.frozen
class History:
    """The steps' descriptions, the next to be taken first."""

    undo: Sequence[str]
    redo: Sequence[str]


@attrs.define
class Written:
    """What `sort` or `write_xmp` did."""

    files: list[Path] = attrs.field(factory=list)
    """One that was already as it should be is not listed."""
    photos: int = 0
    skipped: list[str] = attrs.field(factory=list)
    removed: list[Path] = attrs.field(factory=list)
    """The copies from an earlier `sort` that were in the wrong folders."""

    def skip(self, answer: Answer, reason: str, progress: Progress) -> None:
        self.skipped.append(f"Skipped {answer.photo}: {reason}.")
        progress.warn(self.skipped[-1])


@attrs.frozen
class Suspect:
    """A taught photo that the other photos say is mislabelled."""

    photo: str
    label: str
    likelier: str
    probability: float


@attrs.frozen(kw_only=True)
class Estimate:
    """The share of a folder's unlabelled photos that had every word right when it was sampled."""

    photos: int
    """How many of the sample were checked."""
    accuracy: float
    low: float
    high: float
    """These two are a 95% interval."""


@attrs.frozen(kw_only=True)
class Taught:
    changed: bool
    words: Sequence[KnownWord]
    """The words of the families that were touched."""
    suspects: Sequence[Suspect] = ()
    skipped: Sequence[str] = ()
    unit: str = "photo"
    """What an example is. For "object", a word's quality is that of naming a given box."""
    finding: Quality | None = None
    """How well objects are found, whatever their words, in taught photos that were left out."""
    updated: bool = False
    """Whether a family was only updated, so its quality and suspects are those of its last fit."""
    estimate: Estimate | None = None
    """From a sheet of `review --random`."""


@attrs.frozen
class Confusion:
    family: str
    label: str
    answer: str
    photos: int


@attrs.frozen
class Rate:
    count: int
    of: int
    low: float
    high: float
    """These two are a 95% interval."""

    def __str__(self) -> str:
        share = (
            f"{self.count / max(self.of, 1):.0%}; 95% interval {self.low:.0%} to {self.high:.0%}"
        )
        return f"{self.count:,} of {self.of:,}" + f" ({share})" * bool(self.of)


@attrs.frozen(kw_only=True)
class Inspection:
    """How well good photos are told from the rest, whatever the defects are called."""

    missed: Rate
    rejected: Rate
    """Of the good photos."""
    auroc: float | None
    curve: Sequence[tuple[float, float]]
    """The shares that are falsely rejected and missed, as the threshold falls."""


@attrs.frozen(kw_only=True)
class Checked:
    """A figure that does not apply, to whole photos or to objects, is None."""

    photos: int
    all: float
    """The share of photos with every labelled family right. For objects, the mean average
    precision of the labelled words, at an overlap of 0.5."""
    unfamiliar: float | None = None
    calibration_error: float | None = None
    """The expected calibration error of each family's top answer, over ten bins."""
    average_precisions: Mapping[str, float] | None = None
    inspection: Inspection | None = None
    words: Mapping[str, Quality]
    confusions: Sequence[Confusion] = ()
    mistakes: Sequence[tuple[Sequence[str], Answer]]
    """Each photo with a wrong answer, after the labels that it missed."""
    faults: Sequence[str]
    """What is wrong with each of those, in words."""
    skipped: Sequence[str]
    estimate: Estimate | None = None
    """From a sheet of `review --random`."""


@attrs.frozen(kw_only=True)
class Reviewed:
    header: Sequence[str]
    rows: Sequence[Sequence[Any]]
    """In the order to check them: the photo, a cell for each family, and the sureness."""
    skipped: Sequence[str]


@attrs.frozen(eq=False)
class Embedded:
    photos: Sequence[Any]
    features: Floats
    """[photos, dim]"""
    skipped: Sequence[str]
