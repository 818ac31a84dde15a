"""Words of objects, through the verbs and the commands."""

import contextlib
import csv
import io
import json
import shutil
from collections import Counter
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import numpy as np
import pytest
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from benchmarks import Job, run
from core import ShowtellError, UsageError
from core.boxes import overlaps
from exports import Model
from plugins.perceivers.owl.perceiver import Owl
from showtell import Vocabulary
from showtell.words.storage.learners import open_words
from tests.showtell.scenes import HEIGHT, WIDTH, scene, write_scenes
from tests.showtell.swatches import COLOURS, write_sheet
from tests.tiny_backbones import tiny_owl

HEADER = ["image", "label", "x0", "y0", "x1", "y1"]
NEW = range(100, 106)


@pytest.fixture(scope="module")
def scenes(tmp_path_factory, _installed_swatches):
    root = tmp_path_factory.mktemp("scenes")
    sheet, new = write_scenes(root / "taught", range(6)), write_scenes(root / "new", NEW)
    Vocabulary(root / "taught.words", perceiver="tiles").teach(sheet)
    return SimpleNamespace(sheet=sheet, taught=sheet.parent, new=new, words=root / "taught.words")


@pytest.fixture
def words(scenes, tmp_path):
    return Vocabulary(shutil.copy(scenes.words, tmp_path / "my.words"))


@pytest.fixture
def blank(tmp_path):
    return Vocabulary(tmp_path / "new.words", perceiver="tiles")


@pytest.fixture
def quick(tmp_path):
    return Vocabulary(tmp_path / "new.words", perceiver="tiles", perceiver_settings={"text": True})


def seen(words, seed):
    """For each of a scene's squares, the words of the object on it. Nothing else may be found."""
    picture, squares = scene(seed)
    (detected,) = words.detect(picture)
    found = np.array([one.box for one in detected.objects]).reshape(-1, 4)
    near = overlaps(np.array([box for box, *_ in squares]), found) > 0.7
    assert near.any(axis=0).all()
    return [detected.objects[row.argmax()].words if row.any() else None for row in near]


def truth(seed):
    return [[colour, fill] for _, colour, fill in scene(seed)[1]]


def entries(words):
    with open_words(words.path) as memory:
        kept = (name for name in memory.namespaces() if not name.startswith("history"))
        return {(n, key): one.encode() for n in kept for key, one in memory.shelf(n).items()}


def test_each_object_is_found_once_with_a_word_from_each_family(words):
    assert [seen(words, seed) for seed in NEW] == list(map(truth, NEW))
    (nothing,) = words.detect(scene(0, count=0)[0])
    assert (nothing.objects, nothing.size) == ([], (WIDTH, HEIGHT))


def test_the_edges_are_corrected_to_where_the_taught_boxes_have_them(words):
    picture, squares = scene(100)
    (detected,) = words.detect(picture)
    found, true = sorted(o.box for o in detected.objects), [box for box, *_ in squares]
    assert overlaps(np.array(found), np.array(true)).max(axis=0).min() > 0.9  # A window has 0.81.


def test_objects_that_got_no_box_are_not_learned_as_background(scenes, blank, tmp_path):
    header, *rows = csv.reader(scenes.sheet.read_text().splitlines())
    half = [[scenes.taught / image, *rest] for image, *rest in rows[::3] + rows[1::6]]
    blank.teach(write_sheet(tmp_path / "half.csv", [header, *half]))
    assert sum(bool(found) for seed in NEW for found in seen(blank, seed)) >= 20


def test_boxes_that_are_added_one_at_a_time_never_hide_the_objects_around_them(words):
    threshold = words.snapshot().detector.threshold
    for seed in range(20, 32):
        picture, ((box, colour, fill), *_) = scene(seed)
        words.label(picture, colour, fill, box=box)
    assert words.snapshot().detector.threshold == threshold
    assert [seen(words, seed) for seed in NEW] == list(map(truth, NEW))


def test_a_defined_word_holds_of_objects_and_find_counts_them(words, scenes):
    words.define("a ring is red and hollow")
    rings = {f"{seed}.png": truth(seed).count(["red", "hollow"]) for seed in NEW}
    reds = {f"{seed}.png": [colour for colour, _ in truth(seed)].count("red") for seed in NEW}
    assert [sum("ring" in found for found in seen(words, seed)) for seed in NEW] == [
        *rings.values()
    ]
    for query, fitting in (
        ("at least two red things", {name for name in reds if reds[name] > 1}),
        ("no ring", {name for name in rings if not rings[name]}),
        ("a ring", {name for name in rings if rings[name]}),
    ):
        assert 0 < len(fitting) < len(NEW)
        found = words.find(query, scenes.new.parent)
        assert {one.photo.name for _, one in found.matches} == fitting


def test_one_box_is_enough_to_find_the_others(quick):
    picture, squares = scene(0)
    quick.label(picture, "kind=square", box=squares[0][0])
    assert all(found == ["square"] for found in seen(quick, 0))
    assert [one.box for one in quick.photos()] == [squares[0][0]]


def test_boxes_are_labelled_one_by_one_and_the_same_box_is_corrected(quick):
    picture, squares = scene(0)
    quick.label(picture, box={box: f"colour={colour}" for box, colour, _ in squares})
    assert seen(quick, 0) == [[colour] for _, colour, _ in squares]
    quick.label(picture, "green", box=squares[0][0])
    assert Counter(one.labels["colour"] for one in quick.photos()) == Counter(
        green=2, red=1, blue=1
    )
    assert len(quick.history().undo) == 2


def test_a_box_replaces_one_on_the_same_object_and_is_unlabelled_by_its_file(words, scenes):
    old, count = words.photos()[0], len(words.photos())
    words.label(old.path, "none", box=np.add(old.box, 1))
    (new,) = [one for one in words.photos() if set(one.labels.values()) == {"none"}]
    assert (old.id in {one.id for one in words.photos()}, len(words.photos())) == (False, count)
    assert words.unlabel(new.path + new.id[64:]) == 1


@pytest.mark.parametrize("option", [{"strictness": 0.9}, {"threshold": {"red": 0.8}}])
def test_what_would_leave_an_object_with_no_word_is_refused(words, option):
    with pytest.raises(UsageError, match="one detector finds them all"):
        words.teach(**option)


def test_a_box_labelled_none_is_no_longer_found(quick):
    picture, (red, _, blue, _) = scene(0)
    quick.label(picture, "kind=square", box=red[0])
    assert seen(quick, 0)[2]
    quick.label(picture, "none", box=blue[0])
    assert seen(quick, 0)[::2] == [["square"], None]
    assert quick.families()["kind"].counts == {"square": 1}


@pytest.mark.parametrize(
    ("box", "message"),
    [
        ("1,2,3", "four numbers"),
        ("9,9,5,20", "four numbers"),
        ("a,b,c,d", "four numbers"),
        ("0,0,nan,9", "four numbers"),
        ("150,0,190,30", "outside"),
    ],
)
def test_a_bad_box_gets_one_message(words, scenes, showtell, box, message):
    before = entries(words)
    ran = showtell("label", words.path, scenes.taught / "0.png", "red", "--box", box)
    assert (ran.code, message in ran.err, entries(words) == before) == (2, True, True)


def test_a_photo_of_no_object_is_kept_until_it_gets_a_box(words):
    picture, counts = scene(50, count=0)[0], words.families()["colour"].counts
    words.label(picture, "none")
    assert [one.box for one in words.photos()].count(None) == 1
    assert words.families()["colour"].counts == counts
    words.label(picture, "red", box=(0, 0, 40, 40))
    assert None not in [one.box for one in words.photos()]


def test_teaching_a_photo_again_replaces_its_boxes(words, scenes, tmp_path):
    before = entries(words)
    assert not words.teach(scenes.sheet).changed
    header, *rows = csv.reader(scenes.sheet.read_text().splitlines())
    moved = [[scenes.taught / row[0], *row[1:3], int(row[3]) + 1, *row[4:]] for row in rows[:4]]
    words.teach(write_sheet(tmp_path / "moved.csv", [header, *moved]))
    boxes = [one.box for one in words.photos() if one.path.endswith("0.png")]
    assert sorted(box[0] for box in boxes) == sorted(row[3] for row in moved)
    words.undo()
    assert entries(words) == before


def test_unlabel_takes_a_box_by_its_listed_id_or_a_whole_photo(words, scenes, showtell):
    listed = showtell("photos", words.path).lines[2].split()[0]
    assert showtell("unlabel", words.path, listed).out == "Removed 1 taught object.\n"
    assert words.unlabel(scenes.taught / "5.png") == 4
    assert len(words.photos()) == 19
    assert sum(namespace == "scenes" for namespace, _ in entries(words)) == 5


def test_renaming_and_forgetting_change_what_is_found(words):
    words.rename("red", "crimson")
    words.forget("fill")
    assert seen(words, 100) == [[colour.replace("red", "crimson")] for colour, _ in truth(100)]
    words.forget("colour")
    assert {namespace for namespace, _ in entries(words)} == {"vocabulary"}


def test_the_written_labels_teach_the_same_words(words, blank, tmp_path):
    words.write_labels(tmp_path / "labels.csv")
    blank.teach(tmp_path / "labels.csv")
    assert entries(blank) == entries(words)


def write_formats(folder, seeds):
    """The same boxes as a sheet, COCO, YOLO and VOC, beside one folder of photos."""
    for name in ("images", "labels", "Annotations"):
        (folder / name).mkdir(parents=True)
    rows, images, annotations, names = [HEADER], [], [], list(COLOURS)
    for seed in seeds:
        picture, squares = scene(seed, count=4 if seed else 0)
        picture.save(folder / (name := f"images/{seed}.png"))
        images.append({"id": seed, "file_name": name, "width": WIDTH, "height": HEIGHT})
        rows += [[name, colour, *box] for box, colour, _ in squares] or [[name, *[""] * 5]]
        lines, tags = "", f"<size><width>{WIDTH}</width><height>{HEIGHT}</height></size>"
        for (x0, y0, x1, y1), colour, _ in squares:
            kind, width, height = names.index(colour), x1 - x0, y1 - y0
            one = {"id": len(annotations) + 1, "image_id": seed, "category_id": kind, "iscrowd": 0}
            annotations.append({**one, "bbox": [x0, y0, width, height], "area": width * height})
            shares = np.divide(
                [x0 + width / 2, y0 + height / 2, width, height], [WIDTH, HEIGHT] * 2
            )
            lines += f"{kind} {' '.join(f'{share:.6f}' for share in shares)}\n"
            edges = {"xmin": x0 + 1, "ymin": y0 + 1, "xmax": x1, "ymax": y1}
            box = "".join(f"<{edge}>{value}</{edge}>" for edge, value in edges.items())
            tags += f"<object><name>{colour}</name><bndbox>{box}</bndbox></object>"
        (folder / f"labels/{seed}.txt").write_text(lines)
        (folder / f"Annotations/{seed}.xml").write_text(f"<annotation>{tags}</annotation>")
    categories = [{"id": at, "name": name} for at, name in enumerate(names)]
    coco = {"info": {}, "images": images, "annotations": annotations, "categories": categories}
    (folder / "coco.json").write_text(json.dumps(coco))
    (folder / "data.yaml").write_text(f"train: images\nnames: {names}\n")
    write_sheet(folder / "boxes.csv", rows)
    return [folder / name for name in ("boxes.csv", "coco.json", "data.yaml", "Annotations")]


def test_the_four_formats_teach_the_same_words(tmp_path):
    taught = []
    for source in write_formats(tmp_path / "set", range(4)):
        (words := Vocabulary(tmp_path / f"{source.name}.words", perceiver="tiles")).teach(source)
        taught.append(entries(words))
    assert {("words", "red"), ("detector", "detector")} <= taught[0].keys()
    assert [one == taught[0] for one in taught] == [True] * 4


def test_average_precision_is_pycocotools_on_our_coco_output(blank, tmp_path, showtell):
    blank.teach(write_formats(tmp_path / "taught", range(1, 4))[0])
    path = write_formats(tmp_path / "new", range(4, 13))[1]
    coco = json.loads(path.read_text())
    for at, one in enumerate(coco["annotations"]):  # So that there are mistakes of every kind.
        one["category_id"] = (one["category_id"] + (at % 5 == 0)) % 3
        one["bbox"][2] /= 3 if at % 7 == 0 else 1
    del coco["annotations"][3::8]
    path.write_text(json.dumps(coco))
    ours = json.loads(showtell("check", blank.path, path, "--json").out)["average_precisions"]
    ran = showtell("detect", blank.path, path.parent / "images", "--format=coco", "--threshold=0")
    found = json.loads(ran.out)
    ids = {one["id"]: list(COLOURS).index(one["name"]) for one in found["categories"]}
    seeds = {one["id"]: int(Path(one["file_name"]).stem) for one in found["images"]}
    results = [
        one | {"category_id": ids[one["category_id"]], "image_id": seeds[one["image_id"]]}
        for one in found["annotations"]
    ]
    with contextlib.redirect_stdout(io.StringIO()):
        theirs = COCOeval(true := COCO(path), true.loadRes(results), "bbox")
        theirs.evaluate()
        theirs.accumulate()
    expected = theirs.eval["precision"][0, :, :, 0, -1].mean(axis=0)
    assert 0.1 < expected.min() < expected.max() < 0.9
    assert [ours[colour] for colour in COLOURS] == pytest.approx(expected, abs=1e-5)


def test_check_names_the_photos_that_it_gets_wrong(words, scenes, tmp_path, showtell):
    header, *rows = csv.reader(scenes.new.read_text().splitlines())
    sheet = write_sheet(scenes.new.with_name("fewer.csv"), [header, *rows[1:]])
    ran = showtell("check", words.path, sheet, "--json", "--html", tmp_path / "wrong.html")
    (mistake,) = json.loads(ran.out)["mistakes"]
    assert mistake["path"].endswith("100.png")
    assert mistake["wrong"] == "{}: 1 wrongly found; {}: 1 wrongly found".format(*rows[0][1:3])
    assert mistake["wrong"] in (tmp_path / "wrong.html").read_text()
    assert "mean average precision 1.000" in showtell("check", words.path, scenes.new).out


def test_detect_prints_each_format_and_a_broken_file_keeps_its_line(words, tmp_path, showtell):
    words.rename("red", "=<b>red")
    (folder := tmp_path / "photos").mkdir()
    scene(100)[0].save(folder / "a.png")
    (folder / "b.png").write_text("milk")
    scene(0, count=0)[0].save(folder / "c.png")
    ran = showtell("detect", words.path, folder, "--format=jsonl", "--html", tmp_path / "a.html")
    full, broken, empty = map(json.loads, ran.lines)
    assert (ran.code, "error" in broken, empty["objects"]) == (1, True, [])
    scores = [one["score"] for one in full["objects"]]
    assert (len(scores), scores) == (4, sorted(scores, reverse=True))
    page = (tmp_path / "a.html").read_text()
    assert (page.count('class="box"'), "<b>" in page) == (4, False)
    assert len(showtell("detect", words.path, folder).lines) == 6
    rows = list(csv.DictReader(showtell("detect", words.path, folder, "--format=csv").lines))
    boxes = [[float(row[edge]) for edge in HEADER[2:]] for row in rows[:4]]
    assert boxes == [one["box"] for one in full["objects"]]
    assert not any(row["words"].startswith("=") for row in rows)


def test_boxes_are_on_the_upright_photo(words, tmp_path):
    picture, exif = scene(100)[0], Image.Exif()
    exif[0x0112] = 6
    picture.transpose(Image.Transpose.ROTATE_90).save(tmp_path / "turned.png", exif=exif)
    turned, upright = words.detect([tmp_path / "turned.png", picture])
    assert (turned.size, turned.objects) == (upright.size, upright.objects)


def test_what_needs_whole_photos_refuses_a_file_of_objects(words, scenes, photos):
    before, folder = entries(words), scenes.taught
    for verb in (
        lambda: words.review(folder),
        lambda: words.teach(photos.sheet),
        lambda: words.check(photos.sheet),
        lambda: words.label(folder / "0.png", "red"),
        lambda: words.teach(recall={"red": 0.9}),
    ):
        with pytest.raises(UsageError, match="objects"):
            verb()
    assert entries(words) == before


def test_verbs_of_objects_refuse_a_file_of_whole_photos(scenes, photos, tmp_path):
    whole = Vocabulary(shutil.copy(photos.words, tmp_path / "whole.words"))
    for verb in (
        lambda: whole.detect(scenes.taught),
        lambda: whole.teach(scenes.sheet),
        lambda: whole.check(scenes.sheet),
        lambda: whole.label(scenes.taught / "0.png", "red", box=(0, 0, 9, 9)),
    ):
        with pytest.raises(UsageError, match="whole photos"):
            verb()


def test_the_exported_model_gives_detects_objects(words, scenes, tmp_path, showtell):
    words.define("a ring is red and hollow")
    assert "from images" in showtell("export", words.path, "-o", tmp_path / "a.onnx").out
    lines = (
        map(json.loads, showtell(*verb, scenes.new.parent, "--format=jsonl").lines)
        for verb in (("detect", words.path), ("score", tmp_path / "a.onnx"))
    )
    for live, exported in zip(*lines, strict=True):
        objects = [
            sorted(o["objects"], key=lambda one: np.round(one["box"]).tolist())
            for o in (live, exported)
        ]
        assert len(objects[0]) == 4
        for one, other in zip(*objects, strict=True):
            assert one["words"] == other["words"]
            assert one["box"] == pytest.approx(other["box"], abs=0.11)
            assert one["scores"] == pytest.approx(other["scores"], abs=0.01)
    batch = np.stack([np.asarray(scene(seed, count)[0]) for seed, count in enumerate((3, 0, 1))])
    assert Model(tmp_path / "a.onnx").run(batch)["found"].sum(axis=1).tolist() == [3, 0, 1]


def test_owl_is_the_default_for_boxes_and_is_told_and_exported(scenes, tmp_path):
    settings = {"model": str(tiny_owl(tmp_path / "owl")), "engine": "onnxruntime"}
    words = Vocabulary(tmp_path / "a.words", perceiver_settings=settings)
    words.teach(scenes.sheet)
    assert words.space().perceiver.name == "owl"
    columns = len(words.snapshot().detector.biases)
    words.tell("yellow", family="colour")
    assert len(words.snapshot().detector.biases) == columns + 2  # A name has two prompts.
    words.export(tmp_path / "a.onnx")
    picture = scene(100)[0]
    (live,) = words.detect(picture, threshold=0)
    outputs = Model(tmp_path / "a.onnx").run([np.asarray(picture)])
    assert "yellow" in live.objects[0].scores
    assert outputs["objectness"].max() == pytest.approx(
        max(one.objectness for one in live.objects), abs=0.01
    )


def test_the_precision_of_a_model_of_objects_does_not_depend_on_the_computer(scenes, tmp_path):
    model = str(tiny_owl(tmp_path / "owl"))
    words = Vocabulary(tmp_path / "a.words", perceiver_settings={"model": model, "engine": "torch"})
    words.teach(scenes.sheet)
    for engine in ("openvino int8 v2", "openvino bfloat16"):
        # Quantising takes a minute, so the export is stopped as it asks for its perceiver.
        asked = mock.Mock(side_effect=ShowtellError("Stop."))
        with (
            mock.patch.multiple(Owl, engine=engine, for_export=asked),
            pytest.raises(ShowtellError),
        ):
            words.export(tmp_path / "a.onnx")
        asked.assert_called_once_with(None)


def test_the_boxes_task_marks_any_learner_of_examples(scenes, photos):
    def marks(learner, **changes):
        job = {"task": "boxes", "perceiver": "tiles", "data": scenes.sheet} | changes
        return run(Job(learner=learner, **job)).metrics

    metrics = marks("lda")
    assert min(metrics[colour] for colour in COLOURS) > 0.9
    words = [value for word, value in metrics.items() if word != "all"]
    assert (len(words), metrics["all"]) == (5, pytest.approx(np.mean(words)))
    assert marks("centroids") != metrics
    for changes, message in (
        ({"perceiver": "thumbnail"}, "needs boxes"),
        ({"data": photos.sheet}, "has no boxes"),
        ({"task": "photos"}, "--task boxes"),
    ):
        with pytest.raises(ShowtellError, match=message):
            marks("lda", **changes)


@pytest.mark.parametrize(
    ("across", "settings", "split"), [(1, {}, 1), (3, {}, 2), (3, {"split": 1}, 1)]
)
def test_a_first_teach_looks_as_closely_as_its_boxes_need(tmp_path, across, settings, split):
    rows = [HEADER]
    for seed in range(2):
        photo = Image.new("RGB", (WIDTH * across, HEIGHT * across))
        for at, (x, y) in enumerate(np.ndindex(across, across)):
            picture, squares = scene(seed * 10 + at)
            photo.paste(picture, start := (x * WIDTH, y * HEIGHT))
            rows += [[f"{seed}.png", word, *np.add(box, start * 2)] for box, word, _ in squares]
        photo.save(tmp_path / f"{seed}.png")
    words = Vocabulary(tmp_path / "my.words", perceiver="tiles", perceiver_settings=settings)
    words.teach(write_sheet(tmp_path / "boxes.csv", rows))
    assert words.space().perceiver.settings["split"] == split
