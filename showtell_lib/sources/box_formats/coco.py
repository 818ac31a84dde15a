"""COCO's JSON: a box is its top left corner, width and height, in pixels.

An annotation has one category, so an object with several words is several annotations of one box.
What `to_coco` writes has further keys, which other tools pass over: an image's absolute `path`,
a category's `family` and `kind`, and the families that an annotation's object is `without`.
"""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from more_itertools import chunked

from core.types import Json
from showtell_lib.sources.box_formats.drawings import FAMILY, Drawing, Shape, parsing, stated_size
from showtell_lib.sources.box_formats.pairing import Found, photos_named
from showtell_lib.sources.boxes.geometry import around, corners, turned
from showtell_lib.sources.labels import Box, listed, tidy
from showtell_lib.sources.reading import Reading

DEFINED = "defined"
_NEEDS = (
    "An image needs an id and a file_name, a category an id and a name, and an annotation their "
    "ids and a bbox of four numbers."
)


class Category(NamedTuple):
    name: str
    family: str = FAMILY
    kind: str = "choice"
    """Or "yes/no", or DEFINED for a word that follows from the others and is not taught."""


class Detection(NamedTuple):
    box: Box
    scores: Mapping[str, float]
    """Of its words."""
    without: Sequence[str] = ()
    """The families that it has no word of."""


def is_coco(record: Any) -> bool:
    return isinstance(record, Mapping) and record.keys() >= {"images", "annotations", "categories"}


def read_coco(file: Path, records: Sequence[Any], reading: Reading) -> Iterator[Drawing]:
    with parsing(file, "COCO", _NEEDS):
        (content,) = records
        images, categories = (_by_id(content, key, reading) for key in ("images", "categories"))
        shapes: dict[str, list[tuple[Box, Category, Any, str]]] = defaultdict(list)
        meanings = _meanings(categories, reading)
        for at, one in enumerate(content["annotations"], 1):
            place = f"annotation {one.get('id', at)}"
            key, category = str(one["image_id"]), str(one["category_id"])
            if key not in images or category not in categories:
                which = f"image {key}" if key not in images else f"category {category}"
                message = f"{place} is of {which}, which is not listed. Add or remove it."
                raise reading.error(0, message)
            shapes[key].append((_box(one), meanings[category], one, place))
        crowds = _crowds(content["annotations"], reading)
        yes_or_no = {one.family for one in meanings.values() if one.kind == "yes/no"}
        for key, photo in _photos(file, images, reading).items():
            size = stated_size(images[key].get("width"), images[key].get("height"))
            objects = _objects(shapes[key], crowds, yes_or_no)
            yield Drawing(photo, f"image {key}", objects, size)


def _by_id(content: Json, key: str, reading: Reading) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for item in content[key]:
        if found.setdefault(str(item["id"]), item) != item:
            raise reading.error(0, f"two {key} have the id {item['id']}. Give each its own.")
    return found


def _photos(file: Path, images: Mapping[str, Any], reading: Reading) -> dict[str, Found]:
    exact = {
        key: path
        for key, image in images.items()
        if not reading.options.images
        and (path := Path(str(image.get("path")))).is_absolute()
        and path.name == Path(image["file_name"]).name
        and os.path.isfile(path)  # noqa: PTH113
    }
    names = {key: image["file_name"] for key, image in images.items() if key not in exact}
    located = photos_named(file, names.values(), reading)
    return {key: exact.get(key) or located[names[key]] for key in images}


def _meanings(categories: Mapping[str, Any], reading: Reading) -> dict[str, Category]:
    """A tool that corrects our file drops its further keys, and then the known words stand in."""
    names = {key: str(one["name"]) for key, one in categories.items()}
    if any("family" in one and "kind" in one for one in categories.values()):
        return {
            key: Category(names[key], str(one.get("family", FAMILY)), one.get("kind", "choice"))
            for key, one in categories.items()
        }
    homes: dict[str, str] = {}
    for family, words in reversed(list(reading.known_words.items())):
        homes |= {spelled: family for word in words for spelled in (word, f"{family}:{word}")}
    families = {key: homes[tidy(name)] for key, name in names.items() if tidy(name) in homes}
    if len(set(families.values())) < 2:
        return {key: Category(name) for key, name in names.items()}
    if unknown := [name for key, name in names.items() if key not in families]:
        reading.warn(
            f"its words are of several families, so those of none are left out: {listed(unknown)}."
        )
    kinds = {name: "choice" if k == "choice" else "yes/no" for name, k in reading.known.items()}
    return {
        key: Category(name, families.get(key, ""), kinds.get(families.get(key, ""), DEFINED))
        for key, name in names.items()
    }


def _box(one: Mapping[str, Any]) -> Box:
    outlines = one.get("segmentation")
    if not one.get("bbox") and outlines and isinstance(outlines, list):
        return around(point for outline in outlines for point in chunked(outline, 2))
    attributes = one["attributes"] if isinstance(one.get("attributes"), Mapping) else one
    return turned(corners(one["bbox"], "xywh"), attributes.get("rotation"))


def _crowds(annotations: Sequence[Any], reading: Reading) -> set[int]:
    """The `id` of each that is no one object. Some tools mark every mask as a crowd."""
    crowds = [one for one in annotations if int(one.get("iscrowd") or 0)]
    masks = [c for c in crowds if isinstance(c.get("segmentation"), Mapping) and "attributes" in c]
    if masks := crowds if len(crowds) == len(annotations) else masks:
        reading.warn(
            f"{len(masks):,} annotations have iscrowd 1, as some tools give to every mask, and are "
            'each taught as one object. Give a real crowd "ignore": 1.'
        )
    ignored = [one for one in annotations if int(one.get("ignore") or 0)]
    return set(map(id, crowds)) - set(map(id, masks)) | set(map(id, ignored))


def _objects(
    rows: Sequence[tuple[Box, Category, Any, str]], crowds: set[int], yes_or_no: set[str]
) -> list[Shape]:
    """A box's annotations add up to one object, but for a second word of one family."""
    shapes = []
    said: dict[Box, dict[str, Sequence[str] | bool]] = {}
    for box, category, one, place in rows:
        if box not in said or said[box].get(category.family):
            said[box] = {}
            shapes.append(Shape(box, said[box], place))
        if id(one) in crowds:
            continue
        for family in one.get("without", ()):
            said[box].setdefault(str(family), False if family in yes_or_no else [])
        if category.kind != DEFINED:
            said[box][category.family] = category.kind == "yes/no" or [category.name]
    return shapes


def to_coco(
    photos: Iterable[tuple[Any, tuple[int, int], Iterable[Detection]]],
    categories: Iterable[Category],
) -> Json:
    """A COCO file, from each photo's path, its width and height, and its objects.

    Ids count from 1, in the order given. Its `annotations` alone are COCO's list of results.
    """
    listing = {one.name: {"id": at, **one._asdict()} for at, one in enumerate(categories, 1)}
    images, annotations = [], list[Json]()
    for at, (photo, (width, height), objects) in enumerate(photos, 1):
        path = str(Path(photo).parent.resolve() / Path(photo).name)
        keys = {"id": at, "file_name": str(photo), "width": width, "height": height}
        images.append(keys | {"path": path})
        for (x0, y0, x1, y1), scores, without in objects:
            box = [round(float(n), 2) for n in (x0, y0, x1 - x0, y1 - y0)]
            for word, score in scores.items():
                category = listing[word]["id"]
                annotations.append(
                    {"id": len(annotations) + 1, "image_id": at, "category_id": category}
                    | {"bbox": box, "area": box[2] * box[3], "iscrowd": 0, "score": float(score)}
                    | ({"without": list(without)} if without else {})
                )
    return {
        "info": {},
        "images": images,
        "categories": list(listing.values()),
        "annotations": annotations,
    }
