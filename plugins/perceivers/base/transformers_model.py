"""What the perceivers of transformers' models share: their files, and their text tower."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import attrs

from core import Floats, ShowtellError, UsageError
from core.types import Json
from plugins.perceivers.base.dual_encoder import DualEncoder, Embed
from plugins.support.hub import (
    ANY_WEIGHTS,
    TOKENIZER,
    ModelFiles,
    first_present,
    loading,
    read_config,
)

PREPROCESSOR = ("preprocessor_config.json", "processor_config.json")
"""Alone, or inside the settings of a processor of images and text."""


class HfModel(DualEncoder):
    def downloads(self) -> Sequence[str]:
        return self.files.plan()

    @property
    def embeds_text(self) -> bool:
        own_folder = not self.files.commit(self.folder)
        return "text_config" in self.config and (
            not own_folder or first_present(self.folder, TOKENIZER) is not None
        )

    def embed_text(self, texts: Sequence[str]) -> Floats:
        if not self.embeds_text:
            raise UsageError(
                f"{self.settings.model} has no text tower with a tokenizer, so it cannot read "
                "text. Teach with photos, or choose a model like SigLIP or CLIP."
            )
        return super().embed_text(texts)

    def load_text_tower(self) -> Embed:
        same = {"revision": self.files.commit(self.folder)}
        folder = attrs.evolve(self.files, optional=TOKENIZER, stored=same).fetch(self.progress)
        if first_present(folder, TOKENIZER) is None:  # transformers would make an empty one.
            raise ShowtellError(f"{self.settings.model} has no tokenizer. Choose another model.")
        with loading(self.settings.model):
            from plugins.perceivers.base.transformers_towers import text_tower

            return text_tower(folder, self.device)

    @property
    def files(self) -> ModelFiles:
        required = ("config.json", PREPROCESSOR, ANY_WEIGHTS)
        return ModelFiles(self.settings.model, required, stored=self.stored_space)

    @cached_property
    def folder(self) -> Path:
        return self.files.fetch(self.progress)

    @cached_property
    def config(self) -> Json:
        return read_config(self.folder / "config.json")

    @cached_property
    def preprocessor(self) -> Json:
        path = first_present(self.folder, PREPROCESSOR)
        assert path is not None, "fetch() has checked that one of them is there"
        settings = read_config(path)
        inner: Json = settings.get("image_processor", settings)
        return inner
