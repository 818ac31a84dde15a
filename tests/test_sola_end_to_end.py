"""One small run through real rendering and the real CLIP, and what is built on its words."""

import json
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from benchmarks import Job, run
from benchmarks.cli import main
from benchmarks.commands import study
from plugins.tasks.sola import image_generator

SMALL = {"task": {"resolution": 64}, "perceiver": {"size": 96, "engine": "torch"}}
FLAGS = ["--profile", "quick"]
FLAGS += [f"--set={owner}.{k}={v}" for owner, values in SMALL.items() for k, v in values.items()]


@pytest.fixture(autouse=True, scope="module")
def cache(tmp_path_factory):
    """These tests share their renders and features."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SHOWTELL_CACHE", str(tmp_path_factory.mktemp("shared-cache")))
        yield


def command(folder, *arguments):
    """The JSON that a new process prints, and the modules that it imported."""
    line = [sys.executable, "-X", "importtime", "-m", "benchmarks", *arguments, *FLAGS, "--json"]
    done = subprocess.run(line, capture_output=True, text=True, cwd=folder)
    assert done.returncode == 0, done.stderr[-2000:]
    return json.loads(done.stdout), {
        row.rpartition("|")[2].strip() for row in done.stderr.splitlines()
    }


@pytest.fixture(scope="module")
def headline(cache, tmp_path_factory):
    folder = tmp_path_factory.mktemp("headline")
    arguments = [
        "--memory",
        "sola.words",
        "--set=learner.decoders=true",
    ]
    result, _ = command(folder, "run", "--learner", "comparative", "--task", "sola-nc", *arguments)
    return result, folder / "sola.words"


def test_comparative_names_combinations_that_it_never_saw(headline):
    result, _ = headline
    assert result["counts"] == {"train": 283, "exam": 69}
    assert result["data"]["source"] == "replica"
    # Chance is 3 in 23 for one word, and 1 in 1,771 for all three.
    assert min(result["metrics"].values()) > 0.25


def test_a_second_run_loads_no_image_model_and_no_renderer(headline, tmp_path):
    result, imported = command(tmp_path, "run", "--learner", "ridge", "--task", "sola-nc")
    assert result["data"] == headline[0]["data"]
    assert not imported & {"torch", "transformers", "onnxruntime", "mitsuba"}


def test_shuffled_labels_teach_nothing(headline):
    settings = {
        **SMALL,
        "task": {**SMALL["task"], "shuffle_labels": True},
        "learner": {"steps": 50},
    }
    result = run(Job(learner="comparative", task="sola-nc", profile="quick", settings=settings))
    assert result.metrics["all"] < 0.05


def test_an_imagined_colour_is_drawn_and_the_generator_is_kept(
    headline, tmp_path, monkeypatch, capsys
):
    monkeypatch.setattr(image_generator, "STEPS", 250)
    line = ["imagine", str(headline[1]), "a Red sphere", "blue torus knot", "--beside", ""]
    assert main([*line, "-o", str(tmp_path / "first.png")]) == 0
    sheet = np.asarray(Image.open(tmp_path / "first.png")).astype(float)
    drawn = sheet[28:, 110:238]
    red, blue = (drawn[top + 40 : top + 90, 40:90].mean(axis=(0, 1)) for top in (0, 134))
    assert (red.argmax(), blue.argmax()) == (0, 2)
    assert "Training the image generator" in capsys.readouterr().err
    main([*line, "-o", str(tmp_path / "again.png")])
    assert "Training the image generator" not in capsys.readouterr().err
    assert (tmp_path / "again.png").read_bytes() == (tmp_path / "first.png").read_bytes()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["imagine", "red coen"], "Did you mean 'cone'"),
        (["imagine", "red blue"], "Nothing is both red and blue"),
        (["edit", "a.png", "--minus", "red", "--plus", "cone"], "another of its family"),
    ],
)
def test_a_drawing_that_makes_no_sense_is_refused(headline, tmp_path, capsys, arguments, message):
    verb, *rest = arguments
    assert main([verb, str(headline[1]), *rest, "-o", str(tmp_path / "out.png")]) == 2
    assert message in capsys.readouterr().err


def test_a_study_tabulates_and_draws_its_cells(headline, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(image_generator, "STEPS", 20)
    plan = tmp_path / "plan.toml"
    plan.write_text("""
        settings = {task.resolution = 64, perceiver.size = 96, perceiver.engine = "torch"}
        [[grid]]
        learners = "ridge"
        tasks = ["sola-nc", "sola-compose"]
        [[grid]]
        learners = "comparative-margin"
        tasks = "sola-compose"
        settings.learner = {steps = 20, decoder_steps = 20}
        keep_words = true
    """)
    monkeypatch.setitem(study.PLANS, "sola", plan)
    assert main(["study", "sola", "--profile", "quick", "--out", str(tmp_path / "out")]) == 0
    page = capsys.readouterr().out
    saved = json.loads(next((tmp_path / "out").glob("sola-nc_ridge*.json")).read_text())
    row = next(line for line in page.splitlines() if line.startswith("| ridge")).split("|")
    assert [cell.strip() for cell in row[5:7]] == [
        f"{100 * saved['metrics']['all']:.1f}",
        "not run",
    ]
    assert "ridge (bridged by pick)" in page
    for figure in ("recognition.png", "imagine.png", "edit.png"):
        assert f"({figure})" in page
        assert Image.open(tmp_path / "out" / figure).width > 600
