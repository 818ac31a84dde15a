"""A model trained on entailment, as an encoder and a head that gives the three verdicts."""

from collections.abc import Callable
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn

from core import Progress, ShowtellError
from plugins.learners.licon import PAPER_ENTAILMENT
from plugins.learners.licon.encoder import Encoder
from plugins.learners.licon.pretrained import Checkpoint
from plugins.learners.licon.settings import EncoderSettings
from plugins.learners.licon.text_inputs import VERDICTS

LABELS = ("entail", "neutral", "contradict")
"""In the order of the verdicts."""


class _Classifier(Encoder):
    def pooled(self, inputs: dict[str, Tensor], places: Tensor) -> Tensor:
        """What the model's last layer was given, as that layer has been taken out."""
        features: Tensor = self.body(**inputs).logits
        return features


def load_entailment(settings: EncoderSettings, progress: Progress) -> tuple[Encoder, nn.Linear]:
    """The head is the model's own last layer. It is trained even where the rest is frozen."""
    checkpoint = Checkpoint.copy_of(settings.model, _classifier(settings.model), progress)
    layers = checkpoint.model.named_modules()
    *_, (name, head) = (
        pair
        for pair in layers
        if isinstance(pair[1], nn.Linear) and pair[1].out_features == VERDICTS
    )
    checkpoint.model.set_submodule(name, nn.Identity())
    order = _label_order(checkpoint.model.config, settings.model)
    with torch.no_grad():
        for parameter in head.parameters():
            parameter.copy_(parameter[order])
    return _Classifier(checkpoint, settings, progress), head


@cache
def _classifier(model: str) -> Callable[[Any], str]:
    """A loader that first checks the labels. It is always the same one, so the model is kept."""

    def loader(config: Any) -> str:
        _label_order(config, model)
        return "AutoModelForSequenceClassification"

    return loader


def _label_order(config: Any, model: str) -> list[int]:
    """The model's output for each verdict."""
    names = {int(number): name.lower() for number, name in config.id2label.items()}
    order = [number for label in LABELS for number, name in names.items() if name.startswith(label)]
    if len(order) == len(names) == VERDICTS:
        return order
    if model == PAPER_ENTAILMENT:  # Its labels have no names, so training has to sort them out.
        return list(range(VERDICTS))
    raise ShowtellError(
        f"{model} was not trained on entailment: its labels are not entailment, neutral and "
        "contradiction. Choose a model that was, or use roberta-c."
    )
