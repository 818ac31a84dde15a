"""EnC's network: `roberta-c`, with each concept's box in place of its name."""

import re
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from plugins.learners.licon.enc.box_embeddings import BoxEmbeddings
from plugins.learners.licon.enc.boxes import Boxes, log_share, membership
from plugins.learners.licon.enc.graph import ConceptGraph
from plugins.learners.licon.enc.settings import EncSettings
from plugins.learners.licon.encoder import Encoder, Tokens, slot
from plugins.learners.licon.encoder_networks import CrossEncoder
from plugins.learners.licon.network import Projection
from plugins.learners.licon.text_inputs import FAILS, HOLDS, VERDICTS, Case

POWERS = (1, 1 / 4, 1 / 16)
"""Of one box's share in another. Small powers still tell boxes apart when the share is tiny."""


class Geometry(nn.Module):
    """Verdicts read straight off the boxes: an object is a point, and a relation is an overlap."""

    def __init__(self, dim: int, dimensions: int) -> None:
        super().__init__()
        self.projection = Projection(dim, dimensions)
        self.relation = nn.Linear(len(POWERS), VERDICTS)
        with torch.no_grad():
            self.projection.weight.mul_(0.1)
            self.relation.weight.zero_()
            self.relation.bias.zero_()
            self.relation.weight[HOLDS, 0], self.relation.bias[HOLDS] = 6, -3
            self.relation.weight[FAILS, 1], self.relation.bias[FAILS] = -6, 2

    def forward(self, cases: Sequence[Case], boxes: Boxes, graph: ConceptGraph) -> Tensor:
        def named(rows: list[int], position: int) -> Boxes:
            return boxes.take([graph.place[cases[row].words[position]] for row in rows])

        verdicts = boxes.centre.new_zeros((len(cases), VERDICTS))
        shown = [row for row, case in enumerate(cases) if case.percept is not None]
        odds = membership(self.projection([cases[row].percept for row in shown]), named(shown, 0))
        verdicts[shown, HOLDS] = odds
        pairs = [row for row, c in enumerate(cases) if c.percept is None and len(c.words) == 2]
        shares = log_share(named(pairs, 0), named(pairs, 1))[:, None]
        verdicts[pairs] = self.relation((shares * shares.new_tensor(POWERS)).exp())
        return verdicts


class EncNetwork(CrossEncoder):
    def __init__(self, encoder: Encoder, dim: int, graph: ConceptGraph, settings: EncSettings):
        super().__init__(encoder, dim)
        self.graph, self.settings = graph, settings
        cues = encoder.mean_embeddings(node.cue for node in graph.nodes.values())
        self.embeddings = BoxEmbeddings(graph, cues, settings.dimensions, settings.gnn)
        inputs = settings.dimensions * (2 if settings.boxes else 1)
        self.to_token = nn.Linear(inputs, encoder.token_width)
        reads_boxes = settings.boxes and settings.geometry
        self.geometry = Geometry(dim, settings.dimensions) if reads_boxes else None
        self._boxes: Boxes | None = None

    def prepare(self, cases: Sequence[Case]) -> None:
        super().prepare(cases)
        self.embeddings.prepare(dict.fromkeys(case.words[0] for case in cases))
        if self.geometry:
            self.geometry.projection.prepare(
                [case.percept for case in cases if case.percept is not None]
            )

    def rates(self) -> dict[Tensor, float]:
        placing = [self.embeddings.own.table, self.embeddings.from_cue]
        placing += self.geometry.parameters() if self.geometry else []
        return super().rates() | dict.fromkeys(placing, self.settings.box_rate)

    def phase(self, case: Case) -> int:
        """Base concepts come first."""
        return bool(self.graph.nodes[case.words[0]].parents)

    def forward(self, cases: Sequence[Case]) -> Tensor:
        self._boxes = boxes = self.embeddings()
        shapes = [boxes.centre, boxes.offset.log()] if self.settings.boxes else [boxes.centre]
        concepts = self.to_token(torch.cat(shapes, dim=1))
        if self.graph.prose:  # The encoder already knows something of a real term.
            concepts = concepts + self.embeddings.cues
        vectors = torch.cat([concepts, self.prefixes(cases)])
        verdicts: Tensor = self.head(self.encoder(self.lines(cases), vectors))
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
        for found in re.finditer(f"(?<![a-z0-9])(?:{groups})(?![a-z0-9])", text, re.IGNORECASE):
            name = names[(found.lastindex or 1) - 1]
            before = self.encoder.tokens(text[end : found.start()].rstrip())
            tokens, end = (*tokens, *before, slot(self.graph.place[name])), found.end()
        return tokens + self.encoder.tokens(text[end:])
