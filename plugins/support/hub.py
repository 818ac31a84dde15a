"""Finding a model's files, in a folder or on the Hugging Face hub, and naming them by content."""

import errno
import hashlib
import json
import logging
import os
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import attrs

from core import Progress, ShowtellError, first_line
from core.files import cache_folder, write_whole, writing
from core.types import Json, Space
from plugins.support.cache import remembered_digest

# The hub's client reads this once, when it is imported, and transformers and timm ask it.
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")

PINNED = {
    "FacebookAI/roberta-base": "e2da8e2f811d1448a5b465c236feacd80ffbac7b",
    "HuggingFaceTB/SmolLM2-1.7B-Instruct": "31b70e2e869a7173562077fd711b654946d38674",
    "cross-encoder/ms-marco-TinyBERT-L2-v2": "81d1926f67cb8eee2c2be17ca9f793c7c3bd20cc",
    "cross-encoder/nli-MiniLM2-L6-H768": "b95119ce93d3e065de6214e38cd4a97b0f2f2c6d",
    "facebook/dinov2-small": "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    "google/flan-t5-base": "7bcac572ce56db69c1ea7c8af255c5d7c9672fc2",
    "google/flan-t5-small": "0fc9ddf78a1e988dac52e2dac162b0ede4fd74ab",
    "google/owlvit-base-patch32": "cbc355fb364588351c5d51c7f74465e8e7ec6f72",
    "google/siglip-base-patch16-224": "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
    "google/siglip2-base-patch16-224": "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "timm/resnet18.a1_in1k": "491b427b45c94c7fb0e78b5474cc919aff584bbf",
    "timm/vit_base_patch32_clip_224.openai": "a6f597a30f7b82c51704746581f9a4e41421e878",
}
"""The commits that the default models are taken from."""

WEIGHTS = ("model.safetensors", "model.safetensors.index.json")
"""transformers' weights: one file, or an index of shards."""

ANY_WEIGHTS = (*WEIGHTS, "pytorch_model.bin")
"""Older models have only torch's own format, of which transformers loads nothing but tensors."""

TOKENIZER = (
    "tokenizer.json",
    "tokenizer_config.json",
    "special_tokens_map.json",
    "added_tokens.json",
    "spiece.model",
    "tokenizer.model",
    "sentencepiece.bpe.model",
    "vocab.txt",
    "vocab.json",
    "merges.txt",
)
"""The files that a transformers tokenizer may have."""

SECONDS_TO_ANSWER = 15
HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?(@\w[\w.-]*)?")
COMMIT = re.compile("[0-9a-f]{40}")
_ANNOUNCED: set[Path] = set()


@attrs.frozen
class ModelFiles:
    """A model's files. Those already on this computer are used without asking the network."""

    model: str
    """A folder, or a name on the hub, which may end in @ and a branch, a tag or a commit."""
    required: Sequence[str | Sequence[str]] = ("config.json", WEIGHTS)
    """File names. Of an inner sequence, the first that the model has is taken. Weights are last."""
    optional: Sequence[str] = ()
    stored: Space = attrs.field(factory=dict)
    """The space of words that were taught with this model, whose revision is then the one taken."""

    def local(self) -> Path | None:
        """The folder that holds the files, or None if they have to be downloaded."""
        folder = Path(self.model).expanduser()
        if folder.is_dir():
            if missing := self._missing(folder):
                raise ShowtellError(f"The model folder {folder} has no {missing}. Choose another.")
            return folder
        if folder.exists() or not HUB_NAME.fullmatch(self.model):
            raise ShowtellError(
                f"The model {self.model} is not a folder. Give a model's folder, or its name on "
                "the Hugging Face hub."
            )
        snapshot = self._snapshot(self._revision())
        if snapshot is None or self._missing(snapshot):
            return None
        return snapshot if self._has_optional(snapshot) else None

    def commit(self, folder: Path) -> str:
        """The hub's commit that the fetched `folder` holds. A folder of the user's has none."""
        return "" if Path(self.model).expanduser().is_dir() else folder.name

    def plan(self) -> list[str]:
        """The download that `fetch` would make, for `Perceiver.plan`."""
        return [] if self.local() else [f"download {self.model} from the Hugging Face hub, once"]

    def fetch(self, progress: Progress | None = None) -> Path:
        """The folder that holds the files, after downloading any that are missing."""
        if folder := self.local():
            return folder
        try:
            with quiet_libraries():
                return self._download(progress or Progress())
        except ShowtellError:
            raise
        except Exception as error:  # The hub's client, its HTTP library and the disk all raise.
            raise self._failure(error) from error

    def _download(self, progress: Progress) -> Path:
        from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url
        from huggingface_hub.errors import EntryNotFoundError, RemoteEntryNotFoundError

        revision, known = self._revision(), None
        if (snapshot := self._snapshot(revision)) and not self._missing(snapshot):
            # A tokenizer that is fetched later comes from the same commit as the weights did.
            revision, known = snapshot.name, snapshot
        # One request that is never retried, because the client retries a dead network for minutes.
        with suppress(RemoteEntryNotFoundError):
            url = hf_hub_url(self._name, _choices(self.required[0])[0], revision=revision)
            get_hf_file_metadata(url, timeout=SECONDS_TO_ANSWER)
        if self._cache not in _ANNOUNCED:  # Its tokenizer is fetched apart from its weights.
            progress.note(f"Downloading {'the rest of ' * bool(known)}{self.model}.")
            _ANNOUNCED.add(self._cache)

        def get(name: str) -> Path | None:
            try:
                return Path(hf_hub_download(self._name, name, revision=revision))
            except EntryNotFoundError as error:
                # A mirror may answer with a plain 404, which the client takes for a bad connection.
                if 404 in (_status(error), _status(error.__cause__)):
                    return None
                raise

        if known:
            write_whole(self._note(known), b"started")
        for name in self.optional:
            get(name)
        for need in self.required:
            if (path := next(filter(None, map(get, _choices(need))), None)) is None:
                raise ShowtellError(
                    f"{self.model} has no {' or '.join(_choices(need))} on the hub, so it is not "
                    "a model of this kind. Choose another."
                )
            for shard in _shards(path):
                hf_hub_download(self._name, shard.name, revision=revision)
        snapshot = self._snapshot(revision)
        assert snapshot is not None
        write_whole(self._note(snapshot), self._optional_in(snapshot))
        return snapshot

    def _revision(self) -> str:
        if COMMIT.fullmatch(commit := str(self.stored.get("revision"))):
            return commit
        usual = self.model.partition("@")[2] or PINNED.get(self._name, "main")
        if "weights" in self.stored:  # A space without a revision still names its weights.
            names = _choices(self.required[-1])
            for snapshot in [self._snapshot(usual), *sorted(self._cache.glob("snapshots/*"))]:
                whole = snapshot and not self._missing(snapshot)
                if snapshot and whole and weights_digest(snapshot, names) == self.stored["weights"]:
                    return snapshot.name
        return usual

    def _snapshot(self, revision: str) -> Path | None:
        """Where the hub's cache keeps that revision, or None if it has never looked it up.

        The client's own lookup is in a module whose import would slow the start of every command.
        """
        if not COMMIT.fullmatch(revision):
            try:
                revision = (self._cache / "refs" / revision).read_text().strip()
            except OSError:
                return None
        return self._cache / "snapshots" / revision

    @property
    def _name(self) -> str:
        return self.model.partition("@")[0]

    @property
    def _cache(self) -> Path:
        from huggingface_hub import constants

        return Path(constants.HF_HUB_CACHE, f"models--{self._name.replace('/', '--')}")

    def _has_optional(self, snapshot: Path) -> bool:
        """Whether the optional files that aren't there are also not on the hub."""
        if not self.optional:
            return True
        try:
            return self._note(snapshot).read_bytes() == self._optional_in(snapshot)
        except OSError:  # Another program fetched it, with its optional files or with none.
            return first_present(snapshot, self.optional) is not None

    def _optional_in(self, snapshot: Path) -> bytes:
        return " ".join(name for name in self.optional if (snapshot / name).exists()).encode()

    def _note(self, snapshot: Path) -> Path:
        """Holds the optional files that the last download brought, if it was finished."""
        key = hashlib.sha256(repr((self._name, snapshot.name, list(self.optional))).encode())
        return cache_folder("downloads", key.hexdigest()[:32])

    def _missing(self, folder: Path) -> str | None:
        for need in self.required:
            if (path := first_present(folder, _choices(need))) is None:
                return " or ".join(_choices(need))
            if absent := [shard.name for shard in _shards(path) if not shard.is_file()]:
                return absent[0]
        return None

    def _failure(self, error: Exception) -> ShowtellError:
        from huggingface_hub import constants

        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            with writing(Path(constants.HF_HUB_CACHE)):
                raise error
        if (status := _status(error)) in (401, 403, 404):
            cause = f"the hub has no such model or revision, or won't give it out (HTTP {status})"
            advice = "Check its name, and log in if it is gated"
        elif constants.HF_HUB_OFFLINE:
            cause, advice = "HF_HUB_OFFLINE is set", "Unset it"
        else:
            cause, advice = first_line(error)[:200], "Check the network and try again"
        return ShowtellError(
            f"Cannot download {self.model}: {cause}. {advice}, or set the model to a folder that "
            "holds a copy."
        )


def absolute_if_local(model: str) -> str:
    """A model setting that still means the same when a words file is opened from another folder."""
    path = os.path.expanduser(model)  # noqa: PTH111 - Path would raise on an unknown user.
    return str(Path(path).absolute()) if model and os.path.exists(path) else model  # noqa: PTH110


def first_present(folder: Path, names: Sequence[str]) -> Path | None:
    return next((folder / name for name in names if (folder / name).is_file()), None)


def weights_digest(folder: Path, names: Sequence[str] = WEIGHTS) -> str:
    """The SHA-256 of the first of `names` in a fetched folder; for an index, of its shards'."""
    path = first_present(folder, names)
    assert path is not None, "fetch() has checked that one of them is there"
    if shards := _shards(path):
        return hashlib.sha256(" ".join(map(remembered_digest, shards)).encode()).hexdigest()
    return remembered_digest(path)


def read_config(path: Path) -> Json:
    """One of a model's JSON files."""
    try:
        config: Any = json.loads(path.read_bytes())
    except ValueError:
        config = None
    if not isinstance(config, dict):
        raise ShowtellError(f"{path} is damaged. Delete the model's folder and fetch it again.")
    return config


@contextmanager
def loading(model: object) -> Iterator[None]:
    """Load a model inside this block: libraries stay quiet, and a failure is one message."""
    try:
        with quiet_libraries():
            yield
    except ShowtellError:
        raise
    except Exception as error:
        raise ShowtellError(
            f"Cannot load the model {model} ({first_line(error)[:200]}). If its files are "
            "damaged, delete them and fetch them again."
        ) from error


@contextmanager
def quiet_libraries() -> Iterator[None]:
    """Hold back other libraries' logs and warnings, which a user cannot act on."""
    before = logging.root.manager.disable
    logging.disable(logging.CRITICAL)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            yield
    finally:
        logging.disable(before)


def _status(error: BaseException | None) -> int | None:
    return getattr(getattr(error, "response", None), "status_code", None)


def _choices(need: str | Sequence[str]) -> Sequence[str]:
    return (need,) if isinstance(need, str) else need


def _shards(path: Path) -> list[Path]:
    if not path.name.endswith(".index.json"):
        return []
    names = set(read_config(path).get("weight_map", {}).values())
    return [path.with_name(Path(name).name) for name in sorted(names)]
