"""The learners of the Licon paper (Yu et al., 2023), and `reader`. They answer questions."""

from functools import partial
from typing import Any

from core import ConceptLearner, LearnerSpec, UsageError
from core.types import Json, Profile

PAPER_ENCODER = "FacebookAI/roberta-base"
PAPER_ENTAILMENT = "textattack/roberta-base-MNLI"

_QUICK = {"steps": 20, "checkpoints": 1, "warm_concepts": 400}
_PAPER = {"rate": 1e-5, "dropout": True, "epochs": 20, "steps": None, "checkpoints": 20}
_STORED_ENC = {"dimensions", "box_rate", "boxes", "gnn", "entailment", "geometry", "strict"}


class _EncoderSpec(LearnerSpec):
    def values(self, settings: Json, profile: Profile) -> Json:
        """A model that is named gets no warm start unasked, as that could take it days."""
        values = super().values(settings, profile)
        return {"warm_start": "model" not in values, **values}

    def create(
        self, settings: Json | None = None, profile: Profile = "standard", **arguments: Any
    ) -> ConceptLearner:
        """What releases 1 and 2 stored as `enc`, with all of its settings, is now `enc-rules`."""
        settings = settings or {}
        spec = ENC_RULES if self is ENC and settings.keys() >= _STORED_ENC else self
        if spec is ENC and (ours := sorted(settings.keys() & {"dimensions", "geometry"})):
            raise UsageError(f"{ours[0]} is a setting of enc-rules. enc is the paper's method.")
        return LearnerSpec.create(spec, settings, profile, **arguments)


def _profiles(model: str) -> dict[Profile, Json]:
    return {"quick": _QUICK, "paper": {**_PAPER, "model": model}}


_spec = partial(LearnerSpec, takes=("definitions", "practice"), answers=("answer",))
_encoder = partial(_EncoderSpec, **_spec.keywords)

ENC = _encoder(
    name="enc",
    summary="the Licon paper's EnC: boxes for concepts, a graph network and an entailment loss",
    target="plugins.learners.licon.enc.learner:Enc",
    profiles=_profiles(PAPER_ENTAILMENT),
)
ENC_RULES = _encoder(
    name="enc-rules",
    summary="EnC with boxes made from the parsed rules, which give verdicts too; our own method",
    target="plugins.learners.licon.enc.learner:EncRules",
    profiles=_profiles(PAPER_ENTAILMENT),
)
ROBERTA_C = _encoder(
    name="roberta-c",
    summary="a text encoder, fine-tuned on the definition and the question joined",
    target="plugins.learners.licon.baselines.learners:RobertaC",
    profiles=_profiles(PAPER_ENCODER),
)
ROBERTA_D = _encoder(
    name="roberta-d",
    summary="a text encoder, fine-tuned on the product of the definition and the question",
    target="plugins.learners.licon.baselines.learners:RobertaD",
    profiles=_profiles(PAPER_ENCODER),
)
ROBERTA_MNLI = _spec(
    name="roberta-mnli",
    summary="roberta-c, starting from a model that was trained on entailment",
    target="plugins.learners.licon.baselines.learners:RobertaMnli",
    profiles={"quick": _QUICK, "paper": {**_PAPER, "model": PAPER_ENTAILMENT, "frozen": False}},
)
CNN_LSTM = _spec(
    name="cnn-lstm",
    summary="an LSTM trained from nothing on the text, beside the image's features",
    target="plugins.learners.licon.baselines.learners:CnnLstm",
    modalities=("image",),
    profiles={"quick": _QUICK, "paper": {"epochs": 20, "steps": None, "checkpoints": 20}},
)
READER = _spec(
    name="reader",
    summary="asks a language model, here or on a server; no training",
    target="plugins.learners.licon.reader.learner:Reader",
    modalities=("text", "table"),
    profiles={"quick": {"model": "google/flan-t5-small"}},
)
