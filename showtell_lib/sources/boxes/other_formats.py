"""Signs of boxes in a format that is not read, so that it is never taken for something else."""

import re
from collections.abc import Iterable
from pathlib import Path

from showtell_lib.sources.reading import Reading
from showtell_lib.sources.text import first_letters

EXPORT_INSTEAD = "Export the labels as COCO, YOLO or Pascal VOC."

_RECORDS = (".json", ".jsonl", ".ndjson", ".csv")
_GEOMETRY = r"b?box(es|2d)?|bounding_?box(es)?|bndbox|polygons?|points|exterior|segmentation|xy"
_NESTED_BOXES = re.compile(
    rf"""["']({_GEOMETRY})["']+\s*:\s*[\[{{][\s\[{{]*(["']+\w+["']+\s*:\s*)?-?\d"""
    r"""|["'](x_?min|xtl)["']+\s*:\s*-?\d"""
    r"""|["'](x|top|left)["']+\s*:\s*\d[\d.]+,\s*["']+(y|left|top)["']""",
    re.IGNORECASE,
)
_FOUR_NUMBERS = r"(-?[\d.]+[ \t,;]+){3}-?[\d.]+"
_OTHER_BOXES = {
    ".xml": re.compile(r"<(bndbox|box|bbox|polygon|xmin)[\s>]", re.IGNORECASE),
    ".txt": re.compile(rf"(?m)^([^\s:]+[ \t,]+){{0,3}}{_FOUR_NUMBERS}"),
    ".csv": re.compile(rf"(?i)\.(jpe?g|png|tiff?|bmp|webp)\b.*[,;\t\[]{_FOUR_NUMBERS}.*"),
}


def has_nested_boxes(file: Path) -> bool:
    return _NESTED_BOXES.search(first_letters(file, 2**20)) is not None


def refuse_other_boxes(files: Iterable[Path], reading: Reading) -> None:
    for file in files:
        suffix = file.suffix.lower().replace(".tsv", ".csv")
        if (
            suffix in (".tfrecord", ".tfrecords")
            or (suffix in _RECORDS and has_nested_boxes(file))
            or (suffix in _OTHER_BOXES and _OTHER_BOXES[suffix].search(first_letters(file)))
        ):
            advice = "If it is a sheet, name it. Otherwise: " * (suffix in _RECORDS)
            raise reading.error(
                0,
                f"{file} seems to hold boxes, in no format that is read from a folder. {advice}"
                f"{EXPORT_INSTEAD} To teach each folder as a word, give --boxes none.",
            )
