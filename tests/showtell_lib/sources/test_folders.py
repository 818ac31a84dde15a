import pytest

from core import ShowtellError
from showtell_lib.sources import NONE, find_images, read_source
from tests.showtell_lib.sources.arranging import touch


def labels(source):
    return {photo.image.name: photo.labels for photo in source.photos}


def test_folders_are_one_family_named_after_the_folder_around_them(tmp_path):
    root = touch(tmp_path / "Pets", "Cat/2024/1.jpg", "dog/2.jpg", "None/3.jpg", "loose.jpg")
    source = read_source(root)
    assert labels(source) == {
        "1.jpg": {"pets": "cat"},
        "2.jpg": {"pets": "dog"},
        "3.jpg": {"pets": NONE},
    }
    assert "in no word's folder" in source.warnings[0]
    assert read_source(root, "Animal").kinds == {"animal": "choice"}


@pytest.mark.parametrize("names", [("ripe", "not_ripe"), ("yes", "no")])
def test_a_word_and_its_opposite_are_one_word(tmp_path, names):
    source = read_source(touch(tmp_path / "ripe", f"{names[0]}/1.jpg", f"{names[1]}/2.jpg"))
    assert source.kinds == {"ripe": "yes/no"}
    assert labels(source) == {"1.jpg": {"ripe": "ripe"}, "2.jpg": {"ripe": NONE}}


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["1.jpg"], "needs counter-examples"),
        (["labels.csv", "images/1.jpg"], "name .*labels.csv"),
        (["train/cat/1.jpg", "test/cat/2.jpg"], "splits .test, train.. Name one"),
    ],
)
def test_a_folder_of_another_layout_says_what_to_do(tmp_path, names, message):
    with pytest.raises(ShowtellError, match=message):
        read_source(touch(tmp_path, *names))


@pytest.mark.parametrize(
    "name",
    ["#recycle", "@Recycle", "$RECYCLE.BIN", "#snapshot", "@eaDir", "@GMT-2024.01.02-03.04.05"],
)
def test_bins_and_snapshots_are_passed_over_at_any_depth(tmp_path, name):
    touch(tmp_path, "trash/1.jpg", "recycle/2.jpg", f"{name}/3.jpg", f"trash/{name}/4.jpg")
    source = read_source(tmp_path, "bin")
    assert labels(source) == {"1.jpg": {"bin": "trash"}, "2.jpg": {"bin": "recycle"}}
    assert name in source.notes[1]


def test_raw_files_are_counted_in_one_note(tmp_path):
    touch(tmp_path, "cat/1.MPO", "cat/1.CR2", "dog/2.jpg", "dog/2.nef", "3.dng")
    notes = []
    assert [path.name for path in find_images(tmp_path, notes.append)] == ["1.MPO", "2.jpg"]
    assert len(notes) == 1
    assert "3 RAW files" in notes[0]
    assert notes[0] in read_source(tmp_path, "pet").warnings
