"""A small builder of ONNX graphs, which a learner's `to_onnx` adds its nodes to."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import onnx

    from core.context import Context

OPSET = 18


class Graph:
    """Nodes of opset 18 and their constants. A value is a name, which `op` makes unique."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: dict[str, NDArray[Any]] = {}

    def op(self, kind: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        """Add a node with one output, and return that. An array among the inputs is a constant."""
        from onnx import helper

        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        output = f"{kind.lower()}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, names, [output], output, **attributes))
        return output

    def constant(self, array: NDArray[Any]) -> str:
        name = f"constant_{len(self.constants)}"
        self.constants[name] = np.asarray(array)
        return name


@runtime_checkable
class Exportable(Protocol):
    def to_onnx(self, graph: Graph, features: str, words: Sequence[str], context: "Context") -> str:
        """Add what `score` does: from `features` [n, dim] to the returned scores [n, words]."""
