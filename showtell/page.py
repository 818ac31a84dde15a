"""One self-contained HTML page of thumbnails, words and scores, or boxes."""

import base64
import io
from collections import Counter
from importlib.resources import files
from pathlib import Path

from core.errors import UnreadableObject
from core.files import replacing
from core.images import read_image
from showtell.words.results import Tagged
from showtell_lib.objects import Detected

MOST_PHOTOS = 2_000
THUMBNAIL_SIDE, SCENE_SIDE = 240, 640
OTHER_WORDS_SHOWN = 12
GOLDEN_ANGLE = 137.5
"""In degrees. Hues this far apart stay unlike each other for the longest."""


class Page:
    """Keeps the first photos that it is given. Thumbnails are made as the file is written."""

    def __init__(self, title: str) -> None:
        self._title = title
        self._photos: list[tuple[Tagged | Detected, str]] = []
        self._left_out = 0

    def add(self, tagged: Tagged | Detected, remark: str = "") -> None:
        if len(self._photos) < MOST_PHOTOS:
            self._photos.append((tagged, remark))
        else:
            self._left_out += 1

    def write(self, path: Path, summary: str) -> None:
        from jinja2 import Environment, StrictUndefined

        environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
        template = environment.from_string(
            files("showtell").joinpath("page.html").read_text("utf-8")
        )
        scenes = [one for one, _ in self._photos if isinstance(one, Detected)]
        kinds = sorted({kind for one in scenes for kind, _ in _counts(one)})
        pieces = template.generate(
            title=self._title,
            summary=summary,
            photos=self._photos,
            left_out=self._left_out,
            thumbnail=_thumbnail,
            others=_other_words,
            scenes=bool(scenes),
            counts=_counts,
            hues={kind: round(at * GOLDEN_ANGLE + 50) % 360 for at, kind in enumerate(kinds)},
        )
        with replacing(path) as scratch, scratch.open("w", encoding="utf-8", errors="replace") as f:
            f.writelines(pieces)


def _other_words(tagged: Tagged) -> list[str]:
    absent = (word for word in tagged.scores if word not in tagged.words)
    return sorted(absent, key=lambda word: -tagged.scores[word])[:OTHER_WORDS_SHOWN]


def _counts(detected: Detected) -> list[tuple[str, int]]:
    return sorted(Counter(", ".join(one.words) for one in detected.objects).items())


def _thumbnail(tagged: Tagged | Detected) -> str:
    """A data address, or nothing. Made from the pixels, it carries no EXIF, such as a location."""
    from PIL import Image

    if tagged.error:
        return ""
    try:
        image = Image.fromarray(read_image(tagged.photo))
    except UnreadableObject:
        return ""
    image.thumbnail((SCENE_SIDE if isinstance(tagged, Detected) else THUMBNAIL_SIDE,) * 2)
    image.save(content := io.BytesIO(), "JPEG", quality=80)
    return f"data:image/jpeg;base64,{base64.b64encode(content.getvalue()).decode()}"
