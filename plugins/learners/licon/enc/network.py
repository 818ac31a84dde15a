"""EnC's network: `roberta-c`, with each concept's box in place of its name."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING

import torch
from torch import Tensor, nn

from plugins.learners.licon.enc.boxes import Boxes
from plugins.learners.licon.enc.graph import ConceptGraph
from plugins.learners.licon.enc.graph_boxes import GraphBoxes
from plugins.learners.licon.enc.settings import EncSettings
from plugins.learners.licon.encoder import Encoder, Tokens
from plugins.learners.licon.encoder_networks import CrossEncoder
from plugins.learners.licon.text_inputs import Case

if TYPE_CHECKING:
    from plugins.learners.licon.enc.rule_boxes import RuleBoxes


class BoxReader(CrossEncoder):
    """What the paper's network and ours share."""

    settings: EncSettings
    embeddings: "GraphBoxes | RuleBoxes"
    _boxes: Boxes | None = None

    @abstractmethod
    def verdicts(self, cases: Sequence[Case], boxes: Boxes) -> Tensor: ...

    @property
    def graph(self) -> ConceptGraph:
        return self.embeddings.graph

    def prepare(self, cases: Sequence[Case]) -> None:
        super().prepare(cases)
        self.embeddings.prepare(dict.fromkeys(case.words[0] for case in cases))

    def phase(self, case: Case) -> int:
        """Base concepts come first."""
        return bool(self.graph.nodes[case.words[0]].parents)

    def forward(self, cases: Sequence[Case]) -> Tensor:
        self._boxes = boxes = self.embeddings()
        return self.verdicts(cases, boxes)

    def penalty(self) -> Tensor | float:
        if self._boxes is None or not (self.settings.boxes and self.settings.entailment):
            return 0.0
        return self.settings.entailment * self.embeddings.loss(self._boxes)

    def parts(self, cases: Sequence[Case], first_vector: int = 0) -> list[tuple[Tokens, Tokens]]:
        return super().parts(cases, first_vector + len(self.graph.nodes))

    def tokens(self, text: str, case: Case) -> Tokens:
        mentioned = (name for word in case.words for name in self.graph.nodes[word].mentions)
        return self.with_slots(text, {n: self.graph.place[n] for n in (*case.words, *mentioned)})


class EncNetwork(BoxReader):
    embeddings: GraphBoxes

    def __init__(self, encoder: Encoder, dim: int, graph: ConceptGraph, settings: EncSettings):
        super().__init__(encoder, dim)
        self.settings, width = settings, encoder.token_width
        self.embeddings = GraphBoxes(graph, encoder.mean_embedding, settings.gnn)
        self.to_token = nn.Linear(width * (2 if settings.boxes else 1), width, bias=False)
        nn.init.eye_(self.to_token.weight)

    def rates(self) -> dict[Tensor, float]:
        boxes = self.embeddings.own.table, self.embeddings.offsets.table
        return super().rates() | dict.fromkeys(boxes, self.settings.box_rate)

    def verdicts(self, cases: Sequence[Case], boxes: Boxes) -> Tensor:
        concepts = self.to_token(torch.cat(boxes if self.settings.boxes else boxes[:1], dim=1))
        vectors = torch.cat([torch.layer_norm(concepts, concepts.shape[1:]), self.prefixes(cases)])
        verdicts: Tensor = self.head(self.encoder(self.lines(cases), vectors))
        return verdicts
