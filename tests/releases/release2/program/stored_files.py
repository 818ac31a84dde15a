"""Reads the files that release 2 stored.

A label may outrank a guess, so of a taught photo it reports only the scores.
"""

import csv
import json
from pathlib import Path

import numpy as np
from harness import STORED, command, json_lines, report
from own_plugins import Points

from core import Progress, read_image
from exports import Model
from showtell import Vocabulary

NEW = sorted(f"new/{path.name}" for path in STORED.glob("new/*.png"))
SCENES = sorted(f"new-scenes/{path.name}" for path in STORED.glob("new-scenes/*.png"))


def opened(name):
    return Vocabulary(name, progress=Progress())


def printed(line):
    return json.loads(command(f"showtell {line}"))


def contents(name):
    return {
        "words": printed(f"words {name} --json"),
        "photos": printed(f"photos {name} --json"),
        "unchanged": Path(name).read_bytes() == (STORED / name).read_bytes(),
    }


def labels_written(name):
    opened(name).write_labels("labels.csv")
    with Path("labels.csv").open(encoding="utf-8-sig") as file:
        return [{**row, "image": Path(row["image"]).name} for row in csv.DictReader(file)]


def words_of_photos():
    taught = "taught/green-plain-0.png taught/red-dotted-1.png"
    return {
        "tags": json_lines("showtell tag tiles.words new --format jsonl"),
        "taught": [
            line["scores"]
            for line in json_lines(f"showtell tag tiles.words {taught} --format jsonl")
        ],
        "found": command("showtell find tiles.words 'lucky tile or (calm and dotted)' new"),
        "checked": printed("check tiles.words new/labels.csv --json"),
        "labels": labels_written("tiles.words"),
        **contents("tiles.words"),
    }


def words_of_objects():
    find = "showtell find objects.words '{}' new-scenes".format
    return {
        "detected": json_lines("showtell detect objects.words new-scenes --format jsonl"),
        "coco": printed(f"detect objects.words {SCENES[1]} --format coco"),
        "found": [command(find(query)) for query in ("at least three tiles", "no lucky tiles")],
        "checked": printed("check objects.words new-scenes/boxes.csv --json"),
        "labels": labels_written("objects.words"),
        **contents("objects.words"),
    }


def words_of_own_features():
    tags = opened("rows.words").tag(Points().perceive([Path(photo) for photo in NEW]))
    return [{"words": t.words, "scores": t.scores, "unfamiliar": t.unfamiliar} for t in tags]


def steps(name, verb):
    """Redoes what was undone, goes back to the first change, and then one step forward."""
    words, taken = opened(name), []
    history = words.history()
    whole = len(history.undo) + len(history.redo) - 1
    for move in [words.redo] * len(history.redo) + [words.undo] * whole + [words.redo]:
        step = move()
        [line] = json_lines(f"showtell {verb} --format jsonl")
        taken.append({"step": step, "photos": len(words.photos()), **line})
    return {"undo": history.undo, "redo": history.redo, "steps": taken}


def history_of_photos():
    return steps("tiles.words", "tag tiles.words new/mixed-47.png")


def history_of_objects():
    return steps("objects.words", f"detect objects.words {SCENES[1]}")


def taught_further():
    """Photos are still known by their content, and the files hold all that a new fit needs."""
    tiles, objects = opened("tiles.words"), opened("objects.words")
    again = tiles.label("taught/red-dotted-0.png", "red").changed
    for path in [*Path("taught").iterdir(), *Path("scenes").iterdir()]:
        path.unlink()
    fitted = tiles.label("new/blue-plain-0.png", "blue").words
    objects.label(SCENES[0], "red", "plain", box=(4, 4, 16, 16))
    [scene] = objects.detect(SCENES[1])
    return {
        "again": again,
        "examples": {word.word: [word.kind, word.quality.examples] for word in fitted},
        "colours": [
            t.guesses["colour"]
            for t in tiles.tag(["new/red-plain-0.png", "new/green-dotted-0.png"])
        ],
        "objects": sorted({" ".join(one.words) for one in scene.objects}),
    }


def outputs(tiles, objects):
    model = Model(tiles, "cpu")
    scene = Model(objects, "cpu").run([read_image(Path(SCENES[1]))])
    found = scene.pop("found")
    return {
        "tiles": {
            "words": model.words,
            "families": model.families,
            **model.run(Points().perceive([Path(photo) for photo in NEW])),
        },
        "objects": {"found": np.argwhere(found), **{key: scene[key][found] for key in scene}},
        "scored": json_lines(f"showtell score {objects} {SCENES[1]} --format jsonl"),
    }


def exported_models():
    return outputs("tiles.onnx", "objects.onnx")


def exported_again():
    command("showtell export tiles.words -o a.onnx")
    command("showtell export objects.words -o b.onnx --precision float32")
    return outputs("a.onnx", "b.onnx")


if __name__ == "__main__":
    report(
        words_of_photos,
        words_of_objects,
        words_of_own_features,
        history_of_photos,
        history_of_objects,
        taught_further,
        exported_models,
        exported_again,
    )
