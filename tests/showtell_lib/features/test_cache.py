import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core import ShowtellError, UnreadableObject
from core.hashing import content_key
from showtell_lib.features.cache import FeatureCache
from tests.toys import TRAIN, ToyPerceiver, ToySettings, features


def fresh(lens=0, kind=ToyPerceiver):
    return FeatureCache(kind(ToySettings(lens)), "toy")


def test_a_second_run_perceives_only_what_is_new():
    fresh().perceive(TRAIN[:5])
    second = fresh()
    asked = [TRAIN[6], *TRAIN[:5], TRAIN[6]]
    np.testing.assert_array_equal(second.perceive(asked), features(asked))
    assert second.perceiver.seen == [TRAIN[6]]


def test_another_space_or_engine_shares_nothing():
    class Faster(ToyPerceiver):
        engine = "faster"

    fresh().perceive(TRAIN[:2])
    for other in (fresh(lens=1), fresh(kind=Faster)):
        other.perceive(TRAIN[:2])
        assert other.perceiver.seen == TRAIN[:2]


def test_a_file_is_known_by_its_content_and_not_its_name(tmp_path):
    first, second = tmp_path / "a", tmp_path / "b"
    first.write_text("same")
    second.write_text("same")
    assert content_key(first) == content_key(second)
    second.write_text("changed")
    assert content_key(first) != content_key(second)


def test_an_interrupted_run_keeps_its_finished_batches():
    class Interrupted(ToyPerceiver):
        def perceive(self, objects):
            if len(self.seen) == 8:
                raise KeyboardInterrupt
            return super().perceive(objects)

    with pytest.raises(KeyboardInterrupt):
        fresh(kind=Interrupted).perceive(TRAIN[:10])
    resumed = fresh()
    resumed.perceive(TRAIN[:10])
    assert resumed.perceiver.seen == TRAIN[8:10]


def test_a_changed_row_alone_is_perceived_again():
    cache = fresh()
    cache.perceive(TRAIN[:3])
    with closing(sqlite3.connect(cache.path)) as database, database:
        change = "UPDATE features SET vector = zeroblob(96) WHERE key = ?"
        database.execute(change, (content_key(TRAIN[1]),))
    again = fresh()
    np.testing.assert_array_equal(again.perceive(TRAIN[:3]), features(TRAIN[:3]))
    assert again.perceiver.seen == [TRAIN[1]]


@given(st.floats(0, 1), st.binary(min_size=1, max_size=300), st.booleans())
def test_any_damage_to_the_file_is_repaired(where, noise, cut):
    with tempfile.TemporaryDirectory() as folder:
        cache = fresh()
        cache.path = Path(folder) / "features.sqlite"
        cache.perceive(TRAIN)
        content = cache.path.read_bytes()
        start = int(where * len(content))
        tail = b"" if cut else content[start + len(noise) :]
        cache.path.write_bytes(content[:start] + noise + tail)
        np.testing.assert_array_equal(cache.perceive(TRAIN), features(TRAIN))


def test_an_unreadable_object_keeps_its_place_in_a_stream(tmp_path):
    class Fussy(ToyPerceiver):
        def perceive(self, objects):
            if "broken" in objects:
                raise UnreadableObject("broken", "not an image")
            return super().perceive(objects)

    outcomes = list(fresh(kind=Fussy).stream([TRAIN[0], "broken", tmp_path / "gone", TRAIN[1]]))
    assert [outcome.reason for outcome in outcomes[1:3]] == [
        "not an image",
        "no such file or directory",
    ]
    np.testing.assert_array_equal([o.features for o in outcomes[::3]], features(TRAIN[:2]))


def test_a_perceiver_that_returns_nan_is_named_and_nothing_is_cached():
    class Faulty(ToyPerceiver):
        def perceive(self, objects):
            return np.full((len(objects), 3), np.nan)

    with pytest.raises(ShowtellError, match="perceiver toy returned NaN"):
        fresh(kind=Faulty).perceive(TRAIN[:1])
    assert fresh().load([content_key(TRAIN[0])]) == {}


def test_a_cache_that_cannot_be_written_says_how_to_move_it(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("SHOWTELL_CACHE", str(tmp_path / "file"))
    with pytest.raises(ShowtellError, match="SHOWTELL_CACHE moves the cache"):
        fresh().perceive(TRAIN[:1])
