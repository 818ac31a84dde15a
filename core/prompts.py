"""How a word is put to a text tower."""

import re
import textwrap
from collections.abc import Sequence

import numpy as np

from core.lessons import WordText
from core.perceiver import TextTower
from core.types import Floats

LONGEST_PROMPT = 200
"""In bytes. Text towers read about 64 tokens, and drop the rest."""


def prompts(text: WordText) -> list[str]:
    """Two for the name, and then two for each part of the description."""
    name = text.name.replace("_", " ")
    kind = f", a type of {text.kind}" if text.kind else ""
    described = [
        one for part in description_parts(text.description) for one in (part, f"{name}: {part}")
    ]
    return [name, f"a photo of a {name}{kind}.", *described]


def embed_words(texts: Sequence[WordText], tower: TextTower) -> Floats:
    """[texts, dim] of unit length. A description, however long, counts as much as the name."""
    groups = [prompts(text) for text in texts]
    each = unit_rows(tower.embed_text([prompt for group in groups for prompt in group]))
    own = np.split(each, np.cumsum([len(group) for group in groups])[:-1])
    halves = [rows[:2].mean(axis=0) + rows[2:].sum(axis=0) / max(len(rows) - 2, 1) for rows in own]
    return unit_rows(np.array(halves))


def description_parts(description: str) -> list[str]:
    """A short one whole, and a long one a sentence at a time. A long sentence is cut too."""
    if (size := len(description.encode(errors="replace"))) <= LONGEST_PROMPT:
        return [description] if description else []
    sentences = re.split(r"(?<=[.!?;])\s+|(?<=[。！？；])", description)  # noqa: RUF001
    width = LONGEST_PROMPT * len(description) // size
    return [part for sentence in sentences for part in textwrap.wrap(sentence, width)]


def unit_rows(rows: Floats) -> Floats:
    unit: Floats = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)
    return unit
