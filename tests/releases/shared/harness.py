"""Runs a script's parts, each in a folder of its own, and prints their answers as JSON."""

import argparse
import contextlib
import io
import json
import runpy
import shlex
import shutil
import sys
import tempfile
import traceback
import warnings
from pathlib import Path
from unittest import mock

STORED = Path(sys.argv[0]).resolve().parents[1] / "stored"
"""The files of the release whose script is running."""


def command(line):
    """What `python -m LINE` prints, without the cost of a new process."""
    module, *arguments = shlex.split(line)
    printed, code = io.StringIO(), 0
    with (
        mock.patch.object(sys, "argv", [module, *arguments]),
        contextlib.redirect_stdout(printed),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", ".*found in sys.modules")
        try:
            runpy.run_module(module, run_name="__main__")
        except SystemExit as stop:
            code = stop.code
    if code:
        raise RuntimeError(f"`{line}` exited with {code}")
    return printed.getvalue()


def json_lines(line):
    return [json.loads(row) for row in command(line).splitlines()]


def written(*names):
    return {name: Path(name).stat().st_size > 0 for name in names}


def raised(kind, action):
    try:
        action()
    except kind:
        return True
    return False


@contextlib.contextmanager
def parsed_arguments():
    """Collects each command that argparse reads, and each of its flags, as in "tag --format"."""
    parsed, read = set(), argparse.ArgumentParser._get_values

    def noting(parser, action, texts):
        name = parser.prog.split()[-1]
        parsed.update([name, *(f"{name} {flag}" for flag in action.option_strings)])
        return read(parser, action, texts)

    with mock.patch.object(argparse.ArgumentParser, "_get_values", noting):
        yield parsed


def report(*parts):
    """Each part starts among copies of the stored files. One that fails gives its traceback."""
    answers = {}
    with parsed_arguments() as parsed:
        for part in parts:
            with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
                shutil.copytree(STORED, folder, dirs_exist_ok=True)
                try:
                    answers[part.__name__] = part()
                except Exception:
                    answers[part.__name__] = traceback.format_exc()
    printed = {"answers": answers, "parsed": sorted(parsed)}
    print(json.dumps(printed, default=lambda array: array.tolist()))
