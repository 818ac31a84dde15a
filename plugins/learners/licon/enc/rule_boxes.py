"""From the concept graph and its parsed conditions to each concept's box, for `enc-rules`."""

from collections.abc import Callable, Collection

import torch
from torch import Tensor, nn

from plugins.learners.licon.enc.boxes import Boxes
from plugins.learners.licon.enc.conditions import ConditionEmbedding
from plugins.learners.licon.enc.entailment import Entailment, pairs
from plugins.learners.licon.enc.graph import ConceptGraph
from plugins.learners.licon.enc.graph_boxes import LAYERS
from plugins.learners.licon.enc.settings import RulesSettings
from plugins.learners.licon.network import KeyedEmbedding
from plugins.support.hub import quiet_libraries

with quiet_libraries():
    from torch_geometric.nn import GCNConv

SPREAD = 0.1
"""How far one condition moves a box at first, in each dimension."""
WARM_GAIN = 0.5
"""How much of a parent a child's box holds as a warm start begins. With all of it, the encoder is
slow to pick out the child's own condition. With none, it is slow to learn Licon-I."""
NODE_DROPOUT = 0.5
"""How often a step treats a derived concept as novel, so that the graph learns to place one."""


class Gcn(nn.Module):
    """hᵢ ← PReLU(Σ W hⱼ + b + h⁰ᵢ) over a node's parents j. W starts as `gain` × the identity."""

    def __init__(self, width: int, gain: float) -> None:
        super().__init__()
        layers = [GCNConv(width, width, normalize=False) for _ in range(LAYERS)]
        for layer in layers:
            layer.lin.weight = nn.Parameter(gain * torch.eye(width))
        self.layers = nn.ModuleList(layers)
        self.activations = nn.ModuleList(nn.PReLU(init=1.0) for _ in range(LAYERS))

    def forward(self, start: Tensor, edges: Tensor) -> Tensor:
        state = start
        for layer, activation in zip(self.layers, self.activations, strict=True):
            state = activation(layer(state, edges) + start)
        return state


class RuleBoxes(nn.Module):
    """A node starts from a vector of its own, and from the word embeddings of its cue."""

    cues: Tensor
    edges: Tensor

    def __init__(
        self, graph: ConceptGraph, embed: Callable[[str], Tensor], settings: RulesSettings
    ):
        super().__init__()
        self.embed, width = embed, 2 * settings.dimensions
        self.own = KeyedEmbedding(width, spread=0.0 if settings.warm_start else 0.1)
        self.from_cue = nn.Parameter(0.1 * torch.randn(len(embed("")), width))
        gain = WARM_GAIN if settings.warm_start else 1.0
        self.gcns = nn.ModuleList(Gcn(settings.dimensions, gain) for _ in range(2 * settings.gnn))
        self.conditions = ConditionEmbedding(embed, width) if settings.phrases else None
        self.use(graph)

    def use(self, graph: ConceptGraph) -> None:
        self.graph, device = graph, self.from_cue.device
        cues = torch.stack([self.embed(node.cue) for node in graph.nodes.values()])
        self.register_buffer("cues", cues.to(device))
        self.register_buffer("edges", pairs(graph.edges).to(device))
        self.loss = Entailment(graph)

    def prepare(self, practised: Collection[str]) -> None:
        """Only these concepts, and their parents, get vectors of their own and enter the loss."""
        parents = (parent for word in practised for parent in self.graph.nodes[word].parents)
        self.own.grow([*practised, *parents])
        self.loss = Entailment(self.graph, practised)

    def forward(self) -> Boxes:
        """Every node's box. A novel node's own vector is the mean of the known ones of its kind."""
        nodes = self.graph.nodes
        start = self.own(nodes)
        known = start.new_tensor([word in self.own.places for word in nodes])[:, None]
        derived = start.new_tensor([bool(node.parents) for node in nodes.values()])[:, None]
        for kind in (derived, 1 - derived):
            mean = (start * known * kind).sum(dim=0) / (known * kind).sum().clamp(min=1)
            keeps = known
            if self.training and kind is derived:
                keeps = known * (torch.rand_like(known) >= NODE_DROPOUT)
            start = start + kind * (1 - keeps) * (mean - start)
        if self.conditions and not self.graph.prose:
            start = start + SPREAD * self.conditions(nodes.values())
        else:
            start = start + self.cues @ self.from_cue / self.cues.shape[1]
        centre, log_offset = start.chunk(2, dim=1)
        if self.gcns:
            centre, log_offset = (
                self.gcns[0](centre, self.edges),
                self.gcns[1](log_offset, self.edges),
            )
        return Boxes(centre, log_offset.clamp(max=8).exp())
