"""Runs a script's parts, each in a folder of its own, and prints their answers as JSON."""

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

STORED = Path(__file__).resolve().parents[1] / "stored"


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


def report(*parts):
    """Each part starts among copies of the stored files. One that fails gives its traceback."""
    answers = {}
    for part in parts:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            shutil.copytree(STORED, folder, dirs_exist_ok=True)
            try:
                answers[part.__name__] = part()
            except Exception:
                answers[part.__name__] = traceback.format_exc()
    print(json.dumps(answers, default=lambda array: array.tolist()))
