"""The Perceiver contract: objects in, features out."""

import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from types import MappingProxyType
from typing import Any, Protocol, runtime_checkable

import numpy as np

from core.progress import Progress
from core.settings import Configurable
from core.types import Device, Floats, Json, Object, Space


class Perceiver(Configurable, ABC):
    """Turns objects into features. The constructor loads nothing."""

    batch_size = 32
    """How many objects a host hands to `perceive` at once."""
    folder_settings: Sequence[str] = ("model",)
    """The settings that may name a folder. A words file stores such a path in full."""
    teaching_settings: Json = MappingProxyType({})
    """What suits a new words file. Each is used if the user left it open and the model takes it."""
    oblong_settings: Json = MappingProxyType({})
    """Another way to see photos that are not square. A first `teach` takes it if it does better."""
    finer_settings: Sequence[Json] = ()
    """Ever costlier ways to see small objects. A first `teach` takes one that its boxes need."""
    stored_space: Space = MappingProxyType({})
    """The space of the words that it was restored for, which says what revision to load."""

    def __init__(
        self, settings: Any = None, device: Device = "auto", progress: Progress | None = None
    ) -> None:
        super().__init__(settings)
        self.device = device
        self.progress = progress or Progress()

    @property
    @abstractmethod
    def space(self) -> Space:
        """What the features mean. It is stored with every word, and needs no model loaded."""

    @property
    def engine(self) -> str:
        """How features are computed (runtime, precision). It keys the cache, but not the space."""
        return ""

    @property
    def embeds_text(self) -> bool:
        """Whether `embed_text` can be called. For some perceivers that depends on the model."""
        return isinstance(self, TextTower)

    @abstractmethod
    def perceive(self, objects: Sequence[Object]) -> Floats:
        """float32[objects, dim]. An object's features don't depend on the others in the call."""

    def plan(self) -> Sequence[str]:
        """Slow work that first use would do, such as a download, to tell the user beforehand."""
        return ()


@runtime_checkable
class TextTower(Protocol):
    """A CLIP-like perceiver, which also puts texts in its space."""

    def embed_text(self, texts: Sequence[str]) -> Floats:
        """float32[texts, dim], to be compared with percepts by cosine.

        Where only a slice of a percept can be compared with text, the other columns are 0.
        """


def text_slice(texts: Floats) -> slice:
    """The columns of a percept that these answers of `embed_text` are to be compared with."""
    used = np.flatnonzero(texts.any(axis=0))
    return slice(int(used[0]), int(used[-1]) + 1) if len(used) else slice(0, texts.shape[1])


def space_identity(space: Space) -> Space:
    """The facts that decide the features. Beside a digest, a revision only says where to look."""
    digested = re.fullmatch("[0-9a-f]{64}", str(space.get("weights")))
    return {key: fact for key, fact in space.items() if not (digested and key == "revision")}


def space_difference(stored: Space, current: Space) -> str:
    """The facts on which two spaces disagree, for a message. Empty if they are one space."""
    stored, current = space_identity(stored), space_identity(current)
    keys = sorted(key for key in {*stored, *current} if stored.get(key) != current.get(key))
    return "; ".join(
        f"{key} was {stored.get(key, 'unset')!s:.24}, now {current.get(key, 'unset')!s:.24}"
        for key in keys
    )
