"""Copying or linking photos into a folder for each word."""

import filecmp
import hashlib
import itertools
import os
import re
import shutil
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from core import Progress, ShowtellError
from core.files import replacing, writing
from showtell.words.answers import Answer
from showtell.words.results import Written
from showtell_lib.features.photos import PhotoRef

NO_WORD = "none"
"""`teach` reads a folder of this name as photos with none of the words."""
LONGEST_NAME = 200
"""In bytes."""

_UNSAFE = re.compile(r'[%/\\:*?"<>|]|^[. ]|[. ]$|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$)).')


def folder_name(word: str) -> str:
    """A name of its own that any system takes. What is unsafe is written as in an address."""
    name = _UNSAFE.sub(lambda found: f"%{ord(found[0]):02X}", word)
    if len(name.encode()) <= LONGEST_NAME:
        return name
    start = name.encode()[: LONGEST_NAME - 10].decode(errors="ignore")
    return f"{start}%-{hashlib.sha256(word.encode()).hexdigest()[:8]}"


def folder_names(keywords: Mapping[str, Sequence[str]], *, one_family: bool) -> dict[str, str]:
    """What each word's folder is called. Two families' words of one spelling are told apart."""
    return {
        word: levels[-1] if one_family or word == levels[-1] else "{1} ({0})".format(*levels)
        for word, levels in keywords.items()
    }


def unsorted(
    photos: Iterable[PhotoRef], names: Iterable[str], root: Path, progress: Progress
) -> list[PhotoRef]:
    """Those not yet in one of the folders. They are listed first, so no copy is sorted again."""
    own = {root.resolve() / folder_name(name) for name in (*names, NO_WORD)}
    listed = list(photos)
    rest = [one for one in listed if not (one.file and one.file.parent.resolve() in own)]
    if left := len(listed) - len(rest):
        progress.note(f"Passed over {left:,} of the photos, as they are in words' folders already.")
    return rest


def sort(
    answers: Iterable[Answer], names: Mapping[str, str], root: Path, link: bool, progress: Progress
) -> Written:
    """`names` has the words to sort by, each with what its folder is called."""
    written = Written()
    for answer in answers:
        if answer.error:
            written.skip(answer, answer.error, progress)
            continue
        written.photos += 1
        for name in [names[word] for word in answer.words if word in names] or [NO_WORD]:
            folder = root / folder_name(name)
            if not folder.resolve().is_relative_to(root.resolve()):
                raise ShowtellError(
                    f"{folder} is a link that leads out of {root}. Remove it, or name another "
                    "folder to sort into."
                )
            if target := _free_place(answer.photo, folder):
                _place(answer.photo, target, link)
                written.files.append(target)
    return written


def _free_place(photo: Path, folder: Path) -> Path | None:
    """None if the photo is there already."""
    for number in itertools.count(1):
        target = folder / f"{photo.stem}{f'-{number}' * (number > 1)}{photo.suffix}"
        if not os.path.lexists(target):
            break
        if target.is_file() and filecmp.cmp(photo, target, shallow=False):
            return None
    return target


def _place(photo: Path, target: Path, link: bool) -> None:
    if link:
        with writing(target):
            target.parent.mkdir(parents=True, exist_ok=True)
            target.symlink_to(photo.resolve())
    else:
        with replacing(target) as scratch:
            shutil.copy2(photo, scratch)
