"""Reading a folder into which MIT-States, UT-Zappos or C-GQA is unpacked, with its split."""

from pathlib import Path
from typing import NotRequired, TypeAlias, TypedDict

import cattrs

from core import ShowtellError

Pair: TypeAlias = tuple[str, str]
"""An attribute and an object."""

SPLIT = "compositional-split-natural"
METADATA = f"metadata_{SPLIT}.t7"
UNPACKED = ("release_dataset/images", "ut-zap50k-images", "_images")
"""Where the archives of MIT-States and UT-Zappos put their photos, in place of images/."""


class _Record(TypedDict):
    image: str
    attr: str
    obj: str
    set: str
    _image: NotRequired[str]


def read_pairs(folder: Path, split: str) -> list[Pair]:
    path = _existing(folder, f"{SPLIT}/{split}_pairs.txt")
    pairs = []
    for number, line in enumerate(path.read_text("utf-8-sig", "replace").splitlines(), 1):
        if len(parts := line.split()) == 2:
            pairs.append((parts[0], parts[1]))
        elif parts:
            raise ShowtellError(
                f"Line {number} of {path} is {line!r:.60}. Write an attribute, a space and an "
                "object."
            )
    return list(dict.fromkeys(pairs))


def read_images(folder: Path) -> dict[str, list[tuple[Path, Pair]]]:
    """Each split's files and their pairs. The metadata is loaded without running any code."""
    import torch

    path = _existing(folder, METADATA)
    try:
        records = cattrs.structure(torch.load(path, "cpu", weights_only=True), list[_Record])
    except Exception as error:  # Unpickling a damaged file can raise nearly anything.
        raise ShowtellError(
            f"{path} is not a plain list of records with an image, attr, obj and set. It is "
            "damaged, or holds code, which is never run. Download it again."
        ) from error
    roots = [folder / "images", *filter(Path.is_dir, map(folder.joinpath, UNPACKED))]
    images: dict[str, list[tuple[Path, Pair]]] = {"train": [], "val": [], "test": []}
    for record in records:
        if record["set"] in images and record["attr"] != "NA":
            pair = record["attr"], record["obj"]
            images[record["set"]].append((_photo(roots, record), pair))
    return images


def _photo(roots: list[Path], record: _Record) -> Path:
    """The metadata names photos as the field's scripts rearrange them, and they may not have run.

    Those turn the spaces in MIT-States' folders into underscores, and move UT-Zappos' photos from
    where `_image` says.
    """
    pair, slash, file = record["image"].partition("/")
    spaced = [pair.replace("_", " ", count) + slash + file for count in (1, -1)]
    names = [record["image"], record.get("_image"), *spaced]
    places = (root / name for name in filter(None, names) for root in roots)
    return next(filter(Path.is_file, places), roots[0] / record["image"])


def _existing(folder: Path, name: str) -> Path:
    if not (path := folder / name).is_file():
        raise ShowtellError(
            f"{folder} has no {name}. Give --data the folder that holds the photos, {SPLIT}/ and "
            f"{METADATA}. For MIT-States and UT-Zappos, the last two are a separate download."
        )
    return path
