"""Running an exported model on a CPU or a GPU.

This file needs only onnxruntime and NumPy, so it can be copied into another program by itself.
"""

import contextlib
import ctypes
import io
import json
import math
import os
import sys
import warnings
import zlib
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

# onnxruntime reads this as it is imported, which is why nothing here imports it sooner.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

CUDA, CPU = "CUDAExecutionProvider", "CPUExecutionProvider"

ON_CUDA = ((CUDA, {"use_tf32": "0"}), CPU)
"""TF32, the default, keeps only ten bits of a float32."""

PROBE_AXES = {"n": 2, "height": 601, "width": 457}
FEATURES_TOLERANCE, PIXELS_TOLERANCE = 0.02, 0.1
"""How far a GPU may stray, as a share of an answer's length. It leaves room for float16, and for
a resizer that rounds a grey level the other way."""

SEAL = b"\x72\x11\x0a\x05crc32\x12\x08"
"""An exported file ends with this and eight hex digits: one more metadata entry, as protobuf has
it, that holds the checksum of all before it. ONNX itself does not notice damaged weights."""

ROWS_A_CHUNK = 256
IMAGES_A_CHUNK = 8
GPU_FACTOR = 8
BYTES_A_CHUNK = 2**26
"""Large photos go fewer at a time."""

CGROUPS, OWN_CGROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")

Outputs = dict[str, NDArray[Any]]


class ModelError(Exception):
    """A model that cannot be opened, or an input that it cannot take. The message says why."""


class Model:
    """An exported model. `Model("words.onnx").run(features)["scores"]` is float32[n, words].

    `device` is "cpu", "cuda", or "auto" for CUDA where there is a GPU. `chunk` is how many rows go
    through at once, which bounds memory. `float16` halves the weights, for a GPU, and needs the
    onnx package. `verify=False` accepts a file that another tool has edited.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        device: str = "auto",
        *,
        chunk: int | None = None,
        float16: bool = False,
        threads: int | None = None,
        verify: bool = True,
    ) -> None:
        if chunk is not None and chunk < 1:
            raise ModelError(f"A chunk holds at least one row, so it cannot be {chunk}.")
        self.path = Path(path)
        try:
            with self.path.open("rb") as file:
                intact = not verify or _is_intact(file)
        except OSError as error:
            raise ModelError(f"Cannot open {self.path}: {error.strerror}.") from error
        if not intact:
            raise ModelError(
                f"{self.path} has been damaged or edited since it was exported. Copy or export it "
                "again, or pass verify=False if the edit was meant."
            )
        source = _in_float16(self.path) if float16 else self.path
        self.session = open_session(source, device, threads=threads)
        self.device = "cuda" if CUDA in self.session.get_providers() else "cpu"
        self.metadata: dict[str, str] = self.session.get_modelmeta().custom_metadata_map
        given = self.session.get_inputs()
        if "words" not in self.metadata or [i.name for i in given] not in (
            ["features"],
            ["images"],
        ):
            raise ModelError(
                f"{self.path} is not a whole model from showtell: it lacks the words, or their "
                "input. Make one with `showtell export`."
            )
        self.words: list[str] = json.loads(self.metadata["words"])
        self.families: dict[str, list[str]] = json.loads(self.metadata.get("families", "{}"))
        self.input: str = given[0].name
        self.outputs: list[str] = [output.name for output in self.session.get_outputs()]
        self._axes = given[0].shape
        usual = IMAGES_A_CHUNK if self.input == "images" else ROWS_A_CHUNK
        self.chunk = chunk or usual * (GPU_FACTOR if self.device == "cuda" else 1)

    def run(self, batch: NDArray[Any] | Sequence[Any]) -> Outputs:
        """Each output by name, for features [n, dim] or images uint8[n, height, width, 3].

        Images of different sizes can be given as a list. An output whose shape depends on the size
        is then an array of arrays, if they differ.
        """
        if self.input == "images" and isinstance(batch, list | tuple):
            batches = [self._checked(np.asarray(image)[None]) for image in batch]
        else:
            batches = [self._checked(batch)]
        parts = []
        for rows in batches:
            step = min(self.chunk, max(1, BYTES_A_CHUNK * len(rows) // max(1, rows.nbytes)))
            parts += [self._run(rows[start : start + step]) for start in range(0, len(rows), step)]
        if len(parts) == 1:
            return dict(zip(self.outputs, parts[0], strict=True))
        if not parts:
            return {output.name: self._nothing(output) for output in self.session.get_outputs()}
        return dict(zip(self.outputs, map(_joined, zip(*parts, strict=True)), strict=True))

    def run_bound(self, value: Any) -> dict[str, Any]:
        """One chunk, from an `onnxruntime.OrtValue` to OrtValues that stay on the device."""
        binding = self.session.io_binding()
        binding.bind_ortvalue_input(self.input, value)
        for name in self.outputs:
            binding.bind_output(name, self.device)
        self.session.run_with_iobinding(binding)
        binding.synchronize_outputs()
        return dict(zip(self.outputs, binding.get_outputs(), strict=True))

    def _run(self, rows: NDArray[Any]) -> list[NDArray[Any]]:
        from onnxruntime import OrtValue, RunOptions

        try:
            if self.device == "cpu":
                options = RunOptions()
                if rows.nbytes > BYTES_A_CHUNK // 4:  # It would keep what a large photo needed.
                    options.add_run_config_entry("memory.enable_memory_arena_shrinkage", "cpu:0")
                return list(self.session.run(self.outputs, {self.input: rows}, options))
            bound = self.run_bound(OrtValue.ortvalue_from_numpy(rows, "cuda"))
            return [value.numpy() for value in bound.values()]
        except Exception as error:  # onnxruntime's errors have no common class.
            raise ModelError(
                f"{self.path} failed on {self.input} of shape {list(rows.shape)} "
                f"({_brief(error)}). If memory ran out, use a smaller chunk."
            ) from error

    def _checked(self, batch: Any) -> NDArray[Any]:
        images = self.input == "images"
        try:
            array = np.asarray(batch)
        except ValueError:
            array = np.array(None)  # Rows of unequal length.
        width = self._axes[-1]
        if (
            (array.dtype == np.uint8 if images else array.dtype.kind in "fiu")
            and array.ndim == len(self._axes)
            and 0 not in array.shape[1:]
            and (array.shape[-1] == width or isinstance(width, str))
        ):
            return np.ascontiguousarray(array, np.uint8 if images else np.float32)
        wanted = f"{'uint8' if images else 'float32'}[{', '.join(map(str, self._axes))}]"
        if array.ndim == len(self._axes) - 1:
            advice = "For a single one, add an axis with [None]"
        elif images:
            advice = "Give RGB from 0 to 255, with the channels last"
        elif array.ndim > 2:
            advice = "For images, export it with --input images"
        else:
            advice = "Use the perceiver that its words were learned with"
        raise ModelError(
            f"{self.path} takes {self.input} as {wanted}, not {array.dtype}{list(array.shape)}. "
            f"{advice}."
        )

    @staticmethod
    def _nothing(output: Any) -> NDArray[Any]:
        return np.empty((0, *output.shape[1:]), bool if "bool" in output.type else np.float32)


def open_session(
    model: Path | bytes, device: str = "cpu", *, threads: int | None = None, packed: bool = True
) -> Any:
    """An `onnxruntime.InferenceSession` that is truly on `device`, and on a GPU is checked.

    Weights that are not `packed` for the CPU load faster, and run slower.
    """
    import onnxruntime

    if device not in ("auto", "cpu", "cuda"):
        raise ModelError(f"Unknown device {device!r}. Choose auto, cpu or cuda.")
    if os.environ.get("ORT_DISABLE_TELEMETRY") == "1":  # In case it was imported before this file.
        onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4  # Its errors are raised as well as logged.
    cores = usable_cores()  # Left to itself, onnxruntime counts the whole computer's.
    options.intra_op_num_threads = threads or (cores if cores != os.cpu_count() else 0)
    # Idle threads would otherwise spin, and take the time of those that decode photos.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.add_session_config_entry("session.disable_prepacking", "0" if packed else "1")

    def create(*providers: object, showing: Sequence[str] = ()) -> Any:
        source = _with_outputs(model, showing) if showing else model
        return onnxruntime.InferenceSession(source, options, providers, enable_fallback=0)

    session, no_cuda = None, None
    if device == "cuda" or (device == "auto" and gpu_present()):
        session, no_cuda = _on_cuda(create)
    try:
        session = session or create(CPU)
    except Exception as error:
        name = model if isinstance(model, Path) else "The model"
        raise ModelError(
            f"{name} cannot be loaded ({_brief(error)}). If it is damaged or not an ONNX model, "
            "copy or export it again."
        ) from error
    if no_cuda and device == "cuda":
        raise ModelError(f"CUDA was asked for, but {no_cuda}, or use the CPU.")
    if no_cuda:
        warnings.warn(f"Running on the CPU, because {no_cuda}.", stacklevel=2)
    return session


def usable_cores() -> int:
    """How many threads to keep busy: within affinity, a container's quota and OMP_NUM_THREADS."""
    affinity = getattr(os, "sched_getaffinity", None)
    limits = [len(affinity(0)) if affinity else os.cpu_count() or 1, *cpu_quotas()]
    if (asked := os.environ.get("OMP_NUM_THREADS", "")).isdecimal() and int(asked):
        limits.append(int(asked))
    return min(limits)


def cpu_quotas() -> list[int]:
    """The CPU limits, in whole cores, of this process's control groups and of those above them."""
    try:
        lines = os.fsdecode(OWN_CGROUPS.read_bytes()).splitlines()
    except OSError:
        return []
    quotas = []
    for _, controllers, group in (line.split(":", 2) for line in lines):
        if not controllers:
            root, names = CGROUPS, ["cpu.max"]
        elif "cpu" in controllers.split(","):
            root, names = CGROUPS / "cpu", ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
        else:
            continue
        inside = Path(group.lstrip("/"))
        for folder in (inside, *inside.parents):
            with contextlib.suppress(OSError, ValueError):  # No limit reads "max", or -1.
                text = " ".join((root / folder / name).read_text() for name in names)
                quota, period = map(int, text.split())
                if quota > 0:
                    quotas.append(math.ceil(quota / period))
    return quotas


@cache
def gpu_present() -> bool:
    """Whether NVIDIA's driver is installed and sees a GPU."""
    try:
        driver = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    count = ctypes.c_int()
    failed = driver.cuInit(0) or driver.cuDeviceGetCount(ctypes.byref(count))
    return not failed and count.value > 0


def _on_cuda(create: Callable[..., Any]) -> tuple[Any, str | None]:
    """A session on the GPU, or else what is missing."""
    import onnxruntime

    if not gpu_present():
        return None, "no NVIDIA GPU with a driver was found. Check `nvidia-smi`"
    if CUDA not in onnxruntime.get_available_providers():
        return None, "this onnxruntime lacks CUDA. Uninstall it and install onnxruntime-gpu"
    cause = "its libraries did not load"
    try:
        with contextlib.redirect_stdout(io.StringIO()):  # It prints each library that it lacks.
            onnxruntime.preload_dlls()
        session = create(*ON_CUDA)
        # Without the libraries, it falls back to the CPU with no more than a line in its log.
        if CUDA in session.get_providers():
            return _if_right(create, session)
    except Exception as error:
        cause = _brief(error)
    return None, (
        f"onnxruntime could not start CUDA ({cause}). It needs CUDA "
        f"{getattr(onnxruntime, 'cuda_version', '')}, cuDNN 9 and a driver for them. Run "
        "`pip install 'onnxruntime-gpu[cuda,cudnn]'`"
    )


def _if_right(create: Callable[..., Any], session: Any) -> tuple[Any, str | None]:
    """The GPU's session if it answers a probe as the CPU does, or else what differs.

    A gate would answer noise with zeros on any device, so an export names values before it.
    """
    probed = json.loads(session.get_modelmeta().custom_metadata_map.get("probed", "[]"))
    (given,) = session.get_inputs()
    shape = [PROBE_AXES.get(axis, 256) if isinstance(axis, str) else axis for axis in given.shape]
    random, pixels = np.random.default_rng(0), "uint8" in given.type
    probe: NDArray[Any] = random.standard_normal(shape, np.float32)
    if pixels:  # Waves, since noise would shrink to the same grey under a faulty resizer.
        probe = (127.5 + 127 * np.sin(np.indices(shape).sum(axis=0) / 9 + probe / 9)).astype("u1")
    # Decisions are left out, since rounding alone may turn a near tie.
    numbers = [output.name for output in session.get_outputs() if "bool" not in output.type]
    names = probed if probed and pixels else list(dict.fromkeys([*probed, *numbers]))
    on_gpu = create(*ON_CUDA, showing=probed) if probed else session
    answers = (
        each.run(names, {given.name: probe}) for each in (on_gpu, create(CPU, showing=probed))
    )
    for got, wanted in zip(*answers, strict=True):
        wanted = wanted.astype(np.float64)
        share = np.linalg.norm(got - wanted) / max(float(np.linalg.norm(wanted)), 1e-6)
        if not share <= (PIXELS_TOLERANCE if pixels else FEATURES_TOLERANCE):  # NaN fails too.
            return None, (
                f"the GPU's answer to a probe differs from the CPU's by {share:.0%}. Export the "
                "model again, or try another version of onnxruntime-gpu or of the driver"
            )
    return session, None


def _with_outputs(model: Path | bytes, names: Sequence[str]) -> bytes:
    """Protobuf merges what is appended: here, a graph (7) with outputs (12) of these names (1)."""

    def field(number: int, content: bytes) -> bytes:
        head, length = [number << 3 | 2], len(content)
        while length > 127:
            head.append(length & 127 | 128)
            length >>= 7
        return bytes([*head, length]) + content

    outputs = b"".join(field(12, field(1, name.encode())) for name in names)
    return (model.read_bytes() if isinstance(model, Path) else model) + field(7, outputs)


def _is_intact(file: io.BufferedReader) -> bool:
    """False only for a sealed file whose checksum is wrong."""
    remaining = file.seek(0, os.SEEK_END) - len(SEAL) - 8
    file.seek(max(0, remaining))
    if file.read(len(SEAL)) != SEAL:
        return True
    stated, checksum = file.read(), 0
    file.seek(0)
    while block := file.read(min(remaining, 2**20)):
        checksum, remaining = zlib.crc32(block, checksum), remaining - len(block)
    return stated == b"%08x" % checksum


def _in_float16(path: Path) -> bytes:
    try:
        import onnx
        from onnxruntime.transformers.float16 import convert_float_to_float16
    except ImportError as error:
        raise ModelError("float16 needs the onnx package. Run `pip install onnx`.") from error
    try:
        model = onnx.load(path)
    except Exception as error:
        raise ModelError(f"{path} is damaged or not an ONNX model. Export it again.") from error
    if any(
        tensor.data_type == onnx.TensorProto.INT8 and tensor.dims
        for tensor in model.graph.initializer
    ):
        raise ModelError(f"{path} holds an int8 perceiver, which is for a CPU. Leave out float16.")
    halved = convert_float_to_float16(model, keep_io_types=True, max_finite_val=65504)
    serialised: bytes = halved.SerializeToString()
    return serialised


def _joined(parts: Sequence[NDArray[Any]]) -> NDArray[Any]:
    if len({part.shape[1:] for part in parts}) == 1:
        return np.concatenate(parts)
    return np.fromiter((row for part in parts for row in part), object)


def _brief(error: Exception) -> str:
    return str(error).strip().partition("\n")[0].rpartition("failed:")[2].strip(" .")[-200:]
