"""Makes ../stored and ../answers. It is for release 2 alone: never record a later commit.

git worktree add ../release2 eec178d && make -C ../release2 install
export PYTHONPATH=$PWD/tests/releases/shared
../release2/.venv/bin/python tests/releases/release2/program/record.py [--answers-only]
"""

import importlib.util
import itertools
import json
import re
import sys
from pathlib import Path

import numpy as np
from harness import STORED, command
from own_plugins import COLOURS, Points
from PIL import Image
from recording import record, write_sheet

import showtell

FOLDERS = ("taught", "new", "scenes", "new-scenes")
FILES = ("tiles.words", "tiles.onnx", "objects.words", "objects.onnx", "rows.words")
CORNERS = [(4, 4), (28, 8), (8, 28), (32, 32)]
RANDOM = np.random.default_rng(2)


def tile(colour, dotted):
    levels = np.full((12, 12, 3), COLOURS[colour], float)
    if dotted:
        levels[4:8, 4:8] = 1
    return levels


def mixed(one, other, share):
    return tile(*one) * (1 - share) + tile(*other) * share


def save(levels, path):
    """The noise is in blocks of four pixels, which keeps the files small."""
    noise = RANDOM.normal(0, 18, levels[::4, ::4].shape).repeat(4, axis=0).repeat(4, axis=1)
    Image.fromarray(np.uint8((128 + 70 * levels + noise).clip(0, 255))).save(path)


def draw_tiles(folder, colours, copies, most):
    """Each has up to `most` of its opposite, so that some scores are far from 0 and 1."""
    rows = []
    for colour, dotted, copy in itertools.product(colours, (False, True), range(copies)):
        name = f"{colour}-{'dotted' if dotted else 'plain'}-{copy}.png"
        opposite = ("green" if colour == "red" else "red", not dotted)
        save(mixed((colour, dotted), opposite, most * copy / copies), f"{folder}/{name}")
        rows.append({"image": name, "colour": colour, "dotted": "yes" if dotted else "no"})
    write_sheet(f"{folder}/labels.csv", rows)
    save(np.full((12, 12, 3), -1.0), f"{folder}/night.png")


def draw_scenes(folder, counts):
    """Tiles on grey. One more scene, which the sheet leaves out, has none."""
    rows, kinds = [], itertools.cycle(itertools.product(COLOURS, ("plain", "dotted")))
    for number, count in enumerate(counts):
        levels = np.zeros((48, 48, 3))
        for (x, y), (colour, mark) in zip(CORNERS[:count], kinds, strict=False):
            levels[y : y + 12, x : x + 12] = tile(colour, mark == "dotted")
            box = {"x0": x, "y0": y, "x1": x + 12, "y1": y + 12}
            rows.append({"image": f"{number}.png", "colour": colour, "mark": mark, **box})
        save(levels, f"{folder}/{number}.png")
    save(np.zeros((48, 48, 3)), f"{folder}/empty.png")
    write_sheet(f"{folder}/boxes.csv", rows)


def store():
    for folder in FOLDERS:
        Path(folder).mkdir()
    draw_tiles("taught", ["red", "green"], 5, 0.65)
    draw_tiles("new", COLOURS, 1, 0)
    for share in (44, 47, 50, 53, 56):
        save(mixed(("red", False), ("green", True), share / 100), f"new/mixed-{share}.png")
    save(-2 * tile("blue", True) * tile("green", False), "new/other.png")
    draw_scenes("scenes", [4, 4, 4, 4, 3])
    draw_scenes("new-scenes", [4, 2])
    for line in (
        "tell tiles.words red green 'blue: as the sky is' --of colour --perceiver own-points",
        "teach tiles.words taught/labels.csv --none taught/night.png",
        "define tiles.words 'a lucky tile is a red tile that is not dotted'",
        "teach tiles.words --recall dotted=0.9 --threshold green=0.3",
        "label tiles.words taught/green-plain-0.png red",
        "define tiles.words 'a cool tile is green or blue'",
        "rename tiles.words 'cool tile' 'calm tile'",
        "unlabel tiles.words taught/red-plain-4.png",
        "undo tiles.words",
        "export tiles.words -o tiles.onnx",
        "teach objects.words scenes/boxes.csv --perceiver own-windows",
        "label objects.words scenes/4.png none --box 32,32,44,44",
        "label objects.words scenes/empty.png none",
        "define objects.words 'a lucky tile is a red tile that is not dotted'",
        "export objects.words -o objects.onnx",
    ):
        command(f"showtell {line}")
    rows = {c: Points().perceive(sorted(Path("taught").glob(f"{c}-*"))) for c in ("red", "green")}
    own = showtell.Vocabulary("rows.words", perceiver="features", perceiver_settings={"name": "a"})
    own.teach(rows, family="colour")


def trim(script, answers):
    """Of the surface, keeps what release 1 does not pin, and of a class what the docs show."""
    if script != "surface":
        return answers
    docs = Path(showtell.__file__).parents[1].glob("docs/*.md")
    code = re.findall(r"```.*?```|`.*?`", "".join(map(Path.read_text, docs)), re.DOTALL)
    shown = {"()", "required", "is", "value", *re.findall(r"\w+", " ".join(code))} - {"of"}
    names = answers["names"]
    for module in names.values():
        for name, members in module.items():
            if name[0].isupper():
                module[name] = {key: members[key] for key in members if key in shown}
    # The docs use these words only for other things, and name no default learner.
    del names["showtell"]["Vocabulary"]["families"], names["showtell"]["Vocabulary"]["space"]
    del names["showtell"]["Classifier"]["()"]["learner"]["default"]
    earlier = STORED.parents[1] / "release1" / "answers" / "surface.json"
    return added(json.loads(earlier.read_text()), answers)


def added(old, new):
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return new
    changed = {key: added(old.get(key), new[key]) for key in new if old.get(key) != new[key]}
    return {key: own for key, own in changed.items() if own != {} or key not in old}


if __name__ == "__main__":
    if not importlib.util.find_spec("showtell_lib.training"):
        sys.exit("This is not release 2. The top of this file says how to run it.")
    record(store, [*FOLDERS, *FILES], trim)
