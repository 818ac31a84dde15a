"""What a Vocabulary's verbs return."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import attrs

from core import Floats


@attrs.frozen(eq=False)
class Tagged:
    """One photo's answers, or the reason that it has none."""

    photo: Any
    """Its path, or whatever else was given."""
    words: Sequence[str] = ()
    scores: Mapping[str, float] = attrs.field(factory=dict)
    unfamiliar: bool = False
    error: str | None = None


@attrs.frozen
class Found:
    reading: str
    """How the query was understood."""
    matches: Sequence[tuple[float, Tagged]]
    """Best first, each with the probability that it fits."""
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


@attrs.frozen(kw_only=True)
class KnownWord:
    word: str
    kind: Literal["shown", "defined"]
    family: str | None = None
    learner: str | None = None
    quality: Quality | None = None
    """Cross-validated, on the taught photos."""
    sentence: str | None = None
    reading: str | None = None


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
class Reviewed:
    header: Sequence[str]
    rows: Sequence[Sequence[Any]]
    """Least sure first: the photo, a cell for each family, and the sureness."""
    skipped: Sequence[str]


@attrs.frozen(eq=False)
class Embedded:
    photos: Sequence[Any]
    features: Floats
    """[photos, dim]"""
    skipped: Sequence[str]
