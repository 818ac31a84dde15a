"""Choosing between the CPU and a GPU."""

import warnings
from typing import TYPE_CHECKING

from core import ShowtellError
from core.types import Device
from exports import gpu_present

if TYPE_CHECKING:
    import torch


def torch_device(device: Device) -> "torch.device":
    """Where torch should work. `auto` takes CUDA if it is there, and `cuda` insists on it."""
    import torch

    if not wants_cuda(device):
        return torch.device("cpu")
    if torch.cuda.is_available():
        return torch.device("cuda")
    needs = torch.version.cuda
    cause = f"needs a driver for CUDA {needs}" if needs else "was built without CUDA"
    problem = f"torch {torch.__version__} {cause}. Install a build that suits the GPU's driver"
    if device == "cuda":
        raise ShowtellError(f"CUDA was asked for, but {problem}, or use --device cpu.")
    warnings.warn(f"Running on the CPU, because {problem}.", stacklevel=1)
    return torch.device("cpu")


def wants_cuda(device: Device) -> bool:
    """Whether work should go to a GPU. It imports nothing heavy, so it can be asked early."""
    if device == "cuda" and not gpu_present():
        raise ShowtellError(
            "CUDA was asked for, but no NVIDIA GPU with a driver was found. Check `nvidia-smi` "
            "and CUDA_VISIBLE_DEVICES, or use --device cpu."
        )
    return device != "cpu" and gpu_present()
