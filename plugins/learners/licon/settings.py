"""The settings that the trained learners share."""

from typing import Any

import attrs
from attrs.validators import ge, gt, optional

from plugins.hub import absolute_if_local

_POSITIVE: Any = optional(ge(1))


@attrs.frozen(kw_only=True)
class TrainingSettings:
    epochs: int = attrs.field(default=10, validator=ge(1))
    steps: int | None = attrs.field(default=300, validator=_POSITIVE)
    """The most steps that a lesson gets, even if its epochs are not finished."""
    batch: int = attrs.field(default=16, validator=ge(1))
    """Sequences in a step. A question's options are never parted."""
    fresh_rate: float = attrs.field(default=1e-3, validator=gt(0))
    """The learning rate of all that is not pretrained, and of the tokens' embeddings."""
    checkpoints: int = attrs.field(default=3, validator=ge(1))
    """How often the validation questions are asked. The best checkpoint is kept."""


@attrs.frozen(kw_only=True)
class EncoderSettings(TrainingSettings):
    model: str = attrs.field(
        default="sentence-transformers/all-MiniLM-L6-v2", converter=absolute_if_local
    )
    """A name on the Hugging Face hub, or a folder."""
    rate: float = attrs.field(default=1e-4, validator=gt(0))
    """The learning rate of the pretrained layers."""
    frozen: bool = False
    """Leave the pretrained layers as they are."""
    dropout: bool = False
    prefix: int = attrs.field(default=4, validator=ge(1))
    """The tokens that an image's features become."""
    trim: bool = False
    """Shorten the definition of a question too long for the model, with a warning."""
