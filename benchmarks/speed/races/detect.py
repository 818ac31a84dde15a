"""From files to named boxes, against OWL-ViT in transformers."""

import csv
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch
import transformers
from PIL import Image
from torchvision.ops import box_convert, nms

from benchmarks.speed.inputs import make_new, write_photos
from benchmarks.speed.timing import Race, Track
from core import Progress, Registry
from core.boxes import SAME_OBJECT
from showtell import Vocabulary

PHOTOS_A_THREAD = 4
WORDS = {"this": (40, 40, 240, 200), "that": (320, 200, 560, 440)}


def races(track: Track) -> Iterator[Race]:
    """Both sides have their model loaded, and the baseline has its words' features ready."""
    taught = write_photos(track.folder / "taught", 2, seed=1)
    rows = [(path, word, *box) for path in taught for word, box in WORDS.items()]
    with (sheet := track.folder / "boxes.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("image", "label", "x0", "y0", "x1", "y1"), *rows])
    words = Vocabulary(track.folder / "a.words", device="cpu", progress=Progress())
    words.teach(sheet)
    owl: Any = Registry.installed().perceivers["owl"].create(device="cpu")
    paths = write_photos(track.folder / "new", PHOTOS_A_THREAD * track.threads)
    yield Race(
        work=f"detect: files to boxes, {owl.engine}",
        baseline="transformers, float32",
        target=None,
        items=len(paths),
        ours=lambda: list(words.detect(make_new(paths))),
        theirs=partial(_transformers(owl.folder), paths),
    )


def _transformers(folder: Path) -> Callable[[Sequence[Path]], object]:
    processor = transformers.AutoImageProcessor.from_pretrained(folder)
    model = transformers.OwlViTForObjectDetection.from_pretrained(folder, dtype=torch.float32)
    queries = torch.ones(1, len(WORDS), model.config.projection_dim)

    @torch.inference_mode()
    def boxes(path: Path) -> object:
        pixels = processor(Image.open(path).convert("RGB"), return_tensors="pt").pixel_values
        grid = model.image_embedder(pixels)[0]
        corners = box_convert(model.box_predictor(grid.flatten(1, 2), grid)[0], "cxcywh", "xyxy")
        scores, words = model.class_predictor(grid.flatten(1, 2), queries)[0][0].max(dim=1)
        kept = nms(corners, scores, SAME_OBJECT)
        return corners[kept], words[kept]

    return lambda paths: list(map(boxes, paths))
