"""Every host gives a photo the same answer, and a label outranks a wrong guess in each.

It uses only what the manual shows. A photo is mislabelled on purpose, among enough right labels
that the model goes on guessing otherwise.
"""

import csv
import json
import re
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest

from showtell import Vocabulary, search
from tests.showtell.hosts import EXPORTABLE, in_process, until
from tests.showtell.scenes import scene, write_scenes
from tests.showtell.swatches import night, swatch, write_swatches


def whole_photos(root):
    """A red swatch is labelled blue, and a green one is labelled as of something else."""
    words = Vocabulary(root / "my.words", perceiver=EXPORTABLE)
    words.teach(write_swatches(root / "taught", range(12)))
    (folder := root / "photos").mkdir()
    swatch("red", "left", 100).save(folder / "corrected.png")
    swatch("green", "left", 100).save(folder / "nothing.png")
    swatch("red", "right", 100).save(folder / "plain.png")
    words.define("lucky = blue and left")
    words.label(folder / "corrected.png", "blue")
    words.label(folder / "nothing.png", "none")
    return SimpleNamespace(
        words=words,
        folder=folder,
        wanted={
            "corrected": {"blue", "left", "lucky"},
            "nothing": set(),
            "plain": {"red", "right"},
        },
        guessed={"red", "left"},
        labelled={"corrected": ["colour"], "nothing": ["colour", "side"], "plain": []},
        queries={"blue": {"corrected"}, "not red": {"corrected"}, "red": {"plain"}},
        exam=[["image", "colour"], ["photos/corrected.png", "blue"]],
    )


def objects(root):
    """Of two squares, the red one is labelled blue and the green one as no object. A third, which
    is not there, is labelled blue too. Another photo of squares is labelled as having none."""
    words = Vocabulary(root / "my.words", perceiver="tiles")
    words.teach(write_scenes(root / "taught", range(24)))
    (folder := root / "photos").mkdir()
    picture, ((red, *_), (green, *_)) = scene(108, 2)
    picture.save(folder / "corrected.png")
    scene(109, 1)[0].save(folder / "nothing.png")
    scene(114, 1)[0].save(folder / "plain.png")
    words.define("lucky = blue and solid")
    words.label(folder / "corrected.png", box={red: "blue", green: "none"})
    words.label(folder / "corrected.png", "blue", "solid", box=(42, 2, 78, 38))
    words.label(folder / "nothing.png", "none")
    return SimpleNamespace(
        words=words,
        folder=folder,
        wanted={
            "corrected": {"blue", "solid", "lucky"},
            "nothing": set(),
            "plain": {"red", "hollow"},
        },
        guessed={"red", "solid"},
        labelled={"corrected": ["colour", "fill"], "nothing": ["colour", "fill"], "plain": []},
        queries={
            "exactly two blue": {"corrected"},
            "exactly one blue": set(),
            "red": {"plain"},
            "no things": {"nothing"},
        },
        exam=[["image", "colour", "x0", "y0", "x1", "y1"], ["photos/corrected.png", "blue", *red]],
    )


@pytest.fixture(scope="module", params=[whole_photos, objects])
def case(request, tmp_path_factory, _installed_swatches):
    return request.param(tmp_path_factory.mktemp("case"))


def by_name(lines):
    return {Path(line.pop("path")).stem: line for line in lines}


def names(paths):
    return {Path(path).stem for path in paths}


def close(value):
    """Equal to any line with the same words, and with the same numbers but for rounding."""
    if isinstance(value, dict):
        return {key: close(one) for key, one in value.items()}
    if isinstance(value, list):
        return [close(one) for one in value]
    return pytest.approx(value, rel=5e-3, abs=5e-3) if isinstance(value, float) else value


def served(path, folder, route="/tag"):
    files = [("files", (one.name, one.read_bytes())) for one in sorted(folder.iterdir())]
    with in_process("serve", path) as (_, address):
        return by_name(httpx.post(address + route, files=files, trust_env=False).json())


def test_every_host_gives_one_answer_with_the_labels_laid_over(
    case, showtell, tmp_path, monkeypatch
):
    monkeypatch.setenv("SHOWTELL_TRUST", EXPORTABLE)
    words, folder, wanted = case.words, case.folder, case.wanted
    lines = by_name(map(json.loads, showtell("tag", words.path, folder, "--format=jsonl").lines))
    assert {name: set(line["words"]) for name, line in lines.items()} == wanted
    assert {name: line["labelled"] for name, line in lines.items()} == case.labelled
    corrected = lines["corrected"]
    assert corrected["guesses"]["colour"] != "blue"
    assert corrected["scores"]["red"] > 0.5 > corrected["scores"]["blue"]

    assert {one.photo.stem: set(one.words) for one in words.tag(folder)} == wanted
    assert served(words.path, folder) == close(lines)
    if "objects" in corrected:
        detected = showtell("detect", words.path, folder, "--format=jsonl").lines
        assert by_name(map(json.loads, detected)) == lines
        assert served(words.path, folder, "/detect") == close(lines)
        assert [one["words"] for one in corrected["objects"]] == [["blue", "solid", "lucky"]] * 2
        assert [one["labelled"] for one in corrected["objects"]] == [["colour", "fill"], ["colour"]]

    queries = {**case.queries, "lucky": {"corrected"}}
    for query, fitting in queries.items():
        assert names(showtell("find", words.path, query, folder).lines) == fitting, query
        found = search(None, folder, like=folder / "plain.png", words=words.path, where=query)
        assert names(one.photo for _, one in found.matches) == fitting, query

    assert showtell("sort", words.path, folder, "-o", tmp_path / "sorted").code == 0
    copies = {(path.stem, path.parent.name) for path in tmp_path.glob("sorted/*/*")}
    assert copies == {(name, word) for name in wanted for word in wanted[name] or ["none"]}

    assert showtell("tag", words.path, tmp_path / "sorted" / "blue", "--xmp").code == 0
    sidecar = (tmp_path / "sorted" / "blue" / "corrected.xmp").read_text()
    subjects = re.search("<dc:subject.*</dc:subject>", sidecar, re.DOTALL)[0]
    assert set(re.findall("<rdf:li>(.*?)<", subjects)) == wanted["corrected"]

    with in_process("studio", words.path, folder, "--no-browser") as (_, address):
        root, token = address.split("/?token=")

        def ask(route, **asked):
            params = {**asked, "token": token}
            return httpx.get(f"{root}/api/{route}", params=params, trust_env=False).json()

        until(lambda: not ((state := ask("state"))["listing"] or state["waiting"]))
        tiles = {Path(one["name"]).stem: one for one in ask("tiles", ids=[0, 1, 2])}
        listed = {one["id"]: name for name, one in tiles.items()}
        assert {name: set(one["words"]) for name, one in tiles.items()} == wanted
        for query, fitting in queries.items():
            assert {listed[at] for at in ask("photos", where=query)["ids"]} == fitting, query
        for word in ("red", "green", "blue", "lucky"):
            having = {name for name in wanted if word in wanted[name]}
            assert {listed[at] for at in ask("photos", word=word)["ids"]} == having, word
        assert [listed[at] for at in ask("definition", sentence="sky = blue")["ids"]] == [
            "corrected"
        ]

    # An exported model holds no labels. It has the same scores, and their guesses.
    words.export(model := tmp_path / "my.onnx", input="images")
    scored = by_name(map(json.loads, showtell("score", model, folder, "--format=jsonl").lines))
    assert served(model, folder) == close(scored)
    assert scored["plain"] == close(lines["plain"])
    assert set(scored["corrected"]["words"]) >= case.guessed
    for name, line in lines.items():
        assert [scored[name][key] for key in ("scores", "guesses", "labelled")] == close(
            [line["scores"], line["guesses"], []]
        )


def test_check_judges_the_guesses_alone(case):
    with (sheet := case.folder.with_name("exam.csv")).open("w", newline="") as file:
        csv.writer(file).writerows(case.exam)
    checked = case.words.check(sheet)
    assert (checked.all, checked.words["blue"].recall) == (0, 0)
    assert [list(missed) for missed, _ in checked.mistakes] == [["blue"]]


def test_a_word_with_too_few_photos_to_be_learned_is_still_given_to_its_own(
    words, photos, tmp_path
):
    first, second = sorted(photos.new.glob("red-*.png"))
    words.label(first, "colour=teal", "sale=yes")
    one, other = words.tag([first, second])
    assert (set(one.words), one.labelled) == ({"teal", "left", "sale"}, ["colour", "sale"])
    assert (one.scores["teal"], other.words, "teal" in other.scores) == (0, ["red", "right"], False)
    assert [one.photo for _, one in words.find("teal and sale", photos.new).matches] == [first]
    words.sort([first], tmp_path / "sorted", family="colour")
    assert [path.parent.name for path in tmp_path.glob("sorted/*/*")] == ["teal"]


def test_a_photo_labelled_not_a_lone_word_is_found_by_its_negation(blank, tmp_path):
    reds = [swatch("red", "left", seed) for seed in range(6)]
    nights = [night("top", seed) for seed in range(4)]
    blank.teach({"red": reds}, family="colour", none=nights)
    blank.label(reds[0], "not red")
    blank.label(swatch("green", "left", 0), "colour=green")  # Too few to be learned.
    found = [one.photo for _, one in blank.find("not red and not green", reds).matches]
    assert [photo is reds[0] for photo in found] == [True]


def test_an_object_that_is_boxed_loosely_or_twice_is_counted_once(tmp_path):
    words = Vocabulary(tmp_path / "my.words", perceiver="tiles")
    words.teach(write_scenes(tmp_path / "taught", range(24)))
    picture, (((x0, y0, x1, y1), *_), ((a0, b0, a1, b1), *_)) = scene(108, 2)
    words.label(picture, "blue", box=(x0, y0, x1 - 21, y1))
    words.label(picture, "green", box=(a0, b0, a1, b1))
    words.label(picture, "solid", box=(a0 + 2, b0, a1, b1 - 2))
    (answer,) = words.detect(picture)
    assert sorted((one.words[0], one.labelled) for one in answer.objects) == [
        ("blue", ["colour"]),
        ("green", ["colour", "fill"]),
    ]
    other, ((box, *_), _) = scene(114, 2)
    words.label(other, "none", box=box)
    (answer,) = words.detect(other)
    assert (len(answer.objects), answer.labelled) == (1, [])
