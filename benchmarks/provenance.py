"""Saying exactly what produced a result."""

import hashlib
import json
import platform
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path

from core import ChoiceExam, Definitions, Examples, Practice, Question, ScoreExam, Stage
from core.files import file_digest
from core.specs import PROJECT
from core.types import Object

LIBRARIES = (
    "numpy", "torch", "transformers", "open-clip-torch", "timm", "onnxruntime", "onnxruntime-gpu",
    "mitsuba",
)  # fmt: skip


def digest(value: object) -> str:
    """A short digest of a JSON value."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def stamp(data: Path) -> str:
    """A quick digest of a file's bytes, or of the names and sizes of a folder's files."""
    if data.is_file():
        return file_digest(data)[:16]
    files = (path for path in data.rglob("[!.]*") if path.is_file())
    return digest(sorted((str(path.relative_to(data)), path.stat().st_size) for path in files))


def versions() -> dict[str, str]:
    """Python, every package that supplies a plugin, and the libraries that shape the figures."""
    suppliers = {point.dist.name for point in metadata.entry_points(group=PROJECT) if point.dist}
    found = {"python": platform.python_version()}
    for name in (*sorted(suppliers), *LIBRARIES):
        with suppress(metadata.PackageNotFoundError):
            found[name] = metadata.version(name)
    return found


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


def device_used() -> str:
    torch = sys.modules.get("torch")
    return "cuda" if torch and torch.cuda.is_initialized() else "cpu"


def fingerprint(stages: Sequence[Stage], key_of: Callable[[Object], str]) -> str:
    """A digest of everything taught and asked: the objects' contents, texts, labels and keys."""
    return digest([digest(facts) for facts in _facts(stages, key_of)])


def _facts(stages: Sequence[Stage], key_of: Callable[[Object], str]) -> Iterator[object]:
    for stage in stages:
        for piece in (*stage.lessons, *stage.exams):
            yield [key_of(thing) for thing in piece.objects]
            match piece:
                case Examples():
                    yield [list(piece.words), piece.labels.tolist()]
                case ScoreExam():
                    yield [list(piece.words), piece.truth.tolist()]
                case Definitions():
                    yield dict(piece.sentences)
                case Practice() | ChoiceExam():
                    yield [_wording(question) for question in piece.questions]
                    yield [int(answer) for answer in piece.answers]


def _wording(question: Question) -> list[str]:
    subject = question.subject.text if question.subject else ""
    return [question.text, subject, *(option.text for option in question.options)]
