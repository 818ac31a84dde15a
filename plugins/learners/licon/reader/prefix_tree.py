"""Several sequences through a causal model in one pass, with what they share computed once.

The sequences are merged into a tree, whose tokens are laid in one row. Each token attends only to
its ancestors, so every option reads the same keys and values of the definition, and none is padded.
"""

from collections.abc import Sequence
from typing import Any

import torch

MOST_TOKENS = 4096
"""In one tree, whose mask grows as their square."""


def token_log_probabilities(
    model: Any, sequences: Sequence[Sequence[int]], starts: Sequence[int]
) -> list[torch.Tensor]:
    """For each sequence, the log probability of each token from its start, which is at least 1."""
    nodes: dict[tuple[int, int], int] = {}  # By parent and token.
    paths = []
    for tokens in sequences:
        path = [-1]
        for token in tokens[:-1]:
            path.append(nodes.setdefault((path[-1], token), len(nodes)))
        paths.append(path[1:])
    inputs = {"input_ids": torch.tensor([[token for _, token in nodes]])}
    if len(sequences) > 1:
        inputs |= _ancestry([parent for parent, _ in nodes], model.dtype)
    before = [
        torch.tensor(path[start - 1 :], dtype=torch.long)
        for path, start in zip(paths, starts, strict=True)
    ]
    kept, rows = torch.unique(torch.cat(before), return_inverse=True)
    with torch.inference_mode():
        inputs = {name: value.to(model.device) for name, value in inputs.items()}
        logits = model(**inputs, logits_to_keep=kept.to(model.device), use_cache=False).logits[0]
        if len(logits) > len(kept):  # This model gives them all.
            logits = logits[kept]
        following = [t for own, start in zip(sequences, starts, strict=True) for t in own[start:]]
        found = logits.float().log_softmax(dim=1)[rows, following].cpu()
    return list(found.split([len(own) for own in before]))


def longest_tree(model: Any) -> int:
    """The most tokens that the model reads rightly as a tree.

    It is 0 for a model that looks past the mask, as recurrent ones do, or that ignores given
    positions, as those with ALiBi do. No setting tells, so a small tree is tried.
    """
    tree = {k: v.to(model.device) for k, v in _ancestry([-1, 0, 1, 0, 3], model.dtype).items()}

    def last(tokens: list[int], stretch: int = 1) -> torch.Tensor:
        inputs = {**tree, "position_ids": stretch * tree["position_ids"]}
        with torch.inference_mode():
            ids = torch.tensor([tokens], device=model.device)
            logits: torch.Tensor = model(ids, **inputs, use_cache=False).logits[0, -1]
        return logits

    try:
        usual = last([1, 2, 3, 4, 5])
        other_branch, stretched = last([1, 6, 7, 4, 5]), last([1, 2, 3, 4, 5], stretch=2)
    except (RuntimeError, ValueError, TypeError, IndexError):
        return 0
    if not torch.allclose(usual, other_branch, atol=1e-4) or torch.equal(usual, stretched):
        return 0
    config = model.config.get_text_config()
    spans = ("max_position_embeddings", "sliding_window", "window_size", "attention_chunk_size")
    return min([MOST_TOKENS, *filter(None, (getattr(config, name, None) for name in spans))])


def _ancestry(parents: Sequence[int], dtype: torch.dtype) -> dict[str, torch.Tensor]:
    sees = torch.eye(len(parents), dtype=torch.bool)
    for node, parent in enumerate(parents):
        if parent >= 0:
            sees[node] |= sees[parent]
    mask = torch.zeros(sees.shape, dtype=dtype).masked_fill(~sees, torch.finfo(dtype).min)
    return {"attention_mask": mask[None, None], "position_ids": sees.sum(dim=1)[None] - 1}
