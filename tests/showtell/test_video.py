import json
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from showtell_lib.features.extractor import FeatureExtractor
from showtell_lib.features.photos import each_frame, each_photo, steadied, with_frames
from showtell_lib.sources import read_source
from showtell_lib.sources.clips.sampling import _seconds, named
from showtell_lib.sources.photo_files.walking import split_span
from tests.showtell.clips import picture, write_clip, write_colours
from tests.showtell.swatches import Thumbnail, write_sheet

STORY = ["red", "blue", "blue", "green", "blue"]


@pytest.fixture
def clip(tmp_path):
    (tmp_path / "clips").mkdir()
    return write_colours(tmp_path / "clips" / "a.mp4", STORY)


def lines(ran):
    return [json.loads(line) for line in ran.lines]


def test_a_video_in_a_folder_has_a_line_for_each_sample(showtell, words, clip):
    said = lines(showtell("tag", words.path, clip.parent, "--format=jsonl", "--every=1"))
    assert [(one["path"], one["time"], one["guesses"]["colour"]) for one in said] == [
        (str(clip), at, colour) for at, colour in enumerate(STORY)
    ]
    assert showtell("tag", words.path, clip, "--every=0").code == 2
    assert "Passed over 1 video" in showtell("review", words.path, clip.parent, "-o", "a.csv").err


def test_find_and_search_print_spans(showtell, words, clip, tmp_path):
    page = tmp_path / "found.html"
    found = showtell("find", words.path, "blue", clip, "--html", page).lines
    assert sorted(found) == [f"{clip}#t=1,3", f"{clip}#t=4,5"]
    assert page.read_text().count("<img") == 2
    assert showtell("find", words.path, "blue", f"{clip}#t=2.2,3.5").lines == [f"{clip}#t=2.2,3"]
    assert showtell("search", "green", clip, "--perceiver=captioned", "--top=1").lines == [
        f"{clip}#t=3,4"
    ]


def test_only_changed_frames_are_perceived(words, clip, monkeypatch):
    seen, perceive = [], Thumbnail.perceive
    monkeypatch.setattr(Thumbnail, "perceive", lambda s, all: seen.extend(all) or perceive(s, all))
    assert len(list(words.tag(clip))) == 10
    assert 3 <= len(seen) <= 4


def test_a_small_mark_is_a_change_and_a_faint_one_is_seen_in_the_end(tmp_path):
    plain = np.full((240, 320, 3), 128, np.uint8)
    marked, faint = plain.copy(), plain.copy()
    marked[100:104, 100:104], faint[100:104, 100:104] = 60, 118
    path = write_clip(tmp_path / "a.mp4", list(enumerate([plain, marked, plain, *[faint] * 12])))
    darkest = [one.open().min() for one in steadied(each_frame(path, every=0.1))]
    assert darkest[1] < 80 < 122 < darkest[2]
    assert darkest[-1] < 122


@pytest.mark.parametrize("perceiver", ["tiles", "cells"])
def test_no_frame_is_skipped_for_objects_or_defects(perceiver, tmp_path):
    plain = np.full((480, 640, 3), 128, np.uint8)
    (marked := plain.copy())[96:112, 96:112] = 110
    path = write_clip(tmp_path / "a.mp4", [(0, plain), (5, marked)])
    assert len({id(one.open()) for one in [*steadied(each_frame(path))]}) == 1
    extractor = FeatureExtractor(perceiver)
    space = extractor.new_space(extractor.first_choice())
    first, second = extractor.extract([*each_frame(path)], space)
    assert not np.array_equal(first.features, second.features)


def test_every_frame_of_an_animation_is_tagged_and_its_label_is_kept(words, tmp_path):
    first, *rest = (Image.fromarray(picture(one)) for one in ("red", "green", "red"))
    first.save(path := tmp_path / "a.gif", append_images=rest, duration=[700, 40, 200])
    first.save(still := tmp_path / "still.gif")
    words.label(path, "blue")
    said = [(one.time, *{*one.words} - {"left"}) for one in words.tag([path, still])]
    assert said == [(0, "blue"), (0.7, "green"), (0.74, "red"), (None, "red")]


def test_spans_are_taught_from_a_sheet_and_their_labels_hold(showtell, blank, clip):
    rows = [["clip", "state"], ["a.mp4#t=0,1", "open"], ["a.mp4#t=0:01,3", "shut"]]
    blank.teach(write_sheet(clip.with_name("s.csv"), [*rows, ["a.mp4#t=0.7", "open"]]))
    assert len(blank.photos()) == 7
    assert showtell("label", blank.path, f"{clip}#t=4.5", "open").code == 0
    said = {one.time: one.words for one in blank.tag(clip) if one.labelled}
    assert said == {0: ["open"], 0.5: ["open"], 4.5: ["open"]} | {
        time: ["shut"] for time in (1, 1.5, 2, 2.5)
    }
    assert blank.unlabel(f"{clip}#t=4.5") == 1
    assert "it ends at 5.0 s" in showtell("label", blank.path, f"{clip}#t=9", "open").err
    assert "write a moment as" in showtell("label", blank.path, f"{clip}#t=3,1", "open").err


def test_a_span_is_taught_as_normal_and_a_moment_takes_a_sheets_boxes(showtell, words, clip):
    assert "has no labels" in showtell("teach", words.path, clip).err
    assert len(with_frames(read_source(Path(f"{clip}#t=1,3"), normal="good")).photos) == 4
    rows = [["image", "label", "x0", "y0", "x1", "y1"], ["a.mp4#t=1", "car", 0.25, 0, 0.5, 0.5]]
    (row,) = with_frames(read_source(write_sheet(clip.with_name("s.csv"), rows))).photos
    assert (row.image.time, row.box) == (1, (16, 0, 32, 32))


def test_a_frame_stays_until_the_next_and_any_moment_can_be_read_back(tmp_path):
    timed = [(0, picture("red")), (1, picture("blue")), (27, picture("green"))]
    path = write_clip(tmp_path / "a.mkv", [*timed, *((t, picture("red")) for t in range(32, 90))])
    streamed = [one.open()[:, :30].mean((0, 1)).argmax() for one in each_frame(path)]
    assert streamed == [0, 2, 2, 2, 2, 2, 1, *[0] * 11]
    backwards = [*each_photo(path)][::-1]
    assert [one.open()[:, :30].mean((0, 1)).argmax() for one in backwards] == streamed[::-1]


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_a_phones_rotation_is_undone(tmp_path, turns):
    shown = picture("red")[:32]
    stored = np.ascontiguousarray(np.rot90(shown, -turns))
    (frame,) = each_frame(write_clip(tmp_path / "a.mov", [(0, stored)], rotation=90 * turns))
    assert np.abs(frame.open().astype(int) - shown).mean() < 10


@pytest.mark.parametrize(
    ("curve", "stored", "shown"),
    # White is 75% of the signal in HLG and 58% in PQ. Room for highlights leaves it at 240.
    [(1, (200, 40, 40), (200, 40, 40)), (18, 191, 240), (16, 148, 240)],
)
def test_ten_bit_colour_is_shown_in_srgb(tmp_path, curve, stored, shown):
    colours = {"color_trc": curve, "colorspace": 1, "color_primaries": 1}
    timed = [(0, np.full((32, 32, 3), stored, np.uint8))]
    path = write_clip(tmp_path / "a.mp4", timed, pixels="yuv420p10le", colours=colours)
    assert next(each_frame(path)).open()[9, 9] == pytest.approx(shown, abs=3)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_a_cut_file_gives_what_it_has_and_says_so(showtell, words, tmp_path, name):
    path = write_colours(tmp_path / name, STORY, options={"movflags": "faststart"})
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    *frames, last = lines(ran := showtell("tag", words.path, path, "--format=jsonl"))
    assert 2 <= len(frames) < 8
    assert "cut short" in last["error"]
    assert ran.code == 1


def test_a_playlist_opens_no_other_file(words, clip):
    (listing := clip.with_name("b.mp4")).write_text("ffconcat version 1.0\nfile a.mp4\n")
    assert [one.error for one in words.tag(listing)] == ["the clip is damaged or cut short"]


def test_without_pyav_a_video_is_named_with_the_cure(showtell, words, clip, monkeypatch):
    monkeypatch.setitem(sys.modules, "av", None)
    ran = showtell("tag", words.path, clip.parent)
    assert ran.code == 1
    assert f"{clip}: it is a video, which needs PyAV" in ran.err


@given(st.text("a#t=.,1", min_size=1), st.integers(0, 10**8), st.integers(0, 10**5))
def test_a_spans_name_is_read_back(name, start, length):
    times = start / 1000, (start + length) / 1000
    clip, span = split_span(named(name, *times))
    assert (clip, _seconds(Path(name), span)) == (name, times)
