"""The package in examples/, built and installed as its author would."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import core
import core.testing
from benchmarks.cli import main
from core import Examples, Registry
from exports import Model
from tests import toys
from tests.tiny_models import tiny_resnet

ROOT = Path(__file__).parents[1]
EXAMPLE = ROOT / "examples"


def python(*arguments, **options):
    done = subprocess.run(
        [sys.executable, "-m", *arguments], capture_output=True, text=True, **options
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A folder with the wheel installed in it, on the path of this process and its children."""
    scratch = tmp_path_factory.mktemp("example")
    python("build", "--wheel", "--no-isolation", "--outdir", scratch, EXAMPLE)
    [wheel] = scratch.glob("*.whl")
    python("pip", "install", "--no-deps", "--no-index", "--target", scratch / "site", wheel)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(scratch / "site")
        patch.setenv("PYTHONPATH", str(scratch / "site"), prepend=os.pathsep)
        Registry.installed.cache_clear()
        yield scratch / "site"
    Registry.installed.cache_clear()


def test_its_own_tests_pass(site, tmp_path):
    shutil.copytree(EXAMPLE / "tests", tmp_path / "tests")
    checks = len(core.testing.LEARNER_CHECKS) + len(core.testing.TASK_CHECKS)
    assert f"{checks} passed" in python("pytest", "-q", "tests", cwd=tmp_path)


def test_its_learner_takes_a_built_in_task_through_a_bridge_and_is_exported(site, tmp_path):
    flags = ["--learner", "nearest-mean", "--task", "licon-a", "--profile", "quick", "--json"]
    result = json.loads(python("benchmarks", "run", *flags, "--export", "a.onnx", cwd=tmp_path))
    assert (result["bridge"], result["versions"]["showtell-example"]) == ("compose", "0.1.0")
    assert result["intervals"]["paired"][0] > 0.5  # Chance, in an exam of yes or no.
    assert Model(tmp_path / "a.onnx").words


def test_its_task_examines_its_learner_and_the_export_agrees(site, tmp_path, capsys):
    settings = {"model": str(tiny_resnet(tmp_path / "model")), "engine": "torch", "size": 32}
    flags = [f"--set=perceiver.{name}={value}" for name, value in settings.items()]
    command = ["run", "--learner", "nearest-mean", "--task", "flags", "--perceiver", "resnet"]
    outputs = ["--out", str(tmp_path), "--export", str(tmp_path / "flags.onnx"), "--json"]
    assert main([*command, *flags, *outputs]) == 0
    assert json.loads(capsys.readouterr().out)["counts"] == {"train": 120, "exam": 40}

    import onnxruntime

    registry = Registry.installed()
    [stage] = registry.tasks["flags"].create().stages(core.TaskContext())
    features = registry.perceivers["resnet"].create(settings).perceive(stage.exams[0].objects)
    session = onnxruntime.InferenceSession(
        tmp_path / "flags.onnx", providers=["CPUExecutionProvider"]
    )
    [predictions] = tmp_path.glob("*.predictions.jsonl")
    examined = [json.loads(line)["scores"] for line in predictions.read_text().splitlines()]
    words = Model(tmp_path / "flags.onnx").words
    np.testing.assert_allclose(
        session.run(["scores"], {"features": features})[0],
        [[scores[word] for word in words] for scores in examined],
        atol=1e-3,
    )


def test_a_score_is_one_at_the_examples_mean_and_minus_one_at_the_others(site):
    percepts = np.array([[0, 5], [2, 5], [6, 5], [8, 5]], np.float32)
    learner, context = toys.start("nearest-mean")
    learner.learn(Examples(words=["far"], labels=[[0], [0], [1], [1]], percepts=percepts), context)
    scores = learner.score(np.array([[1, 5], [4, 9], [7, 5]], np.float32), ["far"], context)
    np.testing.assert_allclose(scores[:, 0], [-1, 0, 1], atol=1e-5)
    assert Path(sys.modules[type(learner).__module__].__file__).is_relative_to(site)


def test_the_tutorial_shows_the_files_as_they_are():
    page = (ROOT / "docs" / "extending" / "plugin-tutorial.md").read_text("utf-8")
    listings = dict(re.findall(r"^`(\S+)`:\n\n```\w+\n(.*?)^```", page, re.M | re.S))
    assert len(listings) == 5
    assert listings == {name: (EXAMPLE / name).read_text("utf-8") for name in listings}
