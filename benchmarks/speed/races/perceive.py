"""From files to features with the default perceiver, against transformers in float32."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import attrs
import torch
import transformers
from PIL import Image

from benchmarks.speed.inputs import write_photos
from benchmarks.speed.timing import Race, Track
from core import Floats, Registry
from core.types import Json

PHOTOS_A_THREAD, SIZE = 16, 224
SIDE = 2048
"""Of the square matrices whose product shows what this computer can do."""


def races(track: Track) -> Iterator[Race]:
    """The default engine, also against its arithmetic alone."""
    perceiver = _siglip(track, {})
    capable = any(flag.endswith(("vnni", "bf16")) for flag in track.instructions)
    yield (race := _race(track, perceiver, 3.0 if capable else 1.7))
    # Without those instructions torch has no fast low-precision product to compare with.
    precision = perceiver.engine.split()[1] if capable else "float32"
    config = transformers.SiglipVisionConfig.from_pretrained(perceiver.folder)
    yield attrs.evolve(
        race,
        baseline=f"its arithmetic at {precision} matmul speed",
        target=None,
        theirs=_products(precision, race.items * multiplications(config) / SIDE**3),
    )


def engine_races(track: Track) -> Iterator[Race]:
    """What can be chosen in its place. Each is beside the instructions that it needs."""
    for engine, precision, needs in (
        ("onnxruntime", "float32", set()),
        ("onnxruntime", "int8", set()),
        ("openvino", "float32", {"avx2"}),
        ("openvino", "bfloat16", {"avx512_bf16"}),
    ):
        if needs <= set(track.instructions):
            yield _race(track, _siglip(track, {"engine": engine, "precision": precision}), None)


def multiplications(config: Any) -> int:
    """In the matrix products of SigLIP's vision tower, for one photo."""
    tokens, width = (config.image_size // config.patch_size) ** 2, config.hidden_size
    layer = 4 * width + 2 * config.intermediate_size + 2 * tokens
    patches, pooling = 3 * config.patch_size**2, 2 * width
    return int(tokens * width * (patches + config.num_hidden_layers * layer + pooling))


def _siglip(track: Track, settings: Json) -> Any:
    spec = Registry.installed().perceivers["siglip"]
    return spec.create({"size": SIZE, **settings}, device="cpu", progress=track.progress)


def _race(track: Track, perceiver: Any, target: float | None) -> Race:
    paths = write_photos(track.folder, PHOTOS_A_THREAD * track.threads)
    return Race(
        work=f"files to features, {perceiver.engine}",
        baseline="transformers, float32",
        target=target,
        items=len(paths),
        ours=partial(perceiver.perceive, paths),
        theirs=partial(_transformers(perceiver.folder), paths),
    )


def _products(precision: str, count: float) -> Callable[[], object]:
    """As much work as `count` products of square matrices, in torch."""
    right = torch.randint(-99, 99, (SIDE, SIDE)).to(getattr(torch, precision)).T  # The faster way.
    parts = torch.split(torch.ones(round(count * SIDE), SIDE, dtype=right.dtype), SIDE)
    multiply = torch._int_mm if precision == "int8" else torch.mm
    return lambda: [multiply(left, right)[0, 0].item() for left in parts]


def _transformers(folder: Path) -> Callable[[Sequence[Path]], Floats]:
    processor = transformers.AutoImageProcessor.from_pretrained(folder)
    model = transformers.SiglipVisionModel.from_pretrained(folder, dtype=torch.float32)

    @torch.inference_mode()
    def perceive(paths: Sequence[Path]) -> Floats:
        photos = [Image.open(path).convert("RGB") for path in paths]
        features: Floats = model(**processor(photos, return_tensors="pt")).pooler_output.numpy()
        return features

    return perceive
