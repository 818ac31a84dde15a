"""Groups, duplicates, a fair sample and clips."""

import re
import shutil

from playwright.sync_api import expect

from showtell import Vocabulary
from tests.showtell.clips import write_colours
from tests.showtell.studio.locators import another, assert_accessible, button, link, shows
from tests.showtell.swatches import write_swatches


def test_a_group_is_named_without_a_photo_that_was_deselected(start, page, folder, tmp_path):
    studio = start(folder)
    page.goto(studio.address)
    link(page, "Or name its").click()
    button(page, re.compile("^Name ")).first.click()
    expect(page.get_by_label("Label with a word")).to_be_focused()
    page.keyboard.press("Escape")
    expect(page.locator("#grid:not(.selecting)")).to_be_focused()
    button(page, re.compile("^Name ")).first.click()
    field, chosen = (
        page.get_by_label("Label with a word"),
        page.locator(".tile[aria-selected=true]"),
    )
    expect(field).to_be_focused()
    first = studio.api.get("photos?sets=groups").json()["groups"][0]
    expect(field).to_have_value(first["title"])
    expect(chosen).to_have_count(first["count"])
    chosen.last.click()
    expect(chosen).to_have_count(first["count"] - 1)
    names = {one.get_attribute("title") for one in chosen.all()}
    field.fill("mine")
    field.press("Enter")
    expect(page.locator(".tile .labelled")).to_have_count(len(names))
    taught = Vocabulary(tmp_path / "my.words").photos("mine")
    assert {one.path.rpartition("/")[2] for one in taught} == names
    assert_accessible(page)


def test_a_copy_is_a_duplicate_and_a_link_is_not(start, page, scenes):
    shutil.copy(scenes / "0.png", scenes / "copy.png")
    (scenes / "link.png").symlink_to(scenes / "1.png")
    page.goto(start(scenes).address)
    link(page, "Duplicates").click()
    shows(page, "0.png", "copy.png")
    expect(page.locator(".section-head h2")).to_have_text("Copies of 0.png")


def test_a_fair_sample_measures_the_guesses_as_they_were_drawn(start, page, folder, taught):
    write_swatches(folder, range(7))
    studio = start(folder)
    page.goto(f"{studio.address}&screen=check")
    link(page, "Check a fair sample").click()
    expect(cards := page.locator(".card")).to_have_count(12)
    swatches = cards.filter(has_not_text="night.png")
    for place in range(3):
        swatches.nth(place).locator("> button").nth(1).click()
    button(page, "The other 9 are right").click()
    # Clopper and Pearson's interval for 9 of 12 is from 42.8% to 94.5%.
    expect(page.locator(".estimate")).to_have_text(re.compile(r"^75%.*42% to 95%.*12 unlabelled"))
    another(cards.first, "Skip this photo")
    link(page, "Check").first.click()
    expect(link(page, "Go on with the sample")).to_be_visible()
    taught.rename("red", "scarlet")
    expect(page.locator(".estimate")).to_have_count(0)


def test_a_clip_shows_where_each_word_holds_and_a_span_is_labelled(start, page, folder, taught):
    write_colours(folder / "gate.mp4", ["red", "blue", "blue", "red"])
    (folder / "hollow.mp4").write_bytes(b"text")
    page.goto(start(folder).address)
    link(page, "Clips").click()
    stretches = page.locator(".strip button[title^=red], .strip button[title^=blue]")
    expect(stretches).to_have_count(3)
    expect(button(page, "red, 0:03.0 to 0:04.0")).to_be_visible()
    button(page, "blue, 0:01.0 to 0:03.0").click()
    expect(page.locator(".verdict")).to_have_text("blue, left")
    expect(page.get_by_alt_text("The frame")).to_have_js_property("naturalWidth", 64)
    assert_accessible(page)
    page.get_by_role("slider").focus()
    for key in ("ArrowRight", "o", "l", "g", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("slider")).to_be_focused()
    expect(button(page, "green, 0:01.0 to 0:02.0")).to_be_visible()
    frames = sorted(one.path.rpartition("/")[2] for one in taught.photos() if "#" in one.path)
    assert frames == ["gate.mp4#t=1", "gate.mp4#t=1.5"]
    button(page, "Labelled, 0:01.0 to 0:02.0").click()
    button(page, "Unlabel").click()
    expect(button(page, "blue, 0:01.0 to 0:03.0")).to_be_visible()
    page.get_by_role("combobox", name="Clip").select_option(label="hollow.mp4")
    expect(page.get_by_role("alert")).to_contain_text("damaged")
