"""Choosing between the CPU and a GPU."""

import warnings
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from core import Floats, ShowtellError, first_line
from core.types import Device
from exports import gpu_present

if TYPE_CHECKING:
    import torch

TOLERANCE = 0.01
"""For a GPU's answer to the probe, whose values are near 1. TF32 stays well within it."""


def torch_device(device: Device) -> "torch.device":
    """Where torch should work. `auto` takes CUDA if it is there, and `cuda` insists on it."""
    import torch

    if not wants_cuda(device):
        return torch.device("cpu")
    needs = torch.version.cuda
    cause: str | None = f"needs a driver for CUDA {needs}" if needs else "was built without CUDA"
    if torch.cuda.is_available() and (cause := _gpu_fault()) is None:
        return torch.device("cuda")
    problem = f"torch {torch.__version__} {cause}. Install a build that suits the GPU's driver"
    if device == "cuda":
        raise ShowtellError(f"CUDA was asked for, but {problem}, or use --device cpu.")
    warnings.warn(f"Running on the CPU, because {problem}.", stacklevel=1)
    return torch.device("cpu")


@cache
def _gpu_fault() -> str | None:
    """torch only counts GPUs, and may have no kernels for the one that it finds."""
    try:
        given = _probe("cuda")
    except RuntimeError as error:
        return f"cannot compute on this GPU ({first_line(error)})"
    if not np.allclose(given, _probe("cpu"), rtol=0, atol=TOLERANCE):
        return "answers a probe otherwise on this GPU than on the CPU"
    return None


def _probe(place: str) -> Floats:
    """The kinds of layer that our networks are made of."""
    import torch
    from torch.nn import functional

    values = torch.linspace(0, 999, 16**3).sin().view(1, 16, 16, 16).to(place)
    tokens = functional.conv2d(values, values.view(16, 16, 4, 4)).flatten(2)
    tokens = functional.gelu(functional.layer_norm(tokens, tokens.shape[-1:]))
    answer: Floats = ((tokens @ tokens.mT / 169).softmax(dim=-1) @ tokens).cpu().numpy()
    return answer


def has_bfloat16(device: "torch.device") -> bool:
    """Whether it is a CPU with instructions for it. On any other, bfloat16 is the slower."""
    import torch

    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def wants_cuda(device: Device) -> bool:
    """Whether work should go to a GPU. It imports nothing heavy, so it can be asked early."""
    if device == "cuda" and not gpu_present():
        raise ShowtellError(
            "CUDA was asked for, but no NVIDIA GPU with a driver was found. Check `nvidia-smi` "
            "and CUDA_VISIBLE_DEVICES, or use --device cpu."
        )
    return device != "cpu" and gpu_present()
