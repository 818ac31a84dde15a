"""`sort` and `tag --xmp`, which must never harm a photo or what is beside it."""

import shutil
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from showtell.words.outputs.folders import folder_name
from tests.showtell.swatches import night, swatch

DC, LR = "{http://purl.org/dc/elements/1.1/}", "{http://ns.adobe.com/lightroom/1.0/}"
DIGIKAM = "{http://www.digikam.org/ns/1.0/}"


@pytest.fixture
def inbox(tmp_path):
    for name, picture in [
        ("a/x.png", swatch("red", "left", 60)),
        ("b/x.png", swatch("red", "right", 60)),
        ("dark.png", night("top", 0)),
    ]:
        (path := tmp_path / "inbox" / name).parent.mkdir(parents=True, exist_ok=True)
        picture.save(path)
    return tmp_path / "inbox"


def tree(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def test_sort_copies_into_a_folder_for_each_word_and_overwrites_nothing(showtell, words, inbox):
    before, out = tree(inbox), inbox / "sorted"
    (out / "left").mkdir(parents=True)
    (out / "left/x.png").write_bytes(b"mine")
    assert showtell("sort", words.path, inbox, "-o", out).code == 0
    left, right = before["a/x.png"], before["b/x.png"]
    expected = {"red/x.png": left, "red/x-2.png": right, "right/x.png": right}
    expected |= {"left/x.png": b"mine", "left/x-2.png": left, "none/dark.png": before["dark.png"]}
    assert tree(out) == expected
    assert "there already" in showtell("sort", words.path, inbox, "-o", out).err
    assert tree(out) == expected
    assert before.items() <= tree(inbox).items()


def test_sort_links_by_one_family_and_stays_inside_its_folder(words, inbox, tmp_path):
    words.rename("red", "../../up")
    written = words.sort(inbox, tmp_path / "out", family="Colour", link=True)
    assert {path.parent.name for path in written.files} == {"%2E.%2F..%2Fup", "none"}
    assert all(path.resolve().is_relative_to(inbox) for path in written.files)
    assert len(tree(tmp_path / "out")) == 3


def test_sort_does_not_follow_a_link_out_of_its_folder(showtell, words, inbox, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/red").symlink_to(inbox / "b")
    assert "leads out" in showtell("sort", words.path, inbox, "-o", tmp_path / "out").err
    assert len(tree(inbox)) == 3


@given(st.lists(st.text(".%/\\:2ecnulo é😀", min_size=1, max_size=100), min_size=2, unique=True))
def test_each_word_has_a_plain_folder_name_of_its_own(texts):
    names = [folder_name(text) for text in texts]
    assert len({name.lower() for name in names}) == len(texts)
    for name in names:
        assert not set(name) & set("/\\:")
        assert name == name.strip(". ")
        assert name not in ("con", "nul")
        assert len(name.encode()) <= 255


def keywords(path, tag):
    (found,) = ElementTree.parse(path).iter(tag)
    return [item.text for item in found[0]]


def test_xmp_keywords_are_written_beside_each_photo_that_has_words(showtell, words, inbox):
    words.rename("left", "<l|r> & co")
    before = tree(inbox)
    assert showtell("tag", words.path, inbox, "--xmp").code == 0
    sidecar = inbox / "a/x.xmp"
    assert keywords(sidecar, f"{DC}subject") == ["red", "<l|r> & co"]
    assert keywords(sidecar, f"{LR}hierarchicalSubject") == ["colour|red", "side|<l-r> & co"]
    assert keywords(sidecar, f"{DIGIKAM}TagsList") == ["colour/red", "side/<l|r> & co"]
    assert tree(inbox).keys() - before.keys() == {"a/x.xmp", "b/x.xmp"}
    assert before.items() <= tree(inbox).items()
    assert words.write_xmp(inbox).files == []


@pytest.mark.parametrize(
    "subject",
    ["<d:subject><r:Bag><r:li>Zoë</r:li></r:Bag></d:subject>", "<d:subject>Zoë</d:subject>"],
)
@pytest.mark.parametrize(("name", "encoding"), [("x.xmp", "utf-8"), ("x.png.xmp", "utf-16")])
def test_a_sidecar_keeps_what_it_holds(words, inbox, name, encoding, subject):
    (sidecar := inbox / "a" / name).write_text(
        '<?xpacket begin="" id="W5M0MpCehiHzreSzNTczkc9d"?><x:xmpmeta xmlns:x="adobe:ns:meta/">'
        '<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        '<r:Description r:about="" xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmp:Rating="4"/>'
        f'<r:Description r:about="" xmlns:d="{DC[1:-1]}">{subject}</r:Description>'
        '</r:RDF></x:xmpmeta><?xpacket end="w"?>',
        encoding,
    )
    assert words.write_xmp(inbox / "a").files == [sidecar]
    assert keywords(sidecar, f"{DC}subject") == ["Zoë", "red", "left"]
    assert 'xmp:Rating="4"' in sidecar.read_text("utf-8")
    assert sidecar.read_text("utf-8").endswith('<?xpacket end="w"?>')


def test_photos_of_one_stem_get_a_sidecar_each_and_a_broken_one_is_left(showtell, words, inbox):
    shutil.copy(inbox / "b/x.png", inbox / "a/x.jpg")
    (inbox / "b/x.xmp").write_text("<half")
    ran = showtell("tag", words.path, inbox, "--xmp")
    assert (ran.code, "x.xmp cannot be read" in ran.err) == (1, True)
    assert (inbox / "b/x.xmp").read_text() == "<half"
    assert keywords(inbox / "a/x.jpg.xmp", f"{DC}subject") == ["red", "right"]
    assert keywords(inbox / "a/x.png.xmp", f"{DC}subject") == ["red", "left"]


def test_sorting_into_the_photos_own_folder_passes_over_only_the_words_folders(
    words, photos, tmp_path
):
    shutil.copytree(photos.new, (root := tmp_path / "pictures") / "2023")
    for _ in range(2):
        assert words.sort(root, root, family="colour").photos == 6
    assert [len(list((root / name).iterdir())) for name in ("red", "green", "blue")] == [2, 2, 2]
