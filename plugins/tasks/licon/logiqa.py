"""LogiQA 2.0 (Liu et al., 2023): fetching its files, and reading the questions on definitions."""

import hashlib
import http.client
import json
import re
import unicodedata
import urllib.request
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import attrs

from core import Progress, ShowtellError, first_line
from core.files import cache_folder, file_digest, write_whole

Language = Literal["en", "zh"]

REVISION = "955e1d3"
HOME = "github.com/csitfun/LogiQA2.0"
ADDRESS = f"https://raw.githubusercontent.com/csitfun/LogiQA2.0/{REVISION}/logiqa/DATA/LOGIQA"
LICENCE = "CC BY-NC-SA 4.0"
SPLITS = ("train", "dev", "test")
SHA256 = {
    "dev.txt": "bbefb563b7ddc02640ccdc314c1315d5727dba48539d0ecdd126fa351e511b09",
    "dev_zh.txt": "a72a23160c9e12e15ea8c13e57af5032a7c37157573ebdd7e7c8e0ad34aef780",
    "test.txt": "71940b37ae0184b677c253a148d57ad4e75d6113447b1563c2ca82483e4e4f8d",
    "test_zh.txt": "7a8db83ccb3ebdc8d5b3886fd0ad9346c7e565722d2d592987b24dd57f251853",
}
"""The training files have no checksum here, so only their length and every line are checked."""

SECONDS_TO_ANSWER = 30
MOST_BYTES = 2**27

_ON_A_DEFINITION = re.compile(r"\bdefinitions?\b|定义", re.IGNORECASE)


@attrs.frozen
class Problem:
    passage: str
    question: str
    options: tuple[str, ...]
    answer: int


def file_name(split: str, language: Language) -> str:
    return f"{split}.txt" if language == "en" else f"{split}_{language}.txt"


def cached_folder() -> Path:
    return cache_folder("logiqa2", REVISION)


def missing(language: Language) -> list[str]:
    """The files that the cache lacks, or holds damaged."""
    paths = (cached_folder() / file_name(split, language) for split in SPLITS)
    return [
        path.name
        for path in paths
        if not path.is_file() or (path.name in SHA256 and file_digest(path) != SHA256[path.name])
    ]


def download(language: Language, address: str, progress: Progress) -> Path:
    """The cache's folder, once it holds the language's three files."""
    if names := missing(language):
        progress.note(
            f"Downloading LogiQA 2.0 ({HOME} at {REVISION}). Its licence is {LICENCE}: credit "
            "its authors, make no commercial use of it, and share alike."
        )
    for name in names:
        url = f"{address.rstrip('/')}/{name}"
        content = _fetch(url)
        if name in SHA256 and hashlib.sha256(content).hexdigest() != SHA256[name]:
            raise _failure(url, "its checksum is not that of the pinned revision")
        _problems(content, url)
        write_whole(cached_folder() / name, content)
    return cached_folder()


def read(path: Path) -> list[Problem]:
    """A file's questions on definitions, without repeats."""
    try:
        return _problems(path.read_bytes(), str(path))
    except OSError as error:
        raise ShowtellError(
            f"Cannot read {path}: {error.strerror}. Give --data a folder with LogiQA 2.0's files."
        ) from error


def _fetch(url: str) -> bytes:
    try:
        with urllib.request.urlopen(url, timeout=SECONDS_TO_ANSWER) as response:
            content: bytes = response.read(MOST_BYTES)
            if response.length or len(content) == MOST_BYTES:
                raise _failure(url, "it was cut short")
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise _failure(url, first_line(error)) from error
    return content


def _failure(url: str, cause: str) -> ShowtellError:
    return ShowtellError(
        f"Cannot download {url}: {cause}. Try again, or copy logiqa/DATA/LOGIQA from {HOME} and "
        "give that folder to --data."
    )


def _problems(content: bytes, origin: str) -> list[Problem]:
    problems = []
    for number, line in enumerate(content.splitlines(), 1):
        try:
            record = json.loads(line) if line.strip() else {"question": ""}
        except (ValueError, RecursionError):
            record = None
        match record:
            case {"question": str(question)} if not _ON_A_DEFINITION.search(question):
                continue
            case {
                "text": str(passage),
                "question": str(question),
                "options": list(options),
                "answer": int(answer),
            } if 0 <= answer < len(options) and all(isinstance(o, str) for o in options):
                problem = Problem(_tidied(passage), _tidied(question), _unlettered(options), answer)
                problems.append(problem)
            case _:
                raise ShowtellError(
                    f"Line {number} of {origin} is not a LogiQA question: JSON with a text, a "
                    "question, options and an answer among them. Get a fresh copy of the file."
                )
    if not problems:
        raise ShowtellError(f"{origin} has no questions on definitions. Get a fresh copy of it.")
    return list(dict.fromkeys(problem for problem in problems if problem.passage))


def _tidied(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).split())


def _unlettered(options: Sequence[str]) -> tuple[str, ...]:
    """Options without their letters. "A school ..." keeps its A, unless the rest have theirs."""
    texts = [_tidied(option) for option in options]
    bare = [
        re.match(rf"{chr(ord('A') + index)}[.,:、)]? ?(?![a-z]|[A-Z]{{2}}| )", text)
        for index, text in enumerate(texts)
    ]
    lettered = sum(map(bool, bare)) > len(texts) // 2
    return tuple(
        text[found.end() :] if found and (lettered or "." in found[0]) else text
        for text, found in zip(texts, bare, strict=True)
    )
