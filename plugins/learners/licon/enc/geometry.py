"""Verdicts read straight off the boxes. This is our addition, and not the paper's."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from plugins.learners.licon.enc.boxes import Boxes, log_inside, log_odds, log_share
from plugins.learners.licon.enc.graph import ConceptGraph
from plugins.learners.licon.network import Projection
from plugins.learners.licon.phrases import PhraseEmbedding, run_sums
from plugins.learners.licon.text_inputs import FAILS, HOLDS, VERDICTS, Case

POWERS = (1, 1 / 4, 1 / 16)
"""Of one box's share in another. Small powers still tell boxes apart when the share is tiny."""
ROOM = 4.0
"""The offsets that a condition's box starts with, which leave every cell inside it."""


class Geometry(nn.Module):
    """An object is a point, and a relation is an overlap."""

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

    def add_tokens(self, cases: Sequence[Case], graph: ConceptGraph) -> None:
        """Only `ConditionGeometry` has any."""

    def forward(self, cases: Sequence[Case], boxes: Boxes, graph: ConceptGraph) -> Tensor:
        verdicts = boxes.centre.new_zeros((len(cases), VERDICTS))
        shown = [row for row, case in enumerate(cases) if self.places(case, graph)]
        if shown:
            verdicts[shown, HOLDS] = log_odds(self.inside([cases[r] for r in shown], boxes, graph))
        pairs = [r for r in sorted({*range(len(cases))} - {*shown}) if len(cases[r].words) == 2]
        one, other = ([graph.place[cases[row].words[n]] for row in pairs] for n in (0, 1))
        shares = log_share(boxes.take(one), boxes.take(other))[:, None]
        verdicts[pairs] = self.relation((shares * shares.new_tensor(POWERS)).exp())
        return verdicts

    def places(self, case: Case, graph: ConceptGraph) -> bool:
        """Whether the case has an object that can be placed among the boxes."""
        return case.percept is not None

    def inside(self, cases: Sequence[Case], boxes: Boxes, graph: ConceptGraph) -> Tensor:
        """The log probability that each case's object is in its concept."""
        points = self.projection([case.percept for case in cases])
        return log_inside(points, boxes.take([graph.place[case.words[0]] for case in cases]))


class ConditionGeometry(Geometry):
    """Each condition has a box, and each cell of a row is a point that must lie in it.

    No one box can say "or". So, as in Query2Box (Ren et al., 2020), that is a union of boxes.
    """

    def __init__(self, dim: int, dimensions: int, embed: Callable[[str], Tensor]) -> None:
        super().__init__(dim, dimensions)
        self.cells = PhraseEmbedding(embed, dimensions)
        self.conditions = PhraseEmbedding(embed, 2 * dimensions)

    def add_tokens(self, cases: Sequence[Case], graph: ConceptGraph) -> None:
        self.cells.grow(cell for case in cases for cell in case.cells)
        self.conditions.grow(graph.conditions(case.words[0] for case in cases))

    def places(self, case: Case, graph: ConceptGraph) -> bool:
        return super().places(case, graph) or (bool(case.cells) and not graph.prose)

    def inside(self, cases: Sequence[Case], boxes: Boxes, graph: ConceptGraph) -> Tensor:
        if graph.prose:
            return super().inside(cases, boxes, graph)
        cells = self.cells([cell for case in cases for cell in case.cells])
        seen = self.projection([case.percept for case in cases if not case.cells])
        of_rows = iter(cells.split([len(case.cells) for case in cases if case.cells] or [0]))
        others = iter(seen[:, None])
        points = [next(of_rows if case.cells else others) for case in cases]

        rules = [graph.rule(case.words[0]) for case in cases]
        clauses = [clause for rule in rules for clause in rule]
        tested = [own for own, rule in zip(points, rules, strict=True) for c in rule for _ in c]
        counts = [len(own) for own in tested]
        vectors = self.conditions([condition for c in clauses for condition in c])
        repeats = torch.tensor(counts, dtype=torch.long, device=cells.device)
        centre, offset = vectors.repeat_interleave(repeats, dim=0).chunk(2, dim=1)
        each = log_inside(torch.cat([cells[:0], *tested]), Boxes(centre, ROOM + offset))
        fails = functional.logsigmoid(-log_odds(run_sums(each, counts)))
        # A clause holds unless all of its conditions fail.
        holds = functional.logsigmoid(-log_odds(run_sums(fails, [len(c) for c in clauses])))
        return run_sums(holds, [len(rule) for rule in rules])
