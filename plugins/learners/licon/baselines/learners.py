"""The baselines of the Licon paper (section 5.2 and appendix B).

Where they depart from it, or settle what it leaves open:
- A sequence's state is the mean of its tokens', as the default encoder was pretrained to give.
- A question with the options yes and no, or always, sometimes and never, is one sequence with an
  output for each. Other questions have a sequence for each option.
- A table's cells are parted by semicolons, and not by separator tokens. With `phrases`, each is one
  token.
- Sequences are padded to those of like length, and not cut at 64 or 256 tokens.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import attrs

from core import Context, Question
from plugins.learners.licon.learner import TrainedLearner
from plugins.learners.licon.settings import EncoderSettings, TrainingSettings
from plugins.support.hub import absolute_if_local

if TYPE_CHECKING:
    from plugins.learners.licon.network import Network


class RobertaC(TrainedLearner):
    settings: EncoderSettings

    def build(self, dim: int, questions: Sequence[Question], context: Context) -> "Network":
        from plugins.learners.licon.encoder import load_encoder
        from plugins.learners.licon.encoder_networks import CrossEncoder

        return CrossEncoder(load_encoder(self.settings, context.progress), dim)


class RobertaD(TrainedLearner):
    settings: EncoderSettings

    def build(self, dim: int, questions: Sequence[Question], context: Context) -> "Network":
        from plugins.learners.licon.encoder import load_encoder
        from plugins.learners.licon.encoder_networks import BiEncoder

        return BiEncoder(load_encoder(self.settings, context.progress), dim)


@attrs.frozen(kw_only=True)
class MnliSettings(EncoderSettings):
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


class CnnLstm(TrainedLearner):
    settings: LstmSettings

    def build(self, dim: int, questions: Sequence[Question], context: Context) -> "Network":
        from plugins.learners.licon.baselines.lstm import Lstm

        return Lstm(dim, self.settings.hidden)
