"""Where a set's files lie: which are read, and that their folders are never taken for words."""

from pathlib import Path

import pytest

from core import ShowtellError
from showtell_lib.sources import ReadOptions, read_source
from tests.showtell_lib.sources.boxes.exporting import (
    SET,
    as_coco,
    as_create_ml,
    as_cvat,
    as_hugging_face,
    as_voc,
    as_yolo,
    expected,
    photo,
    skipped,
    told,
    write,
)

DAYS = {"monday": {"a": [("cat", (110, 20, 150, 80))]}, "friday": {"a": [("dog", (50, 5, 70, 30))]}}
NO_BOXES = ReadOptions(boxes="none")


def by_folder(source):
    return {(one.image.parent.name, one.labels["label"]) for one in source.photos}


def voc_in(root, objects, folder):
    as_voc(root, objects, folder=folder)


def yolo_in(root, objects, folder):
    as_yolo(root, objects, folder).unlink()
    ((word, _),) = objects["a"]
    text = root / folder / "a.txt"
    write(text, f"{['cat', 'dog'].index(word)}{text.read_text()[1:]}")
    write(root / "pets.names", "cat\ndog")


@pytest.mark.parametrize("save", [voc_in, yolo_in])
@pytest.mark.parametrize(
    ("photos", "labels"),
    [
        ("{}", "{}"),
        ("JPEGImages/{}", "Annotations/{}"),
        ("{}/images", "{}/labels"),
        ("{}", "{}/labels"),
        ("raw/{}", "labels/{}"),
        ("kit/2007/JPEGImages/{}", "kit/2007/Annotations/{}"),
    ],
)
def test_a_file_is_paired_with_the_photo_at_its_own_relative_path(tmp_path, save, photos, labels):
    for day, objects in DAYS.items():
        photo(tmp_path / photos.format(day) / "a.jpg")
        save(tmp_path, objects, labels.format(day))
    found = {(one.image, one.labels["label"]) for one in read_source(tmp_path).photos}
    assert found == {
        (tmp_path / photos.format(day) / "a.jpg", objects["a"][0][0])
        for day, objects in DAYS.items()
    }


def test_files_at_the_top_and_in_subfolders_are_all_read(tmp_path):
    for folder, objects in zip(("", "later"), DAYS.values(), strict=True):
        photo(tmp_path / "JPEGImages" / folder / "a.jpg")
        as_voc(tmp_path, objects, folder=f"Annotations/{folder}")
    assert by_folder(read_source(tmp_path)) == {("JPEGImages", "cat"), ("later", "dog")}


@pytest.mark.parametrize("save", [as_coco, as_cvat, as_create_ml, as_hugging_face, as_voc])
def test_of_a_folder_for_each_split_the_training_set_is_read(tmp_path, save):
    for split, objects in zip(("train", "valid"), DAYS.values(), strict=True):
        photo(tmp_path / split / "images/a.jpg")
        save(tmp_path / split, objects)
    assert told(read_source(tmp_path)) == expected(DAYS["monday"])
    assert told(read_source(tmp_path / "valid")) == expected(DAYS["friday"])


@pytest.mark.parametrize(
    ("lists", "taught"),
    [
        ({"train": "a\r\n", "val": "b", "trainval": "a\nb", "test": "c", "cat_train": "c 1"}, "a"),
        ({"train": "", "trainval": "a.jpg\nb.jpg", "test": "c"}, "ab"),
        ({"test": "b"}, "ac"),
        ({"default": "a\nb\nc"}, "abc"),
    ],
)
def test_voc_keeps_to_the_training_set_in_its_image_sets(root, lists, taught):
    annotations = as_voc(root, SET)
    for name, text in lists.items():
        write(root / f"ImageSets/Main/{name}.txt", text)
    for path in (root, annotations):
        assert told(read_source(path)) == expected({name: SET[name] for name in taught})
    held_out = write(root / "ImageSets/Main/test.txt", "b")
    assert told(read_source(held_out)) == expected({"b": SET["b"]})


def test_darknet_gives_its_training_list_or_the_list_that_is_named(tmp_path):
    for split, objects in zip(("train", "valid"), DAYS.values(), strict=True):
        photo(tmp_path / f"obj_{split}_data/a.jpg")
        yolo_in(tmp_path, objects, f"obj_{split}_data")
        write(tmp_path / f"{split}.txt", f"data/obj_{split}_data/a.jpg\n")
    described = write(tmp_path / "obj.data", "train = data/train.txt\nnames = data/pets.names\n")
    for path in (tmp_path, described):
        assert told(read_source(path)) == expected(DAYS["monday"])
    assert told(read_source(tmp_path / "valid.txt")) == expected(DAYS["friday"])
    described.unlink()
    assert told(read_source(tmp_path)) == expected(DAYS["monday"])


@pytest.mark.parametrize("mark", ["-", "__"])
def test_text_files_with_an_uploads_prefix_find_their_photos(root, mark):
    as_yolo(root, SET)
    for at, name in enumerate(SET):
        (root / f"labels/{name}.txt").rename(root / f"labels/9c0ffee{at}{mark}{name}.txt")
    assert told(read_source(root)) == expected(SET)
    write(root / f"labels/aaaaaaaa{mark}a.txt", "0 0.5 0.5 0.1 0.1")
    source = read_source(root)
    assert (told(source), len(skipped(source))) == (expected(SET)[2:], 3)


def test_two_folders_that_have_the_photos_are_not_chosen_between(root):
    as_yolo(root, SET).unlink()
    (root / "images").rename(root / "day")
    assert len(told(read_source(root))) == 4
    for name in SET:
        photo(root / f"night/{name}.jpg")
    with pytest.raises(ShowtellError, match="--images"):
        read_source(root)
    source = read_source(root, options=ReadOptions(images=root / "night"))
    assert {one.image.parent.name for one in source.photos} == {"night"}


@pytest.fixture
def pets(tmp_path):
    for word in ("cat", "dog"):
        for name in "abc":
            photo(tmp_path / f"{word}/{name}.jpg")
    return tmp_path


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("cat/a.txt", "0 0.5 0.5 0.2 0.2"),
        ("cat/a.txt", "Car 0.00 0 -1.58 58.7 17.3 61.4 20.1"),
        ("cat/a.txt", "imagesource:drone\n10 10 50 10 50 40 10 40 plane 0"),
        ("cat/a.xml", "<annotation><object/></annotation>"),
        ("cat/a.xml", "<doc><item><bndbox><xmin>1</xmin></bndbox></item></doc>"),
        ("cat/a.jpg.json", '{"objects": [{"points": {"exterior": [[1, 2], [30, 40]]}}]}'),
        ("dlib.xml", "<dataset><image file='cat/a.jpg'><box top='1' left='2'/></image></dataset>"),
        ("list.txt", "cat/a.jpg 10,20,50,80,0"),
        ("retina.csv", "cat/a.jpg,10,20,50,80,ear"),
        ("meta/boxes.csv", "x0,y0,x1,y1,image,part\n10,20,50,80,../cat/a.jpg,ear"),
        ("found.json", '[{"image_id": 1, "bbox": [1, 2, 30, 40], "category_id": 1}]'),
        ("via3.json", '{"metadata": {"1_x": {"vid": "1", "xy": [2, 10, 20, 40, 60]}}}'),
        ("train.tfrecord", ""),
    ],
)
def test_a_folder_that_holds_boxes_is_words_only_if_the_user_says_so(pets, name, text):
    write(pets / name, text)
    with pytest.raises(ShowtellError, match=f"{Path(name).name}.*--boxes none"):
        read_source(pets, "pet")
    assert read_source(pets, "pet", options=NO_BOXES).words("pet") == ["cat", "dog"]


def test_a_folder_whose_sheet_gives_other_words_is_refused(pets):
    write(pets / "labels.csv", "image,age\ncat/a.jpg,young\ndog/a.jpg,old")
    with pytest.raises(ShowtellError, match=r"labels.csv, which labels photos too"):
        read_source(pets)
    assert read_source(pets, "pet").words("pet") == ["cat", "dog"]


def test_other_documents_leave_the_folders_as_words(pets):
    write(pets / "cat/a.txt", "A cat, seen on 3 May 2021.\nSteps: 20, Seed: 7, Size: 512x512")
    write(pets / "cat/a.jpg.json", '{"title": "a.jpg", "geoData": {"latitude": 51.5}}')
    write(pets / "review.csv", "image,pet\ncat/a.jpg,cat\ndog/a.jpg,dog")
    for name in ("settings.yaml", "notes.txt", "album.xml", "odd.json"):
        write(pets / name, "{ <annotations> not: [valid")
    assert read_source(pets).words(pets.name) == ["cat", "dog"]


def test_a_file_of_boxes_in_another_format_is_not_read_as_a_sheet(pets):
    record = '{{"name": "{}/a.jpg", "scene": "{}", "labels": [{{"box2d": {{"x1": 1, "y1": 2}}}}]}}'
    path = write(
        pets / "bdd.json", f"[{record.format('cat', 'city')}, {record.format('dog', 'park')}]"
    )
    with pytest.raises(ShowtellError, match="Export the labels as COCO"):
        read_source(path)
    assert read_source(path, options=NO_BOXES).words("scene") == ["city", "park"]


def test_two_exports_of_the_same_photos_are_not_both_taught(root):
    write(root / "older.xml", as_cvat(root, SET).read_text())
    with pytest.raises(ShowtellError, match="Name one of them"):
        read_source(root)
