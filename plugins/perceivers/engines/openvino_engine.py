"""Running an exported image network in OpenVINO, in bfloat16 or int8."""

import io
import os
import platform
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import numpy as np

from core import Floats, ShowtellError, first_line
from core.files import cache_folder, write_whole
from core.types import Pixels
from plugins.support.cache import json_digest, remembered, remembered_digest

CONVERTER = "openvino.tools.ovc"
SMALL_SIDE = 128


class Unsupported(ShowtellError):
    """A network that OpenVINO cannot compile."""


def suits() -> bool:
    """Whether it is installed, on the kind of processor that its fast kernels are written for."""
    return platform.machine().lower() in ("x86_64", "amd64") and find_spec("openvino") is not None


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


@cache
def has_fast_int8() -> bool:
    """Whether it picks its blocked kernel for 8-bit products, for which it wants VNNI or AVX-512.

    Its other kernel is slower than float32, and no property says which it will use.
    """
    ops, side = library().opset13, 64
    given = ops.parameter([side, side], np.float32)
    ends = np.array([0, 1, 0, 1], np.float32)
    weights = ops.convert(ops.constant(np.eye(side, dtype=np.int8)), np.float32)
    product = ops.matmul(
        ops.fake_quantize(given, *ends, 256), ops.multiply(weights, np.float32(0.5)), False, False
    )
    compiled = _core().compile_model(library().Model([product], [given]), "CPU")
    kernels = [
        layer.get_rt_info()["primitiveType"].astype(str)
        for layer in compiled.get_runtime_model().get_ops()
    ]
    return any(re.fullmatch(r"brgemm_\w+_[iu]8", kernel.lower()) for kernel in kernels)


def processor() -> list[str]:
    """What decides the kernels that OpenVINO picks. Asking it is slow, so Linux keeps a note."""
    try:
        facts = re.findall(r"(?m)^(?:model name|flags).*", Path("/proc/cpuinfo").read_text())[:2]
        installed = Path(getattr(find_spec("openvino"), "origin", "")).stat().st_ctime_ns
    except OSError:
        return _processor()
    key = json_digest([facts, installed, os.environ.get("ONEDNN_MAX_CPU_ISA", "")])[:24]
    note = remembered(cache_folder("engines", key), lambda: "\n".join(_processor()).encode())
    return note.decode().split("\n")


def _processor() -> list[str]:
    return [
        library().__version__,
        _core().get_property("CPU", "FULL_DEVICE_NAME"),
        *_core().get_property("CPU", "OPTIMIZATION_CAPABILITIES"),
        os.environ.get("ONEDNN_MAX_CPU_ISA", ""),
    ]


def photos_a_call(size: int, precision: str) -> int:
    """A small picture alone has too little arithmetic to hide the reading of wide weights."""
    return 4 if size <= SMALL_SIDE and precision != "int8" else 1


def start(path: Path, size: int, precision: str, streams: int) -> Callable[[Pixels], Floats]:
    """A function that runs the network on up to `photos_a_call` framed photos.

    `streams` threads may call it at once. Each call has one core and has one shape, so a
    photo's features cannot depend on the number of photos or of cores, and no thread waits for
    another inside a layer.
    """
    halved = precision != "float32" and has_bfloat16()
    if precision == "bfloat16" and not halved:
        raise ShowtellError(
            "This processor has no bfloat16 instructions, which OpenVINO needs for that precision. "
            "Set the perceiver's precision=auto."
        )
    options: dict[str, object] = {
        "INFERENCE_PRECISION_HINT": "bf16" if halved else "f32",
        "NUM_STREAMS": streams,
        "INFERENCE_NUM_THREADS": streams,
        "ENABLE_CPU_PINNING": False,
    }
    shape = [photos_a_call(size, precision), 3, size, size]
    try:
        stored = np.memmap(_compiled(path, shape, options), np.uint8, mode="c")
        tensor = library().Tensor(stored, shared_memory=True)
        return _Streams(_core().import_model(tensor, "CPU", options), streams, (stored, tensor))
    except RuntimeError as error:
        raise Unsupported(
            f"OpenVINO cannot run this network ({str(error).strip().splitlines()[-1][:200]}). Set "
            "the perceiver's engine=onnxruntime."
        ) from error


class _Streams:
    def __init__(self, network: Any, count: int, weights: object) -> None:
        self._idle: SimpleQueue[Any] = SimpleQueue()
        for _ in range(count):
            request = network.create_infer_request()
            request.get_input_tensor().data.fill(0)
            self._idle.put(request)
        self._weights = weights  # OpenVINO reads them in place, and keeps no hold on them.

    def __call__(self, squares: Pixels) -> Floats:
        request = self._idle.get()
        try:
            request.get_input_tensor().data[: len(squares)] = squares
            request.start_async()
            request.wait()
            features: Floats = request.get_output_tensor().data[: len(squares)].copy()
            return features
        finally:
            self._idle.put(request)


def _compiled(path: Path, shape: list[int], options: dict[str, object]) -> Path:
    """The network as compiled for this processor, which loads in a third of the time.

    OpenVINO's own cache would not notice damaged weights.
    """
    key = json_digest([processor(), options["INFERENCE_PRECISION_HINT"], shape])
    compiled = path.with_name(f"openvino-{key[:16]}.blob")
    seal = compiled.with_suffix(".txt")
    with suppress(OSError):
        if seal.read_bytes() == remembered_digest(compiled).encode():
            return compiled
    model = _core().read_model(path)
    model.reshape(shape)
    alone = {**options, "NUM_STREAMS": 1, "INFERENCE_NUM_THREADS": 1}
    _core().compile_model(model, "CPU", alone).export_model(content := io.BytesIO())
    write_whole(compiled, content.getvalue())
    write_whole(seal, remembered_digest(compiled).encode())
    return compiled
