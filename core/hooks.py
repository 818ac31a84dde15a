"""The four hooks. Each returns light specs, and imports nothing heavy."""

from collections.abc import Iterable

import pluggy

from core.specs import PROJECT, LearnerSpec, MemorySpec, PerceiverSpec, TaskSpec

hookspec = pluggy.HookspecMarker(PROJECT)


@hookspec
def showtell_perceivers() -> Iterable[PerceiverSpec]:
    """The perceivers that a plugin supplies."""
    return ()


@hookspec
def showtell_learners() -> Iterable[LearnerSpec]:
    """The learners, bridges included, that a plugin supplies."""
    return ()


@hookspec
def showtell_memories() -> Iterable[MemorySpec]:
    """The memories that a plugin supplies."""
    return ()


@hookspec
def showtell_tasks() -> Iterable[TaskSpec]:
    """The tasks that a plugin supplies."""
    return ()
