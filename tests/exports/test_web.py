"""Exports in onnxruntime-web, under Node. `npm install` in the folder `web` provides it."""

import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from exports import Model, export_words
from showtell import Vocabulary
from showtell.words.storage.learners import open_words
from tests.pictures import picture
from tests.tiny_models import tiny_siglip

WEB = Path(__file__).with_name("web")
STORED = Path(__file__).parents[1] / "releases" / "release1" / "stored"
WORDS = ["rød", 'say "grün"', "青"]

pytestmark = pytest.mark.skipif(
    not (shutil.which("node") and (WEB / "node_modules").is_dir()),
    reason="it needs Node, and `npm install` in tests/exports/web",
)


def in_node(model, batch, folder):
    batch.tofile(folder / "input")
    command = ["node", WEB / "score.mjs", model, folder / "input", json.dumps(batch.shape)]
    return subprocess.run(command, capture_output=True, encoding="utf-8")


def tinted(channel, seed):
    photo = picture(40, 60, seed) // 4
    photo[..., channel] += 180
    return photo


def test_node_reads_the_words_and_gives_pythons_answers_from_pixels(tmp_path):
    settings = {"model": str(tiny_siglip(tmp_path / "siglip")), "fit": "pad", "layers": ""}
    vocabulary = Vocabulary(tmp_path / "a.words", perceiver_settings=settings, device="cpu")
    taught = {word: [tinted(n, seed) for seed in range(10)] for n, word in enumerate(WORDS)}
    vocabulary.teach(taught, family="tint")
    photos = np.stack([tinted(channel, 99) for channel in range(3)])
    for precision in ("float32", "int8"):
        with open_words(vocabulary.path) as memory:
            report = export_words(
                memory, tmp_path / "a.onnx", input="images", words=WORDS, precision=precision
            )
        said = json.loads(in_node(report.path, photos, tmp_path).stdout)
        assert (said["words"], said["families"]) == (WORDS, {"tint": WORDS})
        assert list(said["outputs"]) == ["scores", "present", "unfamiliar", "guesses"]
        assert said["outputs"]["present"] == [1, 0, 0, 0, 1, 0, 0, 0, 1]
        scores = Model(report.path, "cpu").run(photos)["scores"]
        np.testing.assert_allclose(said["outputs"]["scores"], scores.ravel(), atol=0.01)


def test_node_reads_the_words_of_a_model_from_release_1(tmp_path):
    model = next(m for p in STORED.glob("*.onnx") if (m := Model(p, "cpu")).input == "features")
    features = np.ones((1, model.session.get_inputs()[0].shape[1]), np.float32)
    assert json.loads(in_node(model.path, features, tmp_path).stdout)["words"] == model.words


@pytest.mark.parametrize("kept", [0, 1, 500])
def test_node_refuses_a_model_that_is_cut_short(tmp_path, kept):
    (tmp_path / "cut.onnx").write_bytes((STORED / "tints.onnx").read_bytes()[:kept])
    assert "not a whole model" in in_node(tmp_path / "cut.onnx", np.ones(1), tmp_path).stderr
