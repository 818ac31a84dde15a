"""A photo's answer, and the line of JSON that stands for it everywhere.

A field that is declared with `_in_line` is printed by `tag`, `detect` and `score`, returned by
`serve`, and described in its OpenAPI schema.
"""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any

import attrs

from core.types import Floats, Json
from showtell_lib.sources import Box

DIGITS = 6
_NOTHING: Mapping[str, Any] = MappingProxyType({})


def _in_line(meaning: str, default: Any = attrs.NOTHING) -> Any:
    return attrs.field(default=default, metadata={"meaning": meaning})


@attrs.frozen(kw_only=True)
class DetectedObject:
    box: Box = _in_line("x0, y0, x1 and y1, in pixels of the upright photo.")  # noqa: RUF009
    words: Sequence[str] = _in_line("At most one of each family, and the defined words that hold.")
    score: float = _in_line("The probability that it is an object with its least sure word.")
    objectness: float = _in_line("The model's probability that it is an object.")
    scores: Mapping[str, float] = _in_line("The model's, that it is an object with each word.")
    labelled: Sequence[str] = _in_line("The families whose word is the user's own label.")
    chances: Mapping[str, float]
    """For each of `words`, its score once the labels are taken as certain."""


@attrs.frozen(kw_only=True)
class Spot:
    box: Box = _in_line("x0, y0, x1 and y1, in pixels of the upright photo.")  # noqa: RUF009
    score: float = _in_line("The anomaly of its worst patch.")


@attrs.frozen(eq=False)
class Answer:
    """One photo's words, or the reason that it has none."""

    photo: Any
    """Its path, or whatever else was given."""
    words: Sequence[str] = _in_line("At most one of each family, or all that its objects have.", ())
    scores: Mapping[str, float] = _in_line("The model's probability for each word.", _NOTHING)
    unfamiliar: bool = _in_line("Whether no family applies.", False)
    guesses: Mapping[str, str] = _in_line("The model's best word of each family.", _NOTHING)
    labelled: Sequence[str] = _in_line("The families whose word is the user's own label.", ())
    objects: Sequence[DetectedObject] = _in_line("Where the words are of objects. Best first.", ())
    anomaly: float | None = _in_line("0 for a usual good photo, and 1 at the threshold.", None)
    spots: Sequence[Spot] = _in_line("With `anomaly`, where it is least normal. Worst first.", ())
    size: tuple[int, int] | None = _in_line(
        "With `objects` or `spots`, the width and height.", None
    )
    error: str | None = _in_line("Why it was not read. There is then no other field.", None)
    chances: Mapping[str, float] = _NOTHING
    """For each of `words`, its probability once the labels are taken as certain."""
    sureness: Mapping[str, float] = _NOTHING
    """The model's top probability in each family that applies. Of objects, the lowest."""
    map: Floats | None = None
    """[rows, columns] the anomaly of each patch."""
    time: float | None = _in_line("Of a clip's frame, in seconds.", None)
    until: float | None = None
    """The next frame's time, or the end of a span that was found."""

    @property
    def path(self) -> str:
        """Without the `#t=` that ends a frame's name."""
        return str(self.photo) if self.time is None else str(self.photo).rpartition("#t=")[0]


def line_fields(kind: type) -> list["attrs.Attribute[Any]"]:
    return [field for field in attrs.fields(kind) if "meaning" in field.metadata]


_NAMES = {
    kind: [field.name for field in line_fields(kind)] for kind in (Answer, DetectedObject, Spot)
}


def line(answer: Answer) -> Json:
    if answer.error:
        return {"path": str(answer.photo), "error": answer.error}
    fields = {"path": answer.path, **_plain(answer)}
    if not answer.spots:
        del fields["spots"]
    if answer.size is None or answer.spots:
        del fields["objects"]
    return fields


def _plain(value: Any) -> Any:
    if isinstance(value, float):
        return round(value, DIGITS)
    if isinstance(value, str | int):
        return value
    if names := _NAMES.get(type(value)):
        value = {name: getattr(value, name) for name in names}
    if isinstance(value, Mapping):
        return {key: _plain(one) for key, one in value.items() if one is not None}
    return [_plain(one) for one in value]
