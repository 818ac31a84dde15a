"""Reading labels as good photos and defects. A file with a normal word has that one family."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import attrs
import numpy as np

from core import Entry, Floats, Memory, UsageError
from showtell.words.storage.patches import PatchSummary
from showtell.words.storage.records import FOREIGN, SCENES, UNUSUAL, Family
from showtell.words.storage.scenes import chosen_scenes
from showtell_lib.features.percepts import Percept
from showtell_lib.features.photos import PhotoRef, by_photo
from showtell_lib.features.space import FeatureSpace
from showtell_lib.features.summaries import summarise
from showtell_lib.sources import NONE, Photo, Source, find_images, tidy
from showtell_lib.sources.labels import listed
from showtell_lib.sources.masks import marked_patches, marked_pixels
from showtell_lib.sources.photo_files.walking import (
    VIDEO_SUFFIXES,
    names_image,
    split_span,
    suffix_of,
    visible,
)

FAMILY = "state"
MARKED_ROWS = 24


def normal_word(families: Mapping[str, Family], asked: str | None = None) -> str:
    """The file's normal word, or the one that is `asked` for a new file. Empty if there is none."""
    known = next((one.normal for one in families.values() if one.normal), "")
    if asked == UNUSUAL:
        raise UsageError(f"{UNUSUAL!r} is the word for a departure. Call the normal state another.")
    if asked and families and asked != known:
        raise UsageError(
            f"This file's normal word is {known!r}. Use that, or rename it."
            if known
            else "This file's words are not of patches, so it cannot learn what is normal. Give "
            "--normal with a new file."
        )
    return asked or known


def check_space(normal: str, space: FeatureSpace) -> None:
    if bool(normal) != space.grid:
        raise UsageError(
            f"The perceiver {space.perceiver.name} gives no grid of patches, which --normal needs. "
            "Use a new file, and leave the perceiver out."
            if normal
            else f"The perceiver {space.perceiver.name} is for learning what is normal. Name that "
            "word with --normal."
        )


def good_photos(
    place: Path, normal: str, family: str, warn: Callable[[str], None]
) -> Source | None:
    """A photo, or a plain folder of them, as all normal. None if `place` has labels of its own."""
    entries = visible(place) if place.is_dir() else [place]
    folders = [one.name for one in entries if one.is_dir() and any(find_images(one))]
    names = (split_span(one.name)[0] for one in entries)
    pictures = any(names_image(name) or suffix_of(name) in VIDEO_SUFFIXES for name in names)
    if normal in map(tidy, folders) or not (folders or pictures):
        return None
    if folders and tidy(place.resolve().name) != normal:
        raise UsageError(
            f"{place} holds the folders {listed(folders)}, and none is named {normal!r}. Give "
            f"--normal the name of the good one, or teach the good photos' folders one by one."
        )
    return Source(
        {family: "choice"}, [Photo(one, {family: normal}) for one in find_images(place, note=warn)]
    )


def as_states(
    source: Source, normal: str, families: Mapping[str, Family], warn: Callable[[str], None]
) -> Source:
    """With one word for each photo, in the normal word's family. Its boxes say where that is."""
    if not normal or not source.kinds:
        return source
    names = (
        [*source.kinds] if len(source.kinds) == 1 else [n for n in source.kinds if n in families]
    )
    names = names or [name for name in source.kinds if normal in source.words(name)]
    if len(names) != 1:
        raise UsageError(
            f"A file with a normal word has one family, and these labels have "
            f"{listed(source.kinds)}. Choose one with --family."
        )
    (name,), is_choice = names, source.kinds[names[0]] == "choice"
    family = next(iter(families), name if is_choice else FAMILY)
    if others := [other for other in source.kinds if other != name]:
        warn(f"Left out {listed(others)}: a file with a normal word has one family.")

    def state(row: Photo) -> str | None:
        label = row.labels.get(name, NONE if source.has_boxes and not row.box else None)
        if label not in (NONE, FOREIGN):
            return label
        is_clear = source.has_boxes or (not is_choice and name != normal)
        return normal if is_clear and label == NONE else UNUSUAL

    rows = []
    for photo, own in by_photo(source.photos).items():
        said = [(row, state(row)) for row in own if row.box or row.labels or not row.partial]
        said = [(row, word) for row, word in said if word is not None or name in row.labels]
        if defects := [(row, word) for row, word in said if row.box and word != normal]:
            _, largest = max(defects, key=lambda pair: _area(pair[0]))
            said = [(row, word) for row, word in defects if word == largest]
            if len(said) < len(defects):
                warn(
                    f"{photo} has several kinds of defect. It is taught as its largest, {largest}."
                )
        rows += [attrs.evolve(row, labels={family: word}) for row, word in said]  # type: ignore[dict-item]
    return attrs.evolve(source, kinds={family: "choice"}, photos=rows, has_boxes=False)


def chosen_photos(labels: Mapping[str, Mapping[str, str]], normal: str) -> set[str]:
    """A bounded number of the good photos, and as many defects, from each kind in turn."""
    sides = (
        {key: [said] for key, said in labels.items() if (normal in said.values()) == is_good}
        for is_good in (True, False)
    )
    return set().union(*map(chosen_scenes, sides))


class PatchReader:
    """Keeps summaries of some of a source's photos, as `BoxReader` keeps scenes."""

    def __init__(self, groups: Mapping[PhotoRef, Sequence[Photo]], normal: str) -> None:
        labels = {str(at): rows[0].labels for at, rows in enumerate(groups.values())}
        chosen = chosen_photos(labels, normal)
        self._wanted = {photo for at, photo in enumerate(groups) if str(at) in chosen}
        self.scenes: dict[str, Entry] = {}

    def features(self, rows: Sequence[Photo], percept: Percept) -> list[tuple[Photo, Floats]]:
        if percept.photo in self._wanted:
            pixels, boxes = marked_pixels(rows, percept.size), [row.box for row in rows if row.box]
            if boxes and not pixels.any():
                width, height = percept.size
                raise UsageError(
                    f"The box is outside {percept.photo}, which is {width} × {height}."
                )
            marked = percept.features[marked_patches(pixels, percept.regions.grid)]
            marked = summarise(marked, MARKED_ROWS)[0] if len(marked) else marked
            summary = PatchSummary(*summarise(percept.features), marked, boxes)
            self.scenes[percept.photo.key] = summary.to_entry()
        return [(attrs.evolve(row, box=None), percept.pooled) for row in rows]

    def warnings(self) -> Sequence[str]:
        return ()


def new_summaries(memory: Memory, scenes: Mapping[str, Entry], *, whole: bool) -> dict[str, Entry]:
    """Those that say something new. Marks stay until others replace them or, unless the new ones
    are the `whole` of a photo's, join them."""
    changed = {}
    for key, entry in scenes.items():
        if stored := memory.read(SCENES, key):
            old, new = map(PatchSummary.from_entry, (stored, entry))
            same = np.array_equal(old.marked, new.marked) and old.boxes == new.boxes
            if same or not len(new.marked) or (not whole and {*new.boxes} <= {*old.boxes}):
                continue
            if not whole:
                marked, boxes = np.vstack([old.marked, new.marked]), [*old.boxes, *new.boxes]
                entry = attrs.evolve(new, marked=marked, boxes=boxes).to_entry()
        changed[key] = entry
    return changed


def _area(row: Photo) -> float:
    x0, y0, x1, y1 = row.box or (0, 0, 0, 0)
    return (x1 - x0) * (y1 - y0)
