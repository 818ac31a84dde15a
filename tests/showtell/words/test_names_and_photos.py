"""From no photo a word upwards, through the gate and into the exported model."""

import json

import numpy as np
import onnxruntime
import pytest

from showtell import Vocabulary
from tests.showtell.swatches import COLOURS, night, swatch

NEW = [swatch(colour, "left", 70) for colour in COLOURS]
STRANGERS = [night("top", seed) for seed in range(4)]


@pytest.fixture
def told(tmp_path):
    words = Vocabulary(tmp_path / "a.words", perceiver="captioned")
    words.tell(*COLOURS, of="colour")
    return words


def shown(counts):
    return {
        colour: [swatch(colour, ("left", "right")[seed % 2], seed) for seed in range(count)]
        for colour, count in zip(COLOURS, counts, strict=True)
        if count
    }


@pytest.mark.parametrize("counts", [(0, 0, 0), (1, 0, 0), (1, 1, 1), (6, 2, 0), (6, 6, 6)])
def test_any_mix_of_told_and_shown_words_tags_and_exports_alike(told, tmp_path, counts):
    if any(counts):
        told.teach(shown(counts), family="colour")
    tagged = list(told.tag(NEW + STRANGERS))
    assert [one.words for one in tagged[:3]] == [[colour] for colour in COLOURS]
    assert np.mean([one.unfamiliar for one in tagged[3:]]) == 1

    told.export(tmp_path / "a.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "a.onnx", None, ["CPUExecutionProvider"])
    names = json.loads(session.get_modelmeta().custom_metadata_map["words"])
    (present,) = session.run(["present"], {"features": told.embed(NEW + STRANGERS).features})
    assert [np.compress(row, names).tolist() for row in present] == [one.words for one in tagged]


def test_photos_overrule_names_that_are_wrong(told):
    red, green, blue = shown((6, 6, 6)).values()
    told.teach({"green": red, "blue": green, "red": blue}, family="colour")
    assert [one.words for one in told.tag(NEW)] == [["green"], ["blue"], ["red"]]


def test_a_lone_told_word_needs_no_counter_example(tmp_path):
    words = Vocabulary(tmp_path / "a.words", perceiver="captioned")
    words.tell("red")
    assert [one.words for one in words.tag([NEW[0], *STRANGERS])] == [["red"], [], [], [], []]
    words.label(NEW[1], "not red")
    assert [one.words for one in words.tag(NEW[:2])] == [["red"], []]
