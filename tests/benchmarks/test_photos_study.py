import pytest

from benchmarks import load_results
from benchmarks.cli import main
from tests.showtell.swatches import COLOURS, Captioned, swatch, write_nights, write_sheet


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
    flags += [
        "--perceiver",
        f"{Captioned.__module__}:Captioned",
        "--draws",
        2,
        "--out",
        tmp_path / "out",
    ]
    return lambda *more: main(["study", "photos", *map(str, flags), *more])


def test_the_study_measures_each_size_once_and_goes_on_where_it_stopped(study, tmp_path, capsys):
    assert study("--shots", "0,1,all", "--measures", "accuracy,export") == 0
    results = load_results(tmp_path / "out")
    examined = [result for result in results if result.task == "photos-accuracy"]
    assert sorted((str(r.settings["task"]["shots"]), r.learner) for r in examined) == [
        ("0", "lda-text"),
        ("0", "zero-shot"),
        *[("1", "lda-text")] * 2,
        *[("1", "logistic regression")] * 2,
        ("None", "lda"),
        ("None", "lda-text"),
        ("None", "logistic regression"),
    ]
    for result in examined:
        if result.learner == "lda-text" or result.settings["task"]["shots"] is None:
            assert result.metrics["all"] == pytest.approx(8 / 9)
        if result.learner.startswith("lda"):
            assert result.metrics["strangers"] == 1
    assert [r.metrics["all"] for r in results if r.task == "photos-export"] == [1, 1, 1]
    assert "88.9 ± 0.0" in (page := capsys.readouterr().out)
    assert (tmp_path / "out/photos-accuracy.png").stat().st_size

    results[-1].path.unlink()
    assert study("--shots", "0,1,all", "--measures", "accuracy,export") == 0
    again = load_results(tmp_path / "out")
    assert [r.finished for r in again[:-1]] == [r.finished for r in results[:-1]]
    assert (again[-1].job, capsys.readouterr().out) == (results[-1].job, page)


def test_review_is_measured_against_a_random_order(study, tmp_path):
    assert study("--measures", "review", "--draws", "1") == 0
    rounds = dict.fromkeys(["right after round 1", "right after round 2", "all"], 8 / 9)
    assert {result.learner: result.metrics for result in load_results(tmp_path / "out")} == {
        "by review": pytest.approx(rounds),
        "by a random order": pytest.approx(rounds),
    }


def test_each_way_of_labelling_gives_its_curve(study, tmp_path, capsys):
    assert study("--measures", "labelling", "--draws", "1") == 0
    curves = {result.learner: result.metrics for result in load_results(tmp_path / "out")}
    assert len(curves) == 6
    assert list(curves["mistakes only"].values()) == pytest.approx([8 / 9] * 22)
    assert "| swatches  | one kind at a time   | 1        | 88.9 " in capsys.readouterr().out
    assert (tmp_path / "out/labelling.png").stat().st_size


def test_a_library_is_measured_in_each_shape(study, tmp_path):
    assert study("--measures", "library", "--shots", "0", "--draws", "1") == 0
    results = {result.learner: result.metrics for result in load_results(tmp_path / "out")}
    assert len(results) == 4
    assert results["lda-text, even"] == pytest.approx({"all": 8 / 9, "gain": 0})


def test_a_trial_with_nothing_to_measure_is_listed_and_is_no_failure(study, tmp_path):
    assert study("--measures", "recall") == 0
    assert "No word of swatches has 20 photos" in (tmp_path / "out/unfinished.jsonl").read_text()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--shots", "1,many"], "whole numbers from 0, not 'many'"),
        (["--measures", "acuracy"], "Did you mean 'accuracy'"),
        (["--cards", "labels.csv"], "--cards is only for `study objects`"),
        (["--alike", "swatches,days"], "'days'"),
    ],
)
def test_a_wrong_flag_is_refused_before_any_work(study, tmp_path, capsys, flags, message):
    assert study(*flags) != 0
    assert message in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
