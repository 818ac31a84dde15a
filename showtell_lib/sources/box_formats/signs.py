"""Telling annotation files that cannot be read from the harmless files in a folder of words."""

import os
import re
import zipfile
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from more_itertools import map_reduce

from core.errors import ShowtellError
from showtell_lib.sources.box_formats.pairing import LABEL_FOLDER, fitting, photo_folders
from showtell_lib.sources.box_formats.yolo import is_labels
from showtell_lib.sources.boxes.other_formats import EXPORT_INSTEAD, has_nested_boxes
from showtell_lib.sources.reading import Reading
from showtell_lib.sources.text import first_letters

WORDS_INSTEAD = "To teach each folder as a word, give --boxes none."

_SAMPLE = 2**16
_TOOLS_KEYS = re.compile(
    r"""["'](category_id|file_name|imagePath|shape_type|original_width|rectanglelabels)["']+\s*:"""
    r"""|["']coordinates["']+\s*:\s*\{|["']b?box(es)?["']+\s*:\s*\[|shape_attributes"""
)
_ZIPPED_BOXES = re.compile(
    rb"""<(bndbox|box|polygon|track)[\s>]|<annotations>\s*<version"""
    rb"""|"(bbox|shape_type|shape_attributes|original_width|supercategory)"\s*:"""
    rb"""|\A\d+( [01]\.\d+){4}"""
)
_GROUND_TRUTH = re.compile(r"gt|det|ground_?truth.*|b?box(es)?", re.IGNORECASE)


def is_from_a_tool(file: Path) -> bool:
    """Whether a file of records that cannot be parsed was meant to hold boxes."""
    return has_nested_boxes(file) or _TOOLS_KEYS.search(first_letters(file, -1)) is not None


def mere_numbers(files: Iterable[Path], photos: Sequence[Path], reading: Reading) -> set[Path]:
    """Text files that look like YOLO's, in a folder where none is a photo's or named as labels."""
    if not photos or reading.options.images:
        return set()
    stems = {photo.stem for photo in photos}
    found: set[Path] = set()
    for folder, texts in map_reduce(filter(is_labels, files), lambda text: text.parent).items():
        names = [*folder.relative_to(reading.path).parts, *(text.stem for text in texts)]
        if any(LABEL_FOLDER.fullmatch(name) or _GROUND_TRUTH.fullmatch(name) for name in names):
            continue
        with suppress(ShowtellError):  # Several folders have their photos.
            paired = fitting(dict.fromkeys(texts, ""), photo_folders(folder, reading))
            if not paired and stems.isdisjoint(text.stem for text in texts):
                found.update(texts)
    return found


def refuse_packed_boxes(files: Iterable[Path], reading: Reading) -> None:
    for file in files:
        if cause := _cause(file):
            raise reading.error(0, f"{file} {cause} {WORDS_INSTEAD}")


def _cause(file: Path) -> str | None:
    match file.suffix.lower():
        case ".parquet" if re.search(rb"bbox|boxes", _footer(file)):
            return "has boxes, and Parquet is not read. Save it as metadata.jsonl."
        case ".zip" if _zips_boxes(file):
            return "is an archive that holds boxes. Unpack it."
        case ".manifest" if re.search(r'"annotations"\s*:\s*\[', first_letters(file)):
            return f"is SageMaker's manifest of boxes, which is not read. {EXPORT_INSTEAD}"
        case "" if re.match(r'(?s)\s*\{.*"original_width"\s*:', first_letters(file)):
            return "is from Label Studio's storage, which is not read. Export the project as JSON."
    return None


def _footer(file: Path) -> bytes:
    """Parquet names its columns at its end."""
    with suppress(OSError):
        if file.is_file():
            with file.open("rb") as opened:
                opened.seek(-min(_SAMPLE, file.stat().st_size), os.SEEK_END)
                return opened.read()
    return b""


def _zips_boxes(file: Path) -> bool:
    # A damaged or locked archive raises errors of many kinds, and shows no boxes.
    with suppress(Exception):
        if file.is_file():
            with zipfile.ZipFile(file) as archive:
                for name in archive.namelist():
                    if name.lower().endswith((".xml", ".json", ".jsonl", ".txt")):
                        with archive.open(name) as member:
                            if _ZIPPED_BOXES.search(member.read(16 * _SAMPLE)):
                                return True
    return False
