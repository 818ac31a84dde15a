"""Words as prompts for a text tower, compared with vectors by cosine."""

from collections.abc import Callable, Sequence

import numpy as np

from core import Context, Floats, Graph

PROMPT = "a photo of a {}"
TINY = np.float32(1e-12)


def names_one_word(_settings: object, _field: object, prompt: str) -> None:
    if prompt.count("{}") != 1:
        raise ValueError("the prompt needs one {} where the word goes")


def embed_words(
    words: Sequence[str],
    prompt: str,
    context: Context,
    family_of: Callable[[str], str | None] = lambda _word: None,
) -> Floats:
    """[words, dim] of unit length."""
    prompts = [
        prompt.replace("{family}", family_of(word) or "kind").replace("{}", word.replace("_", " "))
        for word in words
    ]
    return unit(context.text.embed_text(prompts))


def unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), TINY)
    return scaled


def cosines(vectors: Floats, directions: Floats) -> Floats:
    """[vectors, directions]"""
    return unit(vectors) @ unit(directions).T


def cosines_to_onnx(graph: Graph, vectors: str, directions: Floats) -> str:
    length = graph.op("Max", graph.op("ReduceL2", vectors, np.array([1])), np.array(TINY))
    return graph.op("MatMul", graph.op("Div", vectors, length), unit(directions).T)
