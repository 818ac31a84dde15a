"""A normal word, through the verbs and the commands."""

import json
import shutil
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image
from sklearn.metrics import roc_auc_score

from benchmarks import Job, run
from core import ShowtellError, UsageError
from exports import Model
from showtell import Vocabulary
from showtell.words.storage.learners import open_words
from showtell.words.storage.patches import PatchSummary
from tests.showtell.parts import CELL, HEIGHT, WIDTH, Cells, part, write_parts
from tests.showtell.swatches import write_sheet


@pytest.fixture(scope="module")
def parts(tmp_path_factory, _installed_swatches):
    root = tmp_path_factory.mktemp("parts")
    good = write_parts(root / "good", ["sound"] * 39).parent
    (good / "parts.csv").unlink()
    Vocabulary(root / "good.words", perceiver="cells").teach(good, normal="sound")
    return SimpleNamespace(
        good=good,
        words=root / "good.words",
        defects=write_parts(root / "defects", ["rust", "mould"] * 3, 100),
        new=write_parts(root / "new", ["sound"] * 8 + ["rust", "mould", "paint"] * 2, 200),
    )


@pytest.fixture
def words(parts, tmp_path):
    return Vocabulary(shutil.copy(parts.words, tmp_path / "my.words"))


@pytest.fixture
def blank(tmp_path):
    return Vocabulary(tmp_path / "new.words", perceiver="cells")


def said(words, *flaws):
    return [one.words for one in words.tag([part(500, flaw)[0] for flaw in flaws])]


def summaries(words):
    with open_words(words.path) as memory:
        return [PatchSummary.from_entry(one) for one in memory.shelf("scenes").values()]


def rejected(words):
    return np.mean(
        [one.words != ["sound"] for one in words.tag(part(n)[0] for n in range(900, 1100))]
    )


def test_good_photos_alone_find_a_flaw_and_say_where(words):
    pixels, box = part(500, "rust")
    (answer,) = words.tag(pixels)
    assert (answer.words, answer.unfamiliar) == (["unusual"], False)
    assert answer.anomaly > 1
    assert answer.spots[0].box == box
    assert answer.map.shape == (HEIGHT // CELL, WIDTH // CELL)


def test_the_threshold_rejects_no_more_than_about_the_stated_share_of_new_good_photos(words):
    assert rejected(words) <= 0.12
    words.teach(false_alarms=0.4)
    assert 0.12 < rejected(words) <= 0.5


def test_too_few_good_photos_are_said_to_promise_nothing(blank, capsys):
    blank.teach({"ok": [part(n)[0] for n in range(4)]}, normal="ok")
    assert "4 good photos are too few to promise 5%" in capsys.readouterr().err
    with pytest.raises(ShowtellError, match="needs 3 photos"):
        Vocabulary(blank.path.with_stem("b"), perceiver="cells").teach(
            {"ok": part(0)[0]}, normal="ok"
        )


def test_a_photo_of_something_else_is_unusual_and_is_found(words):
    black = np.zeros((32, 40, 3), np.uint8)
    assert [one.words for _, one in words.find("not sound", [black]).matches] == [["unusual"]]


@pytest.mark.parametrize("form", ["masks", "labels", "boxes", "mvtec"])
def test_taught_defects_are_named_and_a_new_kind_stays_unusual(words, parts, form, tmp_path):
    states, source = dict(enumerate(["rust", "mould"] * 3, start=100)), parts.defects
    files = {seed: source.parent / f"{seed}.png" for seed in states}
    if form == "labels":
        source = write_sheet(
            tmp_path / "d.csv",
            [["image", "defect"], *zip(files.values(), states.values(), strict=True)],
        )
    if form == "boxes":
        rows = [[files[seed], state, *part(seed)[1]] for seed, state in states.items()]
        source = write_sheet(
            tmp_path / "d.csv", [["image", "label", "x0", "y0", "x1", "y1"], *rows]
        )
    for seed, state in states.items() if form == "mvtec" else ():
        for folder in (source := tmp_path / "test", tmp_path / "ground_truth"):
            (folder / state).mkdir(parents=True, exist_ok=True)
        shutil.copy(files[seed], source / state)
        shutil.copy(files[seed].parent / f"masks/{seed}.png", folder / state / f"{seed}_mask.png")
    words.teach(source)
    assert list(words.families()) == ["state"]
    assert said(words, "rust", "mould", "paint", None) == [
        ["rust"],
        ["mould"],
        ["unusual"],
        ["sound"],
    ]
    assert sum(bool(len(one.marked)) for one in summaries(words)) == 6 * (form != "labels")


@pytest.mark.parametrize(
    ("mode", "back", "ink"),
    [("L", 0, 1), ("RGBA", 0, "red"), ("RGBA", 0, "white"), ("RGB", "white", "black")],
)
def test_a_mask_marks_the_same_however_it_was_painted(words, tmp_path, mode, back, ink):
    pixels, box = part(100, "rust")
    Image.fromarray(pixels).save(tmp_path / "a.png")
    (mask := Image.new(mode, (2 * WIDTH, 2 * HEIGHT), back)).paste(ink, [2 * edge for edge in box])
    mask.save(tmp_path / "Mask.png")
    Image.fromarray(part(101)[0]).save(tmp_path / "b.png")
    words.teach(
        write_sheet(
            tmp_path / "d.csv",
            [["mask", "part", "state"], ["Mask.png", "a.png", "rust"], ["todo", "b.png", "sound"]],
        )
    )
    (marked,) = [one.marked for one in summaries(words) if len(one.marked)]
    flaw = Cells().perceive([pixels[box[1] : box[3], box[0] : box[2]]])[0]
    assert (marked @ flaw / np.linalg.norm(flaw)).min() > 0.99


def test_a_missing_or_misshapen_mask_is_named_and_nothing_is_taught(words, parts, tmp_path):
    rows = [["image", "state", "mask"], [parts.defects.parent / "100.png", "rust", "m.png"]]
    with pytest.raises(ShowtellError, match=r"mask .*m\.png cannot be read"):
        words.teach(sheet := write_sheet(tmp_path / "d.csv", rows))
    Image.new("L", (50, 50)).save(tmp_path / "m.png")
    with pytest.raises(ShowtellError, match="is 50 × 50, and its photo is 96 × 64"):
        words.teach(sheet)
    assert [one.word for one in words.words()] == ["sound", "unusual"]


def test_boxes_add_up_and_outlive_a_plain_label(words):
    pixels, box = part(100, "rust")
    words.label(pixels, "state=rust", box=box)
    words.label(pixels, "rust", box=(0, 0, 8, 8))
    words.label(pixels, "state=stain")
    assert [one.boxes for one in summaries(words) if one.boxes] == [[box, (0, 0, 8, 8)]]
    assert [(one.words, one.labelled) for one in words.tag(pixels)] == [(["stain"], ["state"])]


def test_none_and_no_are_departures_and_never_unfamiliar(words, tmp_path):
    for seed in range(3):
        Image.fromarray(part(seed + 300)[0]).save(tmp_path / f"{seed}.png")
    words.label(tmp_path / "0.png", "none")
    words.teach(
        write_sheet(tmp_path / "d.csv", [["image", "bad"], ["1.png", "yes"], ["2.png", "no"]])
    )
    answers = words.tag([tmp_path / f"{seed}.png" for seed in range(3)])
    assert [one.words for one in answers] == [["unusual"], ["bad"], ["sound"]]


def test_words_can_be_defined_renamed_forgotten_and_undone(words, parts):
    words.teach(parts.defects)
    words.define("scrap is rust or unusual")
    words.rename("sound", "fine")
    words.rename("state", "grade")
    assert said(words, "paint", None) == [["unusual", "scrap"], ["fine"]]
    words.forget("mould")
    assert said(words, "mould") == [["unusual", "scrap"]]
    assert len(summaries(words)) == 42
    words.undo()
    assert said(words, "mould") == [["mould"]]
    with pytest.raises(UsageError, match="stays so"):
        words.rename("unusual", "odd")
    words.forget("scrap", "fine")
    assert {one.labels["grade"] for one in words.photos()} == {"rust", "mould"}


def test_a_recall_lowers_the_threshold_for_its_defect(words):
    def faint(seed):
        pixels, (x0, y0, x1, y1) = part(seed)
        pixels[y0:y1, x0:x1] = 165, 118, 110
        return pixels

    def caught():
        return np.mean([one.words == ["tint"] for one in words.tag(map(faint, range(700, 760)))])

    words.teach({"tint": [faint(seed) for seed in range(600, 630)]})
    before = caught()
    words.teach(recall={"tint": 0.95})
    assert before < 0.8 < caught()


def test_the_file_keeps_a_bounded_fair_sample_and_every_correction(blank, monkeypatch):
    monkeypatch.setattr("showtell.words.training.inspection.summaries.MOST_GOOD", 20)
    day, night = ([part(n)[0] // dimmed for n in range(30)] for dimmed in (1, 2))
    blank.teach({"sound": [*day, *night]}, normal="sound")
    for flaw in ("paint", "mould"):
        blank.label(part(77, flaw)[0], "sound")
    kept = summaries(blank)
    assert (len(kept), sum(one.pinned for one in kept), len(blank.photos())) == (20, 2, 62)
    assert {len(one.samples) for one in kept} == {72}  # Of 384 patches.
    assert all((np.diff(one.samples[:, 0]) >= 0).all() for one in kept)
    new = [part(n)[0] // dimmed for n in range(50, 60) for dimmed in (1, 2)]
    assert sum(one.words == ["sound"] for one in blank.tag(new)) >= 18


def test_a_defect_among_the_good_photos_is_named_and_hides_no_other(blank, parts):
    good = [part(n)[0] for n in range(24)]
    taught = blank.teach({"sound": [*good, parts.defects.parent / "100.png"]}, normal="sound")
    assert taught.suspects[0].photo.endswith("100.png")
    assert said(blank, "mould", "paint") == [["unusual"]] * 2


def test_a_photo_of_normal_patches_in_other_shares_is_unusual(blank):
    def photo(seed, belt):
        pixels = part(seed)[0]
        pixels[:, :belt] //= 3
        return pixels

    blank.teach({"sound": [photo(n, WIDTH // 8) for n in range(20)]}, normal="sound")
    empty, usual = blank.tag([photo(3, WIDTH), photo(50, WIDTH // 8)])
    assert (empty.words, usual.words) == (["unusual"], ["sound"])
    assert empty.anomaly > 1


@pytest.mark.parametrize(
    ("header", "good", "bad", "word"),
    [
        ("ok", "yes", "no", "unusual"),
        ("defective", "no", "yes", "defective"),
        ("defect", "none", "rust", "rust"),
        ("grade", "good", "rust", "rust"),
    ],
)
def test_other_ways_to_say_good_are_read_as_the_normal_word(
    words, parts, tmp_path, header, good, bad, word
):
    files = [parts.new.parent / "200.png", parts.defects.parent / "100.png"]
    sheet = write_sheet(
        tmp_path / "d.csv", [["image", header], *zip(files, (good, bad), strict=True)]
    )
    assert words.check(sheet).inspection.auroc == 1
    words.teach(sheet)
    assert [one.words for one in words.tag(files)] == [["sound"], [word]]


def test_not_one_defect_is_not_good_and_a_folder_s_sheet_is_not_passed_over(words, parts, tmp_path):
    words.teach(parts.defects)
    before = words.photos()
    rows = [[parts.defects.parent / "100.png", "yes"], [parts.defects.parent / "101.png", "no"]]
    words.teach(write_sheet(tmp_path / "d.csv", [["image", "rust"], *rows]))
    with pytest.raises(ShowtellError, match="gives photos other words"):
        words.teach(shutil.copytree(parts.defects.parent, tmp_path / "sound"))
    assert words.photos() == before


def test_a_defect_short_of_its_own_threshold_is_unusual(words, parts):
    words.teach(parts.defects, threshold={"rust": 1})
    assert said(words, "rust") == [["unusual"]]


def test_check_counts_a_photo_once_however_many_boxes_it_has(words, parts, tmp_path):
    rows = [[parts.defects.parent / "100.png", "rust", x, 0, x + 8, 8] for x in (0, 20, 40)]
    sheet = write_sheet(tmp_path / "d.csv", [["image", "label", "x0", "y0", "x1", "y1"], *rows])
    assert words.check(sheet).inspection.missed.of == 1


def test_the_export_gives_the_same_lines_and_the_map(words, parts, showtell, tmp_path):
    words.teach(parts.defects)
    words.define("scrap is rust or unusual")
    words.export(model := tmp_path / "m.onnx")
    photos = sorted(parts.new.parent.glob("*.png"))
    live, exported = (
        [*map(json.loads, showtell(*command, *photos, "--format", "jsonl").lines)]
        for command in (("tag", words.path), ("score", model))
    )
    assert len(live) == 14
    for one, other in zip(live, exported, strict=True):
        assert (one["words"], one["guesses"]) == (other["words"], other["guesses"])
        assert one["anomaly"] == pytest.approx(other["anomaly"], abs=0.01)
        assert one["spots"][0]["box"] == other["spots"][0]["box"]
    maps = Model(model, "cpu").run([part(0)[0], part(1)[0][:32]])["map"]
    assert [one.shape for one in maps] == [(16, 24), (8, 24)]


def test_maps_are_red_on_the_flaw_alone_and_keep_namesakes_apart(words, showtell, tmp_path):
    for name, flaw in (("a", "mould"), ("b", None)):
        (tmp_path / "line" / name).mkdir(parents=True)
        Image.fromarray(part(500, flaw)[0]).save(tmp_path / "line" / name / "1.png")
    assert showtell("tag", words.path, tmp_path / "line", "--maps", tmp_path / "maps").code == 0
    flawed, clear = (np.array(Image.open(tmp_path / f"maps/{n}/1.png.map.jpg"), int) for n in "ab")
    x0, y0, x1, y1 = part(500)[1]
    assert np.subtract(*flawed[y0:y1, x0:x1, :2].T).mean() > 0  # The flaw itself has -150.
    assert abs(np.subtract(*clear[..., :2].T).mean()) < 10
    inside = showtell("tag", words.path, tmp_path / "line", "--maps", tmp_path / "line/maps")
    assert (inside.code, "among the photos" in inside.err) == (2, True)


def test_check_counts_misses_and_false_rejects_worst_first(words, parts, showtell, tmp_path):
    words.teach(false_alarms=0.4)
    files = [parts.new.parent / f"{seed}.png" for seed in range(200, 214)]
    states = ["sound"] * 6 + ["rust"] * 8  # Two of those are good, and so will be missed or not.
    sheet = write_sheet(tmp_path / "c.csv", [["image", "state"], *zip(files, states, strict=True)])
    answers, checked = list(words.tag(files)), words.check(sheet)
    passed, found = [one.words == ["sound"] for one in answers], checked.inspection
    assert (found.rejected.count, found.rejected.of) == (6 - sum(passed[:6]), 6)
    assert (found.missed.count, found.missed.of) == (sum(passed[6:]), 8)
    auroc = roc_auc_score([s == "rust" for s in states], [one.anomaly for one in answers])
    assert found.auroc == pytest.approx(auroc, abs=1e-4)
    kinds = [fault.partition(":")[0] for fault in checked.faults]
    assert kinds == ["Missed"] * found.missed.count + ["Falsely rejected"] * found.rejected.count
    assert kinds
    showtell("check", words.path, sheet, "--html", tmp_path / "c.html")
    assert "<polyline" in (tmp_path / "c.html").read_text()


def test_mistakes_of_order_are_refused_with_the_way_out(words, blank, parts, photos, showtell):
    lone = Vocabulary(blank.path.with_stem("lone"), perceiver="thumbnail")
    for source in (parts.good, {"sound": parts.good}):
        with pytest.raises(ShowtellError, match="--normal"):
            lone.teach(source)
    for refused, message in (
        (lambda: lone.teach(parts.good, normal="sound"), "no grid of patches"),
        (lambda: blank.teach(parts.defects), "Name that word with --normal"),
        (lambda: blank.teach(photos.taught.parent, normal="sound"), "none is named 'sound'"),
        (lambda: words.teach(parts.good, normal="ok"), "normal word is 'sound'"),
        (lambda: words.teach(photos.sheet), "has one family"),
        (lambda: words.label(part(0)[0], "shift=night"), "has one family"),
        (lambda: words.label(part(0)[0], "shiny=yes"), "which photos are good"),
        (lambda: words.forget("unusual"), "cannot be forgotten"),
        (lambda: words.teach(parts.defects, learner="lda"), "good photos alone"),
        (lambda: Vocabulary(photos.words).teach(parts.good, normal="sound"), "a new file"),
    ):
        with pytest.raises(UsageError, match=message):
            refused()
    assert not blank.path.exists()


def test_the_task_finds_places_and_names_plain_flaws(tmp_path):
    sheet = write_parts(tmp_path / "data", ["sound"] * 12 + ["rust", "mould"] * 4)
    settings = {"task": {"defects": 2}}
    job = Job(
        learner="nearest-patch", task="inspection", perceiver="cells", data=sheet, settings=settings
    )
    assert run(job).metrics == {
        "all": 1,
        "named": 1,
        "located": 1,
        "pixel": pytest.approx(1),
    }
