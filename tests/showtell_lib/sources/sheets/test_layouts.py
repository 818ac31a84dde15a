"""Labels as other tools write them."""

import json
import tempfile
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core import ShowtellError
from showtell_lib.sources import NONE, ReadOptions, read_source
from tests.showtell_lib.sources.arranging import as_csv, touch

PHOTOS = 12


def as_xlsx(root, rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path := root / "labels.xlsx")
    return path


def as_json(root, *values):
    (path := root / "labels.json").write_text("\n".join(map(json.dumps, values)))
    return path


def told(source):
    return {photo.image.stem: photo.labels for photo in source.photos}


def family_layouts(root, said):
    """Each way to say that photo n has the word said[n]."""
    words, pairs = sorted(set(said)), [(f"img/p {n}.jpg", word) for n, word in enumerate(said)]
    table = [("image", "label"), *pairs]
    records = [{"file_name": name, "label": word} for name, word in pairs]

    def renamed(pattern):
        return as_csv(root, [table[0], *((pattern.format(n), w) for n, w in enumerate(said))])

    yield as_csv(root, table)
    yield as_csv(root, [["My photos"], [], *(row[::-1] for row in table)], ";", "cp1252")
    yield as_csv(root, table, "\t", "utf-16")
    yield as_csv(root, pairs)
    yield as_csv(root, [("TRAIN", f"gs://bucket/{name}", word) for name, word in pairs])
    yield as_xlsx(root, table)
    for pattern in ("p {}", "p {}.jpg", "D:\\me\\img\\p {}.jpg", "img/p%20{}.jpg"):
        yield renamed(pattern)
    yield renamed("/data/upload/3/0a1b2c3d-p_{}.jpg")
    yield renamed("/data/local-files/?d=img/p%20{}.jpg")
    yield renamed("https://example.org/img/p%20{}.jpg?token=1")
    extra = [(n % 5, n % 2 == 0, f"person {n % 2}", *pair) for n, pair in enumerate(pairs)]
    yield as_csv(root, [("fold", "is_valid", "annotator", *table[0]), *extra])
    yield as_csv(root, [table[0], *((name, [word]) for name, word in pairs)])
    yield as_csv(root, [("image", "attribute", "value"), *((n, "label", w) for n, w in pairs * 2)])
    for yes, no in [(1, 0), (1, -1), (True, False), (1.0, 0.0), ("x", "")]:
        rows = [(name, *(yes if w == word else no for w in words)) for name, word in pairs]
        yield as_csv(root, [("image", *words), *rows])
        yield as_csv(root, [("image", *(f"label_{word}" for word in words)), *rows])
    rows = [(name, *(w * (w == word) for w in words)) for name, word in pairs]
    yield as_csv(root, [("image", *words), *rows])
    yield as_json(root, *records)
    yield as_json(root, records)
    yield as_json(root, dict(pairs))
    yield as_json(root, {"labels": pairs})
    yield as_json(root, {word: [name for name, w in pairs if w == word] for word in words})
    yield as_json(root, {key: [record[key] for record in records] for key in records[0]})
    yield as_json(root, {key: dict(enumerate(r[key] for r in records)) for key in records[0]})
    results = [[{"from_name": "label", "value": {"choices": [word]}}] for word in said]
    tasks = zip(pairs, results, strict=True)
    yield as_json(
        root, [{"data": {"image": p[0]}, "annotations": [{"result": r}]} for p, r in tasks]
    )
    yield touch(root / "label", *(f"{word}/p {n}.jpg" for n, word in enumerate(said)))


def tag_layouts(root, said):
    """Each way to say that photo n has the tags said[n], and the options that it needs."""
    words, pairs = sorted(set().union(*said)), [(f"img/p {n}.jpg", t) for n, t in enumerate(said)]

    def column(spell, header="tags"):
        return as_csv(
            root, [("image", header), *((n, spell(t) if t else "none") for n, t in pairs)]
        )

    for mark in (";", ", ", "|", "\n", "、"):
        yield column(mark.join), {}
    yield column("|".join, "Finding Labels"), {}
    yield column(" / ".join, "things"), {"tags": "things", "separator": "/"}
    for spell in (str, json.dumps, tuple, lambda tags: json.dumps({"choices": tags})):
        yield column(spell, "things"), {}
    yield column(lambda tags: f"[{' '.join(map(repr, tags))}]"), {}
    yield column(lambda tags: f"c({json.dumps(tags, ensure_ascii=False)[1:-1]})"), {}
    yield as_csv(root, [("image", "tags"), *((n, w) for n, t in pairs for w in t or ["none"])]), {}
    yield as_json(root, *({"image": name, "labels": tags} for name, tags in pairs)), {}
    for yes, no in [(1, 0), (1, -1), ("yes", "no")]:
        rows = [(name, *(yes if w in tags else no for w in words)) for name, tags in pairs]
        yield as_csv(root, [("image", *words), *rows]), {"one_hot": False}
        rows = [(name, w, yes if w in tags else no) for name, tags in pairs for w in words]
        yield as_csv(root, [("image", "label", "present"), *rows]), {"one_hot": False}


WORDS = st.lists(
    st.sampled_from(["red", "crème", "guide dog", "t-shirt", "o'clock", "b2", "größe", "oval"]),
    min_size=2,
    max_size=4,
    unique=True,
)


@settings(max_examples=15)
@given(WORDS, st.data())
def test_one_family_in_every_layout_gives_the_same_labels(words, data):
    said = data.draw(st.permutations(words * 3 + data.draw(st.lists(st.sampled_from(words)))[:3]))
    with tempfile.TemporaryDirectory() as folder:
        root = touch(Path(folder), *(f"img/p {n}.jpg" for n in range(len(said))))
        for path in family_layouts(root, said):
            source = read_source(path)
            assert source.kinds == {"label": "choice"}
            assert told(source) == {f"p {n}": {"label": word} for n, word in enumerate(said)}


@settings(max_examples=15)
@given(WORDS, st.data())
def test_one_set_of_tags_in_every_layout_gives_the_same_labels(words, data):
    some = st.lists(st.sampled_from(words), unique=True)
    said = data.draw(st.permutations([words, [], *data.draw(st.lists(some, max_size=6))]))
    expected = {f"p {n}": {w: w if w in t else NONE for w in words} for n, t in enumerate(said)}
    with tempfile.TemporaryDirectory() as folder:
        root = touch(Path(folder), *(f"img/p {n}.jpg" for n in range(len(said))))
        for path, options in tag_layouts(root, said):
            assert told(read_source(path, options=ReadOptions(**options))) == expected


@pytest.fixture
def read(tmp_path):
    """Reads a sheet whose rows take the given cells in turn."""
    touch(tmp_path, *(f"{n}.jpg" for n in range(PHOTOS)))

    def read(header, *cells, **options):
        rows = (f"{n}.jpg,{cells[n % len(cells)]}\n" for n in range(PHOTOS))
        (path := tmp_path / "labels.csv").write_text(f"image,{header}\n{''.join(rows)}", "utf-8")
        return read_source(path, options=ReadOptions(**options))

    return read


@pytest.mark.parametrize("mark", [" ", "/", "+", "&", "::", ":", "\\", "#", "~", "·", " - ", "and"])
def test_a_mark_that_may_be_inside_a_tag_is_asked_about(read, mark):
    between = " and " if mark == "and" else mark
    cells = (f"big{between}red", f"red{between}old", "old")
    separator = "space" if mark == " " else mark
    with pytest.raises(ShowtellError, match=r"row 2: .* could be one tag or 2") as caught:
        read("tags", *cells)
    assert f"--separator {separator.strip()} or" in " ".join(
        str(caught.value).replace("'", "").split()
    )
    assert list(read("tags", *cells, separator=separator).kinds) == ["big", "old", "red"]
    assert list(read("tags", *cells, separator="none").kinds) == sorted(cells)


def test_a_tag_made_of_other_tags_is_pointed_out(read):
    source = read("tags", '"big, red and old"', '"red, old"', "none")
    assert "'red and old' is read as one tag" in source.warnings[0]


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("kfold", "0 1 2"),
        ("Fold #", "1 2 3"),
        ("cv_split", "0 1 2"),
        ("split_v2", "tr te te"),
        ("subset", "Train Val Val"),
        ("where", "train test test"),
        ("is_train", "1 0 0"),
        ("test", "True False False"),
        ("labeled_by", "ann bob bob"),
        ("Annotator 1", "ann bob bob"),
        ("owner", "ann@example.org bob@example.org bob@example.org"),
        ("Date taken", "2024-01-02 2024-01-03 2024-01-03"),
        ("label_encoded", "0 1 2"),
        ("patientId", "p1 p2 p2"),
        ("Unnamed: 0.1", "1 2 3"),
        ("confidence", "0.5 0.9 0.9"),
    ],
)
def test_a_column_about_the_labelling_is_left_out_unless_it_is_asked_for(read, header, cells):
    rows = [f"{word},{cell}" for word, cell in zip("abb", cells.split(), strict=True)]
    source = read(f"kind,{header}", *rows)
    assert list(source.kinds) == ["kind"]
    assert f"left out the column {header.lower()!r}" in source.warnings[0]
    assert list(read(f"kind,{header}", *rows, columns=header).kinds) == [header.lower()]


@pytest.mark.parametrize(
    ("header", "cells", "kinds"),
    [
        ("fold", ["flat", "creased"], {"fold": "choice"}),
        ("axis", ["x", "y"], {"axis": "choice"}),
        ("class_id", ["3", "4"], {"class_id": "choice"}),
        ("car,bus,train", ["1,1,0", "0,1,1"], dict.fromkeys(["car", "bus", "train"], "yes/no")),
        ("kind,cat,dog", ["a,0.9,0.1", "b,0.2,0.8"], {"kind": "choice"}),
        ("labels", ['"c(""a"", ""b"")"', "a", "character(0)"], {"a": "tag", "b": "tag"}),
    ],
)
def test_a_column_is_told_from_one_that_it_resembles(read, header, cells, kinds):
    assert read(header, *cells).kinds == kinds


def test_cells_that_may_mean_unlabelled_are_counted_and_can_be_words(read):
    assert "'na' (4)" in read("region", "eu", "NA", "asia").warnings[0]
    assert read("region", "eu", "NA", "asia", missing="").words("region") == ["asia", "eu", "na"]


def test_numbers_that_a_program_wrote_are_plain_words(read):
    assert read("count", "3e+00", "2.0", "3").words("count") == ["2", "3"]


@pytest.mark.parametrize(
    ("header", "cells", "message"),
    [
        ("things", ["oval;red", "oval"], "--tags things"),
        ("labels", ["a b", "b c", "a c"], "--separator space"),
        ("a,b", ["1,0", "0,-1", "-1,1"], "--missing=-1"),
        ("label 1,label 2", ["a,b", "b,c"], "--tags for each"),
        ("colour,shape", ["a,c", "b,d\nimage,shape,colour"], "row 4: a second table"),
    ],
)
def test_two_possible_readings_are_asked_about(read, header, cells, message):
    with pytest.raises(ShowtellError, match=message):
        read(header, *cells)


def test_two_peoples_views_of_a_photo_stay_apart(tmp_path):
    rows = [("image", "annotator", "tags"), ("a.jpg", "ann", "red"), ("a.jpg", "bob", "old")]
    source = read_source(as_csv(touch(tmp_path, "a.jpg"), rows))
    assert [photo.labels["red"] for photo in source.photos] == ["red", NONE]


def test_a_markdown_table_is_read_past_its_rule(tmp_path):
    (path := touch(tmp_path, "a.jpg") / "a.md").write_text("|image|kind|\n|---|:-:|\n|a.jpg|red|")
    assert told(read_source(path)) == {"a": {"kind": "red"}}


@pytest.mark.parametrize("slip", ["dark red.", "Dark-Red", "dark_red", "“dark red”"])
def test_a_slip_of_punctuation_joins_the_usual_spelling_and_says_so(read, slip):
    cells = ("dark red", "dark red", slip, "c", "c+", "1-2", "1 2x")
    source = read("kind", *cells)
    assert source.words("kind") == ["1 2x", "1-2", "c", "c+", "dark red"]
    assert f"{slip.lower()!r} is read as 'dark red'" in source.warnings[0]
    assert slip.lower() in read("kind", *cells, choice="kind").words("kind")


def test_a_lone_tag_of_two_words_stays_whole_with_a_warning(read):
    source = read("tags", "sale", "big sale", "outdoor")
    assert list(source.kinds) == ["big sale", "outdoor", "sale"]
    assert "--separator space" in source.warnings[0]


@pytest.mark.parametrize("between", ["\n", "\r", " "])
def test_json_records_keep_their_own_labels_whatever_parts_them(tmp_path, between):
    records = [{"image": "a.jpg", "kind": "red"}, {"image": "b.jpg", "kind": "old"}]
    path = touch(tmp_path, "a.jpg", "b.jpg") / "labels.jsonl"
    path.write_bytes(between.join(map(json.dumps, records)).encode())
    assert told(read_source(path)) == {"a": {"kind": "red"}, "b": {"kind": "old"}}
