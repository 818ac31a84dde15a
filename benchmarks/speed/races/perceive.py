"""From files to features with the default perceiver, against stock ways of doing so."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import attrs
import torch
import transformers
from PIL import Image

from benchmarks.speed.inputs import write_photos
from benchmarks.speed.products import products
from benchmarks.speed.timing import Race, Track
from core import Floats, Registry
from core.types import Json

PHOTOS_A_THREAD, SIZE, PHONE = 16, 224, 4032


def races(track: Track) -> Iterator[Race]:
    """The default engine, also on a phone's photos, and against its arithmetic alone."""
    perceiver = _siglip(track, {})
    capable = any(flag.endswith(("vnni", "bf16")) for flag in track.instructions)
    stock = "transformers, float32", _transformers(perceiver.folder)
    yield (race := _race(track, perceiver, *stock, 3.0 if capable else 1.7))
    precision = perceiver.engine.split()[1]
    config = transformers.SiglipVisionConfig.from_pretrained(perceiver.folder)
    yield attrs.evolve(
        race,
        baseline=f"its arithmetic at {precision} matmul speed",
        target=0.85,
        theirs=products(precision, race.items * multiplications(config)),
    )
    yield _race(track, perceiver, *stock, None, PHONE)


def engine_races(track: Track) -> Iterator[Race]:
    """Against the plain export. OpenVINO runs it in bfloat16 where it can, as it does by itself."""
    default = _siglip(track, {})
    for engine in ("onnxruntime", "openvino")[: 1 + ("avx2" in track.instructions)]:
        peer = _siglip(track, {"engine": engine})
        yield _race(track, default, f"the plain export, {peer.engine}", peer.perceive, 1.0)


def multiplications(config: Any) -> int:
    """In the matrix products of SigLIP's vision tower, for one photo."""
    tokens, width = (config.image_size // config.patch_size) ** 2, config.hidden_size
    layer = 4 * width + 2 * config.intermediate_size + 2 * tokens
    patches, pooling = 3 * config.patch_size**2, 2 * width
    return int(tokens * width * (patches + config.num_hidden_layers * layer + pooling))


def _siglip(track: Track, settings: Json) -> Any:
    spec = Registry.installed().perceivers["siglip"]
    return spec.create({"size": SIZE, **settings}, device="cpu", progress=track.progress)


def _race(
    track: Track, ours: Any, baseline: str, theirs: Any, target: float | None, side: int = 640
) -> Race:
    paths = write_photos(track.folder / str(side), PHOTOS_A_THREAD * track.threads, side=side)
    return Race(
        work=f"files of {side} px to features, {ours.engine}",
        baseline=baseline,
        target=target,
        items=len(paths),
        ours=partial(ours.perceive, paths),
        theirs=partial(theirs, paths),
    )


def _transformers(folder: Path) -> Callable[[Sequence[Path]], Floats]:
    processor = transformers.AutoImageProcessor.from_pretrained(folder)
    model = transformers.SiglipVisionModel.from_pretrained(folder, dtype=torch.float32)

    @torch.inference_mode()
    def perceive(paths: Sequence[Path]) -> Floats:
        photos = [Image.open(path).convert("RGB") for path in paths]
        features: Floats = model(**processor(photos, return_tensors="pt")).pooler_output.numpy()
        return features

    return perceive
