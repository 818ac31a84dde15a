"""Flags of one colour with a white emblem. The exam has the pairings that the lesson leaves out."""

import itertools
from collections.abc import Iterator

import attrs
import numpy as np
from PIL import Image, ImageDraw

from core import Examples, ScoreExam, Stage, Task, TaskContext, label_table

CORNERS = {"triangle": 3, "square": 4, "hexagon": 6, "disc": 60}
FAMILIES = {"color": ["red", "green", "blue", "orange"], "emblem": list(CORNERS)}
WORDS = [word for family in FAMILIES.values() for word in family]


@attrs.frozen
class Settings:
    copies: int = attrs.field(default=10, validator=attrs.validators.ge(1))
    """How many flags are drawn of each pairing."""


class Flags(Task):
    settings: Settings

    def stages(self, context: TaskContext) -> Iterator[Stage]:
        random = np.random.default_rng(0)  # Every seed sits the same exam, so seeds can be pooled.
        held_out = list(zip(*FAMILIES.values(), strict=True))
        taught = [pair for pair in itertools.product(*FAMILIES.values()) if pair not in held_out]
        shown, asked = taught * self.settings.copies, held_out * self.settings.copies
        lesson = Examples(
            objects=[draw(color, emblem, random) for color, emblem in shown],
            words=WORDS,
            labels=label_table(WORDS, shown),
            families=FAMILIES,
        )
        exam = ScoreExam(
            objects=[draw(color, emblem, random) for color, emblem in asked],
            words=WORDS,
            truth=label_table(WORDS, asked),
            families=FAMILIES,
        )
        yield Stage([lesson], [exam])


def draw(color: str, emblem: str, random: np.random.Generator) -> Image.Image:
    flag = Image.new("RGB", (112, 112), color)
    x, y, radius, turn = random.uniform((44, 44, 22, 0), (68, 68, 40, 360)).tolist()
    ImageDraw.Draw(flag).regular_polygon((x, y, radius), CORNERS[emblem], turn, fill="white")
    return flag
