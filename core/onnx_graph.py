"""A small builder of ONNX graphs, and the protocols by which plugins add their nodes to one."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import DTypeLike, NDArray

from core.context import Context

if TYPE_CHECKING:
    import onnx

OPSET = 18
IR_VERSION = 9

Signature = Mapping[str, tuple[DTypeLike, Sequence[int | str]]]
"""Values' names, each with its element type and its axes. A named axis takes any length."""


class Graph:
    """Nodes of opset 18 and their constants. A value is a name, which `op` makes unique."""

    opset = OPSET

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: dict[str, NDArray[Any]] = {}

    def op(self, kind: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        """Add a node with one output, and return that. An array among the inputs is a constant."""
        return self.ops(kind, 1, *inputs, **attributes)[0]

    def ops(
        self, kind: str, count: int, *inputs: str | NDArray[Any], **attributes: Any
    ) -> list[str]:
        """Add a node with `count` outputs, such as TopK, and return them."""
        from onnx import helper

        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        node = f"{kind.lower()}_{len(self.nodes)}"
        outputs = [node, *(f"{node}_{index}" for index in range(1, count))]
        self.nodes.append(helper.make_node(kind, names, outputs, node, **attributes))
        return outputs

    def constant(self, array: NDArray[Any]) -> str:
        name = f"constant_{len(self.constants)}"
        self.constants[name] = np.asarray(array)
        return name

    def name(self, value: str, name: str) -> None:
        """Give `value` a further name, as an output needs."""
        from onnx import helper

        self.nodes.append(helper.make_node("Identity", [value], [name], f"output_{name}"))

    def include(self, model: "onnx.ModelProto", *inputs: str) -> list[str]:
        """Add a whole model of opset 18, such as torch exports, and return its outputs."""
        from onnx import AttributeProto, NodeProto, numpy_helper

        opset = next(used.version for used in model.opset_import if used.domain in ("", "ai.onnx"))
        nested = any(
            attribute.type == AttributeProto.GRAPH
            for node in model.graph.node
            for attribute in node.attribute
        )
        if opset != OPSET or nested or model.functions:
            raise ValueError(f"an included model has opset {OPSET}, and no subgraphs or functions")
        prefix = f"part_{len(self.nodes)}_"
        renamed = dict(zip((given.name for given in model.graph.input), inputs, strict=True))
        renamed[""] = ""  # An optional input or output that is left out.
        for tensor in model.graph.initializer:
            renamed[tensor.name] = self.constant(numpy_helper.to_array(tensor))
        for node in model.graph.node:
            self.nodes.append(
                NodeProto(
                    name=f"{node.op_type.lower()}_{len(self.nodes)}",
                    op_type=node.op_type,
                    domain=node.domain,
                    attribute=node.attribute,
                    input=[renamed.get(name, prefix + name) for name in node.input],
                    output=[renamed.get(name, prefix + name) for name in node.output],
                )
            )
        return [renamed.get(given.name, prefix + given.name) for given in model.graph.output]

    def model(self, inputs: Signature, outputs: Signature) -> "onnx.ModelProto":
        """The graph as a model."""
        from onnx import helper, numpy_helper

        def declare(signature: Signature) -> "list[onnx.ValueInfoProto]":
            return [
                helper.make_tensor_value_info(
                    name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), axes
                )
                for name, (dtype, axes) in signature.items()
            ]

        domains = {node.domain: 1 for node in self.nodes} | {"": OPSET}
        model = helper.make_model(
            helper.make_graph(self.nodes, "showtell", declare(inputs), declare(outputs)),
            opset_imports=[helper.make_opsetid(*used) for used in domains.items()],
            ir_version=IR_VERSION,
            producer_name="showtell",
        )
        # Added one at a time, because the helpers above would copy them all twice.
        for name, array in self.constants.items():
            model.graph.initializer.append(numpy_helper.from_array(array, name))
        return model


@runtime_checkable
class Exportable(Protocol):
    def to_onnx(self, graph: Graph, features: str, words: Sequence[str], context: Context) -> str:
        """Add what `score` does: from `features` [n, dim] to the returned scores [n, words]."""


@runtime_checkable
class ExportablePerceiver(Protocol):
    def to_onnx(self, graph: Graph, images: str) -> str:
        """Add what `perceive` does: from uint8[n, height, width, 3] to the returned [n, dim]."""
