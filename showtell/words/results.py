"""What a Vocabulary's verbs return."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import attrs

from core import Floats, Progress
from showtell_lib.objects import Detected


@attrs.frozen(eq=False)
class Tagged:
    """One photo's answers, or the reason that it has none."""

    photo: Any
    """Its path, or whatever else was given."""
    words: Sequence[str] = ()
    scores: Mapping[str, float] = attrs.field(factory=dict)
    unfamiliar: bool = False
    error: str | None = None
    guesses: Mapping[str, str] = attrs.field(factory=dict)
    """Each family's best word, whether or not the family applies."""


def tag_line(tagged: Tagged) -> dict[str, Any]:
    """What `tag --format jsonl` prints for a photo."""
    if tagged.error:
        return {"path": str(tagged.photo), "error": tagged.error}
    return {
        "path": str(tagged.photo),
        "words": tagged.words,
        "scores": {word: round(score, 6) for word, score in tagged.scores.items()},
        "unfamiliar": tagged.unfamiliar,
        "guesses": tagged.guesses,
    }


@attrs.frozen
class Found:
    reading: str
    """How the query was understood."""
    matches: Sequence[tuple[float, Tagged | Detected]]
    """Best first, each with the probability that it fits or, from `search`, its cosine."""
    searched: int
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
    """Cross-validated, on the taught photos."""
    sentence: str | None = None
    reading: str | None = None
    description: str | None = None
    threshold: Threshold | None = None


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

    def skip(self, tagged: Tagged, reason: str, progress: Progress) -> None:
        self.skipped.append(f"Skipped {tagged.photo}: {reason}.")
        progress.warn(self.skipped[-1])


@attrs.frozen
class Suspect:
    """A taught photo that the other photos say is mislabelled."""

    photo: str
    label: str
    likelier: str
    probability: float


@attrs.frozen(kw_only=True)
class Taught:
    changed: bool
    words: Sequence[KnownWord]
    """The words of the families that were touched."""
    suspects: Sequence[Suspect] = ()
    skipped: Sequence[str] = ()
    objects: bool = False
    """Whether the words are of objects. Their quality is then that of naming a given box."""
    finding: Quality | None = None
    """How well objects are found, whatever their words, in taught photos that were left out."""
    updated: bool = False
    """Whether a family was only updated, so its quality and suspects are those of its last fit."""


@attrs.frozen
class Confusion:
    family: str
    label: str
    answer: str
    photos: int


@attrs.frozen(kw_only=True)
class Checked:
    photos: int
    all: float
    """The share of photos with every labelled family right."""
    unfamiliar: float
    calibration_error: float
    """The expected calibration error of each family's top answer, over ten bins."""
    words: Mapping[str, Quality]
    confusions: Sequence[Confusion]
    mistakes: Sequence[tuple[Sequence[str], Tagged]]
    """Each photo with a wrong answer, after the labels that it missed."""
    skipped: Sequence[str]


@attrs.frozen(kw_only=True)
class CheckedObjects:
    photos: int
    all: float
    """The mean average precision of the labelled words, at an overlap of 0.5."""
    average_precisions: Mapping[str, float]
    words: Mapping[str, Quality]
    """Of what `detect` reports."""
    mistakes: Sequence[tuple[str, Detected]]
    """Each photo with an object missed or wrongly claimed, after a line that says which."""
    skipped: Sequence[str]


@attrs.frozen(kw_only=True)
class Reviewed:
    header: Sequence[str]
    rows: Sequence[Sequence[Any]]
    """The most useful to check first: the photo, a cell for each family, and the sureness."""
    skipped: Sequence[str]


@attrs.frozen(eq=False)
class Embedded:
    photos: Sequence[Any]
    features: Floats
    """[photos, dim]"""
    skipped: Sequence[str]
