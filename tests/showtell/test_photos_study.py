"""`study photos`, here for the sake of the swatches."""

import json

import pytest

from benchmarks.cli import main
from tests.showtell.swatches import COLOURS, swatch, write_nights, write_sheet


@pytest.fixture
def study(tmp_path):
    (folder := tmp_path / "swatches").mkdir()
    for side, seeds in (("train", range(5)), ("test", range(10, 13))):
        rows = [[f"{colour}-{seed}.png", colour, seed] for colour in COLOURS for seed in seeds]
        for name, colour, seed in rows:
            swatch(colour, "left", seed).save(folder / name)
        if side == "test":
            rows[0][1] = "blue"  # So at best 8 of the 9 are right.
        write_sheet(folder / f"{side}.csv", [["image", "colour"], *(row[:2] for row in rows)])
    flags = ["--data", folder, "--strangers", write_nights(tmp_path / "nights", range(2))]
    flags += ["--perceiver", "captioned", "--draws", 2, "--out", tmp_path / "out"]
    return lambda *more: main(["study", "photos", *map(str, flags), *more])


def test_the_study_measures_each_size_once_and_goes_on_where_it_stopped(study, tmp_path, capsys):
    assert study("--shots", "0,1,all", "--measures", "accuracy,export") == 0
    trials = tmp_path / "out/trials.jsonl"
    records = [json.loads(line) for line in trials.read_text().splitlines()]
    measured = [
        (record["trial"]["size"], method, figures)
        for record in records
        for method, figures in record["figures"].items()
    ]
    assert sorted((size, method) for size, method, found in measured if "right" in found) == [
        ("0", "lda-text"),
        ("0", "zero-shot"),
        *[("1", "lda-text")] * 2,
        *[("1", "logistic regression")] * 2,
        ("all", "lda"),
        ("all", "lda-text"),
        ("all", "logistic regression"),
    ]
    for size, method, found in measured:
        if method == "lda-text" or size == "all":
            assert found.get("right", 8 / 9) == pytest.approx(8 / 9)
        assert found.get("strangers", 1) == found.get("same words from features", 1) == 1
    assert "88.9 ± 0.0" in (page := capsys.readouterr().out)
    assert (tmp_path / "out/photos-accuracy.png").stat().st_size

    whole = trials.read_text()
    trials.write_text(whole[:-9])
    assert study("--shots", "0,1,all", "--measures", "accuracy,export") == 0
    assert (trials.read_text(), capsys.readouterr().out) == (whole, page)


def test_review_is_measured_against_a_random_order(study, tmp_path):
    assert study("--measures", "review", "--draws", "1") == 0
    figures = json.loads((tmp_path / "out/trials.jsonl").read_text())["figures"]
    assert {method: found["right after reviewing"] for method, found in figures.items()} == {
        f"round {number}, by {how}": pytest.approx(8 / 9)
        for how in ("review", "a random order")
        for number in (1, 2, 3)
    }


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--shots", "1,many"], "whole numbers from 0, not 'many'"),
        (["--measures", "acuracy"], "Did you mean 'accuracy'"),
        (["--alike", "swatches,days"], "'days'"),
    ],
)
def test_a_wrong_flag_is_refused_before_any_work(study, tmp_path, capsys, flags, message):
    assert study(*flags) != 0
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
