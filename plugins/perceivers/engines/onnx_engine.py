"""Running an image network in onnxruntime, from an export that is kept in the cache."""

import gc
import math
import platform
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import attrs

from core import Floats, Progress, ShowtellError, first_line
from core.files import cache_folder, write_whole, writing
from core.types import Device, Pixels, Space
from exports import ModelError, open_session
from plugins.perceivers.engines.sample_photos import TUNING, sample_squares
from plugins.support.cache import json_digest, remembered_digest
from plugins.support.hub import quiet_libraries

if TYPE_CHECKING:
    import onnx
    import torch

FORMAT = 2
"""Raised whenever the exported graph changes, so that older exports are not used."""

INT8_FORMAT = 2
"""Raised whenever quantising changes, and with it the features."""

WORTH_PACKING = 8
"""Packing the weights for the CPU takes as long as about this many photos, so fewer go without."""


@attrs.frozen(kw_only=True)
class OnnxEngine:
    """One network at one size and precision: uint8[n, 3, size, size] to float32[n, dim].

    Its folder holds the graph, the weights, and their digests. The digests are written last, so an
    export that is unfinished or damaged is made again.
    """

    name: str
    identity: Space
    size: int
    quantised: bool
    load_network: Callable[[], "torch.nn.Module"]
    progress: Progress
    fused_for: tuple[str, ...] = ()
    """The onnxruntime and machine for which its steps are fused, so that it loads sooner."""

    def start(self, device: Device) -> Callable[[Pixels], Floats]:
        """A function that runs the network on framed photos.

        In int8 on a CPU it takes one core, and several threads may call it at once: the steps
        between its products are too small to share out.
        """
        if device != "cpu":
            return self._open(device)
        if self.quantised:
            from onnxruntime import __version__

            fused = attrs.evolve(self, fused_for=(__version__, platform.machine()))
            return fused._open(device, threads=1)
        runs: dict[bool, Callable[[Pixels], Floats]] = {}
        seen = 0

        def run(squares: Pixels) -> Floats:
            nonlocal seen
            seen += len(squares)
            if (packed := seen >= WORTH_PACKING) not in runs:
                runs.clear()
                runs[packed] = self._open(device, packed=packed)
            return runs[packed](squares)

        return run

    def _open(self, device: Device, **options: Any) -> Callable[[Pixels], Floats]:
        try:
            session = open_session(self.built(), device, **options)
        except ModelError as error:
            raise ShowtellError(f"{error} Or set the perceiver's engine=torch.") from error
        return lambda squares: session.run(None, {"squares": squares})[0]

    def model(self) -> "onnx.ModelProto":
        import onnx

        return onnx.load(self.built())

    def is_convolutional(self) -> bool:
        """Whether most of its weights are in convolutions, which int8 makes no faster."""
        import onnx

        graph = onnx.load(self.built(), load_external_data=False).graph
        sizes = {tensor.name: math.prod(tensor.dims) for tensor in graph.initializer}
        kernels = {node.input[1] for node in graph.node if node.op_type == "Conv"}
        return 2 * sum(sizes.get(name, 0) for name in kernels) > sum(sizes.values())

    def is_built(self) -> bool:
        try:
            return self._seal.read_bytes() == self._digests()
        except OSError:
            return False

    @property
    def folder(self) -> Path:
        return self._path.parent

    @property
    def disk_size(self) -> int:
        return sum(file.stat().st_size for file in self.folder.glob(f"{self._path.name}*"))

    @property
    def _path(self) -> Path:
        quantised = self.quantised and INT8_FORMAT
        key = json_digest([FORMAT, dict(self.identity), quantised, *self.fused_for])
        return cache_folder("engines", key[:24], "net.onnx")

    @property
    def _seal(self) -> Path:
        return self._path.with_name("digests.txt")

    def _digests(self) -> bytes:
        files = sorted(self._path.parent.glob(f"{self._path.name}*"))
        return "".join(f"{remembered_digest(file)}  {file.name}\n" for file in files).encode()

    def built(self) -> Path:
        """The graph's file, which is made first if need be."""
        if self.is_built():
            return self._path
        from filelock import FileLock

        folder = self._path.parent
        with writing(folder):
            folder.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(folder.with_suffix(".lock")):
                if not self.is_built():  # Another process may have done it while this one waited.
                    self._build(folder)
        return self._path

    def _build(self, folder: Path) -> None:
        if self._seal.exists():
            self.progress.warn(f"The export in {folder} was damaged, and will be made again.")
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        try:
            make = self._quantise if self.quantised else self._export
            self._fuse() if self.fused_for else make()
            write_whole(self._seal, self._digests())
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
        gc.collect()  # The exporter's graphs are cyclic, and hold the weights.

    def _export(self) -> None:
        self.progress.note(f"Exporting {self.name} to ONNX.")
        from plugins.perceivers.engines.torch_engine import export

        network = self.load_network()
        try:
            with quiet_libraries():
                export(network, self.size, self._path)
        except OSError:
            raise
        except Exception as error:
            raise ShowtellError(
                f"{self.name} cannot be exported to ONNX at {self.size} px "
                f"({first_line(error.__cause__ or error)[:200]}). Set the perceiver's "
                "engine=torch, which needs no export."
            ) from error

    def _fuse(self) -> None:
        import onnxruntime as runtime

        options, plain = runtime.SessionOptions(), attrs.evolve(self, fused_for=()).built()
        # The next level suits only this processor, so it is left until the graph is loaded.
        options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
        options.optimized_model_filepath, options.log_severity_level = str(self._path), 4
        weights = "session.optimized_model_external_initializers_file_name"
        options.add_session_config_entry(weights, f"{self._path.name}.data")
        try:
            runtime.InferenceSession(plain, options, ["CPUExecutionProvider"])
        except Exception as error:  # It has errors of its own for a full disk.
            raise OSError(0, first_line(error)) from error

    def _quantise(self) -> None:
        from plugins.perceivers.engines.quantising import quantise

        exact = attrs.evolve(self, quantised=False).model()
        self.progress.note(f"Quantising {self.name} to int8.")
        quantise(exact, sample_squares(TUNING, self.size), self._path)
