"""How a word is put to a text tower."""

from collections.abc import Sequence

import numpy as np

from core.lessons import WordText
from core.perceiver import TextTower
from core.types import Floats


def prompts(text: WordText) -> list[str]:
    name = text.name.replace("_", " ")
    kind = f", a type of {text.kind}" if text.kind else ""
    described = [text.description, f"{name}: {text.description}"] if text.description else []
    return [name, f"a photo of a {name}{kind}.", *described]


def embed_words(texts: Sequence[WordText], tower: TextTower) -> Floats:
    """[texts, dim] of unit length: the mean direction of each one's prompts."""
    groups = [prompts(text) for text in texts]
    each = unit_rows(tower.embed_text([prompt for group in groups for prompt in group]))
    return unit_rows(np.add.reduceat(each, np.cumsum([0, *map(len, groups)])[:-1]))


def unit_rows(rows: Floats) -> Floats:
    unit: Floats = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)
    return unit
