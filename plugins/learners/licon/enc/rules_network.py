"""The network of `enc-rules`, whose boxes come from parsed conditions and give verdicts too."""

from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn

from plugins.learners.licon.enc.boxes import Boxes
from plugins.learners.licon.enc.entailment import Entailment
from plugins.learners.licon.enc.geometry import ConditionGeometry, Geometry
from plugins.learners.licon.enc.graph import ConceptGraph
from plugins.learners.licon.enc.network import BoxReader
from plugins.learners.licon.enc.rule_boxes import SPREAD, RuleBoxes
from plugins.learners.licon.enc.settings import RulesSettings
from plugins.learners.licon.encoder import Encoder
from plugins.learners.licon.text_inputs import Case


class RulesNetwork(BoxReader):
    embeddings: RuleBoxes
    parses = True

    def __init__(self, encoder: Encoder, dim: int, graph: ConceptGraph, settings: RulesSettings):
        super().__init__(encoder, dim)
        self.settings = settings
        self.embeddings = RuleBoxes(graph, encoder.mean_embedding, settings)
        inputs = settings.dimensions * (2 if settings.boxes else 1)
        self.to_token = nn.Linear(inputs, encoder.token_width)
        if settings.phrases:  # A concept's token then starts as the sum of its conditions' words.
            with torch.no_grad():
                nn.init.eye_(self.to_token.weight).div_(SPREAD)
        self.geometry: Geometry | None = None
        if settings.boxes and settings.geometry and settings.phrases:
            self.geometry = ConditionGeometry(dim, settings.dimensions, encoder.mean_embedding)
        elif settings.boxes and settings.geometry:
            self.geometry = Geometry(dim, settings.dimensions)

    def read(self, sentences: Mapping[str, str]) -> None:
        self.embeddings.use(ConceptGraph.parse(sentences))
        self.embeddings.loss = Entailment(self.graph, sentences)

    def add_tokens(self, cases: Sequence[Case]) -> None:
        super().add_tokens(cases)
        if conditions := self.embeddings.conditions:
            conditions.condition.grow(self.graph.conditions(case.words[0] for case in cases))
        if self.geometry:
            self.geometry.add_tokens(cases, self.graph)

    def prepare(self, cases: Sequence[Case]) -> None:
        super().prepare(cases)
        if self.geometry:
            self.geometry.projection.prepare(
                [case.percept for case in cases if case.percept is not None]
            )

    def matrices(self) -> list[Tensor]:
        """Its settings were chosen for Adam."""
        return []

    def rates(self) -> dict[Tensor, float]:
        placing = [self.embeddings.own.table, self.embeddings.from_cue]
        if self.geometry:
            placing += [self.geometry.projection.weight, *self.geometry.relation.parameters()]
        rates = super().rates() | dict.fromkeys(placing, self.settings.box_rate)
        if self.geometry and self.settings.warm_start:
            del rates[self.geometry.projection.weight]
        return rates

    def verdicts(self, cases: Sequence[Case], boxes: Boxes) -> Tensor:
        shape = boxes.offset.log()
        if self.settings.phrases:  # The loss swells all boxes, which would drown what differs.
            shape = shape - shape.mean(dim=1, keepdim=True)
        shapes = [boxes.centre, shape] if self.settings.boxes else [boxes.centre]
        concepts = self.to_token(torch.cat(shapes, dim=1))
        if self.graph.prose:  # The encoder already knows something of a real term.
            concepts = concepts + self.embeddings.cues
        vectors = torch.cat([concepts, self.prefixes(cases)])
        read = len(concepts) if self.settings.phrases else 0
        verdicts: Tensor = self.head(self.encoder(self.lines(cases), vectors, read))
        return verdicts + self.geometry(cases, boxes, self.graph) if self.geometry else verdicts
