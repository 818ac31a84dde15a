"""From `review` to `teach`, by way of what people do to a sheet."""

import csv
import shutil

import numpy as np
import openpyxl
import pytest
from PIL import Image

from core import Progress, UsageError
from showtell import Vocabulary
from showtell.words.inference.estimate import estimate
from showtell.words.inference.review import order
from showtell_lib.sources import ReadOptions
from tests.showtell.swatches import COLOURS, night, swatch, write_sheet, write_swatches

MARK, ALL = "checked (x)", ReadOptions(all_checked=True)


@pytest.fixture
def told(tmp_path):
    words = Vocabulary(tmp_path / "told.words", perceiver="captioned")
    words.tell(*COLOURS, of="colour")
    return words


def rows_of(sheet):
    with sheet.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def save(sheet, rows):
    return write_sheet(sheet, [list(rows[0]), *(row.values() for row in rows)])


def test_a_batch_is_short_and_teaches_nothing_untouched(showtell, told, photos, tmp_path):
    sheet = tmp_path / "check.csv"
    assert showtell("review", told.path, photos.taught, "-o", sheet).code == 0
    assert len(rows_of(sheet)) == 25
    ran = showtell("teach", told.path, sheet)
    assert (ran.code, told.photos()) == (0, [])
    assert "left out: 25" in ran.err
    assert "No row" in showtell("check", told.path, sheet).err


def test_an_emptied_guess_teaches_none_and_an_unseen_one_nothing(told, photos, tmp_path):
    told.review(photos.new, sheet := tmp_path / "check.csv")
    rows = sorted(rows_of(sheet), key=lambda row: row["image"])
    rows[0]["colour"], rows[2]["colour"], rows[4][MARK] = "", "teal", "X"
    told.teach(save(sheet, rows[:5]))
    assert [(one.path.split("/")[-1], one.labels["colour"]) for one in told.photos()] == [
        ("blue-left-100.png", "none"),
        ("green-left-100.png", "teal"),
        ("red-left-100.png", "red"),
    ]


def test_accepted_guesses_give_no_figure_even_after_a_renaming(showtell, told, photos, tmp_path):
    told.review(photos.taught, sheet := tmp_path / "check.csv", top=30)
    ran = showtell("teach", told.path, sheet, "--all-checked")
    assert len(told.photos()) == 30
    assert "1.00" not in ran.out
    assert "count in no figure" in ran.out
    told.rename("red", "scarlet")
    told.rename("colour", "hue")
    assert {(one.quality.f1, one.family_quality.reviewed) for one in told.words()} == {(None, 30)}


def test_accepted_guesses_leave_the_figures_to_the_other_labels(words, tmp_path):
    folder = write_swatches(tmp_path / "more", range(50, 53)).parent
    words.review(folder, sheet := tmp_path / "check.csv")
    whole = words.teach(sheet, read=ALL).words[-1].family_quality
    assert (whole.measured, whole.reviewed) == (30, 18)


def test_a_sheet_of_release_2_teaches_every_filled_cell(told, photos, tmp_path):
    files = sorted(photos.taught.glob("*-left-*.png"))
    rows = [[file, file.name.split("-")[0], "0.900"] for file in files]
    rows[0][1] = ""
    taught = told.teach(write_sheet(tmp_path / "old.csv", [["image", "colour", "sureness"], *rows]))
    assert [(one.quality.examples, one.quality.f1) for one in taught.words] == [
        (4, None),
        (5, None),
        (5, None),
    ]


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx"])
def test_copies_share_a_row_and_any_name_is_taught_back(words, photos, tmp_path, suffix):
    folder = shutil.copytree(photos.new, tmp_path / "inbox")
    mixed = np.mean([swatch("red", "left", 1), swatch("red", "right", 1)], axis=0)
    Image.fromarray(mixed.astype(np.uint8)).save(folder / "=mixed.png")
    shutil.copy(folder / "red-left-100.png", folder / "the same.png")
    words.teach(strictness=0)
    rows = words.review(folder, sheet := folder / f"review{suffix}").rows
    assert len(rows) == 7
    assert min(rows, key=lambda row: row[-1])[0] == folder / "=mixed.png"
    words.teach(sheet, read=ALL)
    assert sum(known.quality.examples for known in words.words()) == 2 * 37


def test_a_workbook_has_each_photo_in_its_row_and_can_be_corrected(told, photos, tmp_path):
    told.review(photos.new, sheet := tmp_path / "check.xlsx")
    tab = (book := openpyxl.load_workbook(sheet)).active
    assert len(tab._images) == 6
    for picture in tab._images:
        start, end = picture.anchor._from, picture.anchor.to
        assert (start.col, start.row) == (end.col, end.row)
        colour = tab.cell(start.row + 1, 1).value.split("/")[-1].split("-")[0]
        shown = np.asarray(Image.open(picture.ref)).mean(axis=(0, 1))
        assert shown.argmax() == np.argmax(COLOURS[colour])
    assert [cell.value for cell in book["words"][1]] == ["blue", "green", "red", "none"]
    tab["B2"] = None
    book.save(sheet)
    told.teach(sheet)
    assert [one.labels for one in told.photos()] == [{"colour": "none"}]


def test_strangers_and_every_word_have_their_turn(words, photos, tmp_path):
    folder = write_swatches(tmp_path / "more", range(50, 55)).parent
    night("top", 0).save(folder / "zz.png")
    rows = words.review([photos.taught, folder], top=6).rows
    assert rows[0][:3] == [folder / "zz.png", "", ""]
    assert {cell for row in rows[1:] for cell in row[1:3]} == {*COLOURS, "left", "right"}
    assert {row[0].parent for row in rows} == {folder}


def test_the_word_with_the_fewest_labels_goes_first(words, photos):
    words.unlabel(photos.taught / "red-left-0.png")
    guesses = [["blue"], ["blue"], ["red"], [], ["red"], ["red"]]
    turns = list(order(guesses, words.families()))
    assert sorted(turns) == [*range(6)]
    assert [guesses[at] for at in turns] == [[], ["red"], ["blue"], ["red"], ["blue"], ["red"]]


def test_a_sample_gives_the_accuracy_however_it_is_sorted(showtell, told, photos, tmp_path):
    sheet = tmp_path / "sample.csv"
    assert showtell("review", told.path, photos.taught, "-o", sheet, "--random", 20).code == 0
    rows = rows_of(sheet)
    rows[1]["colour"] = rows[6]["colour"] = "teal"
    assert "gives no accuracy yet" in showtell("teach", told.path, save(sheet, rows)).err
    for row in rows[:10]:
        row[MARK] = "x"
    save(sheet, sorted(rows, key=lambda row: row["image"]))
    # Clopper and Pearson's table has 0.444 to 0.975 for 8 of 10.
    for verb in ("check", "teach"):
        assert "80% (95% interval 44% to 98%), from 10 " in showtell(verb, told.path, sheet).out


def test_each_sample_is_new_unless_seeded_and_has_no_labelled_photo(words, photos, tmp_path):
    folder = write_swatches(tmp_path / "more", range(50, 55)).parent

    def drawn(**seed):
        return [row[0] for row in words.review([photos.taught, folder], random=12, **seed).rows]

    assert drawn(seed=1) == drawn(seed=1) != drawn() != drawn()
    assert {photo.parent for photo in drawn()} == {folder}
    with pytest.raises(UsageError, match="no guess to measure"):
        words.review(photos.taught, random=5)


@pytest.mark.parametrize("asked", [{"random": 0}, {"random": 5, "top": 5}, {"seed": 1}])
def test_a_sample_that_makes_no_sense_is_refused(words, photos, asked):
    with pytest.raises(UsageError):
        words.review(photos.new, **asked)


@pytest.mark.parametrize("accuracy", [0.3, 0.65, 0.97])
@pytest.mark.parametrize("habit", ["checks all", "stops at the third mistake", "skips mistakes"])
def test_the_interval_covers_the_truth_whatever_the_habit(accuracy, habit):
    covered = []
    for right in np.random.default_rng(0).random((100, 40)) < accuracy:
        mistakes, sample = np.cumsum(~right), right.tolist()
        if habit == "stops at the third mistake":
            sample = sample[: max(np.searchsorted(mistakes, 3) + 1, 5)]
        elif habit == "skips mistakes":
            sample = [
                one or (None if n % 4 == 0 else one)
                for one, n in zip(sample, mistakes, strict=True)
            ]
        if found := estimate(sample, Progress()):
            covered.append(found.low <= accuracy <= found.high)
    assert len(covered) >= 50
    assert np.mean(covered) >= 0.9


@pytest.mark.parametrize(
    ("word", "like"),
    [("gren", "green"), ("bleu", "blue"), ("reds", "red"), ("greenn.", "green"), ("tan", None)],
)
def test_a_new_word_that_is_much_like_a_known_one_is_pointed_out(
    showtell, told, photos, word, like
):
    for command in (["tell", word], ["label", photos.new / "red-left-100.png", f"colour={word}"]):
        said = showtell(command[0], told.path, *command[1:]).err
        assert f"much like {like!r}" in said if like else "much like" not in said
        told.undo()


def test_words_that_come_together_or_are_of_a_series_are_no_slips(showtell, told):
    for said in (["shirt", "skirt", "type 1", "grade a"], ["type 2", "grade b"]):
        assert "much like" not in showtell("tell", told.path, *said, "--family", "other").err
