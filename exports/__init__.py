"""ONNX models of learned words: writing them, and running them.

`Model` needs only onnxruntime and NumPy, so each name is imported when it is first used.
"""

from typing import TYPE_CHECKING, Any

from showtell_lib.startup import NEEDED, public_name

if TYPE_CHECKING:
    from exports.loader import Model, ModelError, gpu_present, open_session, usable_cores
    from exports.selection import require_exportable
    from exports.writer import Report, export_words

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
    "Report": "exports.writer",
    "export_words": "exports.writer",
    "require_exportable": "exports.selection",
}


def __getattr__(name: str) -> Any:
    needs = () if _HOMES.get(name) == "exports.loader" else NEEDED
    return public_name(__name__, name, _HOMES, needs)
