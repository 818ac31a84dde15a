"""Choosing between the CPU and a GPU."""

from typing import TYPE_CHECKING

from core.errors import ShowtellError
from core.types import Device
from exports.loader import gpu_present

if TYPE_CHECKING:
    import torch


def torch_device(device: Device) -> "torch.device":
    """Where torch should work. `auto` takes CUDA if it is there, and `cuda` insists on it."""
    import torch

    if wants_cuda(device) and torch.cuda.is_available():
        return torch.device("cuda")
    if device == "cuda":
        cause = (
            "was built without CUDA"
            if torch.version.cuda is None
            else f"needs a driver for CUDA {torch.version.cuda}"
        )
        raise ShowtellError(
            f"CUDA was asked for, but torch {torch.__version__} {cause}. Install a build of torch "
            "that suits the GPU's driver, or use --device cpu."
        )
    return torch.device("cpu")


def wants_cuda(device: Device) -> bool:
    """Whether work should go to a GPU. It imports nothing heavy, so it can be asked early."""
    if device == "cuda" and not gpu_present():
        raise ShowtellError(
            "CUDA was asked for, but no NVIDIA GPU with a driver was found. Check `nvidia-smi` "
            "and CUDA_VISIBLE_DEVICES, or use --device cpu."
        )
    return device != "cpu" and gpu_present()
