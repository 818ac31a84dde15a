"""COCO's JSON: a box is its top left corner, width and height, in pixels."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from core.errors import first_line
from core.types import Json
from showtell_lib.sources.boxes.placing import Annotation, corners, labelled, one_family
from showtell_lib.sources.labels import Box, Photo, Source
from showtell_lib.sources.photo_files.locating import Locator
from showtell_lib.sources.reading import Reading
from showtell_lib.sources.text import json_values, read_text


def coco_content(path: Path) -> Json | None:
    """What the file holds, if it is COCO. It may be larger than a sheet."""
    if path.suffix.lower() != ".json" or not path.is_file():
        return None
    text, _ = read_text(path.read_bytes(), path)
    match json_values(text, path) if '"categories"' in text else None:
        case [(_, {"images": _, "annotations": _, "categories": _} as content)]:
            return dict(content)
    return None


def read_coco(content: Json, family: str, reading: Reading) -> Source:
    try:
        annotations = _annotations(content, family, reading)
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        raise reading.error(
            0,
            f"this is not valid COCO ({first_line(error)}). An image needs an id and a file_name, "
            "a category an id and a name, and an annotation their ids and a bbox of four numbers.",
        ) from error
    return one_family(annotations, family, "COCO", reading)


def _annotations(content: Json, family: str, reading: Reading) -> list[Annotation]:
    path = reading.path
    images, categories = (_by_id(content, key, reading) for key in ("images", "categories"))
    # COCO itself keeps the folder of annotations beside the folders of photos.
    beside = path.absolute().parent
    locator = Locator(
        beside.parent if beside.name.lower() == "annotations" else path.parent, reading
    )
    located = locator.locate(image["file_name"] for image in images.values())
    files = {key: located[image["file_name"]] for key, image in images.items()}
    found = [Annotation(Photo(file, {}, f"image {key}")) for key, file in files.items()]
    for at, one in enumerate(content["annotations"], 1):
        place = f"annotation {one.get('id', at)}"
        key, category = str(one["image_id"]), str(one["category_id"])
        if key not in images or category not in categories:
            which = f"image {key}" if key not in images else f"category {category}"
            raise reading.error(0, f"{place} is of {which}, which is not listed. Add or remove it.")
        labels = labelled(str(categories[category]["name"]), family, f"{path}, {place}")
        box = corners([float(n) for n in one["bbox"]], "xywh")
        is_vague = any(int(one.get(flag) or 0) for flag in ("iscrowd", "ignore"))
        width, height = (float(images[key].get(side) or 0) for side in ("width", "height"))
        photo = Photo(files[key], {} if is_vague else labels, place, box)
        found.append(Annotation(photo, (width, height) if width > 0 < height else None))
    return found


def _by_id(content: Json, key: str, reading: Reading) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for item in content[key]:
        if found.setdefault(str(item["id"]), item) != item:
            raise reading.error(0, f"two {key} have the id {item['id']}. Give each its own.")
    return found


def to_coco(
    photos: Iterable[tuple[str, tuple[int, int], Iterable[tuple[Box, str, float]]]],
    words: Sequence[str],
) -> Json:
    """A COCO file, from each photo's name, its width and height, and (box, word, score) triples.

    Ids count from 1, in the order given. Its `annotations` alone are COCO's list of results.
    """
    ids = {word: at for at, word in enumerate(words, 1)}
    images, annotations = [], list[Json]()
    for at, (name, (width, height), objects) in enumerate(photos, 1):
        images.append({"id": at, "file_name": name, "width": width, "height": height})
        for (x0, y0, x1, y1), word, score in objects:
            box = [round(float(n), 2) for n in (x0, y0, x1 - x0, y1 - y0)]
            keys = {"id": len(annotations) + 1, "image_id": at, "category_id": ids[word]}
            found = {"bbox": box, "area": box[2] * box[3], "iscrowd": 0, "score": float(score)}
            annotations.append(keys | found)
    categories = [{"id": at, "name": word} for word, at in ids.items()]
    return {"info": {}, "images": images, "categories": categories, "annotations": annotations}
