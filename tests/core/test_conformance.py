"""Every built-in keeps its contract."""

import json
from hashlib import sha256
from importlib.metadata import distribution

import attrs
import pytest
from PIL import Image

from core import Registry
from core.testing import LEARNER_CHECKS, MEMORY_CHECKS, PERCEIVER_CHECKS, TASK_CHECKS
from tests import tiny_backbones, tiny_models
from tests.czsl_data import write_czsl
from tests.pictures import picture
from tests.showtell.scenes import write_scenes

BUILT_INS = Registry(
    (point.value, point.load)
    for point in distribution("showtell").entry_points.select(group="showtell")
)

BRIEF = {"steps": 10, "epochs": 2, "blocks": 1, "decoder_steps": 3, "batch": 8, "rate": 0.01}
"""Each learner takes those of these settings that it has."""

SMALL = {"resolution": 16, "runs": 2, "questions": 12, "edits": 24, "practice": 0.2, "pairs": 4}
"""Likewise for each task."""


def each(catalog):
    return pytest.mark.parametrize("spec", list(catalog), ids=lambda spec: spec.name)


def those_it_has(spec, settings):
    fields = attrs.fields_dict(spec.load().settings_class())
    return {name: value for name, value in settings.items() if name in fields}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("conformance")


@pytest.fixture(autouse=True)
def cache(folder, monkeypatch):
    """One cache for the module, so that each image is rendered once."""
    monkeypatch.setenv("SHOWTELL_CACHE", str(folder / "cache"))


def write_photos(folder):
    for seed in range(12):
        (word := folder / ("red", "blue")[seed % 2]).mkdir(parents=True, exist_ok=True)
        Image.fromarray(picture(8, 8, seed)).save(word / f"{seed}.png")


def write_boxes(folder):
    write_scenes(folder, range(4)).rename(folder / "train.csv")
    write_scenes(folder, range(4, 7)).rename(folder / "test.csv")


def write_logiqa(folder):
    folder.mkdir()
    for split in ("train", "dev", "test"):
        questions = (
            {
                "text": f"{split}{n} means {sha256(f'{split}{n}'.encode()).hexdigest()}.",
                "question": "According to the above definition, which fits?",
                "options": [f"{split} case {n}{letter}" for letter in "abcd"],
                "answer": n % 4,
            }
            for n in range(24)
        )
        (folder / f"{split}.txt").write_text("\n".join(map(json.dumps, questions)))


MODELS = {
    "siglip": tiny_models.tiny_siglip,
    "clip": tiny_models.tiny_clip,
    "resnet": tiny_models.tiny_resnet,
    "hf": tiny_backbones.tiny_dinov2,
    "patches": tiny_backbones.tiny_dinov2,
    "owl": tiny_backbones.tiny_owl,
    "text": tiny_models.tiny_bert,
}
DATA = {
    "photos": write_photos,
    "licon-t": write_logiqa,
    "czsl": write_czsl,
    "boxes": write_boxes,
    "inspection": write_photos,
}


def made(path, write):
    if not path.exists():
        write(path)
    return path


@pytest.mark.parametrize("check", LEARNER_CHECKS)
@each(BUILT_INS.learners)
def test_each_learner_keeps_the_contract(spec, check, folder):
    write = tiny_models.LANGUAGE_MODELS.get(spec.name, tiny_models.tiny_bert)
    settings = {**BRIEF, "model": str(made(folder / write.__name__, write))}
    if spec.name == "quiz":
        settings["base_settings"] = those_it_has(BUILT_INS.learners["roberta-c"], settings)
    check(spec, those_it_has(spec, settings))


@pytest.mark.parametrize("check", LEARNER_CHECKS)
def test_compose_keeps_the_contract_as_a_bridge_too(check):
    check(BUILT_INS.learners["compose"], {"base": "lda"})


@pytest.mark.parametrize(
    ("spec", "check"),
    [
        pytest.param(spec, check, id=f"{spec.name}-{check.__name__}")
        for spec in BUILT_INS.perceivers
        for check in PERCEIVER_CHECKS
        # An export takes seconds, and these have the very `to_onnx` that resnet has.
        if not (spec.name in ("siglip", "clip", "hf") and check.__name__.startswith("its_export"))
    ],
)
def test_each_perceiver_keeps_the_contract(spec, check, folder):
    model = spec.name in MODELS and str(made(folder / spec.name, MODELS[spec.name]))
    check(spec, those_it_has(spec, {"model": model, "size": 32, "engine": "torch"}))


@pytest.mark.parametrize("check", MEMORY_CHECKS)
@each(BUILT_INS.memories)
def test_each_memory_keeps_the_contract(spec, check):
    check(spec)


@pytest.mark.parametrize("check", TASK_CHECKS)
@each(BUILT_INS.tasks)
def test_each_task_keeps_the_contract(spec, check, folder):
    data = made(folder / spec.name, DATA[spec.name]) if spec.name in DATA else None
    check(spec, those_it_has(spec, SMALL), data=data)
