"""Reads the files that release 1 stored. Only `from_photos` runs a real model."""

import json
from pathlib import Path

import attrs
import numpy as np
from harness import STORED, command, json_lines, report
from PIL import Image

from benchmarks import load_results
from core import Progress, Registry
from exports import Model
from showtell import ShowtellError, Vocabulary

PHOTOS = sorted(f"pictures/{path.name}" for path in STORED.glob("pictures/*.jpg"))
SOME = ["pictures/red-1.jpg", "pictures/green-2.jpg", "pictures/blue-3.jpg", "pictures/none-2.jpg"]


def opened(name):
    return Vocabulary(name, progress=Progress())


def tags(words, photos):
    return [
        {"words": t.words, "scores": t.scores, "unfamiliar": t.unfamiliar, "error": t.error}
        for t in words.tag(photos)
    ]


def answers(words, photos):
    return {"known": list(map(attrs.asdict, words.words())), "tags": tags(words, photos)}


def taught_words():
    words, features = opened("cards.words"), np.load("features.npy")
    found = words.find("lucky card or (blue and not sale)", features, top=3)
    return {
        **answers(words, features),
        "listed": json.loads(command("showtell words cards.words --json")),
        "found": [found.reading, [score for score, _ in found.matches]],
        "unchanged": Path("cards.words").read_bytes() == (STORED / "cards.words").read_bytes(),
    }


def undo_history():
    words, features, steps = opened("cards.words"), np.load("features.npy")[::4], []
    while True:
        try:
            steps.append({"undid": words.undo()})
            steps[-1] |= answers(words, features)
        except ShowtellError:
            return steps


def undo_history_after_a_change():
    words = opened("cards.words")
    words.define("a calm card is a blue card")
    changed = tags(words, np.load("features.npy")[::4])
    return {"changed": changed, "undone": undo_history()}


def a_plugins_words():
    """Its photos are still known by their content, so teaching them again changes nothing."""
    words = opened("tints.words")
    checked = words.check("pictures/labels.csv", family="colour")
    return {
        **answers(words, SOME),
        "checked": attrs.asdict(checked, filter=lambda field, _: field.name != "mistakes"),
        "changed": words.teach("pictures/labels.csv", family="colour").changed,
        "corrected": {w.word: w.quality.examples for w in words.label(SOME[0], "blue").words},
    }


def words_of_a_run():
    return answers(opened("run.words"), np.load("features.npy")[::4])


def result():
    [found] = load_results(Path("result"))
    command("benchmarks report result -o report.html")
    return {
        "stored": found.to_json(),
        "predictions": found.predictions(),
        "reported": "ridge" in Path("report.html").read_text(encoding="utf-8"),
    }


def outputs(name):
    model = Model(name, "cpu")
    images = [np.asarray(Image.open(photo)) for photo in SOME]
    batch = images if model.input == "images" else np.load("features.npy")[::2]
    return {"words": model.words, "families": model.families, **model.run(batch)}


def exported_models():
    scored = json_lines(f"showtell score tints.onnx {SOME[0]} --format jsonl")
    return {"cards": outputs("cards.onnx"), "tints": outputs("tints.onnx"), "scored": scored}


def exported_again():
    command("exports cards.words -o a.onnx")
    command("exports run.words -o b.onnx")
    command("exports tints.words -o c.onnx --input images")
    return {"cards": outputs("a.onnx"), "run": outputs("b.onnx"), "tints": outputs("c.onnx")}


def spaces():
    """Those that `teach` and `run` choose unasked. A word opens only in its own space."""
    chosen = [{"size": None}, {"size": 112}, {"size": None, "fit": "pad", "layers": [6]}]
    siglip = Registry.installed().perceivers["siglip"]
    return [json.dumps(dict(siglip.create(settings).space), sort_keys=True) for settings in chosen]


def from_photos():
    return json_lines(f"showtell tag cards.words {' '.join(SOME)} --format jsonl")


if __name__ == "__main__":
    report(
        taught_words,
        undo_history,
        undo_history_after_a_change,
        a_plugins_words,
        words_of_a_run,
        result,
        exported_models,
        exported_again,
        spaces,
        from_photos,
    )
