"""An epoch of `roberta-c` on Licon-A, against a plain loop padded to the longest question."""

from collections.abc import Iterator, Mapping
from functools import partial

import attrs
import numpy as np
import torch
import transformers

from benchmarks.speed.inputs import learn
from benchmarks.speed.timing import Race, Track
from core import Definitions, Practice, Registry, TaskContext

BATCH = 16
TASK = {"subset": 3, "practice": 0.25, "pairs": 0}


def races(track: Track) -> Iterator[Race]:
    registry = Registry.installed()
    stage, *_ = registry.tasks["licon-a"].create(TASK).stages(TaskContext())
    told, practice, _ = stage.lessons
    assert isinstance(told, Definitions)
    assert isinstance(practice, Practice)
    practice = attrs.evolve(practice, validation=np.zeros(len(practice), bool))
    settings = {"epochs": 1, "checkpoints": 1, "batch": BATCH, "warm_start": False}
    model = registry.learners["roberta-c"].create(settings).settings.model
    yield Race(
        work="a Licon-A epoch, in questions",
        baseline="transformers, padded to the longest",
        target=2.0,
        items=len(practice),
        ours=partial(learn, "roberta-c", settings, told, practice),
        theirs=partial(padded_loop, model, told.sentences, practice),
    )


def padded_loop(name: str, sentences: Mapping[str, str], practice: Practice) -> None:
    """One sequence for each question, with an output for each option. Neither side has dropout."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(
        name, num_labels=3
    ).eval()
    definitions, texts = [], []
    for question in practice.questions:
        definitions.append(" ".join(sentences[word] for word in question.words))
        things = [question.subject, *(question.options if question.kind == "attribute" else ())]
        texts.append(" ".join([*(thing.text for thing in things if thing), question.text]))
    inputs = tokenizer(definitions, texts, padding=True, return_tensors="pt")
    answers = torch.tensor(practice.answers)
    model.get_input_embeddings().requires_grad_(False)  # Ours trains only the few in use.
    optimiser = torch.optim.AdamW(model.parameters(), lr=1e-4, fused=True)
    for rows in torch.randperm(len(answers)).split(BATCH):  # type: ignore[no-untyped-call]
        optimiser.zero_grad()
        batch = {key: values[rows] for key, values in inputs.items()}
        model(**batch, labels=answers[rows]).loss.backward()
        optimiser.step()
