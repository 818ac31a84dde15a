"""`text`: the mean of a transformer's token states, at unit length, as in Sentence-BERT.

A text longer than the model takes is read in windows and pooled over all of them, never cut short.
"""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import attrs
import numpy as np
from more_itertools import chunked

from core import Floats, Perceiver, PerceiverSpec, UnreadableObject
from core.types import Object, Space
from plugins.support.devices import torch_device
from plugins.support.hub import WEIGHTS, ModelFiles, loading, weights_digest
from plugins.support.transformers_loading import (
    MULTILINGUAL,
    is_foreign,
    load_model,
    load_tokenizer,
)

TEXT = PerceiverSpec(
    name="text",
    summary="a sentence encoder from transformers, mean-pooled",
    target="plugins.perceivers.text:Text",
    takes="text",
    embeds_text=True,
)


@attrs.frozen
class TextSettings:
    model: str = "sentence-transformers/all-MiniLM-L6-v2"
    window: int = attrs.field(default=256, validator=attrs.validators.ge(8))
    """The most tokens that are read at once, if the model takes as many."""


class Text(Perceiver):
    settings: TextSettings
    _warned = False

    @cached_property
    def space(self) -> Space:
        weights, commit = weights_digest(self._folder), self._files.commit(self._folder)
        space: Space = {
            "model": "mean-pooled text",
            "weights": weights,
            "window": self.settings.window,
        }
        return {**space, "revision": commit} if commit else space

    def plan(self) -> Sequence[str]:
        return self._files.plan()

    def perceive(self, objects: Sequence[Object]) -> Floats:
        for thing in objects:
            if not isinstance(thing, str):
                raise UnreadableObject(f"{thing!r:.60}", "it is not a text")
        return self.embed_text([str(thing) for thing in objects])

    def embed_text(self, texts: Sequence[str]) -> Floats:
        import torch

        tokenizer, model = self._loaded
        totals = np.zeros((len(texts), model.config.hidden_size), np.float32)
        # Windows of like length share a batch, so that little of it is padding.
        windows = sorted(self._windows(texts), key=lambda window: len(window[1]))
        for batch in chunked(windows, self.batch_size):
            owners, tokens = zip(*batch, strict=True)
            mask = np.arange(len(tokens[-1])) < np.array([len(own) for own in tokens])[:, None]
            padded = np.full(mask.shape, tokenizer.pad_token_id or 0)
            padded[mask] = np.concatenate(tokens)
            ids, attended = (torch.from_numpy(a).long().to(model.device) for a in (padded, mask))
            with torch.inference_mode():
                states = model(ids, attention_mask=attended).last_hidden_state
            np.add.at(totals, list(owners), (states.cpu().numpy() * mask[..., None]).sum(axis=1))
        features: Floats = totals / np.maximum(np.linalg.norm(totals, axis=1, keepdims=True), 1e-12)
        return features

    def _windows(self, texts: Sequence[str]) -> list[tuple[int, list[int]]]:
        """Each window's tokens, with the index of its text."""
        if not texts:
            return []
        tokenizer, model = self._loaded
        # RoBERTa's positions start at 2.
        positions = getattr(model.config, "max_position_embeddings", self.settings.window + 2) - 2
        encoded = tokenizer(
            list(texts),
            truncation=True,
            max_length=min(self.settings.window, positions),
            return_overflowing_tokens=True,
        )
        windows = encoded["input_ids"]
        if is_foreign(windows, tokenizer) and not self._warned:
            self._warned = True
            self.progress.warn(
                f"{self.settings.model} doesn't know many of these texts' tokens. For languages "
                f"other than English, use --set perceiver.model={MULTILINGUAL}"
            )
        owners = encoded["overflow_to_sample_mapping"]
        return [(owner, window) for owner, window in zip(owners, windows, strict=True) if window]

    @property
    def _files(self) -> ModelFiles:
        needed = ("config.json", "tokenizer.json", "tokenizer_config.json", WEIGHTS)
        return ModelFiles(self.settings.model, needed, stored=self.stored_space)

    @cached_property
    def _folder(self) -> Path:
        return self._files.fetch(self.progress)

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        folder, device = self._folder, torch_device(self.device)
        with loading(self.settings.model):
            return load_tokenizer(folder), load_model("AutoModel", folder).to(device)
