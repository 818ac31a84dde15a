"""Running an exported model."""

import os
from pathlib import Path
from typing import Any


class ModelError(Exception):
    """A model that cannot be opened or run."""


def open_session(model: Path | bytes, device: str = "cpu", *, threads: int | None = None) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    limit = os.environ.get("OMP_NUM_THREADS", "")
    options.intra_op_num_threads = threads or (int(limit) if limit.isdigit() else 0)
    try:
        return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    except Exception as error:
        raise ModelError(str(error)) from error
