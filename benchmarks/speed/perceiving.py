"""From files to features with `siglip`, against transformers' processor and model in float32."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

import torch
import transformers
from PIL import Image

from benchmarks.speed.race import Race, Track
from benchmarks.speed.stock import write_photos
from core import Floats, Registry

PHOTOS, SIZE = 32, 112


def races(track: Track) -> Iterator[Race]:
    paths = write_photos(track.folder, PHOTOS)
    spec = Registry.installed().perceivers["siglip"]
    baseline = None
    for precision, target in _targets().items():
        settings = {"size": SIZE, "precision": precision}
        perceiver = spec.create(settings, device="cpu", progress=track.progress)
        perceiver.perceive(paths[:1])  # Downloading, exporting and loading are not timed.
        baseline = baseline or _transformers(perceiver.settings.model)
        yield Race(
            work=f"files to features, {perceiver.engine}",
            baseline="transformers, float32",
            target=target,
            items=len(paths),
            ours=partial(perceiver.perceive, paths),
            theirs=partial(baseline, paths),
        )


def _targets() -> dict[str, float | None]:
    """A lower precision has a target only on a CPU with instructions for it."""
    flags = ""
    with suppress(OSError):
        flags = Path("/proc/cpuinfo").read_text()
    targets = {"float32": 2.0, "int8": 4.0 if "vnni" in flags else None}
    return {**targets, "bfloat16": 4.0} if "bf16" in flags else targets


def _transformers(name: str) -> Callable[[Sequence[Path]], Floats]:
    transformers.utils.logging.set_verbosity_error()
    transformers.utils.logging.disable_progress_bar()
    side = {"height": SIZE, "width": SIZE}
    processor = transformers.AutoImageProcessor.from_pretrained(name, local_files_only=True)
    model = transformers.AutoModel.from_pretrained(name, dtype=torch.float32, local_files_only=True)

    @torch.inference_mode()
    def perceive(paths: Sequence[Path]) -> Floats:
        photos = [Image.open(path).convert("RGB") for path in paths]
        pixels = processor(photos, size=side, return_tensors="pt")
        output = model.get_image_features(**pixels, interpolate_pos_encoding=True)
        features: Floats = output.pooler_output.numpy()
        return features

    return perceive
