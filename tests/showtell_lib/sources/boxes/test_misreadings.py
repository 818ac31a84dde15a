"""Files that could be taken for what they are not: background, words, pixels or a training set."""

import json
import zipfile

import pytest

from core import ShowtellError
from showtell_lib.sources import ReadOptions, read_source
from tests.showtell_lib.sources.boxes import exporting as tools
from tests.showtell_lib.sources.boxes.exporting import (
    CAT,
    SET,
    as_json,
    expected,
    percent,
    photo,
    task,
    told,
    write,
)

BOX = (10, 20, 50, 80)
CORNERS = ReadOptions(boxes="xyxy")


@pytest.fixture
def pets(tmp_path):
    for name in ("cat/a", "cat/b", "dog/c", "dog/d"):
        photo(tmp_path / f"{name}.jpg")
    return tmp_path


@pytest.mark.parametrize(
    "value",
    [
        {"imageDataURL": "data:", "bitmasklabels": ["cat"]},
        {"vertices": [{"x": 1, "y": 1}], "closed": True, "vectorlabels": ["cat"]},
        {"vertices": [{"x": 1, "y": 1}]},
        {"curve": "M 1 1", "splinelabels": ["cat"]},
    ],
)
def test_a_label_studio_region_of_an_unknown_kind_is_not_background(root, value):
    tasks = [task("a", [percent("cat", BOX), value]), task("b", [value])]
    source = read_source(as_json(root / "p.json", tasks))
    assert (told(source), source.photos[0].partial) == (CAT, True)
    assert any("give no box" in warning for warning in source.warnings)


def test_a_skipped_completion_is_not_background(root):
    skipped = {"data": {"image": "b.jpg"}, "completions": [{"result": [], "skipped": True}]}
    assert (
        told(read_source(as_json(root / "p.json", [task("a", [percent("cat", BOX)]), skipped])))
        == CAT
    )


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("metadata.parquet", "PAR1 objects bbox PAR1", "Parquet"),
        ("out/1", json.dumps(task("a", [percent("cat", BOX)])), "Label Studio"),
        ("output.manifest", '{"source-ref": "a.jpg", "b": {"annotations": [{}]}}', "SageMaker"),
        ("train.json", '{"categories": [], "images": [{"file_name": "a.jpg"', "not valid JSON"),
        ("gt/gt.txt", "1,1,10,20,40,60,1,1,1", ""),
    ],
)
def test_annotations_that_cannot_be_read_are_refused_with_the_cause(pets, name, text, cause):
    write(pets / name, text)
    with pytest.raises(ShowtellError, match=f"{cause}.*--boxes none"):
        read_source(pets, "pet")
    assert read_source(pets, "pet", options=ReadOptions(boxes="none")).words("pet") == [
        "cat",
        "dog",
    ]


def test_an_archive_is_refused_only_if_it_holds_boxes(pets):
    with zipfile.ZipFile(pets / "job.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("notes.txt", "Taken in May")
    assert read_source(pets, "pet").words("pet") == ["cat", "dog"]
    with zipfile.ZipFile(pets / "job.zip", "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("annotations.xml", '<annotations><image><box label="x"/></image>')
    with pytest.raises(ShowtellError, match=r"job.zip.*Unpack it.*--boxes none"):
        read_source(pets, "pet")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("config.json", '// The words\n{"categories": ["cat", "dog"]}'),
        ("stock.csv", 'item,box,notes\nx,3,"5" nail\n'),
        ("stats.txt", "0 12 13 14 15\n1 2 3 4 5\n"),
        ("metadata.parquet", "PAR1 file_name caption PAR1"),
        ("broken.zip", "PK"),
        ("LICENSE", "Free to use"),
    ],
)
def test_harmless_files_leave_the_folders_as_words(pets, name, text):
    write(pets / name, text)
    assert read_source(pets, "pet").words("pet") == ["cat", "dog"]


def test_via_entries_may_be_a_list(root):
    path = tools.as_via(root, SET)
    as_json(path, list(json.loads(path.read_text()).values()))
    assert told(read_source(root)) == expected(SET)[:-1]


@pytest.mark.parametrize("boxes", [[BOX, (30, 20, 30, 40)], [*[BOX] * 19, (90, 20, 60, 40)]])
def test_one_slip_does_not_turn_corners_into_sizes(root, boxes):
    objects = {"bbox": boxes, "category": ["cat"] * len(boxes)}
    path = as_json(root / "metadata.jsonl", {"file_name": "images/a.jpg", "objects": objects})
    with pytest.raises(ShowtellError, match="--boxes xyxy"):
        read_source(path)
    assert told(read_source(path, options=CORNERS))[:1] == CAT


def test_create_ml_may_be_in_fractions(root):
    path = tools.as_create_ml(root, {"a": [("cat", (0.05, 0.2, 0.25, 0.8))]})
    assert told(read_source(path)) == CAT


@pytest.mark.parametrize("training", [{"split": "train"}, {}])
def test_hugging_face_records_of_the_test_set_are_not_taught(root, training):
    objects = {"objects": {"bbox": [BOX], "category": ["cat"]}}
    records = [{"file_name": "a.jpg", **training}, {"file_name": "b.jpg", "split": "test"}]
    path = as_json(root / "metadata.json", [record | objects for record in records])
    assert told(read_source(path, options=CORNERS)) == CAT


@pytest.mark.parametrize("folder", ["images", "images/{}"])
def test_cvat_tracks_of_the_test_set_are_not_taught(tmp_path, folder):
    box, tracks = 'xtl="10" ytl="20" xbr="50" ybr="80"', ""
    for at, subset in enumerate(("Train", "Test")):
        photo(tmp_path / folder.format(subset) / f"frame_{at:06}.jpg")
        tracks += f'<track label="cat" subset="{subset}"><box frame="{at}" {box}/></track>'
    source = read_source(write(tmp_path / "p.xml", f"<annotations>{tracks}</annotations>"))
    assert told(source) == [("frame_000000", BOX, {"label": "cat"})]
