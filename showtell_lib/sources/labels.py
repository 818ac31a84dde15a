"""What a source says: photos, each with at most one word of each family."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, TypeAlias

import attrs

from core.errors import ShowtellError

Kind: TypeAlias = Literal["choice", "yes/no", "tag"]
"""A choice among words, or one word that is its own family, from its column or from `tags`."""

Box: TypeAlias = tuple[float, float, float, float]
"""x0, y0, x1 and y1, in pixels from the top left corner of the upright photo."""

NONE = ""
"""The label of a photo that has none of a family's words."""

SAYS_NONE = frozenset({"none", "none of these", "none of the above"})
SURENESS = "sureness"
"""The last column of a review sheet, which is not a label."""

LONGEST_WORD = 100
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u2060\u00ad"))


@attrs.frozen(eq=False)
class Photo:
    image: Any
    """A path; from Python, also a PIL image, pixels or features."""
    labels: Mapping[str, str]
    """By family: a word, or NONE. A family that is absent is unlabelled."""
    place: str = ""
    """Where the source says so, such as "row 7"."""
    box: Box | None = None
    """The object that the labels are about, if they are not about the whole photo."""
    partial: bool = attrs.field(default=False, kw_only=True)
    """Whether the photo may hold further objects, which the source gives no box."""
    rejected: bool = attrs.field(default=False, kw_only=True)
    """Whether the box holds no object at all."""
    mask: Path | None = attrs.field(default=None, kw_only=True)
    """A picture of where its defect is."""


@attrs.frozen(eq=False)
class Source:
    kinds: Mapping[str, Kind]
    """The families, in order."""
    photos: Sequence[Photo]
    warnings: Sequence[str] = ()
    """What was left out, or may not be as the user meant."""
    notes: Sequence[str] = ()
    """How it was read: where the photos are, and which columns are families."""
    has_boxes: bool = False
    """Whether it labels objects. Then a `Photo` is one object, or with no box, a photo of none.

    A box with no labels, such as a crowd, is neither an example nor background.
    """
    reviewed: bool = False
    """Whether its labels accept or correct guesses that were put up for review."""
    sample: Sequence[bool | None] = ()
    """If those were drawn at random, whether each was right, in order. None is unchecked."""

    def words(self, family: str) -> list[str]:
        if self.kinds[family] != "choice":
            return [family]
        return sorted({photo.labels.get(family) or NONE for photo in self.photos} - {NONE})


def tidy(text: str) -> str:
    """`text` in one spelling, whatever its case, spacing and Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text.translate(_INVISIBLE)).lower().split())


def as_word(text: str, where: str) -> str:
    """`text` as the name of a word or a family. `where` begins the message if it is unfit."""
    word = tidy(text)
    if not word:
        raise ShowtellError(f"{where} is empty. Write a word.")
    if len(word) > LONGEST_WORD:
        raise ShowtellError(
            f"{where} has {len(word):,} characters, and a word may have {LONGEST_WORD}. Shorten it."
        )
    if any(unicodedata.category(c) in ("Cc", "Cs") or c in "\ufffd\ufffe\uffff" for c in word):
        raise ShowtellError(f"{where} is {word!a}, which is not readable text. Type it again.")
    return word


def listed(names: Iterable[object], most: int = 6) -> str:
    """Some of `names`, for a message."""
    shown = [repr(str(name)) for name in names]
    more = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + more
