"""EnC's settings."""

import attrs
from attrs.validators import ge, gt

from plugins.learners.licon.settings import EncoderSettings, default


@attrs.frozen(kw_only=True)
class EncSettings(EncoderSettings):
    only_for_tasks = EncoderSettings.only_for_tasks | {"box_rate", "strict"}

    dimensions: int = attrs.field(default=default(32, 64), validator=ge(1))
    box_rate: float = attrs.field(default=default(0.01, 1e-3), validator=gt(0))
    """The learning rate of the boxes and, with no warm start, of the map from objects to them."""
    boxes: bool = True
    """If false, a concept is a point, so that there is no entailment loss and no geometry."""
    gnn: bool = True
    entailment: float = attrs.field(default=0.1, validator=ge(0))
    """The weight of the entailment loss. 0 turns it off."""
    geometry: bool = True
    """Add verdicts read off the boxes to the encoder's. The paper has only the encoder's."""
    strict: bool = True
    """Whether a faulty definition is an error, or a warning and a word that is guessed at."""
