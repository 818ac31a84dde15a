"""ONNX models of learned words: writing them, and running them.

`Model` needs only onnxruntime and NumPy, so each name is imported when it is first used. What
puts words into a graph is the product's, and is reached by name.
"""

from typing import TYPE_CHECKING, Any

from showtell_lib.startup import NEEDED, public_name

if TYPE_CHECKING:
    from exports.loader import Model, ModelError, gpu_present, open_session, usable_cores

__all__ = [
    "Model",
    "ModelError",
    "Report",
    "export_words",
    "gpu_present",
    "open_session",
    "require_exportable",
    "usable_cores",
]

_HOMES = dict.fromkeys(__all__, "exports.loader") | {
    "Report": "showtell.words.outputs.onnx.export",
    "export_words": "showtell.words.outputs.onnx.export",
    "require_exportable": "showtell.words.outputs.onnx.selection",
}


def __getattr__(name: str) -> Any:
    needs = () if _HOMES.get(name) == "exports.loader" else NEEDED
    return public_name(__name__, name, _HOMES, needs)
