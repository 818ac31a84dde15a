"""Makes a release's stored/ and answers/. Each release's record.py says what they hold."""

import contextlib
import csv
import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import STORED

SCRIPTS = ("surface", "library", "commands", "stored_files")


def write_sheet(sheet, rows):
    with Path(sheet).open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0], lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def record(store, kept, trim=lambda script, answers: answers):
    """`store` writes in the working folder, and `kept` names the files and folders to keep."""
    if "--answers-only" not in sys.argv:
        with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
            store()
            shutil.rmtree(STORED, ignore_errors=True)
            STORED.mkdir()
            for name in kept:
                shutil.move(name, STORED)
    folder = STORED.with_name("answers")
    folder.mkdir(exist_ok=True)
    for script in SCRIPTS:
        answers = trim(script, answers_of(script))
        lines = [f"{json.dumps(part)}: {json.dumps(answer)}" for part, answer in answers.items()]
        (folder / f"{script}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


def answers_of(script):
    program = [sys.executable, STORED.with_name("program") / f"{script}.py"]
    printed = subprocess.run(program, stdout=subprocess.PIPE, check=True).stdout
    answers = json.loads(printed, parse_float=lambda text: float(f"{float(text):.6g}"))["answers"]
    if failures := [answer for answer in answers.values() if isinstance(answer, str)]:
        sys.exit("\n".join(failures))
    return answers
