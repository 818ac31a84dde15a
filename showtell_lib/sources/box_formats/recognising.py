"""Telling which format of boxes a file or a folder is in, and reading it so."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs
from more_itertools import map_reduce, partition

from core.errors import ShowtellError
from showtell_lib.sources.box_formats import (
    coco,
    create_ml,
    hugging_face,
    label_studio,
    signs,
    via,
    voc,
    yolo,
)
from showtell_lib.sources.box_formats.cvat import read_cvat
from showtell_lib.sources.box_formats.drawings import Drawing, to_source
from showtell_lib.sources.box_formats.files import JSON_SUFFIXES, read_records
from showtell_lib.sources.box_formats.labelme import is_labelme, read_labelme
from showtell_lib.sources.box_formats.pairing import LABEL_FOLDER, PHOTO_FOLDER
from showtell_lib.sources.box_formats.splits import training_set
from showtell_lib.sources.boxes.other_formats import EXPORT_INSTEAD, refuse_other_boxes
from showtell_lib.sources.labels import Source, listed
from showtell_lib.sources.photo_files.walking import files_under, names_image
from showtell_lib.sources.reading import Reading
from showtell_lib.sources.text import first_letters

VOC, CVAT, YOLO, LABELME = "Pascal VOC", "CVAT XML", "YOLO", "LabelMe"
FEWEST_LABELLED = 1 / 4
"""With files beside a smaller share of the photos, their folders may well be the words."""

RecordReader = Callable[[Path, Sequence[Any], Reading], Iterable[Drawing]]
_OF_RECORDS: dict[str, tuple[Callable[[Any], bool], RecordReader]] = {
    "COCO": (coco.is_coco, coco.read_coco),
    "VIA": (via.is_via, via.read_via),
    "Label Studio": (label_studio.is_label_studio, label_studio.read_label_studio),
    "Create ML": (create_ml.is_create_ml, create_ml.read_create_ml),
    "Hugging Face metadata": (hugging_face.is_hugging_face, hugging_face.read_hugging_face),
}
_FOR_EACH_PHOTO = (VOC, LABELME, YOLO)
_KEYS = re.compile(
    r"""["'](categories|shapes|regions|original_width|\w+labels|coordinates|verified"""
    r"""|b?box(e?s)?)["']+\s*:|region_shape_attributes|\A.*\bb?box(e?s)?\b""",
    re.IGNORECASE,
)
"""A file of records with none of these is in none of the formats, and need not be parsed."""


def read_boxes(family: str | None, reading: Reading) -> Source | None:
    """None if the path is in no format of boxes, and so is a sheet or folders of words."""
    try:
        return _read(family, reading)
    except ShowtellError as error:
        folders = [one.name for one in reading.path.glob("[!.]*") if one.is_dir()]
        may_be_words = len(folders) > 1 and not any(map(PHOTO_FOLDER.fullmatch, folders))
        if may_be_words and "--boxes none" not in str(error):
            raise ShowtellError(f"{error} {signs.WORDS_INSTEAD}") from error
        raise


def _read(family: str | None, reading: Reading) -> Source | None:
    path = reading.path
    form: str | None
    if home := voc.image_set_home(path):
        form, files = VOC, [file for file in files_under(home) if _format(file, reading) == VOC]
    elif path.is_dir():
        form, files = _of_folder(reading)
    else:
        form, files = YOLO if yolo.is_yolo(path) else _format(path, reading), [path]
    if form is None and path.is_file() and path.suffix.lower() == ".xml":
        raise reading.error(0, f"this is neither Pascal VOC nor CVAT's XML. {EXPORT_INSTEAD}")
    return to_source(list(_drawings(form, files, reading)), form, family, reading) if form else None


def _format(file: Path, reading: Reading) -> str | None:
    suffix = file.suffix.lower()
    if suffix == ".xml":
        root = re.search(r"<([A-Za-z][\w:.-]*)", re.sub(r"(?s)<!--.*?-->", "", first_letters(file)))
        if root and root[1] == "annotations":
            return CVAT if re.search(r"<(image|track|meta)\b", root.string) else None
        return VOC if root and root[1] == "annotation" else None
    if suffix == ".txt":
        return YOLO if file != reading.path and yolo.is_labels(file) else None
    if suffix not in (*JSON_SUFFIXES, ".csv", ".tsv") or not _KEYS.search(first_letters(file, -1)):
        return None
    try:
        records = read_records(file, attrs.evolve(reading, warnings=[]))
    except ShowtellError:
        # To pass over a damaged export would lose its labels unnoticed.
        if file == reading.path or signs.is_from_a_tool(file):
            raise
        return None
    if len(records) == 1 and is_labelme(records[0]):
        return LABELME
    return next((form for form, (fits, _) in _OF_RECORDS.items() if any(map(fits, records))), None)


def _of_folder(reading: Reading) -> tuple[str | None, list[Path]]:
    """Its format, and its files in that format. A set is often kept in several at once."""
    folder = reading.path
    others, photos = map(list, partition(lambda f: names_image(f.name), files_under(folder)))
    harmless = signs.mere_numbers(others, photos, reading)
    others = [file for file in others if file not in harmless]
    formats = {file: form for file in others if (form := _format(file, reading))}
    found = map_reduce(formats, formats.__getitem__)
    if yolo.is_yolo(folder):
        form = YOLO
    elif for_each := [form for form in _FOR_EACH_PHOTO if form in found]:
        form = max(for_each, key=lambda form: len(found[form]))
        _check_not_stray(found[form], photos, reading)
    elif len(found) == 1:
        (form,) = found
    elif found:
        firsts = listed(files[0] for files in found.values())
        raise reading.error(0, f"it holds boxes in several formats. Name one of {firsts}.")
    else:
        signs.refuse_packed_boxes(others, reading)
        refuse_other_boxes(others, reading)
        return None, []
    for other in found.keys() - {form}:
        reading.warn(f"it also holds {other}, which was not read: {listed(found[other], 2)}.")
    if form == YOLO:
        return form, []
    # A file for each photo has its photo's name, which says nothing of splits.
    names = {
        file: str((file.parent if form in _FOR_EACH_PHOTO else file).relative_to(folder))
        for file in found[form]
    }
    return form, training_set(names, reading)


def _check_not_stray(files: Sequence[Path], photos: Sequence[Path], reading: Reading) -> None:
    folders = {photo.relative_to(reading.path).parts[0] for photo in photos}
    folders -= {photo.name for photo in photos}
    if len(folders) < 2 or reading.options.images or any(map(PHOTO_FOLDER.fullmatch, folders)):
        return
    if len(files) < FEWEST_LABELLED * len(photos):
        raise reading.error(
            0,
            f"only {len(files):,} of its {len(photos):,} photos have boxes, as in {files[0]}. To "
            f"teach those, give --images {reading.path}. To teach each folder as a word, give "
            "--boxes none.",
        )
    if not any(map(LABEL_FOLDER.fullmatch, files[0].relative_to(reading.path).parts)):
        reading.notes.append("To teach each folder as a word instead, give --boxes none.")


def _drawings(form: str, files: Sequence[Path], reading: Reading) -> Iterator[Drawing]:
    if form == YOLO:
        yield from yolo.read_yolo(reading)
    elif form in _FOR_EACH_PHOTO:
        yield from (voc.read_voc if form == VOC else read_labelme)(files, reading)
    else:
        yield from _apart({file: _whole_set(form, file, reading) for file in files}, reading)


def _whole_set(form: str, file: Path, reading: Reading) -> Iterable[Drawing]:
    if form == CVAT:
        return read_cvat(file, reading)
    return _OF_RECORDS[form][1](file, read_records(file, reading), reading)


def _apart(by_file: Mapping[Path, Iterable[Drawing]], reading: Reading) -> Iterator[Drawing]:
    """Two files about one photo are two versions of the labels, and only the user knows which."""
    firsts: dict[object, Path] = {}
    for file, drawings in by_file.items():
        for drawing in drawings:
            if drawing.shapes is not None and firsts.setdefault(drawing.photo, file) != file:
                both = f"{firsts[drawing.photo]} and {file}"
                raise reading.error(0, f"{both} both label {drawing.photo}. Name one of them.")
            yield drawing
