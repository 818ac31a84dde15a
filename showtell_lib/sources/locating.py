"""Finding the file that a cell means, though the sheet was written on another system."""

import os
import re
import unicodedata
from pathlib import Path
from urllib.parse import unquote


class Locator:
    """Resolves paths against a sheet's folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.moved = 0
        """How many absolute paths were found only by their ending, beside the sheet."""
        self._listings: dict[Path, dict[str, list[str]]] = {}

    def find(self, written: str) -> Path:
        """The file, or if there is none, the path as it was written."""
        if os.path.isfile(exact := self.folder / written):  # noqa: PTH113
            return exact
        text = unquote(written[7:]) if written.startswith("file://") else written
        text = os.path.expanduser(text.replace("\\", "/"))  # noqa: PTH111
        parts = [part for part in text.split("/") if part not in ("", ".")]
        if not re.match(r"/|[A-Za-z]:/", text):
            return self._follow(self.folder, parts) or self.folder / text
        if found := self._follow(Path("/"), parts):
            return found
        # Where its folder is here too, the photo is really missing, and a namesake is another one.
        if not os.path.isdir(Path(text).parent):  # noqa: PTH112
            for start in range(1, len(parts)):
                if found := self._follow(self.folder, parts[start:]):
                    self.moved += 1
                    return found
        return Path(text)

    def _follow(self, place: Path, parts: list[str]) -> Path | None:
        for part in parts:
            if not os.path.exists(place / part):  # noqa: PTH110
                alike = self._listing(place).get(_folded(part), [])
                if len(alike) != 1:
                    return None
                part = alike[0]
            place /= part
        return place

    def _listing(self, folder: Path) -> dict[str, list[str]]:
        if folder not in self._listings:
            listing = self._listings[folder] = {}
            try:
                for entry in folder.iterdir():
                    listing.setdefault(_folded(entry.name), []).append(entry.name)
            except OSError:
                pass  # Nothing can be found in it, and the caller reports the photo.
        return self._listings[folder]


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name.casefold())
