"""A rendered replica of SOLA: what each item looks like, its cache, and its export.

The published images come from Kubric and Blender. These come from `plugins.support.rendering`, with
its own shapes, lights and colours; docs/papers/sola-data.md lists the differences.
"""

import json
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from core import Progress, ShowtellError
from core.files import cache_folder, write_whole, writing
from core.types import Json
from plugins.support.rendering import pool
from plugins.support.rendering.png import is_intact
from plugins.support.rendering.requests import PASSES, Pass, Picture, Pose, Triple
from plugins.tasks.sola import catalog
from plugins.tasks.sola.catalog import Item
from plugins.tasks.sola.published_layout import FOLDERS, ORIGINALS_FOLDER, RGBA_SUFFIX

# Any change to the pixels, here or in the renderer, needs a new version.
VERSION = 1
MANIFEST = "replica.json"

SRGB = {
    "brown": (125, 75, 35),
    "green": (40, 145, 45),
    "blue": (35, 70, 215),
    "aqua": (45, 205, 210),
    "purple": (135, 45, 190),
    "red": (200, 30, 30),
    "white": (238, 238, 238),
    "yellow": (240, 215, 35),
}
# The share of the colour that is kept, and the share of white that is added.
SHADE_MIXES = {"base": (1.0, 0.0), "light": (0.72, 0.28), "dark": (0.72, 0.0)}
BRIGHTNESS = {"dim": 0.45, "normal": 1.0, "bright": 1.8}
SIZES = {"large": 1.0, "medium": 0.75, "small": 0.5}
# One axis is half as long again as the others, and the whole is shrunk to stay in the frame.
STRETCHES: dict[str, Triple] = {
    "normal": (1.0, 1.0, 1.0),
    "x": (1.14, 0.76, 0.76),
    "y": (0.76, 1.14, 0.76),
    "z": (0.76, 0.76, 1.14),
}


def pose(item: Item) -> Pose:
    x, y, z = map(float, item.view.split("_"))
    return Pose(item.shape, (x, y, z), SIZES[item.scale], STRETCHES[item.stretch])


def picture(item: Item, path: Path) -> Picture:
    kept, white = SHADE_MIXES[item.shade]
    red, green, blue = (kept * level / 255 + white for level in SRGB[item.color])
    return Picture(path, pose(item), item.material, (red, green, blue), BRIGHTNESS[item.light])


def image_paths(
    items: Sequence[Item],
    resolution: int,
    progress: Progress,
    finished: Callable[[Sequence[Path]], object] = lambda _files: None,
) -> list[Path]:
    """Each item's RGBA file in the cache. Those that are absent or damaged are rendered first."""
    pool.render(
        missing(items, resolution), resolution, progress, "Rendering SOLA", finished=finished
    )
    return _cache_paths(items, resolution)


def missing(items: Sequence[Item], resolution: int) -> list[Picture]:
    """What `image_paths` would render."""
    return pool.missing(map(picture, items, _cache_paths(items, resolution)), resolution)


def write_dataset(
    folder: Path,
    resolution: int,
    progress: Progress,
    passes: bool,
    items: Sequence[Item] | None = None,
) -> None:
    """Write the items, or all 7,325, in the published layout. Files already whole are kept."""
    if items is None:
        items = [item for split in FOLDERS for item in catalog.items(split)]
    pool.check_resolution(resolution)
    _claim(folder, resolution)
    cached = image_paths(items, resolution, progress)
    extras = []
    with progress.bar("Writing SOLA", len(items), "images") as advance:
        for item, source in zip(items, cached, strict=True):
            originals = [] if item.split == "variation" else [ORIGINALS_FOLDER]
            for name in (FOLDERS[item.split], *originals):
                target = folder / name / f"{item.stem}{RGBA_SUFFIX}"
                if not is_intact(target, resolution):
                    with writing(target):
                        write_whole(target, source.read_bytes())
                for kind in PASSES if passes else ():
                    path = folder / name / f"{item.stem}_{kind}.png"
                    if not is_intact(path, resolution):
                        extras.append(Pass(path, pose(item), kind))
            advance(1)
    pool.render(extras, resolution, progress, "Rendering SOLA's passes")


def mark_in(folder: Path) -> Json:
    """The source and version that `write_dataset` left in a folder, if it wrote that folder."""
    try:
        return {
            "source": "replica",
            "version": json.loads((folder / MANIFEST).read_bytes())["version"],
        }
    except (OSError, ValueError, KeyError, TypeError):
        return {}


def _claim(folder: Path, resolution: int) -> None:
    """Mark the folder as this replica's, unless that would mix it with other SOLA images."""
    manifest = folder / MANIFEST
    ours = json.dumps({"source": "replica", "version": VERSION, "resolution": resolution}).encode()
    with writing(manifest):
        if manifest.is_file() and manifest.read_bytes().strip() == ours:
            return
        for name in (*FOLDERS.values(), ORIGINALS_FOLDER):
            if any((folder / name).glob("*.png")):
                raise ShowtellError(
                    f"{folder / name} already holds images that are not from version {VERSION} of "
                    f"the replica at {resolution} px. Choose a new folder."
                )
    write_whole(manifest, ours + b"\n")


def _cache_paths(items: Iterable[Item], resolution: int) -> list[Path]:
    folder = cache_folder("sola", f"v{VERSION}-{resolution}px")
    return [folder / f"{item.stem}{RGBA_SUFFIX}" for item in items]
