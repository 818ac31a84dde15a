"""One self-contained HTML page of thumbnails, words and scores."""

import base64
import io
from importlib.resources import files
from pathlib import Path

from core.errors import UnreadableObject
from core.files import replacing
from core.images import read_image
from showtell_lib.results import Tagged

MOST_PHOTOS = 2_000
THUMBNAIL_SIDE = 240
OTHER_WORDS_SHOWN = 12


class Page:
    """Keeps the first photos that it is given. Thumbnails are made as the file is written."""

    def __init__(self, title: str) -> None:
        self._title = title
        self._photos: list[tuple[Tagged, str]] = []
        self._left_out = 0

    def add(self, tagged: Tagged, remark: str = "") -> None:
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
        pieces = template.generate(
            title=self._title,
            summary=summary,
            photos=self._photos,
            left_out=self._left_out,
            thumbnail=_thumbnail,
            others=_other_words,
        )
        with replacing(path) as scratch, scratch.open("w", encoding="utf-8", errors="replace") as f:
            f.writelines(pieces)


def _other_words(tagged: Tagged) -> list[str]:
    absent = (word for word in tagged.scores if word not in tagged.words)
    return sorted(absent, key=lambda word: -tagged.scores[word])[:OTHER_WORDS_SHOWN]


def _thumbnail(tagged: Tagged) -> str:
    """A data address, or nothing. Made from the pixels, it carries no EXIF, such as a location."""
    from PIL import Image

    if tagged.error:
        return ""
    try:
        image = Image.fromarray(read_image(tagged.photo))
    except UnreadableObject:
        return ""
    image.thumbnail((THUMBNAIL_SIDE, THUMBNAIL_SIDE))
    image.save(content := io.BytesIO(), "JPEG", quality=80)
    return f"data:image/jpeg;base64,{base64.b64encode(content.getvalue()).decode()}"
