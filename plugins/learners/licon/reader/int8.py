"""A torch model's linear layers in 8-bit integers, for a CPU.

A few of a language model's features are far larger than the rest, and rounding to their scale would
erase the others. So inputs and weights are first turned by the same Hadamard rotation, which leaves
their product as it was and spreads the large features out, as in QuaRot (Ashkboos et al., 2024).
Each token then has its own scale, so its result does not depend on the others in its batch.
"""

import math
from functools import cache
from typing import Any

import numpy as np
import torch

from core import Graph
from exports import open_session

BLOCK = 64
"""How many features are rotated together."""
WEIGHT_LEVELS = 63
"""Without VNNI, x86 adds two products in 16 bits, and larger weights could overflow them."""
INPUT_LEVELS = 127


class Int8Linear(torch.nn.Module):
    def __init__(self, layer: torch.nn.Linear) -> None:
        super().__init__()
        self.rotation = _hadamard(math.gcd(layer.in_features, BLOCK))
        levels, scale = self._rounded(layer.weight.detach().float(), WEIGHT_LEVELS)
        self.levels = levels.to(torch.int8).T.contiguous().numpy()  # [inputs, outputs]
        self.scale, self.bias = scale.T, layer.bias

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        levels, scale = self._rounded(inputs.flatten(end_dim=-2), INPUT_LEVELS)
        given = {"rows": levels.add_(128).to(torch.uint8).numpy(), "weights": self.levels}
        product = torch.from_numpy(_product().run(None, given)[0])
        outputs = product.float().mul_(scale).mul_(self.scale)
        if self.bias is not None:
            outputs += self.bias
        return outputs.view(*inputs.shape[:-1], -1)

    def _rounded(self, rows: torch.Tensor, most: int) -> tuple[torch.Tensor, torch.Tensor]:
        """Whole numbers within ±`most` and a scale for each row, after the rotation."""
        turned = (rows.reshape(-1, len(self.rotation)) @ self.rotation).view(rows.shape)
        scale = turned.abs().amax(dim=1, keepdim=True).clamp_min(1e-30) / most
        return turned.div_(scale).round_(), scale


def use_int8(model: Any) -> int:
    """Replace the linear layers but the last, which gives the logits, and count them."""
    head = model.get_output_embeddings()
    names = [
        n for n, own in model.named_modules() if type(own) is torch.nn.Linear and own is not head
    ]
    for name in names:
        model.set_submodule(name, Int8Linear(model.get_submodule(name)))
    return len(names)


@cache
def _hadamard(size: int) -> torch.Tensor:
    from scipy.linalg import hadamard

    return torch.tensor(hadamard(size) / math.sqrt(size), dtype=torch.float32)


@cache
def _product() -> Any:
    """(rows − 128) @ weights. torch's own integer product is slow without VNNI."""
    graph = Graph()
    graph.name(graph.op("MatMulInteger", "rows", "weights", np.array(128, np.uint8)), "product")
    model = graph.model(
        {"rows": (np.uint8, ["n", "inputs"]), "weights": (np.int8, ["inputs", "outputs"])},
        {"product": (np.int32, ["n", "outputs"])},
    )
    return open_session(model.SerializeToString())
