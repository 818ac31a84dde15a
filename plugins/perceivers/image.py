"""What the image perceivers share: settings, framing, a choice of engine, and export."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import attrs
import numpy as np

from core import Floats, Graph, Perceiver, UsageError
from core.images import read_image
from core.types import Object, Pixels, Space
from plugins.devices import wants_cuda
from plugins.hub import absolute_if_local
from plugins.perceivers.framing import Filter, Fit, Framing
from plugins.perceivers.onnx_engine import OnnxEngine

if TYPE_CHECKING:
    import torch

RUNTIMES = {"int8": "onnxruntime", "bfloat16": "torch"}
"""The precisions that only one engine offers."""

PIXELS_A_CALL = 8 * 112**2
"""How much goes through a network at once on a CPU. More spills out of its caches."""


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
    engine: Literal["auto", "onnxruntime", "torch"] = "auto"
    precision: Literal["float32", "int8", "bfloat16"] = "float32"

    def __attrs_post_init__(self) -> None:
        needed = RUNTIMES.get(self.precision, self.engine)
        if self.engine not in ("auto", needed):
            raise ValueError(f"precision={self.precision} needs engine={needed}")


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


class ImagePerceiver(Perceiver):
    """Frames each photo, then runs a network. A subclass describes and loads that network."""

    settings: ImageSettings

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
        return Framing(self.settings.size or own.size, self.settings.fit or own.fit, own.filter)

    @property
    def space(self) -> Space:
        return {**self._network_identity, "fit": self.framing.fit, "filter": self.framing.filter}

    @property
    def engine(self) -> str:
        return f"{self._runtime} {self.settings.precision}"

    def plan(self) -> Sequence[str]:
        exported = self._runtime == "onnxruntime"
        steps = list(self.downloads())
        if exported and (steps or not self._onnx.is_built()):
            steps.append(f"export {self.settings.model} for onnxruntime, once")
        return steps

    def perceive(self, objects: Sequence[Object]) -> Floats:
        if not objects:
            return np.empty((0, 0), np.float32)
        # A photo is framed as soon as it is read, so only one is ever in memory at its full size.
        squares = np.stack([self._frame(read_image(thing)) for thing in objects])  # type: ignore[arg-type]
        step = len(squares) if self._on_gpu else max(1, PIXELS_A_CALL // self.framing.size**2)
        starts = range(0, len(squares), step)
        return np.concatenate([self._run(squares[start : start + step]) for start in starts])

    def to_onnx(self, graph: Graph, images: str) -> str:
        """Add the very graphs that `perceive` runs under onnxruntime."""
        if self.settings.precision == "bfloat16":
            raise UsageError(
                "bfloat16 runs only in torch. Export with --set perceiver.precision=float32."
            )
        return graph.include(self._onnx.model(), self.framing.to_onnx(graph, images))[0]

    @property
    def _network_identity(self) -> Space:
        own = self.checkpoint
        return {
            **own.identity,
            "size": self.framing.size,
            "mean": ",".join(f"{value:.6g}" for value in own.mean),
            "std": ",".join(f"{value:.6g}" for value in own.std),
        }

    @property
    def _on_gpu(self) -> bool:
        return wants_cuda(self.device)

    @property
    def _runtime(self) -> str:
        # On a GPU, torch brings its own CUDA libraries and has no export to wait for.
        preferred = "torch" if self._on_gpu else "onnxruntime"
        chosen = preferred if self.settings.engine == "auto" else self.settings.engine
        return RUNTIMES.get(self.settings.precision, chosen)

    @cached_property
    def _frame(self) -> Callable[[Pixels], Pixels]:
        return self.framing.start()

    @cached_property
    def _onnx(self) -> OnnxEngine:
        return OnnxEngine(
            name=self.settings.model,
            identity=self._network_identity,
            size=self.framing.size,
            quantised=self.settings.precision == "int8",
            load_network=self._pixel_network,
            progress=self.progress,
        )

    @cached_property
    def _run(self) -> Callable[[Pixels], Floats]:
        if self._runtime == "onnxruntime":
            return self._onnx.start(self.device if self._on_gpu else "cpu")
        from plugins.perceivers import torch_engine

        return torch_engine.start(self._pixel_network(), self.device, self.settings.precision)

    def _pixel_network(self) -> "torch.nn.Module":
        from plugins.perceivers.torch_engine import FromPixels

        return FromPixels(self.load_network(), self.checkpoint.mean, self.checkpoint.std).eval()
