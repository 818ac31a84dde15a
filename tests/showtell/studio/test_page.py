"""The studio, as a person uses it in Chromium."""

import csv
import re
import subprocess
import sys
import threading
import zipfile

import pytest
from playwright.sync_api import expect

from showtell import Vocabulary
from tests.showtell.hosts import EXPORTABLE, Exportable, until
from tests.showtell.studio.locators import (
    another,
    assert_accessible,
    button,
    enter,
    held,
    labels,
    link,
    shows,
    tile,
)
from tests.showtell.swatches import swatch


def test_a_download_is_announced_and_the_grid_works_while_photos_are_perceived(
    start, page, folder, monkeypatch
):
    turns, perceive = threading.Semaphore(0), Exportable.perceive

    def slowly(self, objects):
        turns.acquire(timeout=30)
        return perceive(self, objects)

    monkeypatch.setattr(Exportable, "plan", lambda _: ["download a model"])
    monkeypatch.setattr(Exportable, "perceive", slowly)
    page.goto(start(folder, wait=False).address)
    expect(page.get_by_text("has to download a model")).to_be_visible()
    turns.release()
    expect(page.get_by_text("Looked at 0 of 26 photos")).to_be_visible()
    tile(page, "red-left-0").click()
    expect(page.get_by_text("1 selected")).to_be_visible()
    expect(tile(page, "red-left-0").locator("img")).to_have_js_property("naturalWidth", 16)
    assert_accessible(page)
    turns.release(100)
    expect(page.get_by_role("progressbar")).to_have_count(0)
    expect(tile(page, "broken.png")).to_contain_text("not an image")


def test_names_sort_the_library_and_the_queue_teaches_them(start, page, folder):
    studio = start(folder)
    page.goto(studio.address)
    page.get_by_label("Names, with commas").fill("red, green; blue: the blue, blue sky")
    enter(page.get_by_label("Each is a kind of"), "colour")
    expect(page.locator(".section-head h2").nth(2)).to_have_text("red")
    expect(tile(page, "green-left-2").locator(".caption")).to_have_text(re.compile(r"^green\d+%"))

    link(page, "Review").click()
    cards = page.locator(".card")
    expect(cards).to_have_count(12)
    names = [card.get_attribute("aria-label") for card in cards.all()]
    guesses = [card.locator(".guess .clip").inner_text() for card in cards.all()]
    another(cards.nth(11), "none of these")
    another(cards.nth(10), "Skip this photo")
    button(page, "The other 10 are right").click()
    expect(page.get_by_text("11 photos labelled so far")).to_be_visible()
    expect(page.locator(f".card[aria-label='{names[10]}']")).to_have_count(0)
    tiles = studio.tiles()
    given = [tiles[name]["labels"].get("colour", "skipped") for name in names]
    assert given == [
        *(None if one == "none of these" else one for one in guesses[:10]),
        "skipped",
        None,
    ]
    link(page, "Check").click()
    expect(page.locator(".headline")).to_contain_text("The 11 labels from Review")
    expect(page.locator(".headline")).not_to_contain_text("%")
    expect(page.get_by_role("slider")).to_be_visible()


def test_without_a_text_side_words_begin_from_typed_labels(start, page, folder):
    page.goto(start(folder, perceiver="thumbnail").address)
    expect(page.get_by_text("learns from photos alone")).to_be_visible()
    for colour in ("red", "blue"):
        for name in ("left-0", "left-1", "right-0", "right-1"):
            tile(page, f"{colour}-{name}").click()
        enter(page.get_by_label("Label with a word"), colour)
        expect(tile(page, f"{colour}-left-0").locator(".labelled")).to_have_text(colour)
    expect(tile(page, "blue-left-3").locator(".guess")).to_contain_text("blue")


def test_searches_and_filters_are_in_the_address_and_back_works(start, page, folder, taught):
    studio = start(folder)
    page.goto(studio.address)
    link(page, "Unlabelled").click()
    enter(page.get_by_label("Filter by your words"), "left and not blue")
    shows(page, *["(red|green)-left-3"] * 2)
    enter(page.get_by_label("Search by description"), "green")
    shows(page, "green-left-3", "red-left-3")
    enter(page.get_by_label("Search by description"), "red")
    page.reload()
    shows(page, "red-left-3", "green-left-3")
    page.go_back()
    shows(page, "green-left-3", "red-left-3")
    expect(page.get_by_label("Search by description")).to_have_value("green")
    enter(page.get_by_label("Filter by your words"), "gren")
    expect(page.get_by_role("alert")).to_contain_text("green")

    link(page, "All photos").click()
    link(page, "Unfamiliar").click()
    shows(page, "night")
    link(page, "Unreadable").click()
    shows(page, "broken")

    link(page, "red").click()
    tile(page, "red-right-3").dblclick()
    viewer = page.get_by_role("dialog", name="red-right-3.png")
    expect(viewer.locator(".nearest a").first).to_contain_text("red, right")
    expect(viewer.get_by_title("Label it “red”")).to_contain_text(re.compile(r"(9\d|100)%"))
    button(viewer, "More like this").click()
    for place in range(4):
        expect(page.locator(".tile").nth(place)).to_have_attribute("title", re.compile("red-right"))
    page.go_back()
    expect(viewer).to_be_visible()


def test_photos_are_labelled_by_keyboard_alone_with_undo_and_redo(start, page, folder, taught):
    page.goto(f"{start(folder).address}&order=name")
    expect(tile(page, "blue-left-0")).to_be_visible()
    press = page.keyboard.press
    for key in ("Tab", "Enter", "ArrowRight", "Space", "Shift+ArrowRight", "Shift+ArrowRight"):
        press(key)
    expect(page.get_by_text("3 selected")).to_be_visible()
    press("3")
    expect(tile(page, "blue-left-3").locator(".labelled")).to_have_text("red")
    assert [labels(taught, f"blue-left-{n}.png")["colour"] for n in range(4)] == [
        "blue",
        *["red"] * 3,
    ]
    press("Control+z")
    expect(tile(page, "blue-left-3").locator(".guess")).to_contain_text("blue")
    press("Control+Shift+z")
    expect(tile(page, "blue-left-3").locator(".labelled")).to_have_text("red")

    press("0")  # The cursor has moved on.
    expect(tile(page, "blue-right-0").locator(".labelled")).to_have_text("none of these")
    press("Delete")
    expect(tile(page, "blue-right-1").locator(".labelled")).to_have_count(0)
    press("l")
    expect(page.get_by_label("Label with a word")).to_be_focused()
    page.keyboard.type("gr\n")
    expect(tile(page, "blue-right-2").locator(".labelled")).to_have_text("green")
    press("Enter")
    expect(page.get_by_role("dialog", name="blue-right-3.png")).to_be_visible()
    press("1")
    press("ArrowRight")
    expect(page.get_by_role("dialog", name="broken.png")).to_contain_text("not an image")
    press("Escape")
    expect(page.get_by_role("listbox")).to_be_focused()
    expect(tile(page, "blue-right-3").locator(".labelled")).to_have_text("blue")


def test_a_label_shows_at_once_and_goes_again_if_it_cannot_be_saved(
    start, page, folder, taught, errors
):
    page.goto(start(folder).address)
    tile(page, "blue-left-3").click()
    with held(page, "label", fail=True):
        page.keyboard.press("3")
        expect(tile(page, "blue-left-3").locator(".unsaved")).to_have_text("red")
        expect(page.locator(".saved")).to_have_text("Saving")
    expect(page.locator(".toast.bad")).to_contain_text("not answering")
    expect(tile(page, "blue-left-3").locator(".guess")).to_contain_text("blue")
    assert "ERR_FAILED" in errors.pop()


def test_words_are_defined_renamed_merged_and_forgotten(start, page, folder, taught, errors):
    page.goto(start(folder).address)
    button(page, "Define").click()
    page.keyboard.type("lucky means red and not")
    expect(page.locator(".preview .muted")).not_to_contain_text("As you type")
    page.keyboard.type(" left")
    expect(page.locator(".preview")).to_contain_text("lucky = red and not left fits 4 photos")
    assert_accessible(page)
    page.keyboard.press("Enter")
    shows(page, *["red-right"] * 4)

    button(page, "Edit red").click()
    button(page, "Forget").click()
    expect(page.get_by_role("alert")).to_contain_text("defined on it")
    assert "400" in errors.pop()
    enter(page.get_by_label("A new name"), "<b>红</b>")
    expect(link(page, "<b>红</b>")).to_be_visible()
    button(page, "Edit green").click()
    page.get_by_label("A new name").fill("blue")
    button(page, "Merge").click()
    expect(link(page, "green")).to_have_count(0)
    button(page, "Edit lucky").click()
    button(page, "Forget").click()
    expect(link(page, "lucky")).to_have_count(0)
    assert taught.families()["colour"].counts == {"<b>红</b>": 6, "blue": 12}
    assert page.locator("#app b").count() == 0


def test_changes_by_a_command_or_another_tab_appear(start, page, folder, taught):
    address = start(folder).address
    page.goto(address)
    expect(tile(page, "blue-left-3").locator(".guess")).to_be_visible()
    taught.label(folder / "blue-left-3.png", "blue")
    expect(tile(page, "blue-left-3").locator(".labelled")).to_have_text("blue")
    (other := page.context.new_page()).goto(address)
    button(other, re.compile("Select all in green")).click()
    button(other, "Unlabel").click()
    expect(link(page, "green")).to_have_count(0)


def test_dropped_files_and_the_camera_are_scored_and_can_be_taught(start, page, taught, tmp_path):
    page.goto(start().address)
    expect(page.get_by_text("No photos yet")).to_be_visible()
    swatch("green", "right", 77).save(path := tmp_path / "new.png")
    files = page.evaluate_handle(
        """(bytes) => {
          const files = new DataTransfer();
          files.items.add(new File([new Uint8Array(bytes)], "new.png"));
          files.items.add(new File(["text"], "<i>notes.txt"));
          return files;
        }""",
        list(path.read_bytes()),
    )
    page.dispatch_event("main", "drop", {"dataTransfer": files})
    viewer = page.get_by_role("dialog")
    expect(viewer.get_by_title("Label it “green”").locator(".strong")).to_be_visible()
    expect(viewer.get_by_text("Skipped <i>notes.txt: not an image.")).to_be_visible()
    button(viewer, "Close").click()

    link(page, "Camera").click()
    button(page, "Start the camera").click()
    expect(page.get_by_title("Keep the picture as “red”")).to_contain_text("%")
    page.get_by_title("Keep the picture as “none of these”").first.click()
    expect(page.get_by_text("Kept a picture as “none of these”")).to_be_visible()
    camera, dropped = sorted((tmp_path / "my-added").iterdir())
    assert labels(taught, camera.name) == {"colour": "none"}
    assert dropped.read_bytes() == path.read_bytes()


def test_a_wrong_label_shows_in_the_check_and_is_corrected_there(start, page, folder, taught):
    # Each side has three sets of near copies, where a colour has too few for figures.
    taught.label(folder / "red-left-3.png", "right")
    page.goto(f"{start(folder).address}&screen=check&family=side")
    expect(page.locator(".headline")).to_contain_text("95%right, of 19 labelled photos")
    expect(page.locator(".headline")).to_contain_text("Always answering “right” would get 53%")
    expect(page.locator(".qualities tbody tr", has_text="right")).to_have_text("right10100%90%")
    expect(page.locator(".legend")).to_have_text("Precision 90%Recall 100%")
    link(page, "1 photo labelled right, taken for left").click()
    shows(page, "red-left-3")
    page.go_back()

    button(page, "Change to left").click()
    expect(page.locator(".headline")).to_contain_text("100%right, of 19")


def test_a_threshold_says_what_it_gains_and_loses(start, page, folder, taught):
    # Nothing tells these two apart, so each of the eight scores about a half for both.
    twins = {"colour=aqua": "blue-*-[01].png", "colour=blue": "blue-*-[23].png"}
    taught.label({word: list(folder.glob(pattern)) for word, pattern in twins.items()})
    page.goto(f"{start(folder).address}&screen=check")
    found, missed, alarms, _ = (page.locator(".figures dd").nth(place) for place in range(4))
    page.get_by_role("slider").press("Home")
    expect(page.locator(".legend")).to_have_count(0)  # Its photos are near copies.
    expect(found).to_have_text(re.compile("^4"))
    expect(missed).to_have_text(re.compile("^0−"))
    page.get_by_role("slider").press("End")
    expect(alarms).to_have_text(re.compile("^0−"))
    button(page, "Use this threshold").click()
    expect(button(page, "Remove the threshold")).to_be_visible()
    assert taught.snapshot().head.families["colour"].thresholds == {"aqua": 0.99}
    button(page, "Remove the threshold").click()
    expect(page.get_by_text("No threshold is set")).to_be_visible()


def test_the_work_is_taken_away_and_the_snippet_runs(start, page, folder, taught, tmp_path):
    page.goto(f"{start(folder).address}&screen=export")
    for action in ("Export the model", "Write the sheet", "Copy into folders", "Write XMP files"):
        button(page, action).click()
    expect(page.locator(".made")).to_have_count(4)
    expect(page.locator(".made").first).to_contain_text("on 25 of your photos, it agrees")
    link(page, "Library").click()
    link(page, "Export").click()
    with page.expect_download() as download:
        link(page.get_by_role("region", name="Sorted folders"), "Download").click()
    with zipfile.ZipFile(download.value.path()) as archive:
        assert "red/red-left-3.png" in archive.namelist()
    with page.expect_download() as download:
        link(page.get_by_role("region", name="Your labels"), "Download").click()
    rows = list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))
    assert (len(rows), rows[0]["colour"], rows[0]["side"]) == (18, "blue", "left")
    download.value.save_as(sheet := tmp_path / "elsewhere/downloads/labels.csv")
    (again := Vocabulary(tmp_path / "again.words", perceiver=EXPORTABLE)).teach(sheet)
    assert again.photos() == taught.photos()
    sorted_reds = {path.name for path in (tmp_path / "my-exports/sorted/red").iterdir()}
    assert sorted_reds == {path.name for path in folder.glob("red-*.png")}
    assert "green" in next(folder.glob("green-left-3*.xmp")).read_text()
    command = [sys.executable, "-c", page.locator("pre").inner_text(), folder / "red-right-3.png"]
    assert subprocess.check_output(command, text=True).split()[::2] == ["red", "right"]
    expect(stale := page.get_by_text("have changed since")).to_have_count(0)
    taught.label(folder / "red-left-3.png", "red")
    expect(stale).to_have_count(4)


@pytest.mark.parametrize(("scheme", "width"), [("light", 1400), ("dark", 360)])
def test_every_screen_is_accessible_and_fits(start, page, folder, taught, scheme, width):
    taught.label(folder / "red-left-3.png", "blue")
    address = start(folder).address
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 740})
    page.goto(address)
    tile(page, "blue-left-0").click()
    assert_accessible(page)
    tile(page, "blue-left-0").locator(".enlarge").click()
    expect(page.locator(".nearest")).to_be_visible()
    assert_accessible(page)
    page.keyboard.press("Escape")
    screens = {"Review": ".card", "Camera": ".scores", "Check": ".figures", "Export": "pre"}
    for screen, sign in screens.items():
        link(page, screen).click()
        expect(page.locator(sign).first).to_be_visible()
        assert_accessible(page)


def test_the_page_says_when_its_key_is_wrong_or_the_file_is_unreadable(
    start, page, folder, taught, errors
):
    studio = start(folder)
    page.goto(studio.address)
    expect(tile(page, "blue-left-0")).to_be_visible()
    taught.path.write_bytes(b"not a words file at all")
    expect(page.get_by_role("alert")).to_contain_text("my.words")
    page.goto(studio.root)
    expect(page.get_by_text("no valid key")).to_be_visible()
    until(lambda: errors)
    assert all("401" in error for error in errors)
    errors.clear()
