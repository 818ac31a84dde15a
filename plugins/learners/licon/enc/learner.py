"""EnC, as in Yu et al. (2023), section 5.3 and appendix B.

Where it departs from the paper, or settles what the paper leaves open:
- The overlap with a parent is the log of the child's share in it, and that with a sibling is the
  share. Raw volumes would let the loss fall without bound.
- A node also starts from the word embeddings of the conditions that it adds. From the mean alone,
  siblings would get the same box. With `phrases`, each condition is one trained vector, and the
  verdict is read at the concepts' tokens.
- Edges run from parent to child only, so adding a concept moves no other.
- The activation is a PReLU, and offsets pass through as logs. A ReLU would confine the centres.
- A box has few dimensions, and a linear map makes it a token.
- With `geometry`, the boxes also give verdicts of their own.
- With `warm_start`, practice on generated concepts stands in for a large pretrained reader.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, cast

import numpy as np

from core import Context, Definitions, Entry, Practice, Question
from core.types import Arrays
from plugins.learners.licon.enc.graph import ConceptGraph
from plugins.learners.licon.enc.settings import EncSettings
from plugins.learners.licon.learner import (
    NETWORK,
    TrainedLearner,
    json_array,
    keep_sentences,
    recall_sentences,
)
from plugins.support import definitions

if TYPE_CHECKING:
    from plugins.learners.licon.enc.network import EncNetwork

STYLE = "style"


class Enc(TrainedLearner):
    settings: EncSettings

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

    def build(self, dim: int, questions: Sequence[Question], context: Context) -> "EncNetwork":
        from plugins.learners.licon.enc.network import EncNetwork
        from plugins.learners.licon.encoder import load_encoder

        graph = ConceptGraph.recall(context, questions, bool(_is_prose(context)))
        return EncNetwork(load_encoder(self.settings, context.progress), dim, graph, self.settings)

    def artifacts(self, context: Context) -> Arrays:
        """Each concept's box and cue, the edges, and who was practised. `names` is JSON."""
        from plugins.support.training import array

        if NETWORK not in context.memory.state:
            return {}
        embeddings = cast("EncNetwork", self.trained((), context)).embeddings.eval()
        names, boxes = list(embeddings.graph.nodes), embeddings()
        return {
            **super().artifacts(context),
            "names": json_array(names),
            "centres": array(boxes.centre),
            **({"offsets": array(boxes.offset)} if self.settings.boxes else {}),
            "cues": array(embeddings.cues),
            "edges": array(embeddings.edges),
            "practised": np.array([name in embeddings.own.places for name in names]),
        }

    def _parse(self, lesson: Definitions, context: Context) -> None:
        definitions.read(lesson, context, strict=self.settings.strict)
        definitions.check(context, None, strict=self.settings.strict)


def _is_prose(context: Context) -> bool | None:
    """None until there has been practice."""
    style = context.memory.state.get(STYLE)
    return None if style is None else bool(style.manifest["prose"])
