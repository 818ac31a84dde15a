"""Fully connected layers as plain arrays: weights [out, in] and biases [out]."""

import numpy as np

from core import Floats


def fresh_layer(inputs: int, outputs: int, random: np.random.Generator) -> tuple[Floats, Floats]:
    """Weights and biases drawn as torch draws a linear layer's, but from our own generator."""
    bound = inputs**-0.5
    weights = random.uniform(-bound, bound, (outputs, inputs)).astype(np.float32)
    return weights, random.uniform(-bound, bound, outputs).astype(np.float32)
