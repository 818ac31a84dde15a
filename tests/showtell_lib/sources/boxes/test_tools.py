"""The labelling tools' own formats, and the shapes that each may hold."""

import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core import ShowtellError
from showtell_lib.sources import NONE, ReadOptions, read_source
from tests.showtell_lib.sources.boxes import exporting as tools
from tests.showtell_lib.sources.boxes.exporting import (
    CAT,
    HEIGHT,
    SET,
    WIDTH,
    as_json,
    expected,
    percent,
    photo,
    task,
    told,
    write,
)

SAY_WHAT_IS_EMPTY = [
    *(tools.as_coco, tools.as_yolo, tools.as_voc, tools.as_labelme, tools.as_create_ml),
    *(tools.as_label_studio, tools.as_label_studio_min, tools.as_label_studio_csv),
    *(tools.as_hugging_face, tools.as_hugging_face_csv),
]
LIST_EVERY_PHOTO = [tools.as_cvat, tools.as_via, tools.as_via_project, tools.as_via_csv]
FORMATS = SAY_WHAT_IS_EMPTY + LIST_EVERY_PHOTO
ONE_CAT = {"a": [("cat", (10, 20, 50, 80))]}
BOX = (10, 20, 50, 80)
LYING = (0, 30, 60, 70)
"""BOX, a quarter turn about its centre."""


@pytest.mark.parametrize("save", SAY_WHAT_IS_EMPTY)
def test_each_tool_gives_the_same_objects_by_its_file_or_its_folder(root, save):
    for source in map(read_source, (save(root, SET), root)):
        assert told(source) == expected(SET)
        assert source.kinds == {"label": "choice"}


@pytest.mark.parametrize("save", LIST_EVERY_PHOTO)
def test_a_photo_that_is_only_listed_is_not_background(root, save):
    for source in map(read_source, (save(root, SET), root)):
        assert told(source) == expected(SET)[:-1]
        assert "1 photos that have no labels" in source.warnings[0]


@pytest.mark.parametrize("save", [tools.as_yolo, tools.as_voc, tools.as_labelme])
def test_a_photo_with_no_file_is_not_background(root, save):
    labelled = {name: SET[name] for name in "ab"}
    source = read_source(save(root, labelled))
    assert told(source) == expected(labelled)
    assert "c.jpg" in source.warnings[0]


def test_voc_corners_are_put_in_order_before_they_are_counted_from_zero(root):
    assert told(read_source(tools.as_voc(root, {"a": [("cat", (50, 21, 11, 80))]}, first=0))) == CAT


@pytest.mark.parametrize("save", [*(f for f in FORMATS if f != tools.as_voc), tools.as_sheet])
def test_a_box_may_be_drawn_from_any_corner(root, save):
    assert told(read_source(save(root, {"a": [("cat", (50, 80, 10, 20))]}))) == CAT


@pytest.mark.parametrize("save", FORMATS)
def test_photos_that_are_nowhere_get_one_error_that_names_the_flag(root, save):
    path = save(root, SET)
    (root / "images").rename(root.parent / "far")
    with pytest.raises(ShowtellError, match=r"--images|after train"):
        read_source(path)


def test_coco_boxes_may_be_turned_outlines_or_masks_marked_as_crowds(root):
    turned = {"attributes": {"rotation": 90.0}}
    assert told(read_source(tools.as_coco(root, {"a": [("cat", LYING)]}, cat=turned))) == CAT
    outline = {"bbox": [], "segmentation": [[10, 20, 30, 25, 20, 30], [40, 70, 50, 80, 45, 60]]}
    assert told(read_source(tools.as_coco(root, ONE_CAT, cat=outline))) == CAT
    mask = {"iscrowd": 1, "segmentation": {"counts": [1], "size": [HEIGHT, WIDTH]}}
    for objects, extra in ((ONE_CAT, mask), (SET, mask | {"attributes": {"occluded": False}})):
        source = read_source(tools.as_coco(root, objects, cat=extra))
        assert told(source) == expected(objects)
        assert "iscrowd" in source.warnings[0]


@pytest.mark.parametrize(
    "start", ["..\\\\..\\\\studio\\\\media\\\\upload\\\\2\\\\", "/home/kim/job/"]
)
def test_photos_are_found_though_the_tool_names_its_own_folder(root, start):
    text = tools.as_coco(root, SET).read_text().replace('"file_name": "', f'"file_name": "{start}')
    assert told(read_source(write(root / "result.json", text))) == expected(SET)


def test_coco_that_lost_our_keys_takes_its_families_from_the_known_words(root):
    objects = {"a": [("red", BOX), ("torn", BOX), ("bargain", BOX)]}
    kinds = {"colour": "choice", "torn": "yes/no"}
    words = {"colour": ["red", "blue"], "torn": ["torn"]}
    source = read_source(tools.as_coco(root, objects), None, kinds, known_words=words)
    assert told(source) == [("a", BOX, {"colour": "red", "torn": "torn"})]
    assert (source.kinds, "'Bargain'" in source.warnings[0]) == (kinds, True)


@pytest.mark.parametrize(
    "shape",
    [
        '<box label="cat" xtl="0" ytl="30" xbr="60" ybr="70" rotation="270.00"/>',
        '<ellipse label="cat" cx="30" cy="50" rx="30" ry="20" rotation="90"/>',
        '<polygon label="cat" points="10,30;30,20;50.0,80.0"/><tag label="dusk"/>',
        '<mask label="cat" rle="0, 2400" left="10" top="20" width="40" height="60"/>',
    ],
)
def test_cvat_shapes_give_the_box_around_them(root, shape):
    text = f'<annotations><image name="a.jpg">{shape}</image></annotations>'
    assert told(read_source(write(root / "job.xml", text))) == CAT


def test_cvat_projects_give_their_training_subset_and_videos_their_frames(tmp_path):
    box = 'xtl="10" ytl="20" xbr="50" ybr="80"'
    for name in ("Train/a", "Test/a", "frame_000003"):
        photo(tmp_path / f"images/{name}.jpg")
    images = "".join(
        f'<image name="a.jpg" subset="{subset}"><box label="{word}" {box}/></image>'
        for subset, word in (("Train", "cat"), ("Test", "dog"))
    )
    source = read_source(write(tmp_path / "p.xml", f"<annotations>{images}</annotations>"))
    assert (told(source), source.photos[0].image.parent.name) == (CAT, "Train")
    track = f'<track label="cat"><box frame="3" {box}/><box frame="4" outside="1" {box}/></track>'
    source = read_source(write(tmp_path / "v.xml", f"<annotations>{track}</annotations>"))
    assert [(p.image.stem, p.box) for p in source.photos] == [("frame_000003", BOX)]


def test_labelme_circles_groups_and_points(root):
    shapes = [
        {"label": "cat", "points": [[10, 20], [20, 30], [15, 25]], "group_id": 1},
        {"label": "cat", "points": [[40, 70], [50, 80], [45, 75]], "group_id": 1},
        {"label": "ball", "points": [[100, 50], [103, 54]], "shape_type": "circle"},
        {"label": "__ignore__", "points": [[150, 0], [160, 9]], "shape_type": "rectangle"},
    ]
    tools.labelme_file(root / "images/a.json", shapes)
    fly = {"label": "fly", "points": [[5, 5]], "shape_type": "point"}
    tools.labelme_file(root / "images/b.json", [fly])
    tools.labelme_file(root / "images/c.json", [fly, shapes[2]])
    source = read_source(root / "images")
    ball = ((95, 45, 105, 55), {"label": "ball"})
    assert told(source) == [*CAT, ("a", *ball), ("a", (150, 0, 160, 9), {}), ("c", *ball)]
    assert [one.partial for one in source.photos] == [False, False, False, True]


@pytest.mark.parametrize(
    "value",
    [
        {"x": 25, "y": 20, "width": 30, "height": 40, "rotation": 90, "rectanglelabels": ["cat"]},
        {"x": 15, "y": 50, "radiusX": 15, "radiusY": 20, "rotation": 90, "ellipselabels": ["cat"]},
        {"points": [[5, 30], [15, 20], [25, 80]], "polygonlabels": ["cat"]},
        {"x": 5, "y": 20, "width": 20, "height": 60, "labels": ["cat"]},
    ],
)
def test_label_studio_shapes_are_turned_about_their_own_point(root, value):
    assert told(read_source(as_json(root / "p.json", [task("a", [value])]))) == CAT


def test_label_studio_tasks_that_were_skipped_or_not_begun_are_not_background(root):
    cancelled = task("b", [])
    cancelled["annotations"][0]["was_cancelled"] = True
    twice = task("a", [percent("dog", LYING)], [percent("cat", BOX)])
    assert told(read_source(as_json(root / "p.json", [twice, cancelled, task("c")]))) == CAT
    flat = [{"image": "a.jpg", "label": [percent("cat", BOX)]}, {"image": "b.jpg", "id": 2}]
    assert told(read_source(as_json(root / "p.json", flat))) == CAT


def test_label_studio_gives_the_ground_truth_or_else_the_newest_in_any_order(root):
    twice = task("a", [percent("cat", BOX)], [percent("dog", LYING)])
    first, second = twice["annotations"]
    first["updated_at"], second["updated_at"] = "2026-03-02T09:00:00Z", "2026-03-01T09:00:00Z"
    assert told(read_source(as_json(root / "p.json", [twice]))) == CAT
    first |= {"updated_at": "2026-02-01T09:00:00Z", "ground_truth": True}
    stored = [{**one, "task": {"data": twice["data"]}} for one in (first, second)]
    assert told(read_source(as_json(root / "p.json", stored))) == CAT


def test_a_numbered_option_of_via_is_read_by_its_description(root):
    shape = {"name": "rect", "x": 10, "y": 20, "width": 40, "height": 60}
    regions = [{"shape_attributes": shape, "region_attributes": {"label": "2"}}]
    kinds = {"type": "dropdown", "options": {"1": "Dog", "2": "Cat"}}
    project = {
        "_via_img_metadata": {"a.jpg1": {"filename": "a.jpg", "regions": regions}},
        "_via_attributes": {"region": {"label": kinds}, "file": {}},
    }
    assert told(read_source(as_json(root / "v.json", project))) == CAT


def test_a_label_studio_region_has_a_family_for_each_control(root):
    place = {key: n for key, n in percent("", BOX).items() if key != "rectanglelabels"}
    values = [percent("cat", BOX), ("coat", place | {"choices": ["Tabby"]})]
    path = as_json(root / "p.json", [task("a", [*values, ("weather", {"choices": ["wet"]})])])
    assert told(read_source(path)) == [("a", BOX, {"label": "cat", "coat": "tabby"})]
    assert told(read_source(path, "coat")) == [("a", BOX, {"coat": "tabby"})]


def test_via_attributes_are_families_ticks_are_words_and_notes_are_neither(root):
    def region(shape, **attributes):
        return {"shape_attributes": shape, "region_attributes": attributes}

    lying = {"name": "ellipse", "cx": 30, "cy": 50, "rx": 30, "ry": 20, "theta": 1.5708}
    outline = {"name": "polygon", "all_points_x": [60, 90, 70], "all_points_y": [5, 5, 25]}
    regions = [
        region(lying, Kind="cat", state={"wet": True, "old": True}, notes="ask Kim"),
        region(outline, Kind="dog", state={"wet": True, "old": False}, notes=""),
        region({"name": "circle", "cx": 150, "cy": 50, "r": 5}, Kind=""),
    ]
    path = as_json(root / "v.json", {"a.jpg1": {"filename": "a.jpg", "regions": regions}})
    assert told(read_source(path)) == [
        ("a", BOX, {"kind": "cat", "wet": "wet", "old": "old"}),
        ("a", (60, 5, 90, 25), {"kind": "dog", "wet": "wet", "old": NONE}),
        ("a", (145, 45, 155, 55), {}),
    ]


def test_hugging_face_boxes_that_could_be_corners_need_the_flag(root):
    records = [{"file_name": "a.jpg", "objects": [{"bbox": BOX, "label": "cat"}]}]
    path = as_json(root / "metadata.json", [*records, {"file_name": "b.jpg"}])
    with pytest.raises(ShowtellError, match="--boxes xyxy"):
        read_source(path)
    assert told(read_source(path, options=ReadOptions(boxes="xyxy"))) == CAT
    narrow = tools.as_hugging_face(root, {"a": [("cat", (100, 20, 110, 80))]})
    with pytest.raises(ShowtellError, match="not two corners"):
        read_source(narrow, options=ReadOptions(boxes="xyxy"))


@pytest.mark.parametrize("header", ["bboxes,labels", "objects.bbox,objects.category"])
def test_hugging_face_lists_may_be_columns_of_their_own(root, header):
    path = write(root / "m.csv", f"file_name,{header}\na.jpg,\"[[10, 20, 40, 60]]\",['cat']")
    assert told(read_source(path, options=ReadOptions(boxes="xywh"))) == CAT


def test_an_object_whose_word_or_box_is_missing_is_not_background(root):
    path = tools.as_create_ml(root, {"a": [("cat", BOX), (None, (60, 20, 90, 80))]})
    assert told(read_source(path)) == [*CAT, ("a", (60, 20, 90, 80), {})]
    path = tools.as_create_ml(root, {"a": [("cat", BOX), ("dog", (float("nan"), 20, 90, 80))]})
    source = read_source(path)
    assert (told(source), source.photos[0].partial) == (CAT, True)


def test_open_images_teaches_only_its_labels(root):
    header = "ImageID,Source,LabelName,XMin,XMax,YMin,YMax,IsDepiction,IsInside,XClick1X"
    rows = ["a,xclick,cat,0.05,0.25,0.2,0.8,1,0,0.1", "b,human,dog,0.05,0.25,0.2,0.8,0,-1,0.2"]
    source = read_source(write(root / "oi.csv", "\n".join([header, *rows])))
    assert source.kinds == {"labelname": "choice"}


def test_a_row_that_is_marked_unlabelled_or_lacks_its_box_is_not_background(root):
    rows = ["image,label,x0,y0,x1,y1", "a.jpg,cat,10,20,50,80", "a.jpg,dog", "b.jpg,?", "c.jpg,cat"]
    source = read_source(write(root / "s.csv", "\n".join([*rows, "c.jpg"])))
    assert (told(source), source.photos[0].partial) == (CAT, True)


def test_a_sheet_of_turned_boxes_is_refused(root):
    text = "image,label,x0,y0,x1,y1,rotation\na.jpg,cat,10,20,50,80,{}"
    assert told(read_source(write(root / "s.csv", text.format(0)))) == CAT
    with pytest.raises(ShowtellError, match="'rotation' may turn the boxes"):
        read_source(write(root / "s.csv", text.format(30)))


@pytest.mark.parametrize(
    ("start", "encoding", "word", "warned"),
    [
        ('<?xml version="1.0" encoding="GB2312"?>', "gbk", "圆", False),
        ("<?xml version='1.0' encoding='Shift_JIS'?>", "shift_jis", "猫", False),
        ('<?xml version="1.0" encoding="utf-16"?>', "utf-16", "crème", False),
        ('<?xml version="1.0" encoding="utf-16"?>', "utf-8", "crème", False),
        ('<?xml version="1.0" encoding="utf-8"?>', "cp1252", "crème", True),
        ("", "cp1252", "crème", True),
        ("", "utf-8-sig", "crème", False),
    ],
)
def test_xml_is_read_in_the_encoding_that_it_is_in(root, start, encoding, word, warned):
    objects = {name: [(word, BOX)] for name in SET}
    for file in tools.as_voc(root, objects).iterdir():
        file.write_bytes((start + file.read_text("utf-8")).encode(encoding))
    source = read_source(root)
    assert (told(source), len(source.warnings)) == (expected(objects), warned)


@pytest.mark.parametrize(
    "shape",
    [
        "<robndbox><cx>30</cx><cy>50</cy><w>60</w><h>40</h><angle>1.570796</angle></robndbox>",
        "<polygon><pt><x>10</x><y>80</y></pt><pt><x>50</x><y>20</y></pt></polygon>",
        "<bndbox><xmin>0</xmin><ymin>30,0</ymin><xmax>60</xmax><ymax>70</ymax></bndbox><attributes>"
        "<attribute><name>rotation</name><value>90.0</value></attribute></attributes>",
    ],
)
def test_the_dialects_of_voc_give_the_box_around_a_shape(root, shape):
    text = f"<annotation><object><name>cat</name>{shape}</object></annotation>"
    assert told(read_source(write(root / "images/a.xml", text))) == CAT


def test_a_triangle_at_the_photos_edge_is_no_track(root):
    write(root / "labels/a.txt", "0 0.05 0.2 0.25 0.2 0.1 1\n0 0.5 0.1 0.6 0.1 0.6 0.3 0.5 0.3")
    assert [box for _, box, _ in told(read_source(root))] == [(10, 20, 50, 100), (100, 10, 120, 30)]


def _places(value):
    if isinstance(value, list | dict):
        for key in range(len(value)) if isinstance(value, list) else value:
            yield value, key
            yield from _places(value[key])


@settings(max_examples=300)
@given(
    st.sampled_from(FORMATS),
    st.integers(0, 10**6),
    st.sampled_from([None, [], {}, "", "x", -1, 1e308, [[]], [1], {"x": 1}, True, "nan"]),
)
def test_a_damaged_export_gives_boxes_inside_their_photos_or_a_message(save, where, damage):
    with tempfile.TemporaryDirectory() as folder:
        for name in SET:
            photo(Path(folder, f"images/{name}.jpg"))
        path = save(Path(folder), SET)
        file = next(Path(folder).glob("*/a.[txj][xms]*"), path)
        text = file.read_text()
        if file.suffix == ".json":
            places = list(_places(content := json.loads(text)))
            holder, key = places[where % len(places)]
            holder[key] = damage
            as_json(file, content)
        else:
            write(file, text[: (at := where % len(text))] + json.dumps(damage) + text[at + 1 :])
        try:
            photos = read_source(path).photos
        except ShowtellError:
            return
        for x0, y0, x1, y1 in (p.box for p in photos if p.box and isinstance(p.image, Path)):
            assert 0 <= x0 < x1 <= WIDTH
            assert 0 <= y0 < y1 <= HEIGHT
