import pytest

from core import ShowtellError
from showtell_lib.sources import ReadOptions, read_source
from tests.showtell_lib.sources.arranging import as_csv, touch


def test_photos_in_two_folders_are_asked_about_and_images_chooses(tmp_path):
    touch(tmp_path, "small/a.jpg", "small/b.jpg", "large/a.jpg", "large/b.jpg")
    path = as_csv(tmp_path, [("id", "kind"), ("a", "red"), ("b", "red")])
    with pytest.raises(ShowtellError, match=r"more than one folder.*--images"):
        read_source(path)
    source = read_source(path, options=ReadOptions(images=tmp_path / "large"))
    assert source.photos[0].image == tmp_path / "large/a.jpg"


@pytest.mark.parametrize(
    ("cells", "reason"),
    [
        (["twin", "a"], "it could be"),
        (["/data/upload/1/0a1b2c3d-a.jpg", "/data/upload/1/9f8e7d6c-a.jpg"], "another row"),
        (["s3://bucket/gone.jpg", "a.jpg"], "download the photos"),
    ],
)
def test_a_name_that_fits_no_one_photo_is_skipped_with_the_reason(tmp_path, cells, reason):
    touch(tmp_path, "a.jpg", "twin.jpg", "twin.png")
    source = read_source(as_csv(tmp_path, [("image", "kind"), *((cell, "red") for cell in cells)]))
    assert reason in source.photos[0].image.reason


@pytest.mark.parametrize(
    ("files", "cells", "found"),
    [
        (["img/007.jpg", "img/000.jpg"], ["7.0", "0"], ["img/007.jpg", "img/000.jpg"]),
        (["x/a.jpg", "y/b.jpg"], ["a.jpg", "b.jpg"], ["x/a.jpg", "y/b.jpg"]),
        (["few/a.jpg", "x/a.jpg", "x/b.jpg"], ["a.jpg", "b.jpg"], ["x/a.jpg", "x/b.jpg"]),
        (["set/cat/a.jpg", "set/dog/a.jpg"], ["Dog/a.jpg"], ["set/dog/a.jpg"]),
    ],
)
def test_photos_are_found_in_the_subfolders_that_fit(tmp_path, files, cells, found):
    sheet = as_csv(touch(tmp_path, *files), [("image", "kind"), *((cell, "red") for cell in cells)])
    source = read_source(sheet)
    assert [photo.image for photo in source.photos] == [tmp_path / name for name in found]
    assert source.notes[1].startswith(f"Found {len(found)} photos in")


def test_two_folders_photos_are_not_taken_for_one_namesake(tmp_path):
    rows = [("image", "kind"), ("gs://b/cat/a.jpg", "cat"), ("gs://b/dog/a.jpg", "dog")]
    cat, dog = read_source(as_csv(touch(tmp_path, "a.jpg"), rows)).photos
    assert "another row" in cat.image.reason
    assert "another row" in dog.image.reason
