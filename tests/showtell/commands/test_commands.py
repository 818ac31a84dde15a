import csv
import io
import json
import os
import subprocess
import sys

import numpy as np
import onnxruntime
import pytest

from showtell_lib.sources import read_source
from tests.showtell.swatches import swatch, write_sheet


def test_help_imports_nothing_heavy():
    code = (
        "import sys, showtell; assert 'numpy' not in sys.modules\n"
        "from showtell.cli import main\n"
        "try: main(['--help'])\n"
        "finally: print({'torch', 'scipy', 'onnx', 'lark', 'jinja2'} & set(sys.modules))"
    )
    ran = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert all(name in ran.stdout for name in ("teach", "undo", "export", "run"))
    assert ran.stdout.endswith("set()\n")


def test_a_broken_image_keeps_its_row_and_other_files_are_passed_over(showtell, words, tmp_path):
    (folder := tmp_path / "mixed").mkdir()
    swatch("red", "left", 50).save(folder / "a.PNG")
    (folder / "b.jpg").write_text("not a photo")
    swatch("blue", "right", 50).save(folder / "c.webp", lossless=True)
    for name in ("notes.txt", ".DS_Store", "._a.PNG"):
        (folder / name).write_text("other")
    ran = showtell("tag", words.path, folder, "--format", "jsonl")
    a, b, c = map(json.loads, ran.lines)
    assert (a["words"], a["unfamiliar"], c["words"]) == (["red", "left"], False, ["blue", "right"])
    assert set(a["scores"]) == {"red", "green", "blue", "left", "right"}
    assert b == {"path": str(folder / "b.jpg"), "error": "not an image"}
    assert ran.code == 1
    assert "b.jpg" in ran.err


def test_teach_names_the_row_of_a_missing_photo_and_learns_the_rest(showtell, words, tmp_path):
    swatch("red", "left", 50).save(tmp_path / "a.png")
    rows = [["image", "colour"], ["gone.png", "blue"], ["a.png", "red"]]
    ran = showtell("teach", words.path, write_sheet(tmp_path / "more.csv", rows))
    assert ran.code == 1
    assert "gone.png (row 2): no such file" in ran.err
    listed = json.loads(showtell("words", words.path, "--json").out)
    assert [known["quality"]["examples"] for known in listed[:3]] == [10, 10, 11]


def test_tag_answers_before_it_has_seen_every_photo(words):
    given = iter([swatch("red", "left", 50)] * 1000)
    next(words.tag(given))
    assert len(list(given)) > 900


def test_csv_holds_no_formula(showtell, blank, tmp_path, monkeypatch):
    names = {"red": "=1+1", "blue": "@home"}
    blank.teach({word: [swatch(c, "left", s) for s in range(3)] for c, word in names.items()})
    monkeypatch.chdir(tmp_path)
    swatch("red", "left", 50).save('+a,"b".png')
    ran = showtell("tag", blank.path, "gone.png", '+a,"b".png', "--format", "csv")
    header, gone, row = csv.reader(io.StringIO(ran.out))
    assert header == ["path", "words", "unfamiliar", "error", "'=1+1", "'@home"]
    assert gone == ["gone.png", "", "", "no such file or folder", "", ""]
    assert row[:3] == ['\'+a,"b".png', "'=1+1", "false"]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux allows such a name")
def test_a_file_name_that_is_not_text_is_still_reported(showtell, words, tmp_path):
    swatch("red", "left", 50).save(path := tmp_path / os.fsdecode(b"caf\xe9.png"))
    ran = showtell("tag", words.path, path, "--format", "jsonl", "--html", tmp_path / "a.html")
    assert json.loads(ran.out)["path"] == str(path)
    assert words.label(path, "red").changed


def test_find_prints_only_paths(showtell, words, photos):
    assert showtell("define", words.path, "a lucky card is red and left").lines == [
        "lucky card = red and left"
    ]
    ran = showtell("find", words.path, "lucky cards", photos.new)
    assert (ran.code, ran.lines) == (0, [str(photos.new / "red-left-100.png")])


def test_check_counts_hits_and_confusions(showtell, words, photos, tmp_path):
    words.define("cool means not red")
    rows = [["image", "colour"]]
    for name, label in [("red-left", "red"), ("red-right", "blue"), ("blue-left", "blue")]:
        rows.append([photos.new / f"{name}-100.png", label])
    ran = showtell("check", words.path, write_sheet(tmp_path / "a.csv", rows), "--json")
    report = json.loads(ran.out)
    assert report["all"] == pytest.approx(2 / 3)
    assert report["words"]["red"] == {"examples": 1, "precision": 0.5, "recall": 1, "f1": 0.6667}
    assert report["words"]["cool"] == {"examples": 2, "precision": 1, "recall": 0.5, "f1": 0.6667}
    assert "left" not in report["words"]
    assert report["confusions"] == [
        {"family": "colour", "label": "blue", "answer": "red", "photos": 1}
    ]
    assert "flatters" in showtell("check", words.path, photos.sheet).err


def test_a_review_keeps_the_users_own_labels_and_an_earlier_sheet(words, photos, tmp_path):
    words.label(photo := photos.taught / "red-left-0.png", "none")
    (sheet := tmp_path / "review.csv").write_text("my corrections")
    words.review(photo, sheet)
    assert not words.teach(sheet).changed
    assert (tmp_path / "review.old1.csv").read_text() == "my corrections"


def test_both_export_commands_give_a_model_with_the_answers_of_tag(
    showtell, words, photos, tmp_path
):
    words.teach(photos.nights)
    words.define("cool means neither red nor left")
    everything, model = [photos.new, photos.nights], tmp_path / "a.onnx"
    assert showtell("embed", words.path, *everything, "-o", tmp_path / "a.npz").code == 0
    assert showtell("export", words.path, "-o", model).code == 0
    command = [sys.executable, "-m", "exports", words.path, "-o", tmp_path / "b.onnx"]
    subprocess.run(command, check=True, capture_output=True)
    assert model.read_bytes() == (tmp_path / "b.onnx").read_bytes()

    saved = np.load(tmp_path / "a.npz")
    session = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])
    names = np.array(json.loads(session.get_modelmeta().custom_metadata_map["words"]))
    scores, present = session.run(["scores", "present"], {"features": saved["features"]})
    tagged = list(words.tag(everything))
    assert saved["paths"].tolist() == [str(one.photo) for one in tagged]
    assert [names[row].tolist() for row in present] == [one.words for one in tagged]
    np.testing.assert_allclose(scores, [list(one.scores.values()) for one in tagged], atol=1e-4)


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["tag", "gone.words", "."], 1, "no words file"),
        (["tag", "my.words", "."], 1, "no readable photos"),
        (["tag", "my.words", ".", "--html", "my.words"], 2, "is the words file"),
        (["embed", "my.words", ".", "-o", "a.jpg"], 2, "End its name in .npz"),
        (["find", "my.words", "red", ".", "--top", "0"], 2, "1 or more"),
        (["teach", "my.words"], 2, "a sheet or a folder"),
        (["teach", "my.words", "gone.csv"], 1, "no sheet or folder"),
        (["teach", "my.words", "--learner", "rigde"], 2, "Did you mean 'ridge'"),
        (["teach", "my.words", "--learner", "compose"], 2, "does not learn words from photos"),
        (["forget", "my.words", "rde"], 2, "Did you mean 'red'"),
    ],
)
def test_a_mistake_gets_one_message(showtell, words, monkeypatch, arguments, code, message):
    monkeypatch.chdir(words.path.parent)
    ran = showtell(*arguments)
    assert (ran.code, ran.out, ran.err.count("\n")) == (code, "", 1)
    assert message in ran.err


def test_the_samples_hold_out_a_third_of_the_cards(showtell, tmp_path):
    assert showtell("samples", tmp_path).code == 0
    taught, new = (read_source(tmp_path / name).photos for name in ("labels.csv", "answers.csv"))
    assert all(photo.image.is_file() for photo in [*taught, *new])
    assert [len({tuple(p.labels.values()) for p in part}) for part in (taught, new)] == [18, 27]
    assert "not an empty folder" in showtell("samples", tmp_path).err


def test_a_word_that_is_spelled_as_a_column_has_a_header_of_its_own(showtell, words, photos):
    words.rename("red", "path")
    words.rename("side", "id")
    header = showtell("tag", words.path, photos.new, "--format", "csv").lines[0]
    assert header == "path,words,unfamiliar,error,blue,green,word:path,left,right"
    assert showtell("photos", words.path).lines[0].split() == ["id", "colour", "word:id", "path"]


def test_export_says_that_its_model_takes_no_photos(showtell, words, tmp_path):
    ran = showtell("export", words.path, "-o", tmp_path / "a.onnx")
    assert "and not photos" in ran.out
    assert "--input images" in ran.out
