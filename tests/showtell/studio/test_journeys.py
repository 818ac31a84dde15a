"""From a new file to a result, by mouse, and by keyboard alone."""

import re
import subprocess
import sys

import pytest
from PIL import Image
from playwright.sync_api import expect

from showtell import Vocabulary
from tests.showtell.parts import part
from tests.showtell.studio.locators import assert_accessible, button, link, shows, tile


class Mouse:
    def __init__(self, page):
        self.page = page

    def press(self, control):
        control.click()

    def type(self, field, text):
        field.click()
        self.page.keyboard.type(text)

    def open(self, name):
        tile(self.page, name).locator(".enlarge").click()

    def select(self, names):
        tile(self.page, names[0]).click()
        tile(self.page, names[-1]).click(modifiers=["Shift"])


class Keyboard(Mouse):
    def _reach(self, control):
        """By Tab, in whichever direction is shorter."""
        way = """(one) => one === document.activeElement ? "" :
            one.compareDocumentPosition(document.activeElement) & 4 ? "Shift+Tab" : "Tab" """
        element = control.element_handle()
        for _ in range(40):
            if not (key := element.evaluate(way)):
                return
            self.page.keyboard.press(key)
        pytest.fail(f"Tab does not reach {control}")

    def press(self, control):
        expect(control).to_be_enabled()
        self._reach(control)
        self.page.keyboard.press("Enter")

    def type(self, field, text):
        self._reach(field)
        self.page.keyboard.type(text)

    def open(self, name):
        self._walk("Home", name, "ArrowRight")
        self.page.keyboard.press("Enter")

    def select(self, names):
        self._walk("Home", names[0], "ArrowRight")
        for _ in names[1:]:
            self.page.keyboard.press("Shift+ArrowRight")

    def _walk(self, start, name, step):
        place = int(tile(self.page, name).get_attribute("aria-posinset"))
        self._reach(self.page.locator("#grid"))
        for key in [start, *[step] * (place - 1)]:
            self.page.keyboard.press(key)


@pytest.fixture(params=[Mouse, Keyboard])
def user(request, page):
    return request.param(page)


def snippet_says(page, user, photo):
    user.press(link(page, "Export"))
    user.press(button(page, "Export the model"))
    expect(page.locator(".made")).to_contain_text("agrees with the studio’s guesses on all")
    command = [sys.executable, "-c", page.locator("pre").inner_text(), photo]
    return subprocess.check_output(command, text=True).split()


def test_from_names_to_a_model(start, page, user, folder):
    page.goto(start(folder).address)
    user.type(page.get_by_label("Names, with commas"), "red, green, blue")
    user.press(button(page, "Sort my photos"))
    expect(tile(page, "green-left-2").locator(".guess")).to_contain_text("green")
    expect(page.locator("#grid")).to_be_focused()
    assert snippet_says(page, user, folder / "blue-left-3.png")[0] == "blue"


def test_from_boxes_to_a_count(start, page, user, scenes, quick_defaults):
    page.goto(start(scenes, perceiver=None).address)
    user.press(button(page, "Find objects"))
    expect(page.get_by_text("What should it find?")).to_be_visible()
    user.open("0.png")
    for done in range(1, 5):
        user.press(button(page, "Propose a box"))
        user.type(page.get_by_label("Label with a word"), "square")
        user.press(page.locator(".word-field .primary"))
        expect(page.locator(".stage .outline.solid:not(.open)")).to_have_count(done)
    user.press(button(page, "Close"))
    expect(tile(page, "50.png").locator(".guess")).to_have_text("4 square")


def test_from_good_photos_to_a_heat_map_and_a_marked_defect(
    start, page, user, tmp_path, quick_defaults
):
    (line := tmp_path / "line").mkdir()
    good = [f"good-{seed}.png" for seed in range(8)]
    for seed, name in enumerate([*good, "new-0.png", "new-1.png"]):
        Image.fromarray(part(seed, "rust" if seed > 7 else None)[0]).save(line / name)
    page.goto(start(line, perceiver=None).address)
    user.press(button(page, "Inspect parts"))
    expect(button(page, "These are all normal")).to_be_enabled()
    user.select(good)
    user.press(button(page, "These are normal"))
    expect(page.locator(".section-head h2")).to_have_text(["unusual", "normal"])
    shows(page, "new", "new", *["good"] * 8)
    expect(page.locator("#grid")).to_be_focused()

    user.open("new-0.png")
    hottest = """(image) => {
        const { naturalWidth: width, naturalHeight: height } = image;
        const canvas = new OffscreenCanvas(width, height).getContext("2d");
        canvas.drawImage(image, 0, 0);
        const opacity = canvas.getImageData(0, 0, width, height).data.filter((_, n) => n % 4 == 3);
        const at = opacity.indexOf(Math.max(...opacity));
        return [96 * (at % width) / width, 64 * Math.floor(at / width) / height];
    }"""
    expect(page.locator(".stage .heat")).to_have_js_property("naturalWidth", 128)
    (x, y), (x0, y0, x1, y1) = page.locator(".stage .heat").evaluate(hottest), part(8)[1]
    assert (x0 - 4 < x < x1 + 4, y0 - 4 < y < y1 + 4) == (True, True)
    user.press(button(page, "Propose a box"))
    user.type(page.get_by_label("Label with a word"), "rust")
    user.press(button(page, "New word “rust”"))
    expect(page.get_by_text("The defect is marked here.")).to_be_visible()
    assert Vocabulary(tmp_path / "my.words").families()["state"].counts == {"normal": 8, "rust": 1}
    user.press(button(page, "Close"))
    expect(tile(page, "new-1.png").locator(".guess")).to_contain_text("rust")
    if type(user) is Keyboard:
        return
    assert_accessible(page)
    user.press(link(page, "Review"))
    expect(page.locator(".card .guess")).to_have_text(re.compile("^rust"))
    user.press(link(page, "Check"))
    expect(page.locator(".headline")).to_contain_text("Defects missed: 0 of 1")
    page.get_by_label("Of good photos, reject").fill("20")
    user.press(button(page, "Set the threshold"))
    expect(page.get_by_text("Allowed 20% of false alarms")).to_be_visible()
    assert snippet_says(page, user, line / "new-1.png")[0] == "rust"
