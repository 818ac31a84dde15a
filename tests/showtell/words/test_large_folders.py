"""What makes a large folder quick changes no answer."""

import shutil
import time

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from core import files
from showtell import search
from showtell.words.decisions import gate
from showtell_lib.features import FeatureCache, columns
from tests.showtell.clips import write_colours
from tests.showtell.swatches import night, swatch


@pytest.fixture
def folder(photos, tmp_path, monkeypatch):
    monkeypatch.setattr(columns, "FEWEST_PHOTOS", 10)
    monkeypatch.setattr(columns, "ROWS_AT_ONCE", 8)
    folder = shutil.copytree(photos.taught, tmp_path / "library")
    shutil.copytree(photos.new, folder / "new")
    time.sleep(files.TICKS[0] * 1.5 / 1e9)
    return folder


def said(found):
    matches = [(round(p, 5), str(one.photo), one.words, one.labelled) for p, one in found.matches]
    return sorted(matches), found.searched, found.skipped


def one_by_one(folder):
    return sorted(one for one in folder.rglob("*.*") if one.suffix != ".csv")


def test_a_second_find_looks_nothing_up_and_still_sees_every_change(words, folder, monkeypatch):
    first = said(words.find("red", folder))
    with monkeypatch.context() as patch:
        patch.delattr(FeatureCache, "load")
        assert said(words.find("red", folder)) == first
        like = words.embed(np.zeros((1, 48), "f") + 0.1).features
        assert len(search(None, folder, like=like, words=words.path, top=3).matches) == 3
    assert first == said(words.find("red", one_by_one(folder)))
    swatch("red", "left", 7).save(folder / "blue-left-0.png")
    (folder / "red-left-1.png").unlink()
    (folder / "red-left-2.png").rename(folder / "moved.png")
    (folder / "broken.png").write_text("no")
    write_colours(folder / "clip.mp4", ["blue", "red"])
    words.label(folder / "new" / "green-left-100.png", "red")
    expected = said(words.find("red", one_by_one(folder)))
    assert len(expected[0]) == len(first[0]) + 2
    assert [said(words.find("red", folder)) for _ in range(3)] == [expected] * 3


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=15)
@given(st.floats(0, 1), st.binary(min_size=1, max_size=300), st.booleans())
def test_any_damage_to_the_columns_is_repaired(words, folder, cache, where, noise, cut):
    expected = said(words.find("red or left", folder))
    words.find("red", folder)
    content = (file := next(cache.glob("columns/*"))).read_bytes()
    start = int(where * len(content))
    file.write_bytes(content[:start] + noise + (b"" if cut else content[start + len(noise) :]))
    assert said(words.find("red or left", folder)) == expected


def test_a_gate_is_remembered_only_for_the_same_gate_and_the_same_photos(words, monkeypatch):
    monkeypatch.setattr(gate, "FEWEST_REMEMBERED", 2)
    pictures = [swatch("red", "left", 50), *(night("top", seed) for seed in range(5))]
    features = words.embed(pictures).features

    def unfamiliar(rows):
        return words.snapshot().predict(rows).unfamiliar.tolist()

    assert unfamiliar(features) == [False, *[True] * 5]
    assert unfamiliar(features[::-1]) == [*[True] * 5, False]
    with monkeypatch.context() as patch:
        patch.delattr(gate.Gate, "passes")
        assert unfamiliar(features) == [False, *[True] * 5]
    words.teach({"dark": [night("top", seed) for seed in range(10, 18)]}, family="colour")
    assert unfamiliar(features) == [False] * 6
