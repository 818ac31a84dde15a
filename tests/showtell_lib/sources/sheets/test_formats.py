import csv
import io
import zipfile
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from core import ShowtellError
from showtell_lib.sources import NONE, ReadOptions, read_source, text
from showtell_lib.sources.sheets import cells, xlsx_files
from tests.showtell_lib.sources.arranging import touch

CLEAN = "image,colour,sale\nimg/a.jpg,red,yes\nimg/b.jpg,crème,no\nimg/c.jpg,red,\n"
EXPECTED = [
    ("a.jpg", {"colour": "red", "sale": "sale"}),
    ("b.jpg", {"colour": "crème", "sale": NONE}),
    ("c.jpg", {"colour": "red"}),
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sheets")
    (folder / "img").mkdir()
    for name in "abc":
        (folder / "img" / f"{name}.jpg").touch()
    return folder


def read(folder, content, *arguments, **keywords):
    (path := folder / "labels.csv").write_bytes(
        content.encode() if isinstance(content, str) else content
    )
    return read_source(path, *arguments, **keywords)


def told(source):
    assert all(photo.image.is_file() for photo in source.photos)
    return [(photo.image.name, photo.labels) for photo in source.photos]


def with_column(header, *values):
    return "".join(
        f"{v},{line}\n" for v, line in zip([header, *values], CLEAN.split(), strict=True)
    )


def workbook(*tabs):
    book = openpyxl.Workbook()
    for rows in tabs:
        tab = book.create_sheet()
        for row in rows:
            tab.append(row)
    book.save(content := io.BytesIO())
    return content.getvalue()


VARIANTS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "a delimiter hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "a BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-16 without a BOM": CLEAN.encode("utf-16-be"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "UTF-32": CLEAN.encode("utf-32"),
    "an end-of-file byte": CLEAN.encode() + b"\x1a",
    "zeros at the end": CLEAN.encode() + bytes(512),
    "UTF-16 and zeros": CLEAN.encode("utf-16-le") + bytes(512),
    "old Mac lines": CLEAN.replace("\n", "\r"),
    "a title": "My cards, March\n\n" + CLEAN,
    "blank rows": CLEAN.replace("\n", "\n,,\n\n"),
    "spaces": CLEAN.replace(",", " ,\xa0 "),
    "capitals": CLEAN.upper(),
    "decomposed accents": CLEAN.replace("è", "e\u0300"),
    "backslashes": CLEAN.replace("/", "\\"),
    "another computer's paths": CLEAN.replace("img/", "C:\\Users\\me\\img\\"),
    "an id column": with_column("ID", 1, 2, 2),
    "an unnamed index": with_column("", 0, 1, 2),
    "a notes column": with_column("My notes", "blurry", "", '"see a.jpg, too"'),
    "a column of unique values": with_column("sku", "k1", "k2", "k3"),
    "a repeated header": CLEAN.replace("img/c", "image,colour,sale\nimg/c"),
    "a footer": CLEAN + "Exported on Monday\n",
    "trailing delimiters": CLEAN.replace("\n", ",,\n"),
    "a workbook": workbook([["Read me"]], [["Cards"], [], *csv.reader(io.StringIO(CLEAN))]),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_sheet_as_people_save_it_gives_the_clean_result(folder, variant):
    source = read(folder, VARIANTS[variant])
    assert source.kinds == {"colour": "choice", "sale": "yes/no"}
    assert told(source) == EXPECTED


def test_absolute_paths_are_read(folder):
    assert told(read(folder, CLEAN.replace("img/", f"{folder}/img/"))) == EXPECTED


def test_a_missing_photo_is_not_swapped_for_a_namesake(folder, tmp_path):
    (tmp_path / "img").mkdir()
    (photo,) = read(folder, f"image,colour\n{tmp_path}/img/a.jpg,red\n").photos
    assert (photo.place, photo.image.reason) == ("row 2", "no such file or folder")


def test_tags_are_independent_words_and_an_empty_cell_says_nothing(folder):
    sheet = "tags,image\nsale; Outdoor,img/a.jpg\nnone,img/b.jpg\n,img/c.jpg\n"
    assert told(read(folder, sheet)) == [
        ("a.jpg", {"outdoor": "outdoor", "sale": "sale"}),
        ("b.jpg", {"outdoor": NONE, "sale": NONE}),
    ]


def test_a_workbooks_numbers_and_truths_are_words(folder):
    rows = [["image", "count", "sale"], ["img/a.jpg", 2.0, True], ["img/b.jpg", 2, False]]
    assert told(read(folder, workbook(rows))) == [
        ("a.jpg", {"count": "2", "sale": "sale"}),
        ("b.jpg", {"count": "2", "sale": NONE}),
    ]


def test_a_decimal_comma_does_not_part_words(folder):
    sheet = "image;litres\nimg/a.jpg;1\nimg/b.jpg;1,5\nimg/c.jpg;1\n"
    assert read(folder, sheet).words("litres") == ["1", "1,5"]


def test_a_known_family_is_not_taken_for_ids_or_for_yes_and_no(folder):
    sheet = "image,count,shape\nimg/a.jpg,0,oval\nimg/b.jpg,1,star\nimg/c.jpg,1,ring\n"
    source = read(folder, sheet, None, {"count": "choice", "shape": "choice"})
    assert source.photos[0].labels == {"count": "0", "shape": "oval"}


def test_a_family_picks_one_column_or_names_the_only_one(folder):
    assert read(folder, CLEAN, "Sale").kinds == {"sale": "yes/no"}
    assert read(folder, "image,label\nimg/a.jpg,red\n", "colour").kinds == {"colour": "choice"}
    with pytest.raises(ShowtellError, match="Did you mean 'colour'"):
        read(folder, CLEAN, "color")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("name,colour\nanna,red\n", "no column of image paths"),
        ("image\nimg/a.jpg\n", "only one column"),
        ("image,colour\nimg/a.jpg,\n", "labels no photos"),
        (CLEAN.split("\n", 1)[1], "row 1: .* no header"),
        (CLEAN.replace("sale", "Colour"), "row 1: two columns are named 'colour'"),
        (CLEAN.replace(",no", ",maybe"), "row 3: 'sale' is a yes/no column.*'maybe'"),
        (CLEAN.replace("crème", "dark, red"), "row 3: 'no' is in column 4"),
        (CLEAN.replace("crème", '"crème'), "row 3: a quotation mark"),
        (CLEAN.replace("crème,no\nimg/c.jpg,red", '"crème,no\nimg/c.jpg,red"'), "row 3: .*quot"),
        (CLEAN.replace("crème", "red; blue"), "row 3: 'red; blue' is several words.*'tags'"),
        (CLEAN.replace("crème", "#REF!"), "row 3: .* the error #REF!"),
        (CLEAN.replace("crème", "x" * 101), "row 3: .* 101 characters"),
        (b"\xd0\xcf\x11\xe0\x00\x01 an old Excel file", "not a CSV, TSV or XLSX"),
        (b"PK\x03\x04 cut short", "not a CSV, TSV or XLSX"),
    ],
)
def test_what_cannot_be_read_is_named_with_its_row(folder, content, message):
    with pytest.raises(ShowtellError, match=message):
        read(folder, content)


@pytest.mark.parametrize(
    ("module", "limit", "most"),
    [(text, "MOST_MEGABYTES", 0), (cells, "MOST_ROWS", 2), (cells, "MOST_COLUMNS", 2)],
)
def test_a_sheet_past_a_limit_is_refused(folder, monkeypatch, module, limit, most):
    monkeypatch.setattr(module, limit, most)
    with pytest.raises(ShowtellError, match="the limit is"):
        read(folder, CLEAN)


def test_a_workbook_is_measured_before_it_is_unpacked(folder, monkeypatch):
    monkeypatch.setattr(xlsx_files, "MOST_UNPACKED_MEGABYTES", 1)
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 3_000_000)
    with pytest.raises(ShowtellError, match="unpacks to 3 MB"):
        read(folder, content.getvalue())


@given(
    word=st.from_regex(r"[=+@'a-fé绿][a-fé绿,;|\"]{0,6}[a-f]", fullmatch=True),
    delimiter=st.sampled_from(",;\t"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"]),
    image_first=st.booleans(),
)
def test_any_word_that_is_written_is_read_back(folder, word, delimiter, encoding, image_first):
    rows = [["image", "kind"], *([f"img/{name}.jpg", cells.guarded(word)] for name in "abc")]
    writer = csv.writer(saved := io.StringIO(), delimiter=delimiter)
    writer.writerows(row if image_first else row[::-1] for row in rows)
    source = read(folder, saved.getvalue().encode(encoding), options=ReadOptions(choice="kind"))
    assert told(source) == [(f"{name}.jpg", {"kind": word}) for name in "abc"]


@given(st.integers(0, len(CLEAN)), st.binary(max_size=6) | st.text('",;\n/\\~', max_size=4))
def test_a_damaged_sheet_gives_labels_or_a_message(folder, at, damage):
    damage = damage.encode() if isinstance(damage, str) else damage
    try:
        source = read(folder, CLEAN.encode()[:at] + damage + CLEAN.encode()[at:])
    except ShowtellError as error:
        message = str(error)
    else:
        assert all(isinstance(photo.image, Path | ShowtellError) for photo in source.photos)
        return
    assert "labels.csv" in message


@pytest.mark.parametrize("start", [b"", b"\xef\xbb\xbf"])
def test_a_sheet_that_mixes_encodings_is_refused_by_row(tmp_path, start):
    rows = ["image,cake\r\na.jpg,crème\r\n".encode(), "b.jpg,pavé\r\n".encode("cp1252")]
    (path := touch(tmp_path, "a.jpg", "b.jpg") / "s.csv").write_bytes(start + b"".join(rows))
    with pytest.raises(ShowtellError, match="row 3: this is not UTF-8, though row 2 is"):
        read_source(path)
    path.write_bytes("image,part\na.jpg,der „Fuß“ links\nb.jpg,pavé\n".encode("cp1252"))
    assert read_source(path).words("part") == ["der „fuß“ links", "pavé"]
