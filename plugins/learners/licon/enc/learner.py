"""EnC, as in Yu et al. (2023), and our version of it. docs/papers/licon.md lists the departures."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, cast

import numpy as np

from core import Context, Definitions, Entry, Practice, Question
from core.types import Arrays
from plugins.learners.licon.enc.graph import ConceptGraph
from plugins.learners.licon.enc.settings import EncSettings, RulesSettings
from plugins.learners.licon.learner import (
    NETWORK,
    TrainedLearner,
    json_array,
    keep_sentences,
    recall_sentences,
)
from plugins.support import definitions

if TYPE_CHECKING:
    from plugins.learners.licon.enc.network import BoxReader

STYLE = "style"


class Enc(TrainedLearner):
    """Each concept is a box, which a graph network places by its parents and children.

    A novel concept starts from the mean of the known ones, so only the graph and its sentence tell
    it apart. It begins from the warm start of `roberta-c`.
    """

    settings: EncSettings
    shares_warm_start = True

    def store(self, lesson: Definitions | Practice, context: Context) -> None:
        """Definitions are parsed once the practice questions have shown that they aren't prose."""
        keep_sentences(lesson, context)
        if isinstance(lesson, Practice) and lesson.questions and STYLE not in context.memory.state:
            prose = any(question.kind == "prose" for question in lesson.questions)
            context.memory.state[STYLE] = Entry({"prose": prose})
            if not prose:
                self._parse(Definitions(recall_sentences(context)), context)
        elif isinstance(lesson, Definitions) and _is_prose(context) is False:
            self._parse(lesson, context)
        if isinstance(lesson, Practice) and _is_prose(context):
            sentences = recall_sentences(context)
            for word, *topics in (question.words for question in lesson.questions):
                context.keep(word, {}, notes={"sentence": sentences[word], "topics": topics})

    def build(self, dim: int, questions: Sequence[Question], context: Context) -> "BoxReader":
        from plugins.learners.licon.enc.network import EncNetwork
        from plugins.learners.licon.encoder import load_encoder

        graph = ConceptGraph.recall(context, questions, bool(_is_prose(context)))
        return EncNetwork(load_encoder(self.settings, context.progress), dim, graph, self.settings)

    def artifacts(self, context: Context) -> Arrays:
        """Each concept's box and cue, the edges, and who was practised. `names` is JSON."""
        from plugins.support.training import array

        if NETWORK not in context.memory.state:
            return {}
        embeddings = cast("BoxReader", self.trained((), context)).embeddings.eval()
        names, boxes = list(embeddings.graph.nodes), embeddings()
        return {
            **super().artifacts(context),
            "names": json_array(names),
            "centres": array(boxes.centre),
            **({"offsets": array(boxes.offset)} if self.settings.boxes else {}),
            "cues": array(embeddings.cues),
            "edges": np.array(embeddings.graph.edges, np.int64).reshape(-1, 2).T.copy(),
            "practised": np.array([name in embeddings.own.places for name in names]),
        }

    def _parse(self, lesson: Definitions, context: Context) -> None:
        definitions.read(lesson, context, strict=self.settings.strict)
        definitions.check(context, None, strict=self.settings.strict)


class EncRules(Enc):
    """EnC, with each box made from the parsed conditions of its concept and of its ancestors.

    The boxes also give verdicts of their own, which are added to the encoder's.
    """

    settings: RulesSettings
    shares_warm_start = False

    def build(self, dim: int, questions: Sequence[Question], context: Context) -> "BoxReader":
        from plugins.learners.licon.enc.rules_network import RulesNetwork
        from plugins.learners.licon.encoder import load_encoder

        graph = ConceptGraph.recall(context, questions, bool(_is_prose(context)))
        encoder = load_encoder(self.settings, context.progress)
        return RulesNetwork(encoder, dim, graph, self.settings)


def _is_prose(context: Context) -> bool | None:
    """None until there has been practice."""
    style = context.memory.state.get(STYLE)
    return None if style is None else bool(style.manifest["prose"])
