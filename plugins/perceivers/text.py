"""`text`: sentence embeddings."""

from core import PerceiverSpec

TEXT = PerceiverSpec(
    name="text",
    summary="a sentence encoder from transformers, mean-pooled",
    target="plugins.perceivers.text:Text",
    takes="text",
)
