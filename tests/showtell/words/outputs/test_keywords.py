"""`tag --xmp`, which must never harm or hide what a photo and its sidecars hold."""

import shutil
import struct
from xml.etree import ElementTree
from xml.sax.saxutils import quoteattr

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from showtell.words.outputs.embedded_metadata import SUBJECT
from showtell.words.outputs.xmp_packet import RDF, Packet
from tests.showtell.swatches import night, swatch
from tests.showtell.words.outputs.test_folders import namesake, tree

DC, LR = "{http://purl.org/dc/elements/1.1/}", "{http://ns.adobe.com/lightroom/1.0/}"
DIGIKAM = "{http://www.digikam.org/ns/1.0/}"
FLAT, NESTED, TAGS = f"{DC}subject", f"{LR}hierarchicalSubject", f"{DIGIKAM}TagsList"
NAMES = {FLAT: "dc:subject", NESTED: "lr:hierarchicalSubject", TAGS: "digiKam:TagsList"}


def packet(lists=(), attributes=""):
    """On one line. With all three lists, it is as release 2 wrote it."""
    properties = (
        f'<{NAMES[tag]} xmlns:{NAMES[tag].partition(":")[0]}="{tag[1:].partition("}")[0]}">'
        f"<rdf:Bag>{''.join(f'<rdf:li>{text}</rdf:li>' for text in texts)}</rdf:Bag></{NAMES[tag]}>"
        for tag, texts in dict(lists).items()
    )
    return (
        f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="{RDF}"><rdf:Description '
        f'rdf:about=""{attributes}>{"".join(properties)}</rdf:Description></rdf:RDF></x:xmpmeta>'
    ).encode()


def keywords(path, tag):
    return [item.text for found in ElementTree.parse(path).iter(tag) for item in found[0]]


def test_keywords_are_written_beside_each_photo_that_has_words(showtell, words, inbox):
    words.rename("left", "<l|r> & co")
    before = tree(inbox)
    assert showtell("tag", words.path, inbox, "--xmp").code == 0
    for sidecar in (inbox / "a/x.png.xmp", inbox / "a/x.xmp"):
        assert keywords(sidecar, FLAT) == ["red", "<l|r> & co"]
        assert keywords(sidecar, NESTED) == ["colour|red", "side|<l-r> & co"]
        assert keywords(sidecar, TAGS) == []
        # darktable steps over the space before each element.
        (subject,) = ElementTree.parse(sidecar).iter(FLAT)
        assert subject.text.isspace()
        assert subject[0].text.isspace()
    assert tree(inbox).keys() - before.keys() == {
        "a/x.xmp",
        "a/x.png.xmp",
        "b/x.xmp",
        "b/x.png.xmp",
    }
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


def test_a_raw_file_is_given_no_sidecar(words, inbox):
    (inbox / "a/x.CR2").touch()
    assert words.write_xmp(inbox / "a").files == [inbox / "a/x.png.xmp"]


def test_tagging_again_replaces_only_the_keywords_that_showtell_added(words, inbox):
    (sidecar := inbox / "a/x.png.xmp").write_bytes(packet({FLAT: ["left", "Zoë"]}))
    words.write_xmp(inbox / "a")
    assert keywords(sidecar, NESTED) == ["left", "Zoë", "colour|red", "side|left"]
    words.rename("colour", "hue")
    words.label(inbox / "a/x.png", "blue", "right")
    words.write_xmp(inbox / "a")
    assert keywords(sidecar, FLAT) == ["left", "Zoë", "blue", "right"]
    assert keywords(sidecar, NESTED) == ["left", "Zoë", "hue|blue", "side|right"]
    night("top", 0).save(inbox / "a/x.png")
    words.write_xmp(inbox / "a")
    assert keywords(sidecar, FLAT) == keywords(sidecar, NESTED) == ["left", "Zoë"]


def test_an_old_keyword_also_leaves_the_list_that_digikam_copied_it_to(words, inbox):
    words.write_xmp(inbox / "a")
    sidecar, tags = inbox / "a/x.png.xmp", packet({TAGS: ["colour/red", "people/Zoë"]})
    element = tags[tags.index(b"<digiKam") : tags.index(b"</rdf:Description>")]
    sidecar.write_bytes(sidecar.read_bytes().replace(b"<dc:subject", element + b"<dc:subject"))
    words.rename("red", "crimson")
    words.write_xmp(inbox / "a")
    assert keywords(sidecar, TAGS) == ["people/Zoë", "colour/crimson", "side/left"]


def test_a_plain_keyword_that_is_added_later_is_shown_by_the_next_tagging(words, inbox):
    sidecar, item = words.write_xmp(inbox / "a").files[0], b"<rdf:li>red</rdf:li>"
    sidecar.write_bytes(sidecar.read_bytes().replace(item, item + b"<rdf:li>beach</rdf:li>"))
    words.write_xmp(inbox / "a")
    assert keywords(sidecar, NESTED) == ["colour|red", "side|left", "beach"]


def test_two_words_files_keep_each_others_keywords(words, blank, inbox):
    sides = ("left", "right")
    blank.teach({f"{s}ward": [swatch("red", s, n) for n in range(5)] for s in sides}, family="way")
    for tagger in (words, blank, words):
        tagger.write_xmp(inbox / "a")
    assert keywords(inbox / "a/x.png.xmp", FLAT) == ["red", "left", "leftward"]


@pytest.mark.parametrize("own", [[], ["Zoë"]])
def test_a_sidecar_of_release_2_hides_nothing_once_it_is_written_again(words, inbox, own):
    lists = {FLAT: ["blue", *own], NESTED: ["colour|blue"], TAGS: ["colour/blue"]}
    (sidecar := inbox / "a/x.xmp").write_bytes(packet(lists))
    words.write_xmp(inbox / "a")
    if own:  # Someone has written to it, so any of its keywords may be theirs.
        assert keywords(sidecar, TAGS) == ["colour/blue", "Zoë", "colour/red", "side/left"]
    else:
        assert (keywords(sidecar, FLAT), keywords(sidecar, TAGS)) == (["red", "left"], [])
        assert (inbox / "a/x.png.xmp").read_bytes() == sidecar.read_bytes()


def test_words_files_of_one_name_keep_each_others_keywords(showtell, words, inbox):
    other = namesake(words, "way", "port", "starboard")
    words.write_xmp(inbox / "a")
    assert showtell("tag", other.path, inbox / "a", "--xmp").code == 0
    assert keywords(sidecar := inbox / "a/x.xmp", FLAT) == ["red", "left", "port"]
    other.rename("port", "larboard")
    other.write_xmp(inbox / "a")
    assert keywords(sidecar, FLAT) == ["red", "left", "larboard"]
    assert "elsewhere" not in sidecar.read_text("utf-8")


def test_a_sidecar_of_release_2_keeps_another_files_keywords(words, inbox):
    nested = ["colour|blue", "way|starboard"]
    tags = [text.replace("|", "/") for text in nested]
    lists = {FLAT: ["blue", "starboard"], NESTED: nested, TAGS: tags}
    (inbox / "a/x.xmp").write_bytes(packet(lists))
    first, second = words.write_xmp(inbox / "a").files
    for sidecar in (first, second):
        assert keywords(sidecar, FLAT) == ["starboard", "red", "left"]
        assert keywords(sidecar, NESTED) == ["way|starboard", "colour|red", "side|left"]
    namesake(words, "way", "port", "starboard").write_xmp(inbox / "a")
    assert keywords(first, FLAT) == ["red", "left", "port"]


def test_our_keywords_leave_a_sidecar_that_two_photos_have_come_to_share(words, inbox):
    (shared := inbox / "a/x.xmp").write_bytes(packet({FLAT: ["Zoë"]}))
    words.write_xmp(inbox / "a")
    shutil.copy(inbox / "b/x.png", inbox / "a/x.jpg")
    words.write_xmp(inbox / "a")
    assert keywords(shared, FLAT) == keywords(shared, NESTED) == ["Zoë"]
    assert keywords(inbox / "a/x.png.xmp", FLAT) == ["red", "left"]
    assert words.write_xmp(inbox / "a").files == []


@pytest.fixture
def photo(tmp_path, words):
    """A labelled JPEG with keywords in XMP, IPTC and Exif, and with a developer's edits."""
    attributes = (
        ' xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmp:Rating="4" xmp:CreateDate="2020-01-01"'
        ' xmlns:crs="http://ns.adobe.com/camera-raw-settings/1.0/" crs:HasCrop="True"'
    )
    xmp = packet({FLAT: ["Zoë", "beach"], TAGS: ["people/Zoë"]}, attributes)
    exif = Image.Exif()
    exif.update({0x9C9E: "sea;sky\0".encode("utf-16-le"), 0x013B: "Ann"})
    exif.get_ifd(0x8769)[0x9003] = "2019:05:06 07:08:09"
    swatch("red", "left", 60).save(path := tmp_path / "a.jpg", xmp=xmp, exif=exif)
    iptc = b"\x1c\x02\x19\x00\x04caf\xe9"
    block = b"Photoshop 3.0\x008BIM\x04\x04\0\0" + struct.pack(">I", len(iptc)) + iptc + b"\0"
    content = path.read_bytes()
    path.write_bytes(b"\xff\xd8\xff\xed" + struct.pack(">H", len(block) + 2) + block + content[2:])
    words.label(path, "red", "left")
    return path


@pytest.mark.parametrize("had_sidecar", [False, True])
def test_each_list_shows_the_keywords_that_are_inside_the_photo(words, photo, had_sidecar):
    sidecar, own = photo.with_name("a.jpg.xmp"), ["beach", "café", "sea", "sky"]
    if had_sidecar:
        sidecar.write_bytes(packet())
    words.write_xmp(photo)
    assert keywords(sidecar, FLAT) == ["Zoë", *own, "red", "left"]
    assert keywords(sidecar, NESTED) == ["people|Zoë", *own, "colour|red", "side|left"]
    assert keywords(sidecar, TAGS) == ["people/Zoë", *own, "colour/red", "side/left"]


def test_a_new_sidecar_has_the_photos_rating_and_author_but_not_its_edits_or_date(words, photo):
    sidecar = words.write_xmp(photo).files[0]
    assert keywords(sidecar, f"{DC}creator") == ["Ann"]
    found = [text in sidecar.read_text("utf-8") for text in ('Rating="4"', "HasCrop", "CreateDate")]
    assert found == [True, False, False]


def test_a_keyword_that_the_user_takes_out_of_the_sidecar_stays_out(words, photo):
    sidecar = words.write_xmp(photo).files[0]
    sidecar.write_bytes(sidecar.read_bytes().replace(b"<rdf:li>beach</rdf:li>", b""))
    assert words.write_xmp(photo).files == []


@given(st.text(" \n\r\t<>&\"'é😀a"))
def test_every_value_in_a_packet_is_kept_as_it_is(text):
    quoted = quoteattr(text)
    content = packet({FLAT: [quoted[1:-1]]}, f' xmlns:a="urn:a" a:note={quoted}')
    (written := Packet(content)).extend(SUBJECT, ["red"])
    (description,) = ElementTree.fromstring(bytes(written))[0]
    assert description.get("{urn:a}note") == text
    assert [item.text or "" for item in description[0][0]] == [text, "red"]
