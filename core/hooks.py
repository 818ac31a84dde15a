"""The four hooks. Each returns light specs, and imports nothing heavy."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import pluggy

if TYPE_CHECKING:
    from core.specs import LearnerSpec, MemorySpec, PerceiverSpec, TaskSpec

PROJECT = "showtell"
"""The pluggy project, and the entry-point group."""

hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)


@hookspec
def showtell_perceivers() -> Iterable["PerceiverSpec"]:
    """The perceivers that a plugin supplies."""
    return ()


@hookspec
def showtell_learners() -> Iterable["LearnerSpec"]:
    """The learners, bridges included, that a plugin supplies."""
    return ()


@hookspec
def showtell_memories() -> Iterable["MemorySpec"]:
    """The memories that a plugin supplies."""
    return ()


@hookspec
def showtell_tasks() -> Iterable["TaskSpec"]:
    """The tasks that a plugin supplies."""
    return ()
