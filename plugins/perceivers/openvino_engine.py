"""Running an exported image network in OpenVINO, in bfloat16 or int8."""

import os
import sys
from collections.abc import Callable
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from core import Floats, ShowtellError, first_line
from core.types import Pixels

CONVERTER = "openvino.tools.ovc"


def installed() -> bool:
    return find_spec("openvino") is not None


@cache
def library() -> Any:
    """The openvino module, without its converter, whose import reports to Intel."""
    kept_out = CONVERTER not in sys.modules
    if kept_out:
        sys.modules[CONVERTER] = None  # type: ignore[assignment]
    try:
        import openvino
    except ImportError as error:
        raise ShowtellError(
            f"OpenVINO cannot be imported ({first_line(error)}). Run `pip install openvino`, or "
            "set the perceiver's engine=onnxruntime."
        ) from error
    finally:
        if kept_out:
            del sys.modules[CONVERTER]
    return openvino


@cache
def _core() -> Any:
    return library().Core()


def has_bfloat16() -> bool:
    return "BF16" in _core().get_property("CPU", "OPTIMIZATION_CAPABILITIES")


def processor() -> list[str]:
    """What decides the kernels that OpenVINO picks."""
    return [
        library().__version__,
        _core().get_property("CPU", "FULL_DEVICE_NAME"),
        *_core().get_property("CPU", "OPTIMIZATION_CAPABILITIES"),
        os.environ.get("ONEDNN_MAX_CPU_ISA", ""),
    ]


def start(path: Path, size: int, precision: str, streams: int) -> Callable[[Pixels], Floats]:
    """A function that runs the network on one framed photo. `streams` threads may call it at once.

    Each photo has one core to itself, so its features cannot depend on other photos or on the
    number of cores, and no thread waits for another inside a layer.
    """
    options = {
        "INFERENCE_PRECISION_HINT": "bf16" if precision != "float32" and has_bfloat16() else "f32",
        "NUM_STREAMS": streams,
        "INFERENCE_NUM_THREADS": streams,
        "ENABLE_CPU_PINNING": False,
    }
    try:
        model = _core().read_model(path)
        model.reshape([1, 3, size, size])
        compiled = _core().compile_model(model, "CPU", options)
    except RuntimeError as error:
        raise ShowtellError(
            f"OpenVINO cannot run this network ({str(error).strip().splitlines()[-1][:200]}). Set "
            "the perceiver's engine=onnxruntime."
        ) from error
    idle: SimpleQueue[Any] = SimpleQueue()
    for _ in range(streams):
        idle.put(compiled.create_infer_request())

    def run(squares: Pixels) -> Floats:
        request = idle.get()
        try:
            request.start_async([squares])
            request.wait()
            features: Floats = request.get_output_tensor().data.copy()
            return features
        finally:
            idle.put(request)

    return run
