"""The limit that arithmetic sets: large products of matrices, in the library that is fastest."""

from collections.abc import Callable
from timeit import repeat

import numpy as np
import torch

from core import Graph
from exports import open_session

SIDE = 1024


def products(precision: str, multiplications: float) -> Callable[[], object]:
    """So much work. On some processors torch's product is far from the best."""
    whole = precision == "int8"
    matrix = np.random.default_rng(0).integers(-60, 60, (SIDE, SIDE)).astype("i1" if whole else "f")
    square = torch.from_numpy(matrix).to(getattr(torch, precision))
    multiply = torch._int_mm if whole else torch.mm
    ways: list[Callable[[], object]] = [lambda: multiply(square, square.T)]
    if precision != "bfloat16":
        graph, rows = Graph(), matrix.view("u1") if whole else matrix
        graph.name(graph.op("MatMulInteger" if whole else "MatMul", "x", matrix), "y")
        kinds = {"x": (rows.dtype.type, [SIDE, SIDE])}, {"y": ("i4" if whole else "f", [SIDE] * 2)}
        session = open_session(graph.model(*kinds).SerializeToString())
        ways.append(lambda: session.run(None, {"x": rows}))
    best = min(ways, key=lambda way: min(repeat(way, number=1, repeat=3)))
    return lambda: [best() is None for _ in range(round(multiplications / SIDE**3))]
