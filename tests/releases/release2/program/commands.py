"""A script that uses the commands, flags and routes that release 2 added.

Of words that it teaches afresh it reports only what no better default should change.
"""

import contextlib
import csv
import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from unittest import mock

import httpx
from harness import command, json_lines, report, written
from introspection import parser_of

ENGINE = "--device cpu --set perceiver.batch=4"
RED, GREEN = "new/red-plain-0.png", "new/green-dotted-0.png"
SCENE = "new-scenes/1.png"

TOO_SLOW_TO_RUN = (
    "study photos --data a --data b --strangers c --alike a,b --shots 0,1 --draws 2",
    "study photos --data a --taught 30,100 --seed 20 --learners lda-text --measures accuracy "
    "--define 'lucky is red' --perceiver siglip --set perceiver.size=112",
    "teach a.words a.xlsx --tab labels --one-hot",
    "check a.words a.xlsx --tab labels --one-hot",
    "export a.words -o a.onnx --input images --precision int8",
    "speed --only detect",
    "speed --growth",
)


def showtell(line):
    return command(f"showtell {line}")


def labels(name):
    rows = json.loads(showtell(f"photos {name} --json"))
    return {Path(row["path"]).name: row["labels"] for row in rows}


def known(name):
    rows = json.loads(showtell(f"words {name} --json"))
    return {row["word"]: [row["kind"], row["family"]] for row in rows}


def telling_and_correcting():
    showtell(f"tell a.words red green --of colour --family hue --perceiver own-points {ENGINE}")
    told = known("a.words")
    showtell(f"label a.words {RED} red sale=yes")
    showtell(f"label a.words {GREEN} hue=teal 'not sale'")
    showtell("label a.words new/night.png hue=none")
    labelled = labels("a.words")
    showtell("rename a.words teal green")
    showtell(f"label a.words {GREEN} sale=")
    [red] = json.loads(showtell("photos a.words red --json"))
    showtell(f"unlabel a.words {red['id']} new/night.png")
    showtell("undo a.words")
    showtell("redo a.words")
    showtell("teach tiles.words --recall dotted= --precision red=0.5 --threshold green=0.2")
    rows = json.loads(showtell("words tiles.words --json"))
    return {
        "told": told,
        "labelled": labelled,
        "left": labels("a.words"),
        "targets": {
            row["word"]: row["threshold"] and [row["threshold"][k] for k in ("measure", "target")]
            for row in rows
        },
    }


def reading_sheets():
    Path("sheet.csv").write_text(
        "red-plain-0.png,red,a/b,x,1\ngreen-plain-0.png,green,b,y,2\nnight.png,unsure,a,x,3\n"
    )
    flags = (
        "--images new --header file,colour,marks,other,batch --photo-column file --column colour "
        "--choice colour --tags marks --separator / --ignore other --no-one-hot --missing unsure "
        "--boxes none"
    )
    showtell(f"teach a.words sheet.csv --perceiver own-points {flags}")
    checked = json.loads(showtell(f"check a.words sheet.csv --json {flags}"))
    return {"labels": labels("a.words"), "checked": checked["photos"]}


def sorting_and_keywords():
    def files(folder):
        found = sorted(Path(folder).glob("*/*"))
        return [[path.relative_to(folder).as_posix(), path.is_symlink()] for path in found]

    showtell(f"sort tiles.words new -o all {ENGINE}")
    showtell("sort tiles.words new --output colours --family colour --link")
    showtell(f"tag tiles.words {RED} --xmp")
    sidecar = Path(RED).with_suffix(".xmp").read_text(encoding="utf-8")
    return {
        "all": files("all"),
        "colours": files("colours"),
        "keywords": dict.fromkeys(re.findall("<rdf:li>(.*?)</rdf:li>", sidecar), True),
    }


def searching():
    return {
        "text": showtell(f"search blue new --top 2 --perceiver own-points --html a.html {ENGINE}"),
        "like": showtell(f"search --like {RED} new --top 3 --perceiver own-points"),
        "where": showtell("search red new --words tiles.words --where 'calm tile'"),
        "files": written("a.html"),
    }


def objects():
    detect = f"detect objects.words {SCENE} {ENGINE}"
    rows = list(csv.DictReader(showtell(f"{detect} --format csv --html a.html").splitlines()))
    [line] = json_lines(f"showtell {detect} --format jsonl --threshold 0")
    showtell("teach c.words scenes/boxes.csv --column colour --boxes xyxy --perceiver own-windows")
    Path("found.json").write_text(showtell("detect c.words new-scenes --format coco"))
    showtell("teach a.words found.json --images . --family kind --perceiver own-windows")
    showtell("tell b.words red green --perceiver own-windows")
    showtell(f"label b.words {SCENE} red --box 4,4,16,16")
    result = command(
        "benchmarks run --learner ridge --task boxes --data scenes/boxes.csv "
        "--perceiver own-windows --set task.taught=3 --json"
    )
    return {
        "table": len(showtell(f"{detect} --format table").splitlines()),
        "csv": [{**dict.fromkeys(row, True), "words": row["words"]} for row in rows],
        "with no threshold": len(line["objects"]),
        "taught back": known("a.words"),
        "boxes": [row["box"] for row in json.loads(showtell("photos b.words --json"))],
        "metrics": dict.fromkeys(json.loads(result)["metrics"], True),
        "files": written("a.html"),
    }


def caching():
    def filled():
        cache = json.loads(showtell("cache --json"))
        return [Path(cache["folder"]).name, cache["bytes"] > 0, cache["parts"]["features"] > 0]

    with mock.patch.dict(os.environ, SHOWTELL_CACHE=str(Path("cache").resolve())):
        showtell(f"tag tiles.words {RED}")
        showtell("cache --prune")
        before = filled()
        showtell("cache --clear features")
        return {"before": before, "after": filled()}


@contextlib.contextmanager
def running(line):
    """The address that a command prints first. It must exit with 0 when it is told to stop."""
    parser_of("showtell").parse_args(shlex.split(line))
    path = os.pathsep.join(sys.path[:1] + os.environ["PYTHONPATH"].split(os.pathsep))
    with subprocess.Popen(
        [sys.executable, "-m", "showtell", *shlex.split(line)],
        env={**os.environ, "PYTHONPATH": path},
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.terminate()
    if process.returncode:
        raise RuntimeError(f"`{line}` exited with {process.returncode}")


@contextlib.contextmanager
def served(arguments):
    with (
        running(f"serve {arguments} --host 127.0.0.1 --port 0 --token word") as address,
        httpx.Client(base_url=address, trust_env=False, timeout=60) as client,
    ):
        client.headers["Authorization"] = "Bearer word"
        yield client


def serving_words():
    photo = Path(RED).read_bytes()
    with served(f"tiles.words --queue 2 --batch 2 --max-mb 1 {ENGINE}") as client:
        refusals = [
            client.post("/tag"),
            client.get("/words", headers={"Authorization": "Bearer other"}),
            client.get("/words", headers={"Origin": "http://example.invalid"}),
            client.post("/tag", files=dict.fromkeys("abc", ("a.png", photo))),
        ]
        files = {"a": ("a.png", photo), "b": ("notes.txt", b"notes")}
        return {
            "body": client.post("/tag", content=photo).json(),
            "files": client.post("/tag", files=files).json(),
            "words": client.get("/words").json(),
            "health": client.get("/health").json(),
            "routes": {
                route: dict.fromkeys(methods, True)
                for route, methods in client.get("/openapi.json").json()["paths"].items()
            },
            "refusals": [[one.status_code, "detail" in one.json()] for one in refusals],
        }


def serving_objects():
    answers = {}
    for name in ("objects.words", "objects.onnx"):
        with served(name) as client:
            answers[name] = {
                "found": client.post("/detect", content=Path(SCENE).read_bytes()).json(),
                "words": [[row["word"], row["family"]] for row in client.get("/words").json()],
                "objects": client.get("/health").json()["objects"],
            }
    return answers


def serving_a_model():
    showtell("export tiles.words -o a.onnx --input images")
    with served("a.onnx") as client:
        return client.post("/tag", content=Path(GREEN).read_bytes()).json()


def studio():
    line = f"studio a.words new --port 0 --no-browser --perceiver own-points {ENGINE}"
    with running(line) as address:
        page = httpx.get(address, trust_env=False, follow_redirects=True, timeout=60)
    return [page.status_code, page.headers["content-type"].partition(";")[0]]


def slow_commands_parsed():
    parser = parser_of("showtell")
    return {line: bool(parser.parse_args(shlex.split(line))) for line in TOO_SLOW_TO_RUN}


if __name__ == "__main__":
    report(
        telling_and_correcting,
        reading_sheets,
        sorting_and_keywords,
        searching,
        objects,
        caching,
        serving_words,
        serving_objects,
        serving_a_model,
        studio,
        slow_commands_parsed,
    )
