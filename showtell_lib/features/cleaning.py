"""The cache's size, and making it smaller."""

import shutil
from pathlib import Path

from core import Progress
from core.files import cache_folder, writing
from showtell_lib.features.cache import TABLE
from showtell_lib.features.database import CacheDatabase
from showtell_lib.features.file_index import FileIndex

PARTS = {
    "features": ("features", "files"),
    "engines": ("engines", "framing"),
    "downloads": ("downloads", "digests", "open_clip", "transformers", "logiqa2"),
    "benchmarks": ("sola", "licon", "generators"),
}
"""Each part's folders. Nothing else is removed, as the cache may be put in a folder with more."""


def sizes() -> dict[str, int]:
    """In bytes, by part."""
    return {part: sum(_size(cache_folder(name)) for name in PARTS[part]) for part in PARTS}


def clear(part: str) -> None:
    for folder in filter(Path.exists, map(cache_folder, PARTS[part])):
        with writing(folder):
            shutil.rmtree(folder)


def prune(progress: Progress) -> None:
    """Keep only the features of files that are still where they were, unchanged."""
    kept = FileIndex(progress).prune()
    for path in cache_folder("features").glob("*.sqlite"):
        _keep(CacheDatabase(path, TABLE, progress), kept)


def _keep(cache: CacheDatabase, kept: set[str]) -> None:
    keys = cache.using(lambda database: database.execute("SELECT key FROM features").fetchall())
    if len(gone := [row for row in keys if row[0] not in kept]) == len(keys):
        with writing(cache.path):
            cache.path.unlink()
    elif gone:
        cache.using(lambda db: db.executemany("DELETE FROM features WHERE key = ?", gone))
        cache.using(lambda database: database.execute("VACUUM"))


def _size(folder: Path) -> int:
    return sum(path.lstat().st_size for path in folder.rglob("*") if not path.is_dir())
