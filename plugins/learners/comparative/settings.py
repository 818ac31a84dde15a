"""The settings of `comparative` and `comparative-margin`."""

from typing import Literal

import attrs
from attrs.validators import ge, gt

DIRECTION = "accent"
"""The name in words files of the direction that `emphasis` pushes along."""


@attrs.frozen
class ModuleSettings:
    hidden: int = attrs.field(default=128, validator=ge(1))
    """Units in a word's hidden layer."""
    latent: int = attrs.field(default=16, validator=ge(1))
    """The size of a word's representation."""
    batch: int = attrs.field(default=128, validator=ge(2))
    """The size of the similarity batch, and of the difference batch."""
    decoders: bool = False
    """Train decoders even where the task doesn't ask, so that the words can be drawn."""
    decoder_steps: int = attrs.field(default=500, validator=ge(1))
    """Steps of a decoder's training."""
    decoder_rate: float = attrs.field(default=1e-3, validator=gt(0))
    """A decoder's learning rate."""


@attrs.frozen
class ComparativeSettings(ModuleSettings):
    epochs: int = attrs.field(default=5, validator=ge(1))
    """Passes over the vocabulary."""
    steps: int = attrs.field(default=200, validator=ge(1))
    """In a block. Each epoch gives every word one block."""
    blocks: int = attrs.field(default=2, validator=ge(1))
    """The most blocks that an epoch gives a word whose loss stays above the threshold."""
    threshold: float = attrs.field(default=0.008, validator=ge(0))
    """The loss below which a word is done for the epoch."""
    rate: float = attrs.field(default=1e-3, validator=gt(0))
    """The learning rate."""
    precision: Literal["auto", "float32"] = "auto"
    """`auto` multiplies by the first layer in bfloat16 while training, on a CPU that has it."""


@attrs.frozen
class MarginSettings(ModuleSettings):
    hidden: int = attrs.field(default=32, validator=ge(1))
    batch: int = attrs.field(default=64, validator=ge(2))
    steps: int = attrs.field(default=300, validator=ge(1))
    """Steps of training in a lesson."""
    rate: float = attrs.field(default=3e-3, validator=gt(0))
    """The learning rate."""
    decay: float = attrs.field(default=2.0, validator=ge(0))
    """The weight decay."""
    sharpness: float = attrs.field(default=2.0, validator=gt(0))
    """How quickly a sample stops counting once it is on the right side."""
    pairing: float = attrs.field(default=2.0, validator=ge(0))
    """The weight of comparing a positive with its own aligned negative."""
    transplant: float = attrs.field(default=0.3, validator=ge(0))
    """How far a pair is moved towards another combination of words."""
    impression: int = attrs.field(default=48, validator=ge(0))
    """The rank of a word's replay model. With 0, none is kept and nothing is rehearsed."""
    newcomers: float = attrs.field(default=0.04, validator=ge(0))
    """How hard a known word is set against a new sibling; 1 is as hard as against any other."""
    emphasis: float = attrs.field(default=4.0, validator=ge(0))
    """How far imagining goes along a direction, in mean distances between a pair's two halves."""
    edit_emphasis: float = attrs.field(default=2.0, validator=gt(0))
    """How many times its natural size an edit is."""
