"""Bridges: learners that wrap another, so that it can take a task of a different kind."""

from typing import Any

import attrs

from core import ConceptLearner, Context, UsageError, Wraps


@attrs.frozen
class BridgeSettings:
    base: str = "ridge"
    """The learner that the bridge wraps."""
    base_settings: dict[str, Any] = attrs.field(factory=dict)
    """That learner's settings."""


def start_base(
    settings: BridgeSettings, context: Context, nested: str | None = "base"
) -> tuple[ConceptLearner, Context]:
    """The base, by default with a memory of its own. One of the wrong kind is refused."""
    name = settings.base
    bridge, spec = context.learner.name, context.registry.learners[name]
    wraps = context.registry.learners[bridge].wraps or Wraps()
    if not ({*wraps.takes} <= {*spec.takes} and {*wraps.answers} <= {*spec.answers}):
        raise UsageError(
            f"{bridge} needs a learner of {' and '.join(wraps.takes)} as its base, and {name} is "
            "not one. `python -m benchmarks matrix` shows those that fit."
        )
    asked = attrs.evolve(context, asks=wraps.answers)
    return asked.start_learner(name, settings.base_settings, nested=nested)
