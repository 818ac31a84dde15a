"""A tiny data set in the published layout of MIT-States."""

import torch
from PIL import Image

from tests.pictures import picture

METADATA = "metadata_compositional-split-natural.t7"
PAIRS = {
    "train": [
        "old car", "old hat", "orange hat", "orange orange", "Faux.Fur orange", "Faux.Fur car",
    ],
    "val": ["old hat", "Faux.Fur hat"],
    "test": ["old car", "old orange", "orange car"],
}  # fmt: skip


def write_czsl(folder, **changed):
    (lists := folder / "compositional-split-natural").mkdir(parents=True)
    records = [
        {"image": "absent.png", "attr": "NA", "obj": "car", "set": "train"},
        {"image": "absent.png", "attr": "old", "obj": "car", "set": "NA"},
        {"image": "absent.png", "attr": "rusty", "obj": "car", "set": "test"},
    ]
    for split, pairs in (PAIRS | changed).items():
        (lists / f"{split}_pairs.txt").write_text("\n".join(pairs) + "\n")
        for attr, obj in (pair.split() for pair in pairs for _ in range(2)):
            image = f"{attr}_{obj}/{split}{len(records)}.png"
            (path := folder / "images" / image).parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(picture(8, 8, len(records))).save(path)
            records.append({"image": image, "attr": attr, "obj": obj, "set": split, "_image": ""})
    torch.save(records, folder / METADATA)
