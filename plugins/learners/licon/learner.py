"""What the trained learners of questions share: keeping sentences, practising and answering."""

import json
from abc import abstractmethod
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np
from numpy.typing import NDArray

from core import (
    ConceptLearner,
    Context,
    Definitions,
    Entry,
    Floats,
    Practice,
    Progress,
    Question,
    ShowtellError,
)
from core.types import Arrays
from plugins.learners.licon.text_inputs import (
    cases_of,
    concepts_of,
    option_scores,
    to_problem,
    with_ancestors,
)
from plugins.support.devices import torch_device

if TYPE_CHECKING:
    from plugins.learners.licon.network import Network

NETWORK = "network"
WARM_START = "warm_start"
COLD = (
    "With no warm start, expect to score near chance on `paired`. To have one, set "
    "learner.warm_start=true, which takes hours with a large model."
)
PICTURES = (
    "With a small encoder, expect to score near chance on pictures. enc-rules and compose, "
    "which parse the definitions, do far better."
)


def keep_sentences(lesson: Definitions | Practice, context: Context) -> None:
    """Keep each definition. A word that is practised with none is kept with an empty one."""
    if isinstance(lesson, Definitions):
        sentences = lesson.sentences
    else:
        asked = dict.fromkeys(word for q in lesson.questions for word in concepts_of(q))
        sentences = {word: "" for word in asked if not context.knows(word)}
    for word, sentence in sentences.items():
        context.keep(word, {}, notes={"sentence": sentence})


def recall_sentences(context: Context) -> dict[str, str]:
    return {word: context.recall(word).notes.get("sentence", "") for word in context.memory.words}


@lru_cache(maxsize=1)
def _say_once(progress: Progress, message: str) -> None:
    """A task's subsets are each learned anew."""
    progress.note(message)


def json_array(value: object) -> NDArray[np.uint8]:
    return np.frombuffer(json.dumps(value).encode(), np.uint8)


class TrainedLearner(ConceptLearner):
    """One network serves every word. A definition alone adds a word, with no training."""

    settings: Any
    shares_warm_start = False
    """Whether it begins from `SharedReader`'s warm start, and not from one of its own."""

    @abstractmethod
    def build(self, dim: int, questions: Sequence[Question], context: Context) -> "Network":
        """An untrained network for percepts of `dim` features, about to be asked `questions`."""

    def store(self, lesson: Definitions | Practice, context: Context) -> None:
        """Keep what a lesson says of its words, before any training."""
        keep_sentences(lesson, context)

    def learn(self, lesson: Definitions | Practice, context: Context) -> None:
        with context.memory.transaction():
            self.store(lesson, context)
            if isinstance(lesson, Practice) and not lesson.validation.all():
                self._practise(lesson, context)

    def answer(self, questions: Sequence[Question], context: Context) -> Floats:
        sentences = self._sentences(context)
        problems = [to_problem(question, sentences) for question in questions]
        cases, network = cases_of(problems), self.trained(questions, context)
        with context.progress.bar("Answering", len(cases), "cases") as advance:
            return option_scores(problems, network.predict(cases, advance))

    def artifacts(self, context: Context) -> Arrays:
        """`warm_start` is JSON: what the warm start was made from, and its key in the cache."""
        entry = context.memory.state.get(WARM_START)
        return {WARM_START: json_array(entry.manifest)} if entry else {}

    def trained(self, questions: Sequence[Question], context: Context) -> "Network":
        import torch

        if (entry := context.memory.state.get(NETWORK)) is None:
            raise ShowtellError(
                f"{context.learner.name} has had no practice questions, so it cannot answer any. "
                "Give it a Practice lesson first."
            )
        with torch.random.fork_rng(devices=[]):
            network = self.build(entry.manifest["dim"], questions, context)
            network.restore(entry)
        return network.to(torch_device(context.device))

    def _sentences(self, context: Context) -> dict[str, str]:
        sentences = recall_sentences(context)
        return with_ancestors(sentences) if getattr(self.settings, "ancestors", 0) else sentences

    def _warm_start(self, context: Context) -> Entry:
        from plugins.learners.licon.encoder import load_encoder
        from plugins.learners.licon.encoder_networks import SharedReader
        from plugins.learners.licon.warm_start import warm_start

        def build() -> "Network":
            if self.shares_warm_start:
                return SharedReader(load_encoder(self.settings, context.progress))
            return self.build(0, (), context)

        name = "roberta-c" if self.shares_warm_start else context.learner.name
        return warm_start(name, build, self.settings, context)

    def _practise(self, lesson: Practice, context: Context) -> None:
        import torch

        from plugins.learners.licon.training import train_network

        sentences = self._sentences(context)
        problems = [to_problem(question, sentences) for question in lesson.questions]
        cases = cases_of(
            [p for p, kept in zip(problems, lesson.validation, strict=True) if not kept]
        )
        dim = next((len(case.percept) for case in cases if case.percept is not None), 0)
        device = torch_device(context.device)
        earlier, warm = context.memory.state.get(NETWORK), None
        if self.settings.warm_start and not earlier:
            warm = self._warm_start(context)
            context.memory.state[WARM_START] = Entry(warm.manifest["warm_start"])
        elif not earlier and context.profile != "paper" and any(case.cells for case in cases):
            _say_once(context.progress, COLD)
        with torch.random.fork_rng(devices=[device] if device.type == "cuda" else []):
            torch.manual_seed(int(context.random("network").integers(2**63)))
            if earlier:
                dim, network = earlier.manifest["dim"], self.trained(lesson.questions, context)
            else:
                network = self.build(dim, lesson.questions, context).to(device)
            if warm:
                network.start_from(warm)
                if not network.parses and any(case.pictures for case in cases):
                    _say_once(context.progress, PICTURES)
            network.prepare(cases)
            best = train_network(
                network, problems, lesson.answers, lesson.validation, self.settings, context
            )
        context.memory.state[NETWORK] = attrs.evolve(best, manifest={**best.manifest, "dim": dim})
