"""Reading a folder of folders as one family."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any

import attrs
from more_itertools import map_reduce

from core.errors import ShowtellError, UsageError, unknown_name
from showtell_lib.sources.labels import NONE, SAYS_NONE, Photo, Source, as_word, listed, tidy
from showtell_lib.sources.masks import MASKS_FOLDER, mask_beside
from showtell_lib.sources.options import ReadOptions
from showtell_lib.sources.photo_files.walking import (
    VIDEO_SUFFIXES,
    files_under,
    find_images,
    is_bin,
    names_image,
    note_raw_files,
    suffix_of,
    visible,
    walk,
)
from showtell_lib.sources.reading import Reading
from showtell_lib.sources.sorted_folders import Legend, read_legend, sorted_source
from showtell_lib.sources.special_values import SPLITS, UNLABELLED

UNSURE = "_unsure"
"""The folder into which `sort` puts doubtful photos. It is never a word."""
MOST_SHEETS = 20
"""That are opened in a folder, which may have a document beside every photo."""

_ESCAPED = re.compile(r"%(2[25AEF]|3[ACEF]|5C|7C)|^%(5F|6[13CE]|70)")
_SHEETS = (".csv", ".tsv", ".xlsx", ".jsonl", ".json")
_SPLIT = re.compile(rf"((seg|images?)[ _-])?({'|'.join(SPLITS)})[ _-]?(\d*|images?|imgs|set|data)")
_IMAGES_AND_MASKS = re.compile(
    r"(images?|imgs?|jpegimages|masks?|annotations?|labels?|depth|segmentation\w*)"
)


def read_folders(family: str | None, reading: Reading) -> Source:
    """Each folder is named for a word, or `none`."""
    root, options = reading.path, reading.options
    entries, legend = visible(root), read_legend(root) or Legend()
    # A word may be spelled as a bin is.
    named = (entry for entry in root.iterdir() if tidy(entry.name) in legend.folders)
    folders = sorted(entry for entry in {*entries, *named} if entry.is_dir())
    ignored = {tidy(name) for name in options.ignore}
    if unknown := ignored - (names := {tidy(folder.name) for folder in folders}):
        raise unknown_name("folder", min(unknown), names)
    ignored.add(MASKS_FOLDER)
    raw = [entry for entry in entries if not entry.is_dir()]
    groups = {f.name: list(walk(f, raw.append)) for f in folders if tidy(f.name) not in ignored}
    warnings = [f"{root / name} holds no photos." for name, found in groups.items() if not found]
    note_raw_files(raw, root, warnings.append)
    if doubtful := groups.pop(UNSURE, None):
        warnings.append(
            f"Left out the {len(doubtful):,} photos in {root / UNSURE}. To teach them, move each "
            "into its word's folder."
        )
    unlabelled = UNLABELLED if options.missing is None else set(map(tidy, options.missing))
    unlabelled -= legend.folders.keys()
    for name in [name for name, found in groups.items() if found and tidy(name) in unlabelled]:
        warnings.append(
            f"Left out the {len(groups.pop(name)):,} photos in {root / name}, as unlabelled. If "
            "that is a word, give --missing ''."
        )
    groups = {name: found for name, found in groups.items() if found}
    if groups and legend.kinds and family in (None, *legend.kinds):
        source = sorted_source(legend, groups, family)
        notes = [f"Read the folders in {root} as `sort` meant them: {listed(source.kinds, 12)}."]
        return attrs.evolve(source, warnings=warnings, notes=notes)
    _check_layout(root, list(groups), entries, family, warnings)
    if options.boxes != "none":
        _check_sheets(root, {tidy(name) for name in groups}, family)
    if loose := sum(names_image(entry.name) and entry.is_file() for entry in entries):
        warnings.append(f"Left out {loose:,} photos in {root} that are in no word's folder.")
    name = family or as_word(root.resolve().name, f"The name of the folder {root}")
    spellings = map_reduce(groups, _word)
    source = group_source(
        {w: chain(*(groups[n] for n in own)) for w, own in spellings.items()}, name
    )
    if any((place / MASKS_FOLDER).is_dir() for place in (root, root.absolute().parent)):
        files = [one for one in source.photos if isinstance(one.image, Path)]
        masked = {one: attrs.evolve(one, mask=mask_beside(one.image)) for one in files}
        source = attrs.evolve(source, photos=[masked.get(one, one) for one in source.photos])
    ((name, kind),) = source.kinds.items()
    meaning = "the words of the family" if kind == "choice" else "yes and no for the word"
    notes = [f"Read the folders in {root} as {meaning} {name!r}."]
    if bins := sorted(entry.name for entry in root.iterdir() if is_bin(entry.name)):
        notes.append(f"Passed over bins, snapshots and the like: {listed(bins)}.")
    return attrs.evolve(source, warnings=warnings, notes=notes)


def names_photo_or_clip(name: str) -> bool:
    return names_image(name) or suffix_of(name) in VIDEO_SUFFIXES


def read_good_photos(normal: str, family: str | None, reading: Reading) -> Source | None:
    """A plain folder of photos, as all `normal`. None if its folders are words."""
    entries = visible(root := reading.path)
    folders = [one.name for one in entries if one.is_dir() and any(walk(one, lambda _: None))]
    if normal in map(tidy, folders) or not (folders or any(names_image(e.name) for e in entries)):
        return None
    if folders and tidy(root.resolve().name) != normal:
        raise UsageError(
            f"{root} holds the folders {listed(folders)}, and none is named {normal!r}. Give "
            "--normal the name of the good one, or teach the good photos' folders one by one."
        )
    for sheet, source in _sheets_in(root):
        if {word for name in source.kinds for word in source.words(name)} - {normal}:
            raise ShowtellError(
                f"{root} holds the sheet {sheet}, which gives photos other words. Name it to teach "
                f"those, or move it if the photos are all {normal!r}."
            )
    photos = find_images(root, note=reading.warnings.append)
    return attrs.evolve(group_source({normal: photos}, family or normal), warnings=reading.warnings)


def _word(folder: str) -> str:
    """`sort` writes what a folder's name cannot hold as an address does: n%2Fa for n/a."""
    return _ESCAPED.sub(lambda found: chr(int(found[0][1:], 16)), folder)


def _check_layout(
    root: Path, names: list[str], entries: list[Path], family: str | None, warnings: list[str]
) -> None:
    """Refuse folders that are not named for words."""
    splits = [name for name in names if _SPLIT.fullmatch(name.lower())]
    parts = all(_IMAGES_AND_MASKS.fullmatch(name.lower()) for name in names)
    # A lone "train" may be a vehicle, but beside "test" it is not.
    not_words = family is None and (len(splits) > 1 or parts)
    sheets = [entry for entry in entries if entry.suffix.lower() in _SHEETS]
    if sheets and (len(names) < 2 or not_words):
        sheet = min(sheets, key=lambda path: "train" not in path.name.lower())
        raise ShowtellError(
            f"{root} does not hold a folder for each word. To use its sheet, name {sheet}."
        )
    if not names:
        raise ShowtellError(
            " ".join([*warnings, f"{root} holds no folders of photos."])
            + " Put each word's photos in a folder named for it, and name the folder around those. "
            "One word needs counter-examples, in a folder named 'none'. To learn from good "
            "photos alone, use `teach --normal WORD`."
        )
    if not_words and len(names) > 1:
        raise ShowtellError(
            f"{root} holds a data set's {'parts' if parts else 'splits'} "
            f"({', '.join(splits or names)}). Name one of those folders, or give --family if they "
            "really are the words."
        )


def _sheets_in(root: Path) -> Iterator[tuple[Path, Source]]:
    from showtell_lib.sources.sheets.reader import read_sheet

    sheets = (file for file in files_under(root) if file.suffix.lower() in _SHEETS)
    for sheet in sorted(sheets, key=lambda file: len(file.parts))[:MOST_SHEETS]:
        with suppress(ShowtellError, OSError):  # It is some other document.
            yield sheet, read_sheet(None, Reading(sheet, ReadOptions()))


def _check_sheets(root: Path, words: set[str], family: str | None) -> None:
    """Refuse folders whose photos a sheet gives boxes, or other words."""
    for sheet, source in _sheets_in(root):
        said = {word for name in source.kinds for word in source.words(name)}
        labelled = {photo.image for photo in source.photos if isinstance(photo.image, Path)}
        if source.has_boxes or (len(labelled) > 1 and not said & words and family is None):
            flag = "--boxes none" if source.has_boxes else "--family NAME"
            raise ShowtellError(
                f"{root} holds the sheet {sheet}, which labels photos too. Name it to teach its "
                f"labels, or give {flag} to teach each folder as a word."
            )


def group_source(groups: Mapping[str, Iterable[Any]], family: str) -> Source:
    """One family, from each word's photos. `X` with `not X`, or `yes` with `no`, is one word."""
    labels = {name: as_word(name, f"The name {name!a}") for name in groups}
    words = set(labels.values())
    negated = {match[1] for word in words if (match := re.fullmatch(r"not[ _-](.+)", word))}
    lone = family if words <= {"yes", "no"} else None
    if len(negated) == 1 and len(words - negated) == 1:
        (lone,) = negated
    if lone:
        labels = {name: lone if word in (lone, "yes") else NONE for name, word in labels.items()}
    else:
        labels = {name: NONE if word in SAYS_NONE else word for name, word in labels.items()}
    photos = [
        Photo(image, {lone or family: labels[name]})
        for name, images in groups.items()
        for image in images
    ]
    return Source({lone: "yes/no"} if lone else {family: "choice"}, photos)
