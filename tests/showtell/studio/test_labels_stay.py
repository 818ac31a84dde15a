"""No key, undo or slow save loses a label or invents one."""

import random
import re
import sqlite3

from playwright.sync_api import expect

from tests.showtell.hosts import until
from tests.showtell.studio.locators import another, button, drop, held, labels, link, tile
from tests.showtell.swatches import swatch, write_swatches


def to_the_grid(page):
    expect(page.locator(".tile .caption.labelled").first).to_be_visible()
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")


def stop_time(page, seconds):
    page.evaluate(f"void (Date.now = () => {1000 * seconds})")


def saved(page):
    expect(page.locator(".saved")).to_have_text("Saved")


def test_unlabel_takes_only_the_family_in_view_and_counts_what_it_took(start, page, folder, taught):
    page.goto(start(folder).address)
    button(page, re.compile("Select all in green")).click()
    expect(page.get_by_text("8 selected")).to_be_visible()
    button(page, "Unlabel").click()
    expect(page.get_by_text("Unlabelled 6 photos for “colour”.")).to_be_visible()
    assert labels(taught, "green-left-0.png") == {"side": "left"}


def test_a_key_that_is_pressed_twice_labels_one_photo(start, page, folder, taught):
    page.goto(f"{start(folder).address}&order=name")
    stop_time(page, 1)
    to_the_grid(page)
    for key in ("3", "3", "Delete", "Delete"):
        page.keyboard.press(key)
    stop_time(page, 2)
    page.keyboard.press("Delete")
    expect(page.get_by_text("Unlabelled blue-left-2.png")).to_be_visible()
    colours = [labels(taught, f"blue-left-{n}.png").get("colour") for n in range(4)]
    assert colours == ["red", None, None, None]


def test_no_key_labels_a_photo_that_is_out_of_sight(start, page, folder, taught):
    write_swatches(folder, range(12))
    page.set_viewport_size({"width": 900, "height": 600})
    page.goto(start(folder).address)
    to_the_grid(page)
    name = page.locator(".tile.current").get_attribute("title")
    taught.label(folder / name, "red")
    expect(tile(page, name).locator(".labelled")).to_have_text("red")
    expect(page.get_by_role("heading", name="blue")).not_to_be_in_viewport()
    expect(tile(page, name)).to_be_in_viewport()
    page.locator(".scroller").evaluate("(view) => { view.scrollTop = 0; }")
    page.keyboard.press("2")
    saved(page)
    assert labels(taught, name)["colour"] == "red"


def test_arrow_keys_and_escape_in_a_list_save_nothing(start, page, folder, taught):
    studio = start(folder)
    page.goto(f"{studio.address}&screen=review")
    (summary := page.locator(".card summary").first).focus()
    for key in ("ArrowDown", "ArrowDown"):
        page.keyboard.press(key)
    expect(page.locator(".others[open] button:focus")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page.locator(".others[open]")).to_have_count(0)
    expect(summary).to_be_focused()
    saved(page)
    assert (len(taught.photos()), studio.settled()["skipped"]) == (18, [])


def test_a_word_keeps_its_key_as_others_come_and_are_renamed(start, page, folder, taught):
    page.goto(start(folder).address)
    expect(link(page, "red")).to_be_visible()
    taught.label(folder / "night.png", "colour=amber")
    expect(link(page, "amber")).to_be_visible()
    taught.rename("red", "auburn")
    expect(link(page, "auburn")).to_be_visible()
    page.reload()
    tile(page, "red-left-3").click()
    expect(page.locator(".chips button")).to_have_text(["1blue", "2green", "3auburn", "4amber"])
    page.keyboard.press("3")
    expect(page.get_by_text("Labelled red-left-3.png “auburn”.")).to_be_visible()


def test_of_many_words_the_commonest_have_keys_and_any_can_get_one(start, page, folder, taught):
    taught.tell(*(f"a{letter}" for letter in "abcdefghi"), family="colour")
    page.goto(start(folder).address)
    tile(page, "red-left-3").click()
    expect(page.locator(".chips button", has_text="red").locator("kbd")).to_be_visible()
    last = page.locator(".chips button").last.inner_text()
    button(page, f"Edit {last}").click()
    page.get_by_label("Number key").select_option("1")
    expect(page.locator(".chips button").first).to_have_text(f"1{last}")


def test_undo_takes_back_a_dropped_folder_and_no_label(start, page, folder, taught, tmp_path):
    (inner := tmp_path / "new" / "inner").mkdir(parents=True)
    swatch("red", "left", 70).save(inner.parent / "a.png")
    swatch("red", "left", 71).save(inner / "b.png")
    page.goto(start(folder).address)
    expect(tile(page, "blue-left-0")).to_be_visible()
    drop(page, inner.parent)
    expect(page.get_by_text("Added 2 photos.")).to_be_visible()
    expect(page.locator(".tile")).to_have_count(2)
    drop(page, inner.parent)
    expect(page.locator(".toast")).to_contain_text("Nothing changed.")
    page.keyboard.press("Control+z")
    expect(page.get_by_text("Undone: added 2 photos.")).to_be_visible()
    expect(link(page, "All photos")).to_contain_text("26")
    assert ([*(tmp_path / "my-added").iterdir()], len(taught.photos())) == ([], 18)
    button(page, "Redo: added 2 photos").click()

    tile(page, "a-").dblclick()
    page.get_by_title("Label it “red”").click()
    button(page, "Remove this added photo").click()
    expect(link(page, "All photos")).to_contain_text("27")
    assert (len([*(tmp_path / "my-added").iterdir()]), len(taught.photos())) == (1, 18)
    page.keyboard.press("Control+z")
    expect(tile(page, "a-").locator(".labelled")).to_have_text("red")
    assert (
        next((tmp_path / "my-added").glob("a-*")).read_bytes()
        == (inner.parent / "a.png").read_bytes()
    )


def test_an_undone_camera_picture_is_deleted_and_a_lost_camera_is_named(
    start, page, taught, tmp_path
):
    page.goto(f"{start().address}&screen=camera")
    button(page, "Start the camera").click()
    expect(page.get_by_title("Keep the picture as “red”")).to_contain_text("%")
    page.keyboard.press("3")
    page.keyboard.press("Control+z")
    expect(page.get_by_text("Undone: kept a picture as “red”.")).to_be_visible()
    assert ([*(tmp_path / "my-added").iterdir()], len(taught.photos())) == ([], 18)
    page.locator("video").evaluate(
        "(v) => v.srcObject.getTracks()[0].dispatchEvent(new Event('ended'))"
    )
    expect(page.get_by_role("alert")).to_contain_text("The camera has gone")


def test_review_goes_by_keyboard_and_undo_brings_back_a_batch_or_a_skip(
    start, page, folder, taught
):
    write_swatches(folder, range(7))
    page.goto(f"{start(folder).address}&screen=review")
    stop_time(page, 1)
    cards = page.locator(".card")
    expect(cards.first).to_be_focused()
    expect(page.locator(".footer")).to_contain_text("1 blue2 green3 red0 none of these")
    first = cards.first.get_attribute("aria-label")
    with held(page, "skip"):
        another(cards.last, "Skip this photo")
        page.keyboard.press("a")
    expect(page.get_by_text("Labelled 11 photos")).to_be_visible()
    expect(cards.first).not_to_have_attribute("aria-label", first)
    expect(cards.first).to_be_focused()
    page.keyboard.press("a")  # Twice in an instant, so the new batch was not looked at.
    page.keyboard.press("Control+z")
    expect(cards.first).to_have_attribute("aria-label", first)
    expect(button(page, "The other 11 are right")).to_be_visible()
    page.keyboard.press("Control+z")
    expect(page.get_by_text("Undone: skipped")).to_be_visible()
    expect(button(page, "All 12 are right")).to_be_visible()
    assert len(taught.photos()) == 18


def test_a_commands_change_is_undone_in_its_turn(start, folder, taught):
    api = start(folder).api
    api.post("skip", json={"photos": [3]})
    taught.label(folder / "red-left-3.png", "blue")
    api.post("skip", json={"photos": [7]})
    done = ["skipped blue-left-3.png", "“label red-left-3.png blue”", "skipped blue-right-3.png"]
    assert [api.post("undo").json()["done"] for _ in done] == done[::-1]
    assert [api.post("redo").json()["done"] for _ in done] == done


def test_a_file_that_is_undone_to_nothing_can_take_another_job(
    start, scenes, squares, quick_defaults
):
    studio = start(scenes)
    assert studio.api.post("undo").json()["state"]["may_switch"]
    studio.api.post("switch", json={"job": "photos"})
    assert not until(studio.settled)["objects"]
    labels = [{"photos": [0], "family": "kind", "word": "tray"}]
    assert not studio.api.post("label", json={"labels": labels}).json()["state"]["may_switch"]
    assert squares.space().perceiver.name == "thumbnail"
    assert studio.api.post("switch", json={"job": "parts"}).status_code == 400


def test_a_file_that_is_undone_to_nothing_otherwise_keeps_its_perceiver(start, folder, taught):
    space, api = taught.space(), start(folder).api
    assert api.post("undo").json()["state"]["families"] == []
    api.post("label", json={"labels": [{"photos": [3], "family": "colour", "word": "red"}]})
    assert (taught.space(), len(taught.photos())) == (space, 1)


def test_an_undo_behind_a_failed_label_takes_no_other_away(start, page, folder, taught, errors):
    page.goto(start(folder).address)
    tile(page, "blue-left-3").click()
    with held(page, "label", fail=True):
        page.keyboard.press("3")
        page.keyboard.press("Control+z")
    expect(page.locator(".toast.bad")).to_contain_text("could not be saved")
    expect(page.locator(".saved")).to_have_text("Last change not saved")
    assert len(taught.photos()) == 18
    assert "ERR_FAILED" in errors.pop()


def test_after_slow_and_failing_saves_the_file_holds_what_the_page_shows(
    start, page, folder, taught, errors
):
    chance, waiting = random.Random(0), []
    keys = ["0", "1", "2", "3", "Delete", "Space", "ArrowLeft", "Control+z", "Control+Shift+z"]
    pressed = chance.choices(keys, k=40)
    page.route(re.compile(r"/api/(label|unlabel|undo|redo)\?"), lambda one: waiting.append(one))

    def answer_one():
        if waiting:
            route, fate = waiting.pop(), chance.random()
            if fate < 0.1:
                route.fetch()  # It is saved, and only the answer is lost.
            (route.abort if fate < 0.3 else route.continue_)()

    page.goto(f"{start(folder).address}&order=name")
    to_the_grid(page)
    for key in pressed:
        page.keyboard.press(key)
        if chance.random() < 0.5:
            answer_one()
    while page.locator(".saved").inner_text() == "Saving":
        answer_one()
    kept = {one.path.rpartition("/")[2]: one.labels.get("colour") for one in taught.photos()}
    assert any(colour and not name.startswith(colour) for name, colour in kept.items())
    for path in folder.glob("*.png"):
        word = kept.get(path.name)
        shown = [word.replace("none", "none of these")] if word else []
        expect(tile(page, path.name).locator(".labelled, .unsaved")).to_have_text(shown)
    assert all("ERR_FAILED" in one or "400" in one for one in errors)
    errors.clear()


def test_a_full_disk_is_named_and_loses_nothing(start, page, folder, taught, errors, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    def cramped(path, connect=sqlite3.connect, **options):
        database = connect(path, **options)
        database.execute(f"PRAGMA max_page_count = {1 if 'my.words' in str(path) else 99999}")
        return database

    page.goto(start(folder).address)
    button(page, re.compile("Select all in blue")).click()
    before = taught.photos()
    with monkeypatch.context() as patched:
        patched.setattr("shutil.copyfile", full)
        patched.setattr("sqlite3.connect", cramped)
        page.keyboard.press("3")
        expect(page.locator(".toast.bad")).to_contain_text(
            re.compile("disk is full.*and try again")
        )
        expect(page.locator(".saved")).to_have_text("Last change not saved")
        expect(tile(page, "blue-left-0").locator(".labelled")).to_have_text("blue")
        drop(page, folder / "night.png")
        expect(page.locator(".toast")).to_contain_text(
            re.compile("Skipped night.png.*disk is full")
        )
    expect(link(page, "All photos")).to_contain_text("26")
    assert taught.photos() == before
    assert ["400" in errors.pop(), "400" in errors.pop()] == [True, True]
