"""A line of YOLO's: a class, then a box or an outline in fractions, and perhaps more."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from more_itertools import chunked

from core.errors import ShowtellError
from showtell_lib.sources.boxes.geometry import around, corners, floats
from showtell_lib.sources.labels import Box

LINE = rb"\W*\d+([.,]0*)?([ \t,]+-?[.,]?\d[-+.,\de]*){4}"
"""How a file of them begins."""


class Line(NamedTuple):
    kind: str
    numbers: list[float]
    where: str

    @classmethod
    def parse(cls, text: str, where: str) -> "Line":
        # Commas part the numbers, unless they are decimal commas.
        parts = re.split(r"[\s,]+" if "." in text else r"\s+", text.strip())
        try:
            kind, *numbers = floats(*parts)
            if len(numbers) < 4 or not kind.is_integer() or kind < 0:
                raise ValueError
        except ValueError:
            raise ShowtellError(
                f"{where}: {text.strip()!r:.60} is not a class's number, then a box's centre, "
                "width and height, or an outline. Mend that line."
            ) from None
        return cls(str(int(kind)), numbers, where)


def boxes_of(lines: Sequence[Line], *, keypoints: bool) -> list[Box]:
    """A set's boxes. What one line ends in may show only beside the others.

    After its box or outline, a line may have keypoints, then a confidence, then a track's id.
    """
    long = [line.numbers for line in lines if len(line.numbers) > 5]
    if keypoints or all(map(_has_keypoints, long)):
        return [corners(line.numbers[:4], "cxcywh") for line in lines]
    # An outline may end at 1, the photo's edge, but hardly every outline.
    tracked = all(numbers[-1] >= 1 and numbers[-1].is_integer() for numbers in long)
    shapes = [
        n[:-1] if len(n) > 5 and (tracked or (n[-1] > 1 and n[-1].is_integer())) else n
        for n in (line.numbers for line in lines)
    ]
    lengths = {len(numbers) for numbers in shapes}
    if len(lengths) == 1 and (length := min(lengths)) > 9 and length % 2 and (length - 4) % 3 < 2:
        raise ShowtellError(
            f"{lines[0].where}: these lines may be boxes with keypoints, or outlines. If they have "
            "keypoints, give kpt_shape in data.yaml. Otherwise remove each line's confidence."
        )
    return [
        corners(n[:4], "cxcywh") if len(n) < 6 else around(chunked(n[: len(n) // 2 * 2], 2))
        for n in shapes
    ]


def _has_keypoints(numbers: Sequence[float]) -> bool:
    """Each is x, y and a visibility of 0, 1 or 2."""
    return (len(numbers) - 4) % 3 == 0 and set(numbers[6::3]) <= {0, 1, 2}
