"""A transformers model's preprocessing, as a framing and a normalisation that ONNX can do.

Part of it is in the code of the model's image processor, and not in its files. So the processor is
asked for its settings, and what is made of them is compared with its own work on a test picture.
"""

from pathlib import Path
from typing import Any

import numpy as np
import transformers
from PIL import Image

from core import UsageError
from core.types import Json
from plugins.perceivers.base.transformers_towers import has_text_tower

TOLERANCE = 2.0
"""The mean difference in grey levels that two resizers may have. A shift by a pixel gives more."""

FILTERS = {Image.Resampling.BILINEAR: "bilinear", Image.Resampling.BICUBIC: "bicubic"}


def inspect_model(folder: Path, name: str) -> Json:
    """What `Hf.describe` needs to know, as JSON values."""
    config, _ = transformers.PreTrainedConfig.get_config_dict(folder)
    if config.get("model_type") not in transformers.CONFIG_MAPPING:
        raise UsageError(
            f"{name} is of a type ({config.get('model_type')}) that transformers "
            f"{transformers.__version__} doesn't have, and showtell never runs code that comes "
            "with a model. Upgrade transformers, or choose another model."
        )
    loaded = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)
    if type(loaded) not in transformers.MODEL_MAPPING:
        raise UsageError(f"{name} has no encoder that transformers can load alone. Choose another.")
    processor = transformers.AutoImageProcessor.from_pretrained(folder, trust_remote_code=False)
    picture = _test_picture()
    theirs = np.asarray(processor(picture, return_tensors="pt")["pixel_values"])
    if theirs.ndim != 4 or theirs.shape[:2] != (1, 3):
        raise UsageError(
            f"{name} takes a photo as tiles or patches, and not as one RGB picture. Choose a model "
            "of a fixed resolution."
        )
    facts = {**_geometry(processor, min(theirs.shape[2:])), **_normalisation(processor)}
    patch = getattr(getattr(loaded, "vision_config", loaded), "patch_size", None)
    return {
        **facts,
        "faithful": _difference(facts, picture, theirs[0]) < TOLERANCE,
        "patch": patch if isinstance(patch, int) else 1,
        "text": has_text_tower(transformers.MODEL_MAPPING[type(loaded)]),
    }


def _geometry(processor: Any, size: int) -> Json:
    """`size` is what the network sees, and `resized` what the photo is brought to before a crop."""
    sides = dict(getattr(processor, "size", None) or {})
    shortest = sides.get("shortest_edge")
    fit, resized = ("crop", shortest) if shortest else ("squash", sides.get("height") or size)
    kind = type(processor).__name__
    if kind.startswith("ConvNext") and size >= 384:
        fit = "squash"
    elif share := getattr(processor, "crop_pct", 224 / 256 if kind.startswith("Levit") else None):
        resized = int(resized / share)
    return {
        "size": size,
        "resized": max(size, resized),
        "fit": fit,
        "filter": FILTERS.get(getattr(processor, "resample", None), "bicubic"),  # type: ignore[arg-type]
    }


def _normalisation(processor: Any) -> Json:
    """The mean and deviation of pixels from 0 to 1 that do all its scaling in one step."""
    mean, std = np.zeros(3), np.ones(3)
    if getattr(processor, "do_normalize", False):
        mean, std = mean + processor.image_mean, std * processor.image_std
    if getattr(processor, "include_top", False):  # EfficientNet divides twice.
        std = std * processor.image_std
    scale = 255.0
    if getattr(processor, "do_rescale", False):
        scale *= processor.rescale_factor
        mean = mean + getattr(processor, "rescale_offset", False)
    bgr = bool(getattr(processor, "do_flip_channel_order", False))
    return {"mean": (mean / scale).tolist(), "std": (std / scale).tolist(), "bgr": bgr}


def _difference(facts: Json, picture: Image.Image, theirs: Any) -> float:
    """How far from `theirs`, float32[3, height, width], these facts bring the picture."""
    size, resized = facts["size"], facts["resized"]
    if theirs.shape[1:] != (size, size):
        return np.inf
    width = resized if facts["fit"] == "squash" else resized * picture.width // picture.height
    whole = picture.resize((width, resized), Image.Resampling[facts["filter"].upper()])
    left, top = (width - size) // 2, (resized - size) // 2
    ours = np.asarray(whole)[top : top + size, left : left + size]
    planes = theirs[::-1] if facts["bgr"] else theirs
    return float(
        np.abs(255 * (planes.transpose(1, 2, 0) * facts["std"] + facts["mean"]) - ours).mean()
    )


def _test_picture() -> Image.Image:
    """A smooth landscape picture, in which every place and channel differs."""
    coarse = np.random.default_rng(0).integers(0, 256, (24, 36, 3), np.uint8)
    return Image.fromarray(coarse).resize((600, 400), Image.Resampling.BICUBIC)
