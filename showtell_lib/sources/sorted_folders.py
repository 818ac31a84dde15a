"""The folders that `sort` wrote, and the hidden legend that says what they mean.

A folder's name cannot say its family, nor always spell its word. Nor can the folders say whether a
photo has none of a family's words, or was never asked.
"""

import json
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Literal

import attrs
import cattrs
from more_itertools import map_reduce

from core.errors import ShowtellError, UnreadableObject
from core.files import write_whole
from core.hashing import content_key
from showtell_lib.sources.labels import NONE, SAYS_NONE, Kind, Photo, Source, as_word, listed, tidy

LEGEND = ".showtell-words"
KEY_LENGTH = 16


@attrs.frozen
class Meaning:
    word: str
    family: str = ""
    kind: Literal["choice", "yes/no", "defined"] = "defined"
    """A defined word follows from the others, and is not taught."""


@attrs.frozen
class Legend:
    folders: dict[str, Meaning] = attrs.field(factory=dict)
    """By a folder's tidied name."""
    asked: dict[str, list[str]] = attrs.field(factory=dict)
    """By family, how the keys begin of the photos that were sorted by it."""

    @property
    def kinds(self) -> dict[str, Kind]:
        return {one.family: one.kind for one in self.folders.values() if one.kind != "defined"}


def read_legend(root: Path) -> Legend | None:
    try:
        return cattrs.structure(json.loads((root / LEGEND).read_bytes()), Legend)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except (OSError, ValueError, RecursionError, cattrs.BaseValidationError) as error:
        raise ShowtellError(
            f"{root / LEGEND}, which says what the folders mean, cannot be read. Delete it, and "
            "sort again or teach the folders as one family."
        ) from error


def add_to_legend(
    root: Path, folders: Mapping[str, Meaning], asked: Mapping[str, Collection[str]]
) -> None:
    """What an earlier sort wrote stays, as long as its folder does."""
    earlier, there = read_legend(root) or Legend(), {tidy(entry.name) for entry in root.iterdir()}
    meanings = {name: one for name, one in earlier.folders.items() if name in there}
    legend = Legend(meanings | {tidy(name): one for name, one in folders.items()})
    for family in legend.kinds:
        keys = {key[:KEY_LENGTH] for key in asked.get(family, ())}
        legend.asked[family] = sorted(keys.union(earlier.asked.get(family, ())))
    write_whole(root / LEGEND, json.dumps(attrs.asdict(legend)).encode())


def sorted_source(
    legend: Legend, groups: Mapping[str, list[Path | UnreadableObject]], family: str | None
) -> Source:
    """`groups` has each folder's photos. A folder that the user added is a new word."""
    kinds = {name: kind for name, kind in legend.kinds.items() if family in (None, name)}
    meanings = {name: legend.folders.get(tidy(name)) for name in groups}
    if new := [name for name, one in meanings.items() if not (one or tidy(name) in SAYS_NONE)]:
        if len(homes := [name for name, kind in kinds.items() if kind == "choice"]) != 1:
            raise ShowtellError(
                f"`sort` did not make the folders {listed(new)}. Say which family they are words "
                "of with --family, or leave them out with --ignore."
            )
        meanings |= {n: Meaning(as_word(n, f"The name {n!a}"), homes[0], "choice") for n in new}
    asked = {name: set(legend.asked.get(name, ())) for name in kinds}
    files = ((file, meanings[name]) for name, own in groups.items() for file in own)
    photos = []
    for key, copies in map_reduce(files, lambda copy: _key(copy[0])).items():
        said = [
            (file, {one.family: one.word}) for file, one in copies if one and one.family in kinds
        ]
        in_none = any(one is None for _, one in copies)
        lacking = {
            name: NONE
            for name in kinds
            if not any(name in labels for _, labels in said)
            and (key in asked[name] or (in_none and not any(key in own for own in asked.values())))
        }
        photos += [
            Photo(file, labels) for file, labels in (*said, (copies[0][0], lacking)) if labels
        ]
    return Source(kinds, photos)


def _key(file: Path | UnreadableObject) -> object:
    """Copies of a photo share it. One that cannot be read is reported when it is perceived."""
    try:
        return content_key(file)[:KEY_LENGTH] if isinstance(file, Path) else file
    except UnreadableObject:
        return file
