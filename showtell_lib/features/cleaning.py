"""The cache's size, and making it smaller."""

import re
import shutil
from pathlib import Path

from core import Progress
from core.files import cache_folder, writing
from showtell_lib.features.cache import TABLE
from showtell_lib.features.database import CacheDatabase
from showtell_lib.features.file_index import FileIndex

PARTS = {
    "features": ("features", "files", "columns"),
    "engines": ("engines", "framing"),
    "downloads": ("downloads", "digests", "open_clip", "transformers", "logiqa2"),
    "benchmarks": ("sola", "licon", "generators"),
    "reader": ("reader/[0-9a-f][0-9a-f]",),
    "warm-starts": ("warm-starts",),
}
"""Each part's folders, as patterns."""
OURS = re.compile(
    r"([0-9a-f]{24}|[0-9a-f]{30}|[0-9a-f]{32}|[0-9a-f]{40}|index|tags-[\w.+]+)"
    r"(\.(sqlite|sqlite-journal|json|bin|lock))?|v\d+-\d+px|\d+-(squash|pad|crop)-.*"
    r"|.+-[0-9a-f]{16}\.(safetensors|lock)|\.[-0-9a-f]{12,}\.partial.*"
)
"""What is written in them. Nothing else is removed, as the cache may share a user's folder."""


def sizes() -> dict[str, int]:
    """In bytes, by part."""
    return {part: sum(map(_size, _contents(part))) for part in PARTS}


def clear(part: str) -> None:
    for path in _contents(part):
        with writing(path):
            shutil.rmtree(path) if path.is_dir() else path.unlink()


def prune(progress: Progress) -> None:
    """Drop the features of files that are gone or changed. Those of texts and pixels stay."""
    paths, dead = (index := FileIndex(progress)).stale()
    for path in cache_folder("features").glob("*.sqlite"):
        if OURS.fullmatch(path.name):
            _drop(CacheDatabase(path, TABLE, progress), dead)
    index.forget(paths)
    for path in _contents("features"):
        if path.parent.name == "columns":
            path.unlink(missing_ok=True)


def _drop(cache: CacheDatabase, dead: set[str]) -> None:
    keys = cache.using(lambda database: database.execute("SELECT key FROM features").fetchall())
    if len(gone := [row for row in keys if row[0] in dead]) == len(keys):
        with writing(cache.path):
            cache.path.unlink()
    elif gone:
        cache.using(lambda db: db.executemany("DELETE FROM features WHERE key = ?", gone))
        cache.using(lambda database: database.execute("VACUUM"))


def _contents(part: str) -> list[Path]:
    paths = (path for name in PARTS[part] for path in cache_folder().glob(f"{name}/*"))
    return [path for path in paths if OURS.fullmatch(path.name)]


def _size(place: Path) -> int:
    return sum(path.lstat().st_size for path in (place, *place.rglob("*")) if not path.is_dir())
