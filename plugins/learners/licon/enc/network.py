"""EnC's network: `roberta-c`, with each concept's box in place of its name."""

import re
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn

from plugins.learners.licon.enc.box_embeddings import SPREAD, BoxEmbeddings
from plugins.learners.licon.enc.boxes import Boxes
from plugins.learners.licon.enc.geometry import ConditionGeometry, Geometry
from plugins.learners.licon.enc.graph import ConceptGraph
from plugins.learners.licon.enc.settings import EncSettings
from plugins.learners.licon.encoder import Encoder, Tokens, slot
from plugins.learners.licon.encoder_networks import CrossEncoder
from plugins.learners.licon.text_inputs import Case


class EncNetwork(CrossEncoder):
    def __init__(self, encoder: Encoder, dim: int, graph: ConceptGraph, settings: EncSettings):
        super().__init__(encoder, dim)
        self.settings = settings
        self.embeddings = BoxEmbeddings(graph, encoder.mean_embedding, settings)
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
        self._boxes: Boxes | None = None

    @property
    def graph(self) -> ConceptGraph:
        return self.embeddings.graph

    def read(self, sentences: Mapping[str, str]) -> None:
        self.embeddings.use(ConceptGraph.parse(sentences))
        self.embeddings.enter_loss(sentences)

    def add_tokens(self, cases: Sequence[Case]) -> None:
        super().add_tokens(cases)
        if conditions := self.embeddings.conditions:
            conditions.condition.grow(self.graph.conditions(case.words[0] for case in cases))
        if self.geometry:
            self.geometry.add_tokens(cases, self.graph)

    def prepare(self, cases: Sequence[Case]) -> None:
        super().prepare(cases)
        self.embeddings.prepare(dict.fromkeys(case.words[0] for case in cases))
        if self.geometry:
            self.geometry.projection.prepare(
                [case.percept for case in cases if case.percept is not None]
            )

    def rates(self) -> dict[Tensor, float]:
        placing = [self.embeddings.own.table, self.embeddings.from_cue]
        if self.geometry:
            placing += [self.geometry.projection.weight, *self.geometry.relation.parameters()]
        rates = super().rates() | dict.fromkeys(placing, self.settings.box_rate)
        if self.geometry and self.settings.warm_start:
            del rates[self.geometry.projection.weight]
        return rates

    def phase(self, case: Case) -> int:
        """Base concepts come first."""
        return bool(self.graph.nodes[case.words[0]].parents)

    def forward(self, cases: Sequence[Case]) -> Tensor:
        self._boxes = boxes = self.embeddings()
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

    def penalty(self) -> Tensor | float:
        if self._boxes is None or not (self.settings.boxes and self.settings.entailment):
            return 0.0
        return self.settings.entailment * self.embeddings.entailment_loss(self._boxes)

    def parts(self, cases: Sequence[Case], first_vector: int = 0) -> list[tuple[Tokens, Tokens]]:
        return super().parts(cases, first_vector + len(self.graph.nodes))

    def tokens(self, text: str, case: Case) -> Tokens:
        mentioned = (name for word in case.words for name in self.graph.nodes[word].mentions)
        names = sorted({*case.words, *mentioned}, key=lambda name: (-len(name), name))
        groups = "|".join(f"({re.escape(name)})" for name in names)
        tokens: Tokens = ()
        end = 0
        for found in re.finditer(f"(?<![a-zA-Z0-9])(?i:{groups})(?![a-zA-Z0-9])", text):
            name = names[(found.lastindex or 1) - 1]
            before = self.encoder.tokens(text[end : found.start()].rstrip())
            tokens, end = (*tokens, *before, slot(self.graph.place[name])), found.end()
        return tokens + self.encoder.tokens(text[end:])
