"""The text side of a CLIP-like perceiver."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from core import Floats, Perceiver
from core.types import Object, Space
from plugins.perceivers.base.image import ImagePerceiver
from showtell_lib.features import FeatureCache

Embed = Callable[[list[str]], Floats]


class DualEncoder(ImagePerceiver):
    """An image perceiver with a text tower, which is loaded only for a text that is new to it."""

    @abstractmethod
    def load_text_tower(self) -> Embed:
        """A function from texts to float32[texts, dim]."""

    def embed_text(self, texts: Sequence[str]) -> Floats:
        return self._texts.perceive(texts)

    @cached_property
    def _texts(self) -> FeatureCache:
        return FeatureCache(_Captions(self), "captions")


class _Captions(Perceiver):
    """The text tower as a perceiver, which lets the feature cache remember its answers."""

    def __init__(self, owner: DualEncoder) -> None:
        super().__init__(device=owner.device, progress=owner.progress)
        self._identity = dict(owner.checkpoint.identity)
        if "layers" in self._identity:  # They are the image tower's, and change no text.
            self._identity["layers"] = ""
        self._load = owner.load_text_tower

    @property
    def space(self) -> Space:
        return self._identity

    def perceive(self, objects: Sequence[Object]) -> Floats:
        return np.asarray(self._embed([str(text) for text in objects]), np.float32)

    @cached_property
    def _embed(self) -> Embed:
        return self._load()
