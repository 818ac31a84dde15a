"""ONNX models of learned words: writing them, and running them.

`Model` needs only onnxruntime and NumPy, so the rest is imported when it is first used.
"""

import importlib
from typing import TYPE_CHECKING, Any

from exports.loader import Model, ModelError, gpu_present, open_session, usable_cores

if TYPE_CHECKING:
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

_HOMES = {"Report": "writer", "export_words": "writer", "require_exportable": "selection"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'exports' has no attribute {name!r}")
    return getattr(importlib.import_module(f"exports.{_HOMES[name]}"), name)
