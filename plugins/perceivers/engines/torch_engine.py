"""Running an image network in torch, and exporting it from there."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from core import Graph
from core.types import Device, Floats, Pixels
from plugins.support.devices import torch_device


class FromPixels(nn.Module):
    """A network behind its normalisation: uint8[n, 3, size, size] to float32[n, dim]."""

    def __init__(self, network: nn.Module, mean: Sequence[float], std: Sequence[float]) -> None:
        super().__init__()
        self.network = network
        self.mean = nn.Buffer(255 * torch.tensor(mean, dtype=torch.float32).view(-1, 1, 1))
        self.std = nn.Buffer(255 * torch.tensor(std, dtype=torch.float32).view(-1, 1, 1))

    def forward(self, squares: Tensor) -> Tensor:
        features: Tensor = self.network((squares.float() - self.mean) / self.std)
        return features


class Calling(nn.Module):
    """One method of a model, as a network of its own."""

    def __init__(self, model: nn.Module, method: str, **options: object) -> None:
        super().__init__()
        self.model, self.method, self.options = model, method, options

    def forward(self, pixels: Tensor) -> Tensor:
        features: Tensor = getattr(self.model, self.method)(pixels, **self.options)
        return features


def start(network: nn.Module, device: Device, precision: str) -> Callable[[Pixels], Floats]:
    """A function that runs `network` on framed photos."""
    place = torch_device(device)
    network = network.to(place)

    def run(squares: Pixels) -> Floats:
        with (
            torch.inference_mode(),
            torch.autocast(place.type, torch.bfloat16, enabled=precision == "bfloat16"),
            # By default, cuDNN's convolutions keep only ten bits of a float32.
            torch.backends.cudnn.flags(enabled=True, allow_tf32=False),
        ):
            features: Floats = network(torch.from_numpy(squares).to(place)).float().cpu().numpy()
        return features

    return run


def export(network: nn.Module, size: int, path: Path) -> None:
    """Write `network` to `path`, and its weights beside it, where they can be memory-mapped."""
    example = torch.zeros(2, 3, size, size, dtype=torch.uint8)  # A batch of one would be fixed.
    with torch.no_grad():
        program = torch.onnx.export(
            network,
            (example,),
            input_names=["squares"],
            output_names=["features"],
            opset_version=Graph.opset,
            dynamic_shapes=({0: "n"},),
            custom_translation_table={torch.ops.aten.gelu.default: _gelu},
            verbose=False,
        )
    assert program is not None
    program.save(path, external_data=True)


def _gelu(x: Any, approximate: str = "none") -> Any:
    """GELU, spelled in the order that onnxruntime recognises and fuses into one kernel."""
    from onnxscript import opset18 as op

    half = op.Mul(x, 0.5)
    if approximate == "tanh":
        cubic = op.Add(x, op.Mul(op.Pow(x, 3.0), 0.044715))
        return op.Mul(half, op.Add(op.Tanh(op.Mul(cubic, math.sqrt(2 / math.pi))), 1.0))
    return op.Mul(half, op.Add(op.Erf(op.Div(x, math.sqrt(2))), 1.0))
