"""The settings of `enc` and `enc-rules`."""

import attrs
from attrs.validators import ge, gt

from plugins.learners.licon.settings import EncoderSettings, default


@attrs.frozen(kw_only=True)
class EncSettings(EncoderSettings):
    only_for_tasks = EncoderSettings.only_for_tasks | {
        "box_rate", "boxes", "gnn", "entailment", "strict"
    }  # fmt: skip

    box_rate: float = attrs.field(default=0.01, validator=gt(0))
    """The learning rate of the known concepts' boxes."""
    boxes: bool = True
    """If false, a concept is a point, so that there is no entailment loss."""
    gnn: bool = True
    """Pass the boxes through the graph network."""
    entailment: float = attrs.field(default=1.0, validator=ge(0))
    """The weight of the entailment loss. 0 turns it off."""
    strict: bool = True
    """Whether a faulty definition is an error, or a warning and a word that is guessed at."""


@attrs.frozen(kw_only=True)
class RulesSettings(EncSettings):
    only_for_tasks = EncoderSettings.only_for_tasks | {"box_rate", "strict"}

    warm_concepts: int = attrs.field(default=48_000, validator=ge(1))
    dimensions: int = attrs.field(default=default(32, 64), validator=ge(1))
    """Of a box."""
    box_rate: float = attrs.field(default=default(0.01, 1e-3), validator=gt(0))
    """The learning rate of the boxes and, with no warm start, of the map from objects to them."""
    entailment: float = attrs.field(default=0.1, validator=ge(0))
    """The weight of the entailment loss. 0 turns it off."""
    geometry: bool = True
    """Add verdicts read off the boxes to the encoder's. It needs `boxes`."""
