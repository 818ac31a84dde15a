"""A script that uses release 1's commands and flags.

Of words that it teaches afresh it reports only what no better default should change.
"""

import json
import shlex
from pathlib import Path

import numpy as np
from harness import command, json_lines, report, written
from introspection import parser_of

ENGINE = "--device cpu --set perceiver.gain=1"
RED, BLUE = "pictures/red-1.jpg", "pictures/blue-1.jpg"
PLAN = 'learners = ["own-centres"]\ntasks = ["own-cards"]\nseeds = [0, 1]\nkeep_words = true\n'

TOO_SLOW_TO_RUN = (
    "sweep plan.toml --ray local --out results",
    "study sola --profile quick --data data --out results",
    "study licon",
    "data licon-a data --set task.subset=1",
    "speed --only train --only tag --rounds 1 --json",
    "speed --growth",
    "imagine a.words 'red cone' 'blue cube' --output a.png --beside ridge --device cpu",
    "edit a.words a.png --minus red --plus blue -o b.png --beside ridge --device cpu",
)


def own_words():
    command("showtell samples cards")
    command(
        "showtell teach a.words pictures/labels.csv --family colour --none pictures/none-1.jpg "
        f"--strictness 0 --learner own-means --perceiver own-tints --set learner.gain=2 {ENGINE}"
    )
    defined = command("showtell define a.words a cool card is green or blue")
    tag = f"showtell tag a.words {RED} {BLUE} {ENGINE}"
    lines = json_lines(f"{tag} --format jsonl --html tag.html")
    found = command(
        f"showtell find a.words 'cool card' {RED} {BLUE} --top 1 --html f.html {ENGINE}"
    )
    check = f"showtell check a.words pictures/labels.csv --family colour {ENGINE}"
    checked = json.loads(command(f"{check} --json --html check.html"))
    command(f"showtell review a.words pictures --output review.xlsx --top 2 {ENGINE}")
    command(f"showtell embed a.words {RED} {BLUE} -o features.npz {ENGINE}")
    command(
        "showtell export a.words -o a.onnx --input images --words red,blue --set perceiver.gain=1"
    )
    command("exports a.words --output b.onnx --input images --set perceiver.gain=1")
    scored = json_lines(f"showtell score a.onnx {RED} --format jsonl --device cpu --float16")
    scored += json_lines(f"exports.score b.onnx {BLUE} --format jsonl --float16")
    command(f"showtell label a.words {RED} green {ENGINE}")
    command("showtell undo a.words")
    table = command(f"{tag} --format table")
    columns = command(f"{tag} --format csv").splitlines()[0].split(",")
    command("showtell forget a.words 'cool card'")
    return {
        "samples": written("cards/labels.csv", "cards/answers.csv", "cards/new/30.jpg"),
        "defined": defined,
        "tagged": [{**line, "scores": sorted(line["scores"])} for line in lines],
        "table": RED in table,
        "columns": dict.fromkeys(columns, True),
        "found": found,
        "checked": dict.fromkeys(checked, True),
        "embedded": dict(np.load("features.npz")),
        "scored": [[line["path"], line["words"], sorted(line["scores"])] for line in scored],
        "left": sorted(row["word"] for row in json.loads(command("showtell words a.words --json"))),
        "files": written("tag.html", "f.html", "check.html", "review.xlsx"),
    }


def benchmarks():
    result = command(
        "benchmarks run --learner own-means --task photos --perceiver own-tints --profile quick "
        "--seed 1 --data pictures/labels.csv --set learner.gain=3 --device cpu --memory a.words "
        "--store sqlite --export a.onnx --out out --json"
    )
    Path("plan.toml").write_text(PLAN)
    command("showtell sweep plan.toml --out out")
    command("benchmarks report out --output report.html")
    command("benchmarks data own-cards data --profile quick")
    json.loads(command("benchmarks list --json"))
    matrix = json.loads(command("benchmarks matrix --perceiver own-tints --profile quick --json"))
    return {
        "result": {key: json.loads(result)[key] for key in ("format", "counts", "metrics")},
        "results": sorted(path.name for path in Path("out").glob("*.json")),
        "settings": "gain" in command("benchmarks list own-means --profile quick"),
        "fit": [r["fit"] for r in matrix if (r["learner"], r["task"]) == ("own-means", "photos")],
        "files": written("a.words", "a.onnx", "report.html", "data/colours.txt"),
    }


def slow_commands_parsed():
    parser = parser_of("showtell")
    return {line: bool(parser.parse_args(shlex.split(line))) for line in TOO_SLOW_TO_RUN}


if __name__ == "__main__":
    report(own_words, benchmarks, slow_commands_parsed)
