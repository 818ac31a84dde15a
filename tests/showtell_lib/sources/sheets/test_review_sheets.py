"""What is read from a review sheet, once a person and a spreadsheet have been at it."""

import csv

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from core import Progress
from showtell_lib.sources import NONE, read_source
from showtell_lib.sources.sheets.writing import write_review

KNOWN = {"kind": "choice", "sale": "yes/no"}
WORDS = ["rose", "tulip", "007", "1-2", "na", "=a&b#1", "é, b"]


def written(folder, guesses, sample=False):
    """The sheet's rows, under its header."""
    rows = [[folder / f"{n}.jpg", *cells, 0.5] for n, cells in enumerate(guesses)]
    for photo, *_ in rows:
        photo.touch()
    (sheet := folder / "review.csv").unlink(missing_ok=True)
    write_review(["image", *KNOWN, "sureness"], rows, [], sheet, Progress(), sample=sample)
    with sheet.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def read_back(folder, table, delimiter=","):
    with (folder / "back.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(table)
    return read_source(folder / "back.csv", None, KNOWN, known_words={"kind": WORDS})


def labels(source):
    return {int(photo.image.stem): photo.labels for photo in source.photos}


@pytest.mark.parametrize(
    ("guessed", "left", "taught", "right"),
    [
        (["rose", "no"], ["rose", "no", ""], None, None),
        (["rose", "no"], ["Rose ", "FALSE", ""], None, None),
        (["rose", "no"], ["rose.", "no", "x"], {"kind": "rose", "sale": NONE}, True),
        (["007", "no"], ["7", "no", ""], None, None),
        (["1-2", "no"], ["02-Jan", "no", ""], None, None),
        (["1-2", "no"], ["1/2/2026", "no", "x"], {"kind": "1-2", "sale": NONE}, True),
        (["1-2", "no"], ["3-4", "no", ""], {"kind": "3-4"}, False),
        (["rose", "no"], ["rose", "no", "✓"], {"kind": "rose", "sale": NONE}, True),
        (["rose", "no"], ["rose", "no", "FALSE"], None, None),
        (["rose", "no"], ["rose", "no", "wrong"], None, None),
        (["rose", "yes"], ["tulip", "yes", ""], {"kind": "tulip"}, False),
        (["rose", "yes"], ["na", "yes", ""], {"kind": "na"}, False),
        (["rose", "yes"], ["", "", ""], {"kind": NONE, "sale": NONE}, False),
        (["rose", "no"], ["?", "", ""], None, None),
        (["rose", "no"], ["?", "y", "x"], {"sale": "sale"}, False),
        (["", ""], ["", "", ""], None, None),
        (["", ""], ["", "", "x"], {"kind": NONE}, True),
        (["", ""], ["rose", "", ""], {"kind": "rose"}, False),
    ],
)
def test_only_a_changed_or_marked_cell_is_a_label(tmp_path, guessed, left, taught, right):
    header, row = written(tmp_path, [guessed], sample=True)
    row[1:4] = left
    source = read_back(tmp_path, [header, row])
    assert (labels(source).get(0), source.sample) == (taught, [right])


@pytest.mark.parametrize("gone", ["as guessed", "sureness", "checked (x)", "sale"])
def test_deleting_a_column_makes_no_guess_a_label(tmp_path, gone):
    table = written(tmp_path, [["rose", "no"], ["rose", "no"]])
    table[2][1], table[2][3] = "tulip", "x"
    at = table[0].index(gone)
    read = labels(read_back(tmp_path, [row[:at] + row[at + 1 :] for row in table]))
    assert {number: said["kind"] for number, said in read.items()} == {1: "tulip"}


def test_a_renamed_column_a_note_and_an_added_row_make_no_guess_a_label(tmp_path):
    header, first, second = written(tmp_path, [["rose", "no"], ["rose", "no"]])
    header[1], second[1] = "flower", "tulip"
    (tmp_path / "7.jpg").touch()
    table = [["My review"], [*header, "notes"], [*first, "blurred"], second, ["7.jpg", "rose"]]
    assert labels(read_back(tmp_path, table)) == {1: {"flower": "tulip"}, 7: {"flower": "rose"}}


ACTS = st.sampled_from(["leave", "mark", "empty", "correct", "delete"])


@settings(max_examples=60, derandomize=True, suppress_health_check=list(HealthCheck), deadline=None)
@given(st.lists(st.tuples(st.sampled_from(WORDS), ACTS), min_size=1, max_size=8), st.data())
def test_the_order_of_rows_and_columns_does_not_matter(tmp_path, rows, data):
    header, *body = written(tmp_path, [[word, ""] for word, _ in rows])
    expected, kept = {}, []
    for number, ((word, act), row) in enumerate(zip(rows, body, strict=True)):
        if act == "mark":
            row[3], expected[number] = "x", {"kind": word}
        elif act in ("empty", "correct"):
            row[1] = "lily" if act == "correct" else NONE
            expected[number] = {"kind": row[1]}
        kept += [row] * (act != "delete" or not number)
    columns = data.draw(st.permutations(range(len(header))))
    table = [[row[at] for at in columns] for row in (header, *data.draw(st.permutations(kept)))]
    assert labels(read_back(tmp_path, table, data.draw(st.sampled_from(",;\t")))) == expected
