"""One self-contained HTML page of thumbnails, words and scores, or boxes."""

import base64
import io
from collections import Counter
from importlib.resources import files
from pathlib import Path

from core.errors import UnreadableObject
from core.files import replacing
from showtell.words.answers import Answer
from showtell.words.outputs.heat_maps import overlaid, picture_of
from showtell.words.results import Inspection

MOST_PHOTOS = 2_000
THUMBNAIL_SIDE, SCENE_SIDE = 240, 640
OTHER_WORDS_SHOWN = 12
GOLDEN_ANGLE = 137.5
"""In degrees. Hues this far apart stay unlike each other for the longest."""


class Page:
    """Keeps the first photos that it is given. Thumbnails are made as the file is written."""

    def __init__(self, title: str) -> None:
        self._title = title
        self._photos: list[tuple[Answer, str]] = []
        self._left_out = 0
        self._headings: dict[int, str] = {}

    def begin(self, heading: str) -> None:
        """Start a section."""
        self._headings[len(self._photos)] = heading

    def add(self, answer: Answer, remark: str = "") -> None:
        if len(self._photos) < MOST_PHOTOS:
            self._photos.append((answer, remark))
        else:
            self._left_out += 1

    def write(self, path: Path, summary: str, inspection: Inspection | None = None) -> None:
        from jinja2 import Environment, StrictUndefined

        environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
        template = environment.from_string(
            files(__package__).joinpath("page.html").read_text("utf-8")
        )
        scenes = [one for one, _ in self._photos if one.size and not one.spots]
        kinds = sorted({kind for one in scenes for kind, _ in _counts(one)})
        pieces = template.generate(
            title=self._title,
            summary=summary,
            inspection=inspection,
            maps=any(one.spots for one, _ in self._photos),
            photos=self._photos,
            left_out=self._left_out,
            headings=self._headings,
            thumbnail=_thumbnail,
            others=_other_words,
            scenes=bool(scenes),
            counts=_counts,
            hues={kind: round(at * GOLDEN_ANGLE + 50) % 360 for at, kind in enumerate(kinds)},
        )
        with replacing(path) as scratch, scratch.open("w", encoding="utf-8", errors="replace") as f:
            f.writelines(pieces)


def _other_words(answer: Answer) -> list[str]:
    absent = (word for word in answer.scores if word not in answer.words)
    return sorted(absent, key=lambda word: -answer.scores[word])[:OTHER_WORDS_SHOWN]


def _counts(answer: Answer) -> list[tuple[str, int]]:
    return sorted(Counter(", ".join(one.words) for one in answer.objects).items())


def _thumbnail(answer: Answer) -> str:
    """A data address, or nothing. Made from the pixels, it carries no EXIF, such as a location."""
    if answer.error:
        return ""
    try:
        image = picture_of(answer)
    except UnreadableObject:
        return ""
    image.thumbnail((SCENE_SIDE if answer.size else THUMBNAIL_SIDE,) * 2)
    overlaid(image, answer).save(content := io.BytesIO(), "JPEG", quality=80)
    return f"data:image/jpeg;base64,{base64.b64encode(content.getvalue()).decode()}"
