"""The taught photos' labels, as a sheet that `teach` reads."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from more_itertools import map_reduce

from core import Memory, Progress
from showtell.words.results import TaughtPhoto
from showtell.words.storage.listing import taught_photos
from showtell.words.storage.records import SCENES, is_background, read_families, read_labels
from showtell.words.storage.scenes import Scene
from showtell_lib.sources.sheets.own_sheets import TAUGHT_FROM, box_header
from showtell_lib.sources.sheets.writing import write_sheet


def write_labels(memory: Memory, path: Path, progress: Progress) -> None:
    names, photos = list(read_families(memory)), taught_photos(memory)
    if any(one.box for one in photos):
        header, rows = [*names, *box_header(names)], list(_objects(memory, photos, names))
    else:
        header, rows = names, [(one.path, _words(one, names)) for one in photos]
    if any(len(one.arrays.get("marked", ())) for one in memory.shelf(SCENES).values()):
        progress.warn("The sheet does not say where the defects are. Keep their masks or boxes.")
    table = (
        [photo, *cells, *[""] * (len(header) - len(cells)), Path(photo).as_uri() if photo else ""]
        for photo, cells in rows
    )
    write_sheet(["image", *header, TAUGHT_FROM], table, path, progress)


def _words(photo: TaughtPhoto, names: Sequence[str]) -> list[str]:
    return [photo.labels.get(name, "") for name in names]


def _objects(
    memory: Memory, photos: Sequence[TaughtPhoto], names: Sequence[str]
) -> Iterator[tuple[str | None, list[str]]]:
    """A row for each box, and for each crowd. A photo of no object has an empty one."""
    labels = (label for own in read_labels(memory).values() for label in own)
    rejected = {label.id for label in labels if is_background(label.said)}
    for key, own in map_reduce(photos, lambda one: one.id.partition("@")[0]).items():
        scene = Scene.from_entry(entry) if (entry := memory.read(SCENES, key)) else None
        partly = "yes" if scene and not scene.whole else ""
        for one in own:
            if one.box:
                box = map(str, one.box)
                yield one.path, [*_words(one, names), *box, partly, "yes" * (one.id in rejected)]
            else:
                yield one.path, []
        for crowd in scene.vague.tolist() if scene else ():
            yield own[0].path, [*[""] * len(names), *(str(round(n, 2)) for n in crowd), partly]
