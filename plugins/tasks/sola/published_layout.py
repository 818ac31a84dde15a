"""Reading a folder in the layout of the published SOLA."""

import re
from collections.abc import Iterable
from pathlib import Path

from core import ShowtellError
from plugins.tasks.sola import catalog
from plugins.tasks.sola.catalog import Item, Split

FOLDERS: dict[Split, str] = {"train": "novel_train", "novel": "novel_test", "variation": "test"}
# Holds every original once more, whatever its split. No task reads it.
ORIGINALS_FOLDER = "train"
RGBA_SUFFIX = "_rgba.png"

_PAPER_SPELLING = "suzzane"


def _any_of(names: Iterable[str]) -> str:
    return f"({'|'.join(map(re.escape, names))})"


_STEM = re.compile(
    f"{_any_of(catalog.COLORS)}_{_any_of(catalog.MATERIALS)}"
    f"_{_any_of([*catalog.SHAPES, _PAPER_SPELLING])}_shade_{_any_of(catalog.SHADES)}"
    f"_stretch_{_any_of(catalog.STRETCHES)}_scale_{_any_of(catalog.SCALES)}"
    f"_brightness_{_any_of(catalog.LIGHTS)}_view_{_any_of(catalog.VIEWS)}"
)


def parse_stem(stem: str) -> Item | None:
    """The item that a file's base name describes, or None if it is not a SOLA name."""
    if not (match := _STEM.fullmatch(stem)):
        return None
    color, material, shape, shade, stretch, scale, light, view = match.groups()
    shape = "suzanne" if shape == _PAPER_SPELLING else shape
    return Item(color, material, shape, light, view, shade, stretch, scale)


def read_split(folder: Path, split: Split) -> dict[Item, Path]:
    """The split's RGBA files, sorted by item. Hidden files and other passes are ignored."""
    found: dict[Item, Path] = {}
    for path in _rgba_files(folder, split):
        item = parse_stem(path.name.removesuffix(RGBA_SUFFIX))
        if item is None:
            example = Item("red", "glass", "cube", "normal", "0_3_2").stem + RGBA_SUFFIX
            raise ShowtellError(
                f"Cannot tell what {path} shows. SOLA's files are named like {example}. "
                "Rename it, or move it out of the folder."
            )
        if item in found:
            raise ShowtellError(f"{found[item]} and {path} name the same image. Remove one.")
        if split == "train" and item.held_out_pair:
            raise ShowtellError(
                f"{path} shows the held-out pair ({', '.join(item.held_out_pair)}), which training "
                f"must never see. Move it to {FOLDERS['novel']}."
            )
        if split != "variation" and item.split != split:
            raise ShowtellError(
                f"{path} is not of the {split} split, and would spoil an exam. Move it to "
                f"{FOLDERS[item.split]}."
            )
        found[item] = path
    return dict(sorted(found.items(), key=lambda entry: entry[0].stem))


def _rgba_files(folder: Path, split: Split) -> list[Path]:
    inside = folder / FOLDERS[split]
    expected = f"SOLA's data is a folder that holds {', '.join(FOLDERS.values())}."
    try:
        for needed in (folder, inside):
            if not needed.is_dir():
                raise ShowtellError(f"There is no folder {needed}. {expected}")
        paths = sorted(inside.glob(f"[!.]*{RGBA_SUFFIX}"))
        if not paths:
            next(inside.iterdir(), None)  # `glob` takes an unreadable folder for an empty one.
            raise ShowtellError(f"{inside} has no images: no file name ends in {RGBA_SUFFIX}.")
    except OSError as error:
        raise ShowtellError(f"Cannot read {inside}: {error.strerror}.") from error
    return paths
