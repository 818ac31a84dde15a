"""Muon (Jordan et al., 2024), for the warm start.

torch's own works in bfloat16, which most processors are slow at.
"""

from collections.abc import Collection, Iterable

import torch
from torch import Tensor

MOMENTUM = 0.95
SIZE = 0.6
"""The root mean square of a matrix's update, in learning rates."""


class Muon(torch.optim.AdamW):
    """`matrices` follow their orthogonalised momentum, and the other parameters Adam."""

    def __init__(self, parameters: Iterable[Tensor], matrices: Collection[Tensor]) -> None:
        super().__init__([{"params": list(parameters), "pace": 1.0}], weight_decay=0, fused=True)
        self.matrices = matrices

    @torch.no_grad()
    def step(self) -> None:  # type: ignore[override]
        rate = self.param_groups[0]["lr"]
        for matrix in self.matrices:
            if (gradient := matrix.grad) is not None:
                state = self.state[matrix]
                if not state:  # Adam takes back no state without a step.
                    state.update(step=torch.zeros(()), momentum=torch.zeros_like(matrix))
                ahead = gradient.lerp(state["momentum"].lerp_(gradient, 1 - MOMENTUM), MOMENTUM)
                matrix.sub_(orthogonalised(ahead), alpha=rate * SIZE * max(matrix.shape) ** 0.5)
                matrix.grad = None
        super().step()


def orthogonalised(matrix: Tensor) -> Tensor:
    """The same singular vectors, with singular values near 1, by Newton-Schulz iteration."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(4):
        gram = matrix @ matrix.T
        polynomial = torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        matrix = torch.addmm(matrix, polynomial, matrix, beta=3.4445)
    return matrix
