"""Plugins that are named `module:Class`, and the user's consent to import them.

Importing runs code, and a words file may come from anyone. So a name that is read from a file is
imported only if the user has asked for it before, and it is still the same source file.
"""

import hashlib
import importlib.util
import os
import pkgutil
import re
import sys
from contextlib import suppress
from importlib.machinery import PathFinder
from pathlib import Path

from core.errors import ShowtellError, UsageError, first_line
from core.files import cache_folder, write_whole

TRUST = "SHOWTELL_TRUST"
"""The environment variable that lists further names which may be imported."""

TARGET = re.compile(r"\w+(\.\w+)*:\w+(\.\w+)*")


def import_target(name: str, kind: str) -> object:
    """What `name` names, among the installed modules or else in the working directory."""
    if not TARGET.fullmatch(name) or name.partition(":")[0].endswith(".py"):
        raise UsageError(
            f"The {kind} {name!r} is not written as module:Class. For the class Mine in the file "
            "ideas/mine.py, write ideas.mine:Mine."
        )
    importlib.invalidate_caches()
    if not (found := _locate(name)):
        raise UsageError(
            f"The {kind} {name} is in a module that is neither installed nor in {Path.cwd()}. "
            "Run this in the folder that holds it, or add that folder to PYTHONPATH."
        )
    source, installed = found
    if not installed:  # Last, so that no other file there takes the place of a library.
        sys.path.append(str(Path.cwd()))
    try:
        return pkgutil.resolve_name(name)
    except (Exception, SystemExit) as error:
        raise UsageError(
            f"The {kind} {name} could not be imported from {source} ({first_line(error)})."
        ) from error


def record_consent(name: str) -> None:
    with suppress(ShowtellError):  # Without the note, the user is only asked again.
        write_whole(_note(name), name.encode())


def require_consent(name: str, kind: str) -> None:
    """Refuse a name that the user has not asked for. Nothing is imported to find that out."""
    if not TARGET.fullmatch(name):
        raise ShowtellError(f"The {kind} {name!r} is neither installed nor a module:Class.")
    if name in os.environ.get(TRUST, "").replace(",", " ").split() or _note(name).is_file():
        return
    found = _locate(name)
    where = f"in {found[0]}" if found else "that is neither installed nor in this folder"
    raise ShowtellError(
        f"This needs the {kind} {name}, which is Python code {where}. It was not run. If you "
        f"trust it, set {TRUST}={name} and run this again{'' if found else ' in its folder'}."
    )


def _note(name: str) -> Path:
    source, _ = _locate(name) or ("", False)
    return cache_folder("trusted", hashlib.sha256(ascii((name, source)).encode()).hexdigest()[:32])


def _locate(name: str) -> tuple[str, bool] | None:
    """Where the outermost module of `name` is, and whether `import` already finds it there."""
    top = re.split("[.:]", name)[0]
    if top in sys.modules and sys.modules[top].__spec__ is None:  # A script, or a notebook.
        return getattr(sys.modules[top], "__file__", None) or top, True
    installed = importlib.util.find_spec(top)
    if (spec := installed or PathFinder.find_spec(top, [str(Path.cwd())])) is None:
        return None
    return spec.origin or next(iter(spec.submodule_search_locations or [top])), bool(installed)
