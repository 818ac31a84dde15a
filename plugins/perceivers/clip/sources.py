"""Where an open_clip model's weights and configuration are, found without importing torch."""

import json
import subprocess
import sys
from collections.abc import Sequence
from importlib import metadata, util
from pathlib import Path
from typing import TYPE_CHECKING

import attrs
import numpy as np

from core import Progress, ShowtellError, UsageError, unknown_name
from core.files import cache_folder
from core.types import Json, Space
from plugins.perceivers.base.image import OPENAI_MEAN
from plugins.support.cache import remembered
from plugins.support.hub import TOKENIZER, ModelFiles, first_present, read_config

if TYPE_CHECKING:
    import torch

CONFIG = "open_clip_config.json"
WEIGHTS = (
    "open_clip_model.safetensors",
    "open_clip_pytorch_model.safetensors",
    "open_clip_pytorch_model.bin",
)
"""In open_clip's own order of preference."""
OTHER_WEIGHTS = (
    "open_clip_pytorch_model.pth",
    "model.safetensors",
    "pytorch_model.bin",
    "pytorch_model.pth",
    "model.pth",
)
"""What open_clip takes next from a folder. On the hub, these names are transformers'."""
PREPROCESSING = ("mean", "std", "interpolation", "resize_mode", "fill_color")

LIST_TAGS = """
import json, open_clip
tags = {}
for model, tag in open_clip.list_pretrained():
    tags.setdefault(model, {})[tag] = open_clip.get_pretrained_cfg(model, tag)
print(json.dumps(tags))
"""


@attrs.frozen(kw_only=True)
class Fetched:
    name: str
    """The model, as open_clip's functions take it."""
    weights: Path
    architecture: Json
    preprocessing: Json
    revision: str = ""


@attrs.frozen
class Repository:
    """A folder or hub repository that describes itself."""

    model: str
    stored: Space

    def plan(self) -> list[str]:
        return self._files().plan()

    def fetch(self, progress: Progress) -> Fetched:
        folder = (files := self._files()).fetch(progress)
        config = read_config(folder / CONFIG)
        return Fetched(
            name=f"local-dir:{folder}",
            weights=first_present(folder, files.required[-1]) or folder,
            architecture=config.get("model_cfg", {}),
            preprocessing=config.get("preprocess_cfg") or {},
            revision=files.commit(folder),
        )

    def tokenizer(self, fetched: Fetched, named: str, progress: Progress) -> Path:
        """The folder of the model's own tokenizer, or else of the one that it names."""
        same = {"revision": fetched.revision}
        folder = ModelFiles(self.model, (CONFIG,), TOKENIZER, same).fetch(progress)
        return folder if first_present(folder, TOKENIZER) else _tokenizer(named, progress)

    def _files(self) -> ModelFiles:
        names = (*WEIGHTS, *OTHER_WEIGHTS) if Path(self.model).is_dir() else WEIGHTS
        return ModelFiles(self.model, (CONFIG, names), stored=self.stored)


@attrs.frozen
class BuiltIn:
    """One of open_clip's architectures, with one of its tags or a checkpoint file."""

    model: str
    pretrained: str
    stored: Space

    def plan(self) -> list[str]:
        return [] if Path(self.pretrained).is_file() else self._files(self._tag()).plan()

    def fetch(self, progress: Progress) -> Fetched:
        weights, revision = Path(self.pretrained), ""
        if weights.is_file():
            self._check_published_name(weights)
            tag = dict(self._published_preprocessing())
        else:
            files = self._files(tag := dict(self._tag()))
            folder = files.fetch(progress)
            weights = first_present(folder, files.required[0]) or weights
            revision = files.commit(folder)
        return Fetched(
            name=self.model,
            weights=weights,
            architecture=self._architecture(),
            preprocessing=tag,
            revision=revision,
        )

    def tokenizer(self, fetched: Fetched, named: str, progress: Progress) -> Path:
        return _tokenizer(named, progress)

    def check_activation(self, model: "torch.nn.Module") -> None:
        """Refuse OpenAI's weights without QuickGELU, whatever their file is called.

        They were published with matrices rounded to float16, and layer norms left whole.
        """
        if not (self._may_lack_quick_gelu and Path(self.pretrained).is_file()):
            return
        weights = model.state_dict()
        matrix, norm = (
            next((value for name, value in weights.items() if name.endswith(ending)), None)
            for ending in ("resblocks.0.mlp.c_fc.weight", "ln_final.weight")
        )
        if matrix is None or norm is None:
            return
        if matrix.half().float().equal(matrix) and not norm.half().float().equal(norm):
            raise self._needs_quick_gelu("OpenAI's")

    def _check_published_name(self, weights: Path) -> None:
        """Others' QuickGELU weights are known by their download's name, or their hub folder's."""
        if not self._may_lack_quick_gelu:
            return
        for name, tag in _tags().get(self.model, {}).items():
            folder = tag.get("hf_hub", "").rstrip("/").rpartition("/")[2]
            named = weights.name == tag.get("url", "").rpartition("/")[2] or (
                folder and any(part.split("--")[-1] == folder for part in weights.parts)
            )
            if named and tag.get("quick_gelu"):
                raise self._needs_quick_gelu(f"The {name}")

    @property
    def _may_lack_quick_gelu(self) -> bool:
        """Words that were taught without it go on without it."""
        return not self.stored and f"{self.model}-quickgelu" in _architectures()

    def _needs_quick_gelu(self, whose: str) -> UsageError:
        return UsageError(
            f"{whose} weights were trained with QuickGELU, and give wrong features in "
            f"{self.model}. Set model={self.model}-quickgelu."
        )

    def _published_preprocessing(self) -> Json:
        """For a bare checkpoint: OpenAI's, as in open_clip, unless no published weights have it."""
        tags = _tags().get(self.model, {}).values()
        usual = not tags or any(_is_openais(tag.get("mean") or OPENAI_MEAN) for tag in tags)
        taught = str(self.stored.get("mean", "0,0,0")).split(",")
        if usual or _is_openais(taught):  # Words keep what they were taught with.
            return {}
        first, *others = ({key: tag.get(key) for key in PREPROCESSING} for tag in tags)
        if any(other != first for other in others):
            raise UsageError(
                f"The published weights of {self.model} prepare photos in several ways, and a "
                f"checkpoint file doesn't say which is its own. Put it in a folder with an "
                f"{CONFIG} that does, and set model to that folder."
            )
        return first

    def _architecture(self) -> Json:
        return read_config(_architectures()[self.model])

    def _tag(self) -> Json:
        if not self.pretrained:
            raise UsageError(
                f"{self.model} would have random weights. Set pretrained to one of open_clip's "
                "tags, or to a checkpoint file."
            )
        if "/" in self.pretrained or "\\" in self.pretrained or Path(self.pretrained).suffix:
            raise ShowtellError(f"The checkpoint {self.pretrained} is not a file. Check its path.")
        tags = _tags().get(self.model, {})
        tag: Json | None = tags.get(self.pretrained.lower().replace("-", "_"))
        if tag is None:
            raise unknown_name(f"pretrained tag of {self.model}", self.pretrained, tags)
        if tag.get("quick_gelu") and not self._architecture().get("quick_gelu"):
            raise self._needs_quick_gelu(f"The {self.pretrained}")
        return tag

    def _files(self, tag: Json) -> ModelFiles:
        repository, _, name = tag.get("hf_hub", "").rpartition("/")
        if not repository:
            raise ShowtellError(
                f"The {self.pretrained} weights of {self.model} are not on the Hugging Face hub. "
                f"Download {tag.get('url')}, and set pretrained to that file."
            )
        return ModelFiles(repository, [(name,) if name else WEIGHTS], stored=self.stored)


def find_source(model: str, pretrained: str, stored: Space) -> Repository | BuiltIn:
    if (architecture := model.replace("/", "-")) in _architectures():  # OpenAI writes ViT-B/32.
        return BuiltIn(architecture, pretrained, stored)
    model = model.removeprefix("hf-hub:").removeprefix("local-dir:")
    if Path(model).is_file():
        raise UsageError(
            f"{model} is a file. Set pretrained to it, and model to its open_clip architecture."
        )
    if "/" in model or Path(model).exists():
        return Repository(model, stored)
    raise unknown_name("open_clip architecture", model, _architectures())


def text_config(named: str, progress: Progress) -> Path:
    """The folder with the config.json of a text tower from transformers, and none of its code."""
    folder = ModelFiles(named, ("config.json",)).fetch(progress)
    if "auto_map" in read_config(folder / "config.json"):
        raise UsageError(
            f"The text tower {named} comes with code of its own, which showtell never runs. "
            "Choose another model."
        )
    return folder


def _is_openais(mean: Sequence[float | str]) -> bool:
    return bool(np.allclose(np.array(mean, float), OPENAI_MEAN, atol=1e-5))


def _tokenizer(named: str, progress: Progress) -> Path:
    # Where a tokenizer's settings don't give its class, the model's config.json does.
    required = [("tokenizer_config.json", "config.json")]
    return ModelFiles(named, required, (*TOKENIZER, "config.json")).fetch(progress)


def _architectures() -> dict[str, Path]:
    package = util.find_spec("open_clip")
    if package is None or package.origin is None:
        raise ShowtellError("The clip perceiver needs open_clip. Install open-clip-torch.")
    return {path.stem: path for path in Path(package.origin).parent.glob("model_configs/*.json")}


def _tags() -> Json:
    """open_clip's table of pretrained weights. Only its code holds that, so a child asks, once."""
    path = cache_folder("open_clip", f"tags-{metadata.version('open-clip-torch')}")
    return dict(json.loads(remembered(path, _list_tags)))


def _list_tags() -> bytes:
    child = subprocess.run([sys.executable, "-P", "-c", LIST_TAGS], capture_output=True, text=True)
    if child.returncode:
        cause = child.stderr.strip().rpartition("\n")[2]
        raise ShowtellError(f"open_clip cannot be imported ({cause}). Install it again.")
    return child.stdout.splitlines()[-1].encode()
