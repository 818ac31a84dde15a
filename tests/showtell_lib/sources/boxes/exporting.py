"""A small set of boxes, and writing it as each labelling tool does."""

import csv
import json
from pathlib import Path

from PIL import Image

from core import UnreadableObject

WIDTH, HEIGHT = 200, 100
SET = {
    "a": [("cat", (10, 20, 50, 80)), ("guide dog", (110, 0, 200, 40))],
    "b": [("cat", (0, 30, 30, 100))],
    "c": [],
}
CAT = [("a", (10, 20, 50, 80), {"label": "cat"})]


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def photo(path, size=(WIDTH, HEIGHT), orientation=1):
    path.parent.mkdir(parents=True, exist_ok=True)
    (exif := Image.Exif())[0x0112] = orientation
    Image.new("RGB", size).save(path, exif=exif)
    return path


def as_sheet(root, objects):
    rows = [
        f"images/{name}.jpg,{word},{','.join(map(str, box))}"
        for name, found in objects.items()
        for word, box in found or [("", ())]
    ]
    return write(root / "boxes.csv", "\n".join(["image,label,x0,y0,x1,y1", *rows]))


def as_coco(root, objects, size=(WIDTH, HEIGHT), **extra):
    words = sorted({word for found in objects.values() for word, _ in found})
    content = {
        "images": [
            {"id": name, "file_name": f"{name}.jpg", "width": size[0], "height": size[1]}
            for name in objects
        ],
        "categories": [{"id": 3 * n + 1, "name": word.title()} for n, word in enumerate(words)],
        "annotations": [
            {
                "image_id": name,
                "category_id": 3 * words.index(word) + 1,
                "bbox": [x, y, r - x, b - y],
            }
            | extra.get(word, {})
            for name, found in objects.items()
            for word, (x, y, r, b) in found
        ],
    }
    return write(root / "annotations/instances.json", json.dumps(content))


def as_yolo(root, objects, labels="labels"):
    words = sorted({word for found in objects.values() for word, _ in found}, reverse=True)
    for name, found in objects.items():
        lines = [
            f"{words.index(word)} {(x + r) / 2 / WIDTH:.6f} {(y + b) / 2 / HEIGHT:.6f} "
            f"{(r - x) / WIDTH:.6f} {(b - y) / HEIGHT:.6f}\n"
            for word, (x, y, r, b) in found
        ]
        write(root / labels / f"{name}.txt", "".join(lines))
    return write(root / "data.yaml", f"train: images\nnames: [{', '.join(words)}]\n")


def as_voc(root, objects, first=1, extra="", folder="Annotations"):
    for name, found in objects.items():
        elements = "".join(
            f"<object><name>{word}</name>{extra * (word != 'cat')}<bndbox><xmin>{x + first}</xmin>"
            f"<ymin>{y + first}</ymin><xmax>{r}</xmax><ymax>{b}</ymax></bndbox></object>"
            for word, (x, y, r, b) in found
        )
        size = f"<size><width>{WIDTH}</width><height>{HEIGHT}</height></size>"
        text = f"<annotation><filename>{name}.jpg</filename>{size}{elements}</annotation>"
        write(root / folder / f"{name}.xml", text)
    return root / folder


def as_json(path, content):
    return write(path, json.dumps(content))


def as_table(path, records):
    """CSV, with nested values as JSON."""
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, dict.fromkeys(key for record in records for key in record))
        writer.writeheader()
        for record in records:
            nested = {k: json.dumps(v) for k, v in record.items() if isinstance(v, list | dict)}
            writer.writerow(record | nested)
    return path


def as_cvat(root, objects):
    images = "".join(
        f'<image name="{name}.jpg" width="{WIDTH}" height="{HEIGHT}">'
        + "".join(
            f'<box label="{word}" xtl="{x}" ytl="{y}" xbr="{r}" ybr="{b}"/>'
            for word, (x, y, r, b) in found
        )
        + "</image>"
        for name, found in objects.items()
    )
    return write(root / "annotations.xml", f"<annotations><meta/>{images}</annotations>")


def labelme_file(path, shapes, image=None):
    content = {"shapes": shapes, "imagePath": image or f"..\\images\\{path.stem}.jpg"}
    return as_json(path, content | {"imageWidth": WIDTH, "imageHeight": HEIGHT, "imageData": None})


def as_labelme(root, objects):
    for name, found in objects.items():
        shapes = [
            {"label": word, "points": [[r, y], [x, b]], "shape_type": "rectangle"}
            for word, (x, y, r, b) in found
        ]
        labelme_file(root / f"drawn/{name}.json", shapes)
    return root / "drawn"


ORIGINAL = {"original_width": WIDTH, "original_height": HEIGHT}


def percent(word, box):
    x, y, r, b = (100 * n / side for n, side in zip(box, (WIDTH, HEIGHT) * 2, strict=True))
    return {"x": x, "y": y, "width": r - x, "height": b - y, "rectanglelabels": [word]}


def task(name, *annotations):
    """Each annotation is a list of values, or of (control, value)."""
    named = [[v if isinstance(v, tuple) else ("label", v) for v in one] for one in annotations]
    return {
        "data": {"image": f"/data/upload/7/5e1f00ab-{name}.jpg"},
        "annotations": [
            {"result": [{"from_name": by, "value": value, **ORIGINAL} for by, value in one]}
            for one in named
        ],
    }


def as_label_studio(root, objects):
    tasks = [task(name, [percent(*one) for one in found]) for name, found in objects.items()]
    return as_json(root / "project-7.json", tasks)


def _flat_tasks(objects):
    return [
        {"img": f"{name}.jpg", "annotation_id": 5}
        | ({"label": [percent(*one) | ORIGINAL for one in found]} if found else {})
        for name, found in objects.items()
    ]


def as_label_studio_min(root, objects):
    return as_json(root / "project-7.json", _flat_tasks(objects))


def as_label_studio_csv(root, objects):
    return as_table(root / "project-7.csv", _flat_tasks(objects))


def _sized(box):
    x, y, r, b = box
    return {"x": x, "y": y, "width": r - x, "height": b - y}


def _via_entries(objects):
    return {
        f"{name}.jpg99": {
            "filename": f"{name}.jpg",
            "regions": [
                {
                    "shape_attributes": {"name": "rect", **_sized(b)},
                    "region_attributes": {"label": w},
                }
                for w, b in found
            ],
        }
        for name, found in objects.items()
    }


def as_via(root, objects):
    return as_json(root / "via.json", _via_entries(objects))


def as_via_project(root, objects):
    entries = {
        key: entry | {"regions": dict(enumerate(entry["regions"]))}
        for key, entry in _via_entries(objects).items()
    }
    return as_json(root / "via.json", {"_via_settings": {}, "_via_img_metadata": entries})


def as_via_csv(root, objects):
    records = [
        {
            "#filename": entry["filename"],
            "region_count": len(entry["regions"]),
            "region_shape_attributes": region.get("shape_attributes", {}),
            "region_attributes": region.get("region_attributes", {}),
        }
        for entry in _via_entries(objects).values()
        for region in entry["regions"] or [{}]
    ]
    return as_table(root / "via.csv", records)


def as_create_ml(root, objects):
    def annotation(word, box):
        centre = {"x": (box[0] + box[2]) / 2, "y": (box[1] + box[3]) / 2}
        return {"label": word, "coordinates": _sized(box) | centre}

    records = [
        {"imagefilename": f"{name}.jpg", "annotation": [annotation(*one) for one in found]}
        for name, found in objects.items()
    ]
    return as_json(root / "create.json", records)


def _metadata(objects):
    return [
        {
            "file_name": f"images/{name}.jpg",
            "objects": {
                "bbox": [list(_sized(box).values()) for _, box in found],
                "category_id": [7] * len(found),
                "category": [word for word, _ in found],
            },
        }
        for name, found in objects.items()
    ]


def as_hugging_face(root, objects):
    return write(root / "metadata.jsonl", "\n".join(map(json.dumps, _metadata(objects))))


def as_hugging_face_csv(root, objects):
    return as_table(root / "metadata.csv", _metadata(objects))


def told(source):
    assert source.has_boxes
    return [(p.image.stem, p.box, p.labels) for p in source.photos if isinstance(p.image, Path)]


def skipped(source):
    return [f"{p.place}: {p.image}" for p in source.photos if isinstance(p.image, UnreadableObject)]


def expected(objects):
    return [
        (name, box, {"label": word} if word else {})
        for name, found in objects.items()
        for word, box in sorted(found, key=lambda one: one[1]) or [("", None)]
    ]
