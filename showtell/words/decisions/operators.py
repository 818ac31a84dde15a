"""ONNX operators in NumPy, so that decisions are written once for `tag` and for the graph."""

from collections.abc import Callable
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

Value: TypeAlias = Any
"""An array in NumPy, and a value's name in a graph."""

FLOAT, BOOL = 1, 9
"""ONNX's numbers for the types."""


class Arithmetic(Protocol):
    """`core.Graph`, or `InNumpy`."""

    def op(self, kind: str, *inputs: Value, **attributes: Any) -> Value: ...


class InNumpy:
    """Computes in float64, which keeps a photo's answers from depending on its batch mates."""

    def op(self, kind: str, *inputs: NDArray[Any], **attributes: Any) -> NDArray[Any]:
        wide = (a.astype(np.float64) if a.dtype == np.float32 else a for a in inputs)
        return _OPERATORS[kind](*wide, **attributes)


class InFloat32:
    """For gates. They take nearly all the time, and give only a yes or a no, as an export's do."""

    def op(self, kind: str, *inputs: NDArray[Any], **attributes: Any) -> NDArray[Any]:
        return _OPERATORS[kind](*inputs, **attributes)


def softmax(logits: NDArray[Any], axis: int) -> NDArray[Any]:
    powers = np.exp(logits - logits.max(axis=axis, keepdims=True))
    shares: NDArray[Any] = powers / powers.sum(axis=axis, keepdims=True)
    return shares


def hardmax(do: Arithmetic, values: Value, columns: int) -> Value:
    """[n, columns], with 1 at each row's first highest value. `Hardmax` has no CUDA kernel."""
    highest = do.op("ArgMax", values, axis=1)
    return do.op("Cast", do.op("Equal", highest, np.arange(columns, dtype=np.int64)), to=FLOAT)


_OPERATORS: dict[str, Callable[..., NDArray[Any]]] = {
    "Add": np.add,
    "And": np.logical_and,
    "ArgMax": lambda x, axis: x.argmax(axis, keepdims=True),
    "Cast": lambda x, to: x.astype({FLOAT: np.float64, BOOL: np.bool_}[to]),
    "Concat": lambda *parts, axis: np.concatenate(parts, axis),
    "Div": np.divide,
    "Equal": np.equal,
    "Gather": np.take,
    "GreaterOrEqual": np.greater_equal,
    "MatMul": np.matmul,
    "Max": np.maximum,
    "Mul": np.multiply,
    "Not": np.logical_not,
    "Or": np.logical_or,
    "ReduceL2": lambda rows, _columns: np.sqrt(np.vecdot(rows, rows))[:, None],
    "ReduceMax": lambda x, axes, keepdims=1: x.max(tuple(axes), keepdims=bool(keepdims)),
    "Softmax": softmax,
    "Sqrt": np.sqrt,
    "Sub": np.subtract,
}
