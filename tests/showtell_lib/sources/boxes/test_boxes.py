import json
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from core import ShowtellError
from core.images import read_frame, read_image
from showtell_lib.sources import NONE, ReadOptions, read_source
from showtell_lib.sources.box_formats.coco import Category, Detection, to_coco
from tests.showtell_lib.sources.boxes.exporting import (
    CAT,
    HEIGHT,
    SET,
    WIDTH,
    as_coco,
    as_sheet,
    as_voc,
    as_yolo,
    expected,
    photo,
    skipped,
    told,
    write,
)

FORMATS = [as_sheet, as_coco, as_yolo, as_voc]


def sheet(root, /, first, *rows, **options):
    path = write(root / "boxes.csv", "\n".join([first, *rows]))
    return read_source(path, options=ReadOptions(**options))


@pytest.mark.parametrize("save", FORMATS)
def test_each_format_gives_the_objects_and_the_photo_with_none(root, save):
    source = read_source(save(root, SET))
    assert told(source) == [
        ("a", (10, 20, 50, 80), {"label": "cat"}),
        ("a", (110, 0, 200, 40), {"label": "guide dog"}),
        ("b", (0, 30, 30, 100), {"label": "cat"}),
        ("c", None, {}),
    ]
    assert (source.kinds, source.warnings) == ({"label": "choice"}, [])
    assert read_source(save(root, SET), "Pet").words("pet") == ["cat", "guide dog"]


def spans(length):
    return st.lists(st.integers(0, length), min_size=2, max_size=2, unique=True).map(sorted)


BOXES = st.builds(lambda xs, ys: (xs[0], ys[0], xs[1], ys[1]), spans(WIDTH), spans(HEIGHT)).filter(
    lambda box: max(box) > 1  # A sheet of nothing larger holds fractions.
)
OBJECTS = st.tuples(st.sampled_from(["cat", "guide dog", "crème", "0", "1", "007"]), BOXES)


@given(
    st.lists(st.lists(OBJECTS, max_size=4, unique_by=lambda one: one[1]), min_size=1, max_size=3),
    st.integers(1, 8),
)
def test_the_four_formats_of_any_set_give_one_source(scenes, orientation):
    objects = {"a": [("cat", (10, 20, 50, 80))], **dict(zip("bcd", scenes, strict=False))}
    with tempfile.TemporaryDirectory() as folder:
        for name in objects:
            stored = (HEIGHT, WIDTH) if orientation > 4 else (WIDTH, HEIGHT)
            photo(Path(folder, f"images/{name}.jpg"), stored, orientation)
        for save in FORMATS:
            assert told(read_source(save(Path(folder), objects))) == expected(objects)


@pytest.mark.parametrize(
    ("header", "row", "options"),
    [
        ("image,label,xmin,ymin,xmax,ymax", "a.jpg,cat,10,20,50,80", {}),
        ("image,label,X Min,X Max,Y Min,Y Max", "a.jpg,cat,0.05,0.25,0.2,0.8", {}),
        ("x1,y1,x2,y2,label,file", "10.0,20.0,50.0,80.0,cat,a.jpg", {}),
        ("image;label;left;top;right;bottom", "a.jpg;cat;10,0;20,0;50,0;80,0", {}),
        ("image,label,x,y,w,h", "a.jpg,cat,10,20,40,60", {}),
        ("image,label,left,top,width,height", "a.jpg,cat,10,20,40,60", {}),
        ("image,label,x_center,y_center,width,height", "a.jpg,cat,.15,.5,0.2,0.6", {}),
        ("image,label,x,y,w,h", "a.jpg,cat,30,50,40,60", {"boxes": "cxcywh"}),
        ("image,label,bbox", 'a.jpg,cat,"[10.0, 20.0, 40.0, 60.0]"', {"boxes": "xywh"}),
        ("image,label,box", "a.jpg,cat,10 20 50 80", {"boxes": "xyxy"}),
        ("file,width,height,label,xmin,ymin,xmax,ymax", "a.jpg,200,100,cat,10,20,50,80", {}),
        ("file,width,height,label,xmin,ymin,xmax,ymax", "a.jpg,400,200,cat,20,40,100,160", {}),
        ("label,bbox_x,bbox_y,bbox_width,bbox_height,image,width,height",
         "cat,10,20,40,60,a.jpg,200,100", {}),
        ("image,label,x0,y0,x1,y1,truncated,area,class_id", "a.jpg,cat,10,20,50,80,1,2400,7", {}),
        ("a.jpg,10,20,50,80,cat", "", {"header": ("image", "x1", "y1", "x2", "y2", "label")}),
        ('{"image": "a.jpg", "label": "cat", "box": {"x": 10, "y": 20, "w": 40, "h": 60}}', "", {}),
    ],
)  # fmt: skip
def test_a_sheet_may_spell_its_boxes_in_any_usual_way(root, header, row, options):
    assert told(sheet(root, header, row, **options)) == CAT


@pytest.mark.parametrize(
    ("header", "row", "message"),
    [
        ("image,label,bbox", 'a.jpg,cat,"[10, 20, 40, 60]"', "--boxes xyxy for two corners"),
        ("image,label,x,y,w,h", "a.jpg,cat,0.15,0.5,0.2,0.6", "--boxes cxcywh"),
        (
            "image,label,x0,y0,x1,y1",
            "a.jpg,cat,10,20,,80\nb.jpg,cat,1,2,3,4",
            "row 2: a box is four numbers",
        ),
        ("image,label,x0,y0,x1,y1", "a.jpg,cat,10,20,5O,80", "row 2: .*'5o'"),
        ("image,label,boxes", 'a.jpg,cat,"[[1,2,3,4],[5,6,7,8]]"', "Give each object a row"),
        ("image,label,x1,y1,x2,y2,x3,y3", "a.jpg,cat,1,2,30,4,5,60", "begin an outline"),
        ("image,label,x0,y0,x1,y1", "a.jpg,,10,20,50,80", "labels no photos"),
    ],
)
def test_a_sheet_whose_boxes_are_unclear_says_what_to_do(root, header, row, message):
    with pytest.raises(ShowtellError, match=message):
        sheet(root, header, row)


def test_an_object_has_a_word_of_each_family_and_its_rows_add_up(root):
    rows = ["a.jpg,10,20,50,80,red,", "a.jpg,10,20,50,80,,oval", "a.jpg,60,20,90,80,none,star"]
    assert told(sheet(root, "image,x0,y0,x1,y1,colour,shape", *rows, "a.jpg,1,2,3,4,,")) == [
        ("a", (1, 2, 3, 4), {}),
        ("a", (10, 20, 50, 80), {"colour": "red", "shape": "oval"}),
        ("a", (60, 20, 90, 80), {"colour": NONE, "shape": "star"}),
    ]


def test_a_row_with_a_word_and_no_box_is_not_an_empty_photo(root):
    rows = ["a.jpg,cat,10,20,50,80", "b.jpg,cat", "c.jpg,none,,,,"]
    source = sheet(root, "image,label,x0,y0,x1,y1", *rows)
    assert told(source) == [*CAT, ("c", None, {})]
    assert skipped(source) == [
        f"row 3: Cannot read {root / 'images/b.jpg'}: the row has a label but no box."
    ]


def test_columns_that_only_sound_like_boxes_label_whole_photos(root):
    assert not sheet(root, "image,left,top,right,bottom", "a.jpg,1,0,0,1").has_boxes
    assert not sheet(root, "image,box", "a.jpg,open", "b.jpg,shut").has_boxes
    source = sheet(root, "image,label,x0,y0,x1,y1", "a.jpg,cat,10,20,50,80", boxes="none")
    assert (source.has_boxes, source.kinds) == (False, {"label": "choice"})


@pytest.mark.parametrize("save", FORMATS)
def test_a_box_is_cut_to_its_photo_or_named_if_most_of_it_is_outside(root, save):
    boxes = [(150, 10, 201, 20), (150, 30, 220, 40), (190, 50, 260, 60), (70, 10, 70, 20)]
    source = read_source(save(root, {"a": [("cat", box) for box in boxes], "b": [], "c": []}))
    assert [box for _, box, _ in told(source)[:2]] == [(150, 10, 200, 20), (150, 30, 200, 40)]
    (warning,), (outside, flat) = source.warnings, skipped(source)
    assert "cross their photo's edge" in warning
    assert "a.jpg: most of the box (190, 50, 260, 60) is outside the photo, of 200 × 100" in outside
    assert "no width or no height" in flat


def test_crowds_and_difficult_objects_keep_their_boxes_and_teach_nothing(root):
    objects = {"a": [("cat", (10, 20, 50, 80)), ("dog", (60, 20, 90, 80))]}
    rows = ["a.jpg,cat,10,20,50,80,0", "a.jpg,dog,60,20,90,80,True"]
    part = "<part><name>head</name><bndbox><xmin>1</xmin></bndbox></part>"
    for source in (
        read_source(as_coco(root, objects, dog={"iscrowd": 1})),
        read_source(as_voc(root, objects, extra=f"<difficult>1</difficult>{part}")),
        sheet(root, "image,label,x0,y0,x1,y1,difficult", *rows),
    ):
        assert told(source) == [*CAT, ("a", (60, 20, 90, 80), {})]


@pytest.mark.parametrize("suffix", ["jpg", "png", "webp", "tif", "avif"])
@pytest.mark.parametrize("orientation", [1, 3, 6])
def test_a_photos_frame_is_the_size_of_its_pixels(tmp_path, suffix, orientation):
    path = photo(tmp_path / f"a.{suffix}", (32, 16), orientation)
    assert read_frame(path) == (*read_image(path).shape[1::-1], orientation)


@pytest.mark.parametrize("orientation", range(2, 9))
def test_boxes_drawn_on_the_stored_pixels_are_turned_with_them(tmp_path, orientation):
    pixels = np.zeros((HEIGHT, WIDTH, 3), np.uint8)
    pixels[20:80, 10:50] = pixels[15:20, 10:50] = 255
    (exif := Image.Exif())[0x0112] = orientation
    Image.fromarray(pixels).save(tmp_path / "a.jpg", "PNG", exif=exif)
    photo(tmp_path / "b.jpg", orientation=6)  # Only a photo on its side can show the tool's habit.
    source = read_source(as_coco(tmp_path, dict.fromkeys("ab", (("cat", (10, 15, 50, 80)),))))
    ys, xs = np.nonzero(read_image(tmp_path / "a.jpg")[..., 0])
    assert source.photos[0].box == (xs.min(), ys.min(), xs.max() + 1, ys.max() + 1)
    assert "turned upright" in source.warnings[0]


def test_boxes_of_a_resized_photo_are_scaled_and_of_a_cropped_one_named(root):
    photo(root / "images/a.jpg", (100, 50))
    photo(root / "images/b.jpg", (100, 100))
    source = read_source(as_coco(root, SET))
    assert told(source)[0][1] == (5, 10, 25, 40)
    assert "were scaled" in source.warnings[0]
    assert "it is 100 × 100, and its boxes were drawn on a picture of 200" in skipped(source)[0]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"image_id": "b"', '"image_id": 9', "annotation 3 is of image 9, which is not listed"),
        ('"id": 4', '"id": 5', "category 4, which is not listed"),
        ('"id": "b"', '"id": "a"', "two images have the id a"),
        ('"bbox"', '"keypoints"', "not valid COCO .*bbox"),
        ("[10, 20,", "[10,", "not valid COCO"),
        ("}]}", "}]", "not valid JSON"),
    ],
)
def test_a_faulty_coco_file_says_what_is_wrong(root, old, new, message):
    path = as_coco(root, SET)
    with pytest.raises(ShowtellError, match=message):
        read_source(write(path, path.read_text().replace(old, new)))


def test_detections_written_as_coco_are_read_back(root):
    found = [
        (f"{n}.jpg", (WIDTH, HEIGHT), [Detection(b, {w: 0.9}) for w, b in SET[n]]) for n in SET
    ]
    content = to_coco(found, [Category("guide dog"), Category("cat")])
    first = {"image_id": 1, "category_id": 2, "bbox": [10, 20, 40, 60], "score": 0.9}
    assert content["annotations"][0].items() >= first.items()
    assert told(read_source(write(root / "found.json", json.dumps(content)))) == expected(SET)


def test_voc_may_count_from_zero_lie_beside_its_photos_or_name_them_wrongly(root):
    as_voc(root, SET, first=0, folder="images")
    stale = root / "images/a.xml"
    write(stale, stale.read_text().replace("a.jpg", "b.jpg"))
    assert told(read_source(root / "images")) == expected(SET)


def test_voc_is_found_from_its_top_folder_past_masks_of_the_same_names(root):
    (root / "images").rename(root / "JPEGImages")
    for name in SET:
        photo(root / f"SegmentationClass/{name}.png")
    as_voc(root, SET)
    assert told(read_source(root)) == expected(SET)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("</annotation>", "", "not valid XML"),
        (">50<", ">?<", "needs a <bndbox>"),
        ("cat", "", "empty"),
    ],
)
def test_a_faulty_voc_file_is_named(root, old, new, message):
    path = as_voc(root, SET) / "a.xml"
    with pytest.raises(ShowtellError, match=f"a.xml.*{message}"):
        read_source(write(path, path.read_text().replace(old, new)).parent)


NAMES = "names:\n  0: guide dog\n  1: cat\n"


@pytest.mark.parametrize(
    ("photos", "labels", "described", "text", "named"),
    [
        ("images", "labels", "classes.txt", "guide dog\r\ncat\r\n\r\n", ""),
        ("images", "labels", "labels/classes.txt", "guide dog\ncat", "images"),
        ("obj", "obj", "obj.names", "guide dog\ncat\n", "obj"),
        (
            "images/train",
            "labels/train",
            "d.yaml",
            f"path: /gone\ntrain: images/train\n{NAMES}",
            "",
        ),
        ("images/val", "labels/val", "d.yml", f"train: images/train\n{NAMES}", "images/val"),
        ("train/images", "train/labels", "d.yaml", f"train: ../train/images\n{NAMES}", "d.yaml"),
        ("valid/images", "valid/labels", "d.yaml", f"train: ../train/images\n{NAMES}", "valid"),
        ("images/x", "labels/x", "d.yaml", f"train: [list.txt]\n{NAMES}", "d.yaml"),
    ],
)
def test_yolo_is_read_in_its_usual_layouts(tmp_path, photos, labels, described, text, named):
    for name in SET:
        photo(tmp_path / photos / f"{name}.jpg")
    as_yolo(tmp_path, SET, labels).unlink()
    write(tmp_path / "list.txt", "".join(f"./{photos}/{name}.jpg\n" for name in SET))
    write(tmp_path / described, text)
    assert told(read_source(tmp_path / named)) == expected(SET)


@pytest.mark.parametrize(
    ("line", "setting"),
    [
        ("0 0.15 0.5 0.2 0.6 0.93", ""),
        ("0 0.15 0.5 0.2 0.6 0.93 17", ""),
        ("0 0.15 0.5 0.2 0.6 0.93 1", ""),
        ("0 0.15 0.5 0.2 0.6 4", ""),
        ("0 0,15 0,5 0,2 0,6", ""),
        ("0,0.15,0.5,0.2,0.6", ""),
        ("0 0.05 0.5 0.1 0.2 0.25 0.6 0.2 0.8 0.93", ""),
        ("0 0.05 0.5 0.1 0.2 0.25 0.6 0.2 0.8 0.93 3", ""),
        ("0 0.15 0.5 0.2 0.6 0.1 0.3 2 0.2 0.7 1", ""),
        ("0.0\t1.5e-01 .5 .2 .6", ""),
        ("0 0.05 0.5 0.1 0.2 0.25 0.6 0.2 0.8", ""),
        ("0 0.15 0.5 0.2 0.6 0.1 0.3 0.2 0.7", "kpt_shape: [2, 2]"),
    ],
)
def test_a_yolo_line_may_hold_a_confidence_a_track_an_outline_or_keypoints(root, line, setting):
    write(root / "labels/a.txt", line)
    source = read_source(write(root / "data.yaml", f"names: [cat]\n{setting}"))
    assert told(source) == CAT
    assert "2 photos that have no labels, as not yet labelled" in source.warnings[0]


def test_yolo_classes_are_named_as_written_or_else_numbered(root):
    write(described := as_yolo(root, SET), "names: [no, 007]")
    assert read_source(root).words("label") == ["007", "no"]
    described.unlink()
    source = read_source(root)
    assert (source.words("label"), "words are numbers" in source.warnings[0]) == (["0", "1"], True)


def test_a_yolo_file_with_no_photo_is_named(root):
    (root / "images/b.jpg").unlink()
    assert "b.txt: no photo has its name" in skipped(read_source(as_yolo(root, SET)))[0]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("5 .5 .5 .1 .1", "names no class 5"),
        ("cat .5 .5 .1 .1", "is not a class"),
        ("0 .5", "Mend"),
    ],
)
def test_a_faulty_yolo_line_is_named(root, line, message):
    described = as_yolo(root, SET)
    write(root / "labels/b.txt", f"\n{line}")
    with pytest.raises(ShowtellError, match=f"b.txt, line 2: .*{message}"):
        read_source(described)


@given(st.sampled_from(FORMATS), st.floats(0, 1), st.text('09.-e",:[]{}<>/ \nn', max_size=3))
def test_damaged_boxes_give_boxes_inside_their_photos_or_a_message(save, where, damage):
    with tempfile.TemporaryDirectory() as folder:
        for name in SET:
            photo(Path(folder, f"images/{name}.jpg"))
        path = save(Path(folder), SET)
        file = next(Path(folder).glob("*/a.[tx]*"), path)
        at = int(where * len(text := file.read_text()))
        write(file, text[:at] + damage + text[at + 1 :])
        try:
            photos = read_source(path).photos
        except ShowtellError:
            return
        for x0, y0, x1, y1 in (p.box for p in photos if p.box and isinstance(p.image, Path)):
            assert 0 <= x0 < x1 <= WIDTH
            assert 0 <= y0 < y1 <= HEIGHT
