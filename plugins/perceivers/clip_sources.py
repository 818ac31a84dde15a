"""Where an open_clip model's weights and configuration are, found without importing torch."""

import json
import subprocess
import sys
from contextlib import suppress
from importlib import metadata, util
from pathlib import Path

import attrs

from core import Progress, ShowtellError, UsageError
from core.errors import unknown_name
from core.files import cache_folder, write_whole
from core.types import Json
from plugins.hub import TOKENIZER, ModelFiles, first_present, read_config

CONFIG = "open_clip_config.json"
WEIGHTS = (
    "open_clip_model.safetensors",
    "open_clip_pytorch_model.safetensors",
    "open_clip_pytorch_model.bin",
)
"""In open_clip's own order of preference."""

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


@attrs.frozen
class Repository:
    """A folder or hub repository that describes itself."""

    model: str

    def plan(self) -> list[str]:
        return ModelFiles(self.model, (CONFIG, WEIGHTS)).plan()

    def fetch(self, progress: Progress, *, tokenizer: bool = False) -> Fetched:
        folder = ModelFiles(self.model, (CONFIG, WEIGHTS)).fetch(progress)
        config = read_config(folder / CONFIG)
        architecture = config.get("model_cfg", {})
        if tokenizer and "hf_tokenizer_name" in architecture.get("text_cfg", {}):
            ModelFiles(self.model, (CONFIG,), TOKENIZER).fetch(progress)
        return Fetched(
            name=f"local-dir:{folder}",
            weights=first_present(folder, WEIGHTS) or folder,
            architecture=architecture,
            preprocessing=config.get("preprocess_cfg", {}),
        )


@attrs.frozen
class BuiltIn:
    """One of open_clip's architectures, with one of its tags or a checkpoint file."""

    model: str
    pretrained: str

    def plan(self) -> list[str]:
        return [] if Path(self.pretrained).is_file() else self._files(self._tag()).plan()

    def fetch(self, progress: Progress, *, tokenizer: bool = False) -> Fetched:
        weights, tag = Path(self.pretrained), {}
        if not weights.is_file():
            files = self._files(tag := dict(self._tag()))
            weights = first_present(files.fetch(progress), files.required[0]) or weights
        return Fetched(
            name=self.model, weights=weights, architecture=self._architecture(), preprocessing=tag
        )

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
            raise UsageError(
                f"The {self.pretrained} weights were trained with QuickGELU, and give wrong "
                f"features in {self.model}. Set model={self.model}-quickgelu."
            )
        return tag

    def _files(self, tag: Json) -> ModelFiles:
        repository, _, name = tag.get("hf_hub", "").rpartition("/")
        if not repository:
            raise ShowtellError(
                f"The {self.pretrained} weights of {self.model} are not on the Hugging Face hub. "
                f"Download {tag.get('url')}, and set pretrained to that file."
            )
        return ModelFiles(repository, [(name,) if name else WEIGHTS])


def find_source(model: str, pretrained: str) -> Repository | BuiltIn:
    if model in _architectures():
        return BuiltIn(model, pretrained)
    if Path(model).is_file():
        raise UsageError(
            f"{model} is a file. Set pretrained to it, and model to its open_clip architecture."
        )
    if "/" in model or Path(model).exists():
        return Repository(model.removeprefix("hf-hub:"))
    raise unknown_name("open_clip architecture", model, _architectures())


def _architectures() -> dict[str, Path]:
    package = util.find_spec("open_clip")
    if package is None or package.origin is None:
        raise ShowtellError("The clip perceiver needs open_clip. Install open-clip-torch.")
    return {path.stem: path for path in Path(package.origin).parent.glob("model_configs/*.json")}


def _tags() -> Json:
    """open_clip's table of pretrained weights. Only its code holds that, so a child asks, once."""
    path = cache_folder("open_clip", f"tags-{metadata.version('open-clip-torch')}.json")
    with suppress(OSError, ShowtellError):
        return read_config(path)
    child = subprocess.run([sys.executable, "-P", "-c", LIST_TAGS], capture_output=True, text=True)
    if child.returncode:
        cause = child.stderr.strip().rpartition("\n")[2]
        raise ShowtellError(f"open_clip cannot be imported ({cause}). Install it again.")
    table = child.stdout.splitlines()[-1]
    write_whole(path, table.encode())
    tags: Json = json.loads(table)
    return tags
