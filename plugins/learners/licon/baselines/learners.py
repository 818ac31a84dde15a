"""The baselines of the Licon paper (section 5.2). docs/papers/licon.md lists the departures."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import attrs

from core import Context, Question
from plugins.learners.licon.learner import TrainedLearner
from plugins.learners.licon.settings import EncoderSettings, TrainingSettings
from plugins.support.hub import absolute_if_local

if TYPE_CHECKING:
    from plugins.learners.licon.network import Network


@attrs.frozen(kw_only=True)
class BaselineSettings(EncoderSettings):
    only_for_tasks = EncoderSettings.only_for_tasks | {"ancestors"}

    ancestors: bool = False
    """Also read the definitions that a concept's rests on. The paper's baselines don't."""


class RobertaC(TrainedLearner):
    """The definition and the question are one sequence for the encoder."""

    settings: BaselineSettings
    shares_warm_start = True

    def build(self, dim: int, questions: Sequence[Question], context: Context) -> "Network":
        from plugins.learners.licon.encoder import load_encoder
        from plugins.learners.licon.encoder_networks import CrossEncoder

        return CrossEncoder(load_encoder(self.settings, context.progress), dim)


class RobertaD(TrainedLearner):
    """The definition and the question are encoded apart, and their product is weighed."""

    settings: BaselineSettings

    def build(self, dim: int, questions: Sequence[Question], context: Context) -> "Network":
        from plugins.learners.licon.encoder import load_encoder
        from plugins.learners.licon.encoder_networks import BiEncoder

        return BiEncoder(load_encoder(self.settings, context.progress), dim)


@attrs.frozen(kw_only=True)
class MnliSettings(BaselineSettings):
    model: str = attrs.field(
        default="cross-encoder/nli-MiniLM2-L6-H768", converter=absolute_if_local
    )
    """A classifier with the labels entailment, neutral and contradiction."""
    frozen: bool = True
    """Train only the last layer. Fine-tuning the default model costs four times `roberta-c`."""


class RobertaMnli(TrainedLearner):
    settings: MnliSettings

    def build(self, dim: int, questions: Sequence[Question], context: Context) -> "Network":
        from plugins.learners.licon.baselines.entailment import load_entailment
        from plugins.learners.licon.encoder_networks import CrossEncoder

        encoder, head = load_entailment(self.settings, context.progress)
        return CrossEncoder(encoder, dim, head)


@attrs.frozen(kw_only=True)
class LstmSettings(TrainingSettings):
    hidden: int = attrs.field(default=128, validator=attrs.validators.ge(1))
    """The width of the LSTM."""


class CnnLstm(TrainedLearner):
    settings: LstmSettings

    def build(self, dim: int, questions: Sequence[Question], context: Context) -> "Network":
        from plugins.learners.licon.baselines.lstm import Lstm

        return Lstm(dim, self.settings.hidden)
