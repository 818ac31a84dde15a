"""The settings that the trained learners share."""

from typing import Any, ClassVar

import attrs
from attrs.validators import ge, gt, optional

from plugins.support.hub import absolute_if_local

_POSITIVE: Any = optional(ge(1))

SMALL_ENCODER = "cross-encoder/ms-marco-TinyBERT-L2-v2"


def default(cold: Any, warm: Any) -> Any:
    """A setting's default without a warm start, and with one."""
    return attrs.Factory(lambda own: warm if own.warm_start else cold, takes_self=True)


@attrs.frozen(kw_only=True)
class TrainingSettings:
    only_for_tasks: ClassVar[set[str]] = {"epochs", "steps", "batch", "fresh_rate", "checkpoints"}
    """The settings that a warm start doesn't depend on."""

    warm_start: bool = False
    """Before any task, practise reading on generated concepts. It is done once, and cached.
    Where it is the default, naming a `model` turns it off, unless you set this too."""
    warm_concepts: int = attrs.field(default=24_000, validator=ge(1))
    """How many concepts the warm start practises, eight to a step."""
    warm_rate: float = attrs.field(default=4e-4, validator=gt(0))
    """The warm start's learning rate."""
    epochs: int = attrs.field(default=default(10, 3), validator=ge(1))
    """Passes over a lesson's questions."""
    steps: int | None = attrs.field(default=default(300, 900), validator=_POSITIVE)
    """The most steps that a lesson gets, even if its epochs are not finished."""
    batch: int = attrs.field(default=16, validator=ge(1))
    """Sequences in a step. A question's options are never parted."""
    fresh_rate: float = attrs.field(default=1e-3, validator=gt(0))
    """The learning rate of all that is not pretrained, and of the tokens' embeddings."""
    checkpoints: int = attrs.field(default=default(3, 1), validator=ge(1))
    """How often the validation questions are asked. The best checkpoint is kept."""

    def for_warm_start(self) -> dict[str, Any]:
        """The settings that a warm start depends on."""
        return attrs.asdict(self, filter=attrs.filters.exclude(*self.only_for_tasks))


@attrs.frozen(kw_only=True)
class EncoderSettings(TrainingSettings):
    # The model counts by its weights, and not by its name.
    only_for_tasks = TrainingSettings.only_for_tasks | {"model", "rate", "prefix", "trim"}

    model: str = attrs.field(
        default=default("sentence-transformers/all-MiniLM-L6-v2", SMALL_ENCODER),
        converter=absolute_if_local,
    )
    """A name on the Hugging Face hub, or a folder."""
    rate: float = attrs.field(default=default(1e-4, 4e-4), validator=gt(0))
    """The learning rate of the pretrained layers, and of all that a warm start has trained."""
    fresh_rate: float = attrs.field(default=default(1e-3, 5e-3), validator=gt(0))
    """The learning rate of the rest. With no warm start, that includes the tokens' embeddings."""
    frozen: bool = False
    """Leave the pretrained layers as they are."""
    dropout: bool = False
    """Keep the model's dropout on in training."""
    prefix: int = attrs.field(default=4, validator=ge(1))
    """The tokens that an image's features become."""
    phrases: bool = default(False, True)
    """Read each cell of a table, and each condition that `enc-rules` parses, as one vector."""
    trim: bool = False
    """Shorten the definition of a question too long for the model, with a warning."""
