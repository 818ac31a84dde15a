"""The entailment loss (section 5.3)."""

import itertools
from collections import defaultdict
from collections.abc import Collection, Iterable

import torch
from torch import Tensor

from plugins.learners.licon.enc.boxes import Boxes, log_share
from plugins.learners.licon.enc.graph import ConceptGraph

MOST_SIBLINGS = 512
"""Pairs in one step's loss. More are sampled, so that a step doesn't cost their square."""


class Entailment:
    """−lₑ + lₒ over some words: the log of each one's share in its parent, and its share in a
    sibling. Prose has only the first."""

    def __init__(self, graph: ConceptGraph, words: Collection[str] = ()) -> None:
        place = graph.place
        links = [(place[p], place[word]) for word in words for p in graph.nodes[word].parents]
        children = defaultdict(list)
        for parent, child in () if graph.prose else links:
            children[parent].append(child)
        siblings = (itertools.permutations(own, 2) for own in children.values())
        self.links, self.siblings = pairs(links), pairs(itertools.chain.from_iterable(siblings))

    def __call__(self, boxes: Boxes) -> Tensor:
        loss = boxes.centre.new_zeros(())
        if self.links.numel():
            parents, children = self.links
            loss = loss - log_share(boxes.take(children), boxes.take(parents)).mean()
        if count := self.siblings.shape[1]:
            one, other = self.siblings[:, torch.randperm(count)[:MOST_SIBLINGS]]
            loss = loss + log_share(boxes.take(one), boxes.take(other)).exp().mean()
        return loss


def pairs(given: Iterable[tuple[int, int]]) -> Tensor:
    """[2, pairs]"""
    return torch.tensor(list(given), dtype=torch.long).reshape(-1, 2).T.contiguous()
