"""Makes ../stored and ../answers. It is for release 1 alone: never record a later commit.

git worktree add ../release1 f33955b && make -C ../release1 install
export PYTHONPATH=$PWD/tests/releases/shared
../release1/.venv/bin/python tests/releases/release1/program/record.py [--answers-only]
"""

import csv
import importlib.util
import shutil
import sys
from pathlib import Path

import numpy as np
from harness import command
from recording import record, write_sheet

KEPT = ("cards.words", "cards.onnx", "tints.words", "tints.onnx", "run.words", "features.npy")


def by_colour(sheet, count):
    with Path(sheet).open() as file:
        rows = list(csv.DictReader(file))
    return {
        c: [row for row in rows if row["colour"] == c][:count] for c in ("red", "green", "blue")
    }


def choose_pictures():
    """Four new cards of each colour, and two pictures that are not cards."""
    Path("pictures").mkdir()
    groups, rows = by_colour("cards/answers.csv", 4), []
    groups["none"] = [{"image": f"new/{number}.jpg", "shape": "none"} for number in (28, 29)]
    for colour, group in groups.items():
        for number, row in enumerate(group, 1):
            rows.append(
                {"image": f"{colour}-{number}.jpg", "colour": colour, "shape": row["shape"]}
            )
            shutil.copy(f"cards/{row['image']}", f"pictures/{rows[-1]['image']}")
    write_sheet("pictures/labels.csv", rows)


def store():
    command("showtell samples cards")
    choose_pictures()
    taught = [row for group in by_colour("cards/labels.csv", 5).values() for row in group]
    write_sheet(
        "cards/first.csv", [{k: r[k] for k in ("image", "colour", "shape")} for r in taught]
    )
    sales = [{"image": r["image"], "sale": "yes" if r["fill"] == "solid" else "no"} for r in taught]
    write_sheet("cards/sale.csv", sales)
    for line in (
        "teach cards.words cards/first.csv --none cards/new/28.jpg "
        "--set perceiver.layers= --set perceiver.fit=squash",
        "define cards.words 'a lucky card is a red card that is not a star'",
        "teach cards.words cards/sale.csv --learner ridge --strictness 0.4",
        "label cards.words pictures/red-4.jpg red",
        "define cards.words 'a bargain is a lucky card that is sale'",
        "define cards.words 'a dull card is not red'",
        "forget cards.words 'dull card'",
        "export cards.words -o cards.onnx",
        "embed cards.words pictures -o features.npz",
        "teach tints.words pictures/labels.csv --family colour --perceiver own-tints",
        "export tints.words -o tints.onnx --input images",
        "run --learner ridge --task photos --data cards/first.csv --set perceiver.size=224 "
        "--memory run.words --out result",
    ):
        command(f"showtell {line}")
    np.save("features.npy", np.load("features.npz")["features"])


if __name__ == "__main__":
    if not importlib.util.find_spec("showtell.first_space"):
        sys.exit("This is not release 1. The top of this file says how to run it.")
    record(store, ["pictures", "result", *KEPT])
