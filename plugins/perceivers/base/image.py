"""What the image perceivers share: settings, framing, a choice of engine, and export."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from types import MappingProxyType
from typing import TYPE_CHECKING, Literal, Self

import attrs
import numpy as np
from more_itertools import chunked

from core import Floats, Graph, Perceiver, UsageError, read_image
from core.types import Json, Object, Pixels, Space
from exports import usable_cores
from plugins.perceivers.engines import engine_choice, openvino_engine
from plugins.perceivers.engines.engine_choice import Engine
from plugins.perceivers.engines.framing import WHITE, Fit, Framing
from plugins.perceivers.engines.onnx_engine import OnnxEngine
from plugins.perceivers.engines.resampling import Filter
from plugins.support.devices import torch_device, wants_cuda
from plugins.support.hub import absolute_if_local

if TYPE_CHECKING:
    import torch

RUNTIMES = {"int8": ("onnxruntime", "openvino"), "bfloat16": ("torch", "openvino")}
"""The precisions that only some engines offer."""

OPENAI_MEAN = (0.48145466, 0.4578275, 0.40821073)
OPENAI_STD = (0.26862954, 0.26130258, 0.27577711)
"""CLIP's normalisation, which many later models kept."""

PIXELS_A_CALL = 8 * 112**2
"""How much goes through a network at once on a CPU. More spills out of its caches."""
PHOTOS_A_CORE = 16
"""In a batch. Cores idle as one ends, for half a photo's time on average."""
OVERSAMPLED = 3
"""A JPEG that is decoded at this many times the network's size loses as little as int8 does."""


@attrs.frozen(kw_only=True)
class ImageSettings:
    model: str = attrs.field(converter=absolute_if_local)
    """A name on the Hugging Face hub, or a folder."""
    size: int | None = attrs.field(
        default=None,
        validator=attrs.validators.optional([attrs.validators.ge(8), attrs.validators.le(2048)]),
    )
    """The side of the square that the network sees. None is the model's own."""
    fit: Fit | None = None
    """How a photo is brought to that square. None is the model's own way."""
    engine: Literal["auto", "onnxruntime", "openvino", "torch"] = "auto"
    precision: Literal["auto", "float32", "int8", "bfloat16"] = "auto"
    """With both left at `auto`, the fastest pair that keeps this network's features is used."""

    def __attrs_post_init__(self) -> None:
        able = RUNTIMES.get(self.precision, (self.engine,))
        if self.engine not in ("auto", *able):
            raise ValueError(f"precision={self.precision} needs engine={' or '.join(able)}")


def check_patches(settings: ImageSettings, patch: int) -> None:
    """Refuse a size at which a transformer would drop the photo's right and bottom edges."""
    if settings.size and settings.size % patch:
        raise UsageError(
            f"{settings.model} sees patches of {patch} px, so its size cannot be {settings.size}. "
            f"Choose a multiple of {patch}, such as {-(-settings.size // patch) * patch}."
        )


@attrs.frozen(kw_only=True)
class Checkpoint:
    """What a model's files say of it, read without loading it."""

    identity: Space
    """The weights' digest, and whatever else decides what the network computes."""
    size: int
    fit: Fit
    filter: Filter
    mean: Sequence[float]
    std: Sequence[float]
    crop: float = 1.0
    """The share of the resized photo that the model's own `fit` keeps."""
    crop_down: bool = False
    """Whether a crop's offset is rounded down, as transformers does, even if `crop` is 1."""
    padding: int = WHITE
    revision: str = ""
    """The hub's commit."""


class ImagePerceiver(Perceiver):
    """Frames each photo, then runs a network. A subclass describes and loads that network."""

    settings: ImageSettings
    teaching_settings: Json = MappingProxyType({"fit": "squash"})
    oblong_settings: Json = MappingProxyType({"fit": "pad"})

    @cached_property
    def batch_size(self) -> int:  # type: ignore[override]
        return max(Perceiver.batch_size, PHOTOS_A_CORE * usable_cores())

    @abstractmethod
    def downloads(self) -> Sequence[str]:
        """What `describe` would download, in words."""

    @abstractmethod
    def describe(self) -> Checkpoint:
        """Fetch the model's files, and read them without torch."""

    @abstractmethod
    def load_network(self) -> "torch.nn.Module":
        """The network, from normalised float32[n, 3, size, size] to float32[n, dim]."""

    @cached_property
    def checkpoint(self) -> Checkpoint:
        return self.describe()

    @cached_property
    def framing(self) -> Framing:
        own = self.checkpoint
        fit = self.settings.fit or own.fit
        crop = own.crop if fit == own.fit and fit != "pad" else 1.0
        padding = own.padding if fit == "pad" else WHITE
        size, down = self.settings.size or own.size, own.crop_down or crop != 1
        return Framing(size, fit, own.filter, crop=crop, crop_down=down, padding=padding)

    @property
    def space(self) -> Space:
        framing = self.framing
        space = {**self._network_identity, "fit": framing.fit, "filter": framing.filter}
        if framing.crop != 1:
            space["crop"] = framing.crop
        if framing.padding != WHITE:
            space["padding"] = framing.padding
        if self.checkpoint.revision:
            space["revision"] = self.checkpoint.revision
        return space

    @property
    def engine(self) -> str:
        return str(self._engine)

    def plan(self) -> Sequence[str]:
        steps, asked, name = list(self.downloads()), self._asked, self.settings.model
        if asked and asked.runtime == "torch":
            return steps
        if steps or not self._onnx(asked.precision if asked else "float32").is_built():
            steps.append(f"export {name} to ONNX, once")
        elif not asked and not engine_choice.remembered(self._onnx("float32")):
            steps.append(f"find the fastest engine for {name}, once")
        return steps

    def perceive(self, objects: Sequence[Object]) -> Floats:
        if not objects:
            return np.empty((0, 0), np.float32)
        frame, run, cores = self._frame, self._run, usable_cores()
        enough = 0 if self._engine.precision == "float32" else OVERSAMPLED * self.framing.size

        def square(thing: Object) -> Pixels:
            # Framed as soon as it is read, so a thread holds one photo at its full size.
            return frame(read_image(thing, enough))  # type: ignore[arg-type]

        def all_the_way(group: Sequence[Object]) -> Floats:
            return run(np.stack(list(map(square, group))))

        pool = ThreadPoolExecutor(cores)
        spread = pool.map if cores > 1 else map
        try:
            if self._is_spread:
                parts = spread(all_the_way, chunked(objects, self._photos_a_call))
            else:  # The pool decodes ahead while the network runs.
                parts = map(
                    run, map(np.stack, chunked(spread(square, objects), self._photos_a_call))
                )
            return np.concatenate(list(parts))
        finally:
            pool.shutdown(cancel_futures=True)

    def for_export(self, precision: str | None = None) -> Self:
        """This perceiver, computing as an exported model does: in onnxruntime, on the CPU."""
        precision = precision or ("int8" if self.settings.precision == "int8" else "float32")
        settings = attrs.evolve(self.settings, engine="onnxruntime", precision=precision)  # type: ignore[arg-type]
        twin = type(self)(settings, device="cpu", progress=self.progress)
        twin.stored_space = self.stored_space
        twin._frame = twin.framing.start_as_exported()
        return twin

    def cosine_to_float32(self) -> float | None:
        """The lowest over the sample photos, or None if this is float32."""
        if self._engine.precision == "float32":
            return None
        runs, size = (self._run, self._start(engine_choice.EXACT)), self.framing.size
        return engine_choice.lowest_cosine(*(engine_choice.sample_features(r, size) for r in runs))

    def to_onnx(self, graph: Graph, images: str) -> str:
        """Add the very graphs that `for_export` runs."""
        return self.network_to_onnx(graph, self.framing.to_onnx(graph, images))

    def network_to_onnx(self, graph: Graph, squares: str) -> str:
        return graph.include(self._onnx(self.settings.precision).model(), squares)[0]

    @property
    def _network_identity(self) -> Space:
        own = self.checkpoint
        return {
            **own.identity,
            "size": self.framing.size,
            "mean": ",".join(f"{value:.6g}" for value in own.mean),
            "std": ",".join(f"{value:.6g}" for value in own.std),
        }

    @cached_property
    def _on_gpu(self) -> bool:
        """A GPU that torch cannot use counts as none, so that the CPU gets its fastest engine."""
        wanted = wants_cuda(self.device)
        if wanted and self.device == "auto" and self.settings.engine == "auto":
            return torch_device(self.device).type == "cuda"
        return wanted

    @property
    def _is_spread(self) -> bool:
        """Whether each core takes its own photos all the way, or all share in each call."""
        runtime, precision = self._engine
        return runtime == "openvino" or (precision == "int8" and not self._on_gpu)

    @property
    def _photos_a_call(self) -> int:
        if self._engine.runtime == "openvino":
            return openvino_engine.photos_a_call(self.framing.size, self._engine.precision)
        if self._engine.precision == "int8":  # Its rounding would magnify a batch's last bits.
            return 1
        return self.batch_size if self._on_gpu else max(1, PIXELS_A_CALL // self.framing.size**2)

    @property
    def _asked(self) -> Engine | None:
        """The engine, unless it is to be found by trial."""
        runtime, precision = self.settings.engine, self.settings.precision
        on_gpu = self._on_gpu  # It refuses a missing GPU, before anything is downloaded.
        if runtime != "auto":
            if precision != "auto":
                return Engine(runtime, precision)
            halved = runtime == "openvino" and engine_choice.has_bfloat16()
            return Engine(runtime, "bfloat16" if halved else "float32")
        if precision == "int8":
            return engine_choice.PLAIN_INT8 if on_gpu else engine_choice.quickest_int8()
        # On a GPU, torch brings its own CUDA libraries and has no export to wait for.
        if on_gpu:
            return Engine("torch", "float32" if precision == "auto" else precision)
        if precision == "bfloat16":
            return Engine("openvino" if engine_choice.has_bfloat16() else "torch", precision)
        return engine_choice.EXACT if precision == "float32" else None

    @cached_property
    def _engine(self) -> Engine:
        shrunk = self.framing.size < self.checkpoint.size
        return self._asked or engine_choice.fastest(self._onnx("float32"), self._start, shrunk)

    @cached_property
    def _frame(self) -> Callable[[Pixels], Pixels]:
        return self.framing.start()

    @cached_property
    def _run(self) -> Callable[[Pixels], Floats]:
        return self._start(self._engine)

    def _start(self, engine: Engine) -> Callable[[Pixels], Floats]:
        if engine.runtime == "torch":
            from plugins.perceivers.engines import torch_engine

            return torch_engine.start(self._pixel_network(), self.device, engine.precision)
        export = self._onnx(engine.precision)
        if engine.runtime == "openvino":
            return openvino_engine.start(
                export.built(), export.size, engine.precision, usable_cores()
            )
        return export.start(self.device if self._on_gpu else "cpu")

    def _onnx(self, precision: str) -> OnnxEngine:
        return OnnxEngine(
            name=self.settings.model,
            identity=self._network_identity,
            size=self.framing.size,
            quantised=precision == "int8",
            load_network=self._pixel_network,
            progress=self.progress,
        )

    def _pixel_network(self) -> "torch.nn.Module":
        from plugins.perceivers.engines.torch_engine import FromPixels

        return FromPixels(self.load_network(), self.checkpoint.mean, self.checkpoint.std).eval()
