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

from core.errors import ShowtellError, first_line
from core.files import cache_folder, file_digest, write_failure, write_whole
from core.progress import Progress
from core.types import Json

WEIGHTS = ("model.safetensors", "model.safetensors.index.json")
"""transformers' weights: one file, or an index of shards."""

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
HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")


@attrs.frozen
class ModelFiles:
    """A model's files. Those already on this computer are used without asking the network."""

    model: str
    """A folder, or a name on the hub."""
    required: Sequence[str | Sequence[str]] = ("config.json", WEIGHTS)
    """File names. Of an inner sequence, the first that the model has is taken."""
    optional: Sequence[str] = ()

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
        snapshot = _snapshot(self.model)
        if snapshot is None or self._missing(snapshot):
            return None
        return snapshot if self._has_optional(snapshot) else None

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

        # One request that is never retried, because the client retries a dead network for minutes.
        with suppress(RemoteEntryNotFoundError):
            url = hf_hub_url(self.model, _choices(self.required[0])[0])
            get_hf_file_metadata(url, timeout=SECONDS_TO_ANSWER)
        progress.note(f"Downloading {self.model}.")

        def get(name: str) -> Path | None:
            try:
                return Path(hf_hub_download(self.model, name))
            except EntryNotFoundError as error:
                # A mirror may answer with a plain 404, which the client takes for a bad connection.
                if 404 in (_status(error), _status(error.__cause__)):
                    return None
                raise

        write_whole(self._note, b"started")
        for name in self.optional:
            get(name)
        for need in self.required:
            if (path := next(filter(None, map(get, _choices(need))), None)) is None:
                raise ShowtellError(
                    f"{self.model} has no {' or '.join(_choices(need))} on the hub, so it is not "
                    "a model of this kind. Choose another."
                )
            for shard in _shards(path):
                hf_hub_download(self.model, shard.name)
        snapshot = _snapshot(self.model)
        assert snapshot is not None
        write_whole(self._note, self._optional_in(snapshot))
        return snapshot

    def _has_optional(self, snapshot: Path) -> bool:
        """Whether the optional files that aren't there are also not on the hub."""
        if not self.optional:
            return True
        try:
            return self._note.read_bytes() == self._optional_in(snapshot)
        except OSError:  # Another program fetched it, with its optional files or with none.
            return first_present(snapshot, self.optional) is not None

    def _optional_in(self, snapshot: Path) -> bytes:
        return " ".join(name for name in self.optional if (snapshot / name).exists()).encode()

    @property
    def _note(self) -> Path:
        """Holds the optional files that the last download brought, if it was finished."""
        key = hashlib.sha256(repr((self.model, list(self.optional))).encode()).hexdigest()
        return cache_folder("downloads", key[:32])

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
            return write_failure(Path(constants.HF_HUB_CACHE), "", disk_full=True)
        if (status := _status(error)) in (401, 403, 404):
            cause = f"the hub has no such model, or won't give it out (HTTP {status})"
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


def remembered_digest(path: Path) -> str:
    """A file's SHA-256. A large file is read once, and again only when it has been touched."""
    status = path.stat()
    if status.st_size < 2**24:
        return file_digest(path)
    stamp = (status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    note = cache_folder("digests", hashlib.sha256(repr(stamp).encode()).hexdigest()[:32])
    with suppress(OSError, ValueError):
        digest, again = note.read_text().split()
        if digest == again:  # It is written twice, so that damage shows.
            return digest
    digest = file_digest(path)
    with suppress(ShowtellError):  # A cache that cannot be written only costs time here.
        write_whole(note, f"{digest} {digest}".encode())
    return digest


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


def _snapshot(model: str) -> Path | None:
    """Where the hub's cache keeps the main branch of `model`, if it has any of it."""
    from huggingface_hub import constants

    repository = Path(constants.HF_HUB_CACHE, f"models--{model.replace('/', '--')}")
    try:
        return repository / "snapshots" / (repository / "refs" / "main").read_text().strip()
    except OSError:
        return None
