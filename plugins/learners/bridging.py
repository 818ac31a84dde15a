"""Starting the learner inside a bridge."""

from typing import Any

import attrs

from core import ConceptLearner, Context, UsageError, Wraps
from core.types import Json


@attrs.frozen
class BridgeSettings:
    base: str = "ridge"
    base_settings: dict[str, Any] = attrs.field(factory=dict)


def start_base(
    name: str, settings: Json, context: Context, nested: str | None = "base"
) -> tuple[ConceptLearner, Context]:
    """The learner `name`, by default with a memory of its own. One of the wrong kind is refused."""
    bridge, spec = context.learner.name, context.registry.learners[name]
    wraps = context.registry.learners[bridge].wraps or Wraps()
    if not ({*wraps.takes} <= {*spec.takes} and {*wraps.answers} <= {*spec.answers}):
        raise UsageError(
            f"{bridge} needs a learner of {' and '.join(wraps.takes)} as its base, and {name} is "
            "not one. `python -m benchmarks matrix` shows those that fit."
        )
    return attrs.evolve(context, asks=wraps.answers).start_learner(name, settings, nested=nested)
