"""Teaching objects in the studio, in Chromium."""

import re
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from showtell import Vocabulary
from tests.showtell.hosts import until
from tests.showtell.scenes import WIDTH, Tiles, scene
from tests.showtell.studio.locators import assert_accessible, button, enter, held, link, shows, tile


def on_screen(page, x, y):
    frame = page.locator(".canvas").bounding_box()
    return frame["x"] + x * frame["width"] / WIDTH, frame["y"] + y * frame["width"] / WIDTH


def click(page, box):
    page.mouse.click(*on_screen(page, (box[0] + box[2]) / 2, (box[1] + box[3]) / 2))


def draw(page, box):
    """From the bottom right corner."""
    page.mouse.move(*on_screen(page, *box[2:]))
    page.mouse.down()
    page.mouse.move(*on_screen(page, *box[:2]), steps=2)
    page.mouse.up()


def taught_in(vocabulary, name):
    return [one for one in vocabulary.photos() if one.path.endswith(f"/{name}")]


def test_boxes_are_drawn_or_clicked_and_the_others_are_found(start, page, scenes, tmp_path):
    page.goto(start(scenes, perceiver="tiles").address)
    expect(page.get_by_text("What should it find?")).to_be_visible()
    tile(page, "0.png").click()
    status = page.locator(".chosen-box [role=status]")
    drawn, *clicked = (box for box, _, _ in scene(0)[1])
    for act, box in [(draw, drawn), *((click, box) for box in clicked)]:
        act(page, box)
        expect(status).not_to_contain_text("Labelled")
        enter(page.get_by_label("Label with a word"), "square")
        expect(status).to_have_text("Labelled “square”.")
    taught = Vocabulary(tmp_path / "my.words").photos()
    assert [one.labels for one in taught] == [{"kind": "square"}] * 4
    for near in [pytest.approx(drawn, abs=0.3), *(pytest.approx(box, abs=6) for box in clicked)]:
        assert near in [one.box for one in taught]
    page.keyboard.press("Escape")
    expect(tile(page, "0.png").locator(".labelled")).to_contain_text("4 square")
    expect(tile(page, "50.png").locator(".guess")).to_contain_text("4 square")
    expect(tile(page, "50.png").locator(".outline")).to_have_count(4)


def test_found_boxes_are_corrected_and_accepted_by_keyboard(start, page, scenes, squares):
    page.goto(start(scenes).address)
    tile(page, "50.png").click()
    press, status = page.keyboard.press, page.locator(".chosen-box [role=status]")
    expect(button(page, "Accept 4 found")).to_be_visible()
    press("n")
    expect(status).to_contain_text("Found as")
    press("0")
    expect(status).to_have_text("Labelled “not an object”.")
    press("Delete")
    expect(button(page, "Accept 4 found")).to_be_visible()
    assert taught_in(squares, "50.png") == []
    press("a")
    expect(page.locator(".stage .outline.solid")).to_have_count(4)
    labels = sorted(tuple(one.labels.values()) for one in taught_in(squares, "50.png"))
    assert labels == sorted((colour, fill) for _, colour, fill in scene(50)[1])
    press("Control+z")
    expect(page.locator(".stage .outline.dashed")).to_have_count(4)

    press("ArrowRight")
    expect(page.get_by_role("dialog", name="51.png")).to_contain_text("Click an object")
    press("p")
    for edge, value in {"Left": "1", "Top": "2", "Right": "30", "Bottom": "40"}.items():
        page.get_by_label(edge, exact=True).fill(value)
    enter(page.get_by_label("Label with a word"), "gr")
    expect(status).to_contain_text("Labelled “green”.")
    [one] = taught_in(squares, "51.png")
    assert (one.box, one.labels) == ((1, 2, 30, 40), {"colour": "green"})


@pytest.mark.parametrize("key", ["0", "1"])
def test_accepting_leaves_a_correction_that_is_still_on_its_way(start, page, scenes, squares, key):
    page.goto(start(scenes).address)
    tile(page, "50.png").click()
    click(page, next(box for box, colour, _ in scene(50)[1] if colour != "blue"))
    expect(page.get_by_text(re.compile("^Found as"))).to_be_visible()
    with held(page, "label-boxes"):
        page.keyboard.press(key)
        page.keyboard.press("a")
    expect(page.get_by_text(re.compile("Labelled [34] boxes"))).to_be_visible()
    colours = [one.labels["colour"] for one in taught_in(squares, "50.png")]
    blues = [colour for _, colour, _ in scene(50)[1]].count("blue")
    assert len(colours) == 4
    assert (colours.count("none"), colours.count("blue")) == {"0": (1, blues), "1": (0, blues + 1)}[
        key
    ]


def test_a_box_says_which_of_its_words_are_only_guesses(start, page, scenes, squares):
    page.goto(start(scenes).address)
    tile(page, "50.png").click()
    box, _, fill = scene(50)[1][0]
    click(page, box)
    enter(page.get_by_label("Label with a word"), "blue")
    status = page.locator(".chosen-box [role=status]")
    expect(status).to_have_text(f"Labelled “blue”. “{fill}” is still a guess.")
    expect(button(page, "Accept 4 found")).to_be_visible()
    expect(tile(page, "50.png").locator(".guess")).to_be_attached()
    page.keyboard.press("a")  # The field has let go of the keys.
    expect(status).to_have_text(f"Labelled “blue, {fill}”.")
    assert [len(one.labels) for one in taught_in(squares, "50.png")] == [2] * 4


def test_a_lone_word_is_checked_by_how_many_objects_are_found(start, page, scenes, tmp_path):
    words = Vocabulary(tmp_path / "my.words", perceiver="tiles")
    words.label(scenes / "0.png", box={box: "kind=square" for box, _, _ in scene(0)[1]})
    page.goto(f"{start(scenes).address}&screen=check")
    expect(page.locator(".headline")).to_contain_text("Label objects in two photos or more")
    expect(page.locator("main")).not_to_contain_text(re.compile("%|Change to"))
    for n in range(3):
        words.label(scenes / f"{n}.png", box={box: "square" for box, _, _ in scene(n)[1]})
    expect(page.locator(".headline")).to_contain_text("finds 100% of the 12 labelled objects")


def test_a_tile_shows_its_whole_photo_and_no_name_covers_another(start, page, scenes, squares):
    x0, y0, _, _ = scene(0)[1][0][0]
    squares.label(scenes / "0.png", "blue", box=(x0, y0, x0 + 5, y0 + 5))
    page.goto(start(scenes).address)
    expect(tile(page, "50.png").locator("img")).to_have_css("object-fit", "contain")
    expect(tile(page, "50.png").locator(".total")).to_have_text("4")
    tile(page, "0.png").click()
    expect(page.locator(".tally")).to_contain_text("blue")
    expect(page.locator(".stage .outline")).to_have_count(5)
    expect(page.locator(".stage .outline > span:visible")).to_have_count(4)


def test_photos_are_found_by_counts_and_definitions(start, page, scenes, squares):
    page.goto(start(scenes).address)
    enter(page.get_by_label("Filter by your words"), "at least two red")
    twice = [n for n in (*range(6), 50, 51) if [c for _, c, _ in scene(n)[1]].count("red") == 2]
    shows(page, *[f"^({'|'.join(map(str, twice))}).png"] * len(twice))
    button(page, "Define").click()
    page.keyboard.type("ring means red and hollow")
    rings = [n for n in (*range(6), 50, 51) if ("red", "hollow") in [s[1:] for s in scene(n)[1]]]
    expect(page.locator(".preview")).to_contain_text(f"fits {len(rings)} photos")
    page.keyboard.press("Enter")
    shows(page, *[f"^({'|'.join(map(str, rings))}).png"] * len(rings))


def test_a_wrong_box_is_corrected_in_the_check_and_the_snippet_runs(start, page, scenes, squares):
    box, colour, _ = scene(0)[1][0]
    squares.label(scenes / "0.png", "blue", box=box)
    page.goto(f"{start(scenes).address}&screen=check")
    link(page, f"1 object labelled blue, taken for {colour}").click()
    shows(page, "^0.png")
    page.go_back()
    assert page.locator(".suspects .outline").bounding_box()["width"] > 40
    button(page, f"Change to {colour}").click()
    expect(page.locator(".headline")).to_contain_text("100%right, of 24 labelled objects")

    link(page, "Export").click()
    button(page, "Export the model").click()
    expect(page.locator(".made")).to_be_visible()
    command = [sys.executable, "-c", page.locator("pre").inner_text(), scenes / "50.png"]
    printed = subprocess.check_output(command, text=True).splitlines()
    assert sorted(line.split()[4:] for line in printed) == sorted([*s[1:]] for s in scene(50)[1])


def test_a_photo_is_labelled_as_empty_on_a_phone(start, page, scenes, squares):
    scene(60, count=0)[0].save(scenes / "bare.png")
    page.emulate_media(color_scheme="dark")
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(start(scenes).address)
    tile(page, "50.png").click()
    click(page, scene(50)[1][0][0])
    expect(page.get_by_text(re.compile("^Found as"))).to_be_visible()
    assert_accessible(page)
    page.keyboard.press("Escape")
    tile(page, "bare.png").click()
    button(page, "No object here").click()
    expect(button(page, "Take that back")).to_be_visible()
    assert [one.box for one in taught_in(squares, "bare.png")] == [None]
    button(page, "Take that back").click()
    expect(page.get_by_text("Unlabelled bare.png")).to_be_visible()
    assert taught_in(squares, "bare.png") == []


def test_names_begin_a_file_of_objects_once_that_job_is_chosen(
    start, scenes, quick_defaults, monkeypatch
):
    monkeypatch.setattr(Tiles, "embeds_text", True)
    studio = start(scenes, perceiver=None)
    studio.api.post("switch", json={"job": "objects"})
    until(studio.settled)
    assert studio.api.post("tell", json={"words": ["tile", "dot"]}).json()["state"]["objects"]


def test_a_box_that_makes_no_sense_is_refused_and_nothing_changes(start, scenes, squares):
    api, before = start(scenes).api, squares.photos()
    for box, message in [((9, 9, 5, 5), "top left"), ((500, 500, 600, 600), "outside")]:
        labels = [{"box": box, "family": "colour", "word": "red"}]
        answer = api.post("label-boxes", json={"photo": 0, "labels": labels})
        assert (answer.status_code, message in answer.json()["detail"]) == (400, True)
    assert api.post("unlabel-box", json={"photo": 0, "box": (1, 1, 9, 9)}).status_code == 400
    assert squares.photos() == before
