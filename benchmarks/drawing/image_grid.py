"""A labelled grid of small pictures."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import attrs
from PIL import Image, ImageDraw, ImageFont, ImageOps

from core import UsageError
from core.files import check_writable, replacing
from core.types import Pixels

SIDE, GAP, MARGIN, HEADING = 128, 6, 110, 28
SUFFIXES = (".png", ".jpg", ".jpeg", ".webp")


def check_destination(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise UsageError(f"Cannot draw into {path}. End its name with {', '.join(SUFFIXES)}.")
    check_writable(path)


@attrs.frozen
class ImageGrid:
    rows: Sequence[str]
    columns: Mapping[str, Sequence[Pixels | None]]
    """A picture for each row, or None for a gap. A column of gaps is left out."""

    def save(self, path: Path) -> None:
        columns = {
            k: cells for k, cells in self.columns.items() if any(c is not None for c in cells)
        }
        pitch = SIDE + GAP
        size = (MARGIN + pitch * len(columns), HEADING + pitch * len(self.rows))
        page = Image.new("RGB", size, "white")
        pen, font = ImageDraw.Draw(page), ImageFont.load_default(13)
        for row, label in enumerate(self.rows):
            lines = label if "\n" in label else label.replace(" ", "\n")
            pen.text((MARGIN / 2, HEADING + row * pitch + SIDE / 2), lines, "black", font, "mm")
        for column, (heading, cells) in enumerate(columns.items()):
            left = MARGIN + column * pitch
            pen.text((left + SIDE / 2, HEADING / 2), heading, "black", font, "mm")
            for row, pixels in enumerate(cells):
                if pixels is not None:
                    tile = ImageOps.pad(Image.fromarray(pixels), (SIDE, SIDE), color="white")
                    page.paste(tile, (left, HEADING + row * pitch))
        with replacing(path) as scratch:
            page.save(scratch, quality=90)
