import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core import Progress, ShowtellError
from showtell_lib.sources import NONE, SURENESS, as_word, read_source
from showtell_lib.sources.labels import SAYS_NONE
from showtell_lib.sources.sheets.writing import write_sheet

ODD_WORDS = [
    *("1", "1.0", "007", "1e+00", "1,5", "-1", "0", "yes", "no", "true", "x", "na", "?", "-"),
    *("a;b", "a, b", "a|b|c", "[a]", "['a', 'b']", "{}", '{"a": 1}', '"a"', "'a", "a b", "a:b"),
    *("=a", "'=a", '="a"', "@a", "#ref!", "#n/a", "_x0041_", "_x005f_", "1-2", "total", "\\n"),
    *("a.jpg", "b.png", "image", "photo", "file", "sureness", "tags", "id", "label", "annotator"),
    *("train", "x0", "y0", "bbox", "unlabelled", "value", "attribute", "2024-01-02 10:00"),
]
ODD_NAMES = [
    *(" a.jpg", "a.jpg ", "a\nb.jpg", "a\rb.jpg", "\udce9.jpg", "a\\b.jpg", "a%20b.jpg", "a b.jpg"),
    *("=a.jpg", "'=a.jpg", "#a.jpg", "~/a.jpg", 'a"b.jpg', "a,b;c.jpg", "file:a.jpg", "c:/a.jpg"),
    *("A.JPG", "a.jpg", "é.jpg", "e\u0301.jpg", "a", "image", "total", "1", "1.0", "_x0041_.jpg"),
    *("a.jpg\nb.jpg", "a\u00a0.jpg", "x/a.jpg", "gs:/b/a.jpg", "a.txt", "a?b.jpg", "_x005F_.jpg"),
]


def word_or_nothing(text):
    try:
        word = as_word(text, "")
    except ShowtellError:
        return None
    return None if word in SAYS_NONE else word


WORDS = st.sampled_from(ODD_WORDS) | st.text(max_size=5).map(word_or_nothing).filter(bool)
FAMILIES = st.dictionaries(
    WORDS,
    st.sampled_from(["yes/no", "tag"]) | st.lists(WORDS, min_size=1, max_size=3),
    min_size=1,
    max_size=4,
)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse some of the names")
@settings(max_examples=150)
@given(
    FAMILIES,
    st.lists(st.sampled_from(ODD_NAMES), min_size=1, max_size=4, unique=True),
    st.sampled_from(["r.csv", "r.tsv", "r.xlsx", "out/r.csv"]),
    st.data(),
)
def test_a_written_sheet_is_read_back_whatever_the_words_and_names(families, names, sheet, data):
    kinds = {name: "choice" if isinstance(f, list) else f for name, f in families.items()}
    words = {name: f if isinstance(f, list) else [name] for name, f in families.items()}
    with tempfile.TemporaryDirectory() as folder:
        root, said, rows = Path(folder).resolve(), {}, []
        (root / "out").mkdir()
        for photo in (root / name for name in names):
            photo.parent.mkdir(parents=True, exist_ok=True)
            photo.touch()
            labels = {n: data.draw(st.sampled_from([*words[n], NONE, None])) for n in kinds}
            cells = [
                "" if w is None else w or "none" if kinds[n] == "choice" else "yes" if w else "no"
                for n, w in labels.items()
            ]
            rows.append([photo, *cells, 0.5])
            said[photo] = {name: word for name, word in labels.items() if word is not None}
        if not (said := {photo: labels for photo, labels in said.items() if labels}):
            return
        write_sheet(["image", *kinds, SURENESS], rows, root / sheet, Progress())
        source = read_source(root / sheet, None, kinds, known_words=words)
        assert {photo.image.resolve(): photo.labels for photo in source.photos} == said
        assert source.warnings == []


FILL = """
import resource, sys
from pathlib import Path
from core import Progress, ShowtellError
from showtell_lib.sources.sheets.writing import write_sheet
import openpyxl
sheet, rows = Path(sys.argv[1]), [[f"{n}.jpg", "red"] for n in range(int(sys.argv[2]))]
resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))
try:
    write_sheet(["image", "colour"], rows, sheet, Progress())
except ShowtellError as error:
    print(error)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX limits")
@pytest.mark.parametrize(
    ("name", "rows"), [("r.csv", 900), ("r.xlsx", 1), ("r.xlsx", 30), ("r.xlsx", 900)]
)
def test_with_no_room_the_earlier_sheet_stays_and_there_is_one_message(tmp_path, name, rows):
    (sheet := tmp_path / name).write_bytes(b"mine" * 2000)
    command = [sys.executable, "-c", FILL, sheet, str(rows)]
    ran = subprocess.run(command, capture_output=True, text=True)
    assert (ran.stdout.startswith(f"Cannot write {sheet}"), ran.stderr) == (True, "")
    assert [(one, one.read_bytes()) for one in tmp_path.iterdir()] == [(sheet, b"mine" * 2000)]
