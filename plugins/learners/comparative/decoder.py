"""A word's decoder (section 4.2), which takes its centroid back to the perceiver's space."""

from collections.abc import Sequence
from typing import Self

import attrs
import numpy as np

from core import Context, Floats, ShowtellError

HIDDEN_WIDTHS = (64, 64, 96)
LAYERS = [(f"decoder_weight_{i}", f"decoder_bias_{i}") for i in range(len(HIDDEN_WIDTHS) + 1)]
MEAN_PERCEPT = "backdrop"  # Its name in words files.


@attrs.frozen(eq=False)
class DecodedWord:
    """What a word takes out of a percept, and what it puts in."""

    mask: Floats
    decoded: Floats
    mean_percept: Floats
    """That of the lesson that trained the decoder."""

    @classmethod
    def of(cls, word: str, context: Context) -> Self:
        arrays = context.recall(word).arrays
        if MEAN_PERCEPT not in arrays:
            raise ShowtellError(
                f"{word!r} was learned without a decoder, so it cannot be imagined or edited. "
                "Learn it on sola-compose, or with --set learner.decoders=true."
            )
        values = arrays["centroid"]
        for weight, bias in LAYERS[:-1]:
            values = np.maximum(arrays[weight] @ values + arrays[bias], 0)
        weight, bias = LAYERS[-1]
        return cls(arrays["filter"], arrays[weight] @ values + arrays[bias], arrays[MEAN_PERCEPT])

    @staticmethod
    def compose(words: Sequence["DecodedWord"]) -> Floats:
        """The paper's sum of decoded words, on top of what their masks leave of the mean percept.

        A decoded word restores all that its mask removes, so a bare sum has the right size only
        if the masks add up to one. The second term makes it right for any number of words.
        """
        mean_percept = np.mean([word.mean_percept for word in words], axis=0)
        added = np.sum([word.decoded - word.mask * mean_percept for word in words], axis=0)
        imagined: Floats = mean_percept + added
        return imagined
