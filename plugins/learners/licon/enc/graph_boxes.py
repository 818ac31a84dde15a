"""The paper's way from the concept graph to each concept's box (appendices B.5 and B.6)."""

from collections.abc import Callable, Collection

import torch
from torch import Tensor, nn

from plugins.learners.licon.enc.boxes import Boxes
from plugins.learners.licon.enc.entailment import Entailment, pairs
from plugins.learners.licon.enc.graph import ConceptGraph
from plugins.learners.licon.network import KeyedEmbedding
from plugins.support.hub import quiet_libraries

with quiet_libraries():
    from torch_geometric.nn import GCNConv

LAYERS = 2


class Gcn(nn.Module):
    """Equation 2: hᵢ ← ReLU(Σ W hⱼ + b), over a node and its neighbours. W starts as I."""

    def __init__(self, width: int) -> None:
        super().__init__()
        layers = [GCNConv(width, width, normalize=False) for _ in range(LAYERS)]
        for layer in layers:
            layer.lin.weight = nn.Parameter(torch.eye(width))
        self.layers = nn.ModuleList(layers)

    def forward(self, state: Tensor, edges: Tensor) -> Tensor:
        for layer in self.layers:
            state = layer(state, edges).relu()
        return state


class GraphBoxes(nn.Module):
    """A known node starts from a trained box, and a novel one from the mean of those."""

    cues: Tensor

    def __init__(self, graph: ConceptGraph, embed: Callable[[str], Tensor], gnn: bool) -> None:
        super().__init__()
        self.graph, self.loss = graph, Entailment(graph)
        self.register_buffer("cues", torch.stack([embed(word) for word in graph.nodes]))
        width = self.cues.shape[1]
        self.own = KeyedEmbedding(width, spread=0.0 if graph.prose else 1.0)
        self.offsets = KeyedEmbedding(width, spread=0.1)
        self.gcns = nn.ModuleList(Gcn(width) for _ in range(2 * gnn))
        self._wiring: tuple[list[int], Tensor] | None = None

    def prepare(self, practised: Collection[str]) -> None:
        """These concepts, and their parents, are the known ones."""
        parents = [parent for word in practised for parent in self.graph.nodes[word].parents]
        for part in (self.own, self.offsets):
            part.grow([*practised, *parents])
        self.loss, self._wiring = Entailment(self.graph, practised), None

    def forward(self) -> Boxes:
        """Every node's box. In prose, a centre starts from the embedding of the concept's name."""
        nodes = self.graph.nodes
        centre, offset = (own(nodes, own.table.mean(dim=0)) for own in (self.own, self.offsets))
        start = Boxes(centre + self.cues if self.graph.prose else centre, 1 + offset)
        if not self.gcns:
            return Boxes(start.centre, start.offset.relu())
        rows, edges = self._wiring = self._wiring or self._wire()
        parts = zip(self.gcns, start.take(rows), strict=True)
        return Boxes(*(gcn(part, edges)[: len(nodes)] for gcn, part in parts))

    def _wire(self) -> tuple[list[int], Tensor]:
        """The node that each row starts as, and the edges between rows.

        A novel concept joins the known graph alone, so it gets copies of its parents.
        """
        known = [word in self.own.places for word in self.graph.nodes]
        rows = list(range(len(known)))
        hears = [[row] for row in rows]
        for parent, child in self.graph.edges:
            hears[child].append(parent)
            if known[child]:
                hears[parent].append(child)
        copies = []
        for parent, child in self.graph.edges:
            if not known[child]:
                copies.append((child, hears[child].index(parent), len(rows)))
                rows.append(parent)
                hears.append([*hears[parent], child])
        for child, place, copy in copies:
            hears[child][place] = copy
        edges = pairs((source, row) for row, sources in enumerate(hears) for source in sources)
        return rows, edges.to(self.cues.device)
