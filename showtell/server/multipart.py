"""The images in a `multipart/form-data` body that has been saved whole.

Starlette's forms keep a megabyte and an open file for each part of a stalled upload, and read a
part that has no file name as text.
"""

from collections import defaultdict
from functools import partial
from pathlib import Path

import attrs
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header
from starlette.exceptions import HTTPException

from showtell_lib.features.photos import PhotoRef

MOST_PARTS = 1000
UNNAMED = "-"


def images_in(body: Path, content_type: str) -> list[PhotoRef]:
    """Each is written beside `body`. A malformed body is refused with 400."""
    if not (boundary := parse_options_header(content_type)[1].get(b"boundary")):
        raise _malformed("its Content-Type names no boundary")
    parts = _Parts(body.parent)
    try:
        parser = MultipartParser(
            boundary,
            {
                "on_part_begin": parts.begin,
                "on_header_field": parts.header_name,
                "on_header_value": parts.header_value,
                "on_header_end": parts.header_end,
                "on_part_data": parts.content,
                "on_end": parts.end,
            },
        )
        with body.open("rb") as file:
            for chunk in iter(partial(file.read, 2**20), b""):
                parser.write(chunk)
    except FormParserError as error:
        raise _malformed("its parts cannot be told apart") from error
    if parts.found and not parts.ended:
        raise _malformed("it ends before its last boundary")
    return [image for part in parts.found if (image := part.image())]


@attrs.frozen
class _Part:
    path: Path
    headers: dict[bytes, bytes] = attrs.field(factory=lambda: defaultdict(bytes))

    def image(self) -> PhotoRef | None:
        """None for a form's text field."""
        name = parse_options_header(self.headers[b"content-disposition"])[1].get(b"filename")
        if name is None and not self.headers[b"content-type"].lower().startswith(b"image/"):
            with self.path.open("rb") as file:
                if b"\0" not in file.read(4096):  # Every image format has one near its start.
                    return None
        # The sender's name for a file is only shown, and never used as a path.
        return PhotoRef(self.path, _text(name) if name else UNNAMED)


@attrs.define
class _Parts:
    """The parser calls these methods, with a header or a part's content in one piece or several."""

    folder: Path
    found: list[_Part] = attrs.field(factory=list)
    ended: bool = False
    _name: bytes = b""

    def begin(self) -> None:
        if len(self.found) == MOST_PARTS:
            raise _malformed(f"it has over {MOST_PARTS:,} parts")
        self.found.append(_Part(self.folder / str(len(self.found))))
        self.found[-1].path.touch()

    def header_name(self, data: bytes, start: int, end: int) -> None:
        self._name += data[start:end].lower()

    def header_value(self, data: bytes, start: int, end: int) -> None:
        self.found[-1].headers[self._name] += data[start:end]

    def header_end(self) -> None:
        self._name = b""

    def content(self, data: bytes, start: int, end: int) -> None:
        with self.found[-1].path.open("ab") as file:
            file.write(data[start:end])

    def end(self) -> None:
        self.ended = True


def _text(name: bytes) -> str:
    try:
        return name.decode()
    except UnicodeDecodeError:
        return name.decode("latin-1")


def _malformed(cause: str) -> HTTPException:
    return HTTPException(400, f"The multipart body is malformed: {cause}.")
