"""The learners of the Licon paper (Yu et al., 2023), and `reader`. They answer questions."""

from functools import partial

from core import LearnerSpec

PAPER_ENCODER = "FacebookAI/roberta-base"
PAPER_ENTAILMENT = "textattack/roberta-base-MNLI"

_QUICK = {"steps": 20, "checkpoints": 1, "warm_concepts": 400}
_PAPER = {"rate": 1e-5, "dropout": True, "epochs": 20, "steps": None, "checkpoints": 20}

_spec = partial(LearnerSpec, takes=("definitions", "practice"), answers=("answer",))

ENC = _spec(
    name="enc",
    summary="the Licon paper's EnC: boxes for concepts, a graph network and an entailment loss",
    target="plugins.learners.licon.enc.learner:Enc",
    profiles={"quick": _QUICK, "paper": {**_PAPER, "model": PAPER_ENTAILMENT, "geometry": False}},
)
ROBERTA_C = _spec(
    name="roberta-c",
    summary="a text encoder, fine-tuned on the definition and the question joined",
    target="plugins.learners.licon.baselines.learners:RobertaC",
    profiles={"quick": _QUICK, "paper": {**_PAPER, "model": PAPER_ENCODER}},
)
ROBERTA_D = _spec(
    name="roberta-d",
    summary="a text encoder, fine-tuned on the product of the definition and the question",
    target="plugins.learners.licon.baselines.learners:RobertaD",
    profiles={"quick": _QUICK, "paper": {**_PAPER, "model": PAPER_ENCODER}},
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
