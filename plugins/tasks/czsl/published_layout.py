"""Reading the folder that MIT-States, UT-Zappos and C-GQA each unpack to."""

from pathlib import Path
from typing import TypeAlias, TypedDict

import cattrs

from core import ShowtellError

Pair: TypeAlias = tuple[str, str]
"""An attribute and an object."""

SPLIT = "compositional-split-natural"
METADATA = f"metadata_{SPLIT}.t7"


class _Record(TypedDict):
    image: str
    attr: str
    obj: str
    set: str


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
    images: dict[str, list[tuple[Path, Pair]]] = {"train": [], "val": [], "test": []}
    for record in records:
        if record["set"] in images and record["attr"] != "NA":
            pair = record["attr"], record["obj"]
            images[record["set"]].append((folder / "images" / record["image"], pair))
    return images


def _existing(folder: Path, name: str) -> Path:
    if not (path := folder / name).is_file():
        raise ShowtellError(
            f"{folder} has no {name}. Give --data the folder that holds images/, {SPLIT}/ and "
            f"{METADATA}."
        )
    return path
