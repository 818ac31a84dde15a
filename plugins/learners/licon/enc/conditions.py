"""From the conditions that a definition adds, to the vector that its node starts from."""

from collections.abc import Callable, Collection

from torch import Tensor, nn

from plugins.learners.licon.enc.graph import Node
from plugins.learners.licon.phrases import PhraseEmbedding, run_sums

HIDDEN = 512


class ConditionEmbedding(nn.Module):
    """The sum over a node's clauses. The graph then adds its parents' to it."""

    def __init__(self, embed: Callable[[str], Tensor], width: int) -> None:
        super().__init__()
        self.condition = PhraseEmbedding(embed, width)
        self.either = nn.Sequential(nn.Linear(width, HIDDEN), nn.GELU(), nn.Linear(HIDDEN, width))

    def forward(self, nodes: Collection[Node]) -> Tensor:
        """[nodes, width]"""
        clauses = [clause for node in nodes for clause in node.clauses]
        conditions = self.condition([condition for clause in clauses for condition in clause])
        summed = run_sums(conditions, [len(clause) for clause in clauses])
        has_or = summed.new_tensor([len(clause) > 1 for clause in clauses])[:, None]
        return run_sums(summed + has_or * self.either(summed), [len(n.clauses) for n in nodes])
