"""What the page says is so, and it keeps what the user has set up."""

import re

import attrs
import pytest
from playwright.sync_api import expect

from core import ShowtellError
from showtell.words.inference.exported import ExportedModel
from tests.showtell.hosts import EXPORTABLE, Exportable
from tests.showtell.studio.locators import assert_accessible, button, enter, held, link, shows, tile


def test_names_are_shown_as_read_and_only_new_ones_are_counted(start, page, folder, taught):
    page.goto(start(folder).address)
    button(page, "Add words").click()
    page.keyboard.type("wedges: a thick sole, boots, red")
    expect(page.locator(".reading")).to_have_text(
        "Read as 3 words: wedges (a thick sole) boots red"
    )
    page.keyboard.press("Enter")
    expect(page.get_by_text("Added 2 words.")).to_be_visible()
    button(page, "Add words").click()
    page.keyboard.type("boots, red\n")
    expect(page.get_by_text("Nothing changed.")).to_be_visible()


def test_a_server_that_does_not_answer_is_not_called_saved(start, page, folder, taught):
    hurried = "const later = setTimeout; setTimeout = (run, ms) => later(run, Math.min(ms, 1000))"
    page.add_init_script(hurried)
    page.goto(start(folder).address)
    expect(page.locator(".saved")).to_have_text("Saved")
    with held(page, "state"):
        expect(page.locator(".saved")).to_have_text("Not connected")
    expect(page.locator(".saved")).to_have_text("Saved")


def test_a_failed_first_download_is_named_and_tried_again(start, page, folder, monkeypatch):
    def offline(*_):
        raise ShowtellError("The model cannot be downloaded. Check the network.")

    monkeypatch.setattr("showtell_lib.features.extractor.DEFAULT_PERCEIVER", EXPORTABLE)
    with monkeypatch.context() as patched:
        patched.setattr(Exportable, "plan", lambda _: ["download a model"])
        patched.setattr(Exportable, "perceive", offline)
        page.goto(start(folder, perceiver=None, wait=False).address)
        expect(page.get_by_role("alert")).to_contain_text("cannot be downloaded")
        expect(button(page, "Inspect parts")).to_be_visible()  # Its model may be there.
    button(page, "Try again").click()
    expect(tile(page, "broken.png")).to_contain_text("not an image")
    expect(page.get_by_role("alert")).to_have_count(0)


def test_a_definition_is_previewed_as_it_would_be_saved(start, page, folder, taught):
    taught.define("lucky means red and not green")
    studio = start(folder)
    page.goto(studio.address)
    button(page, "Define").click()
    field = page.get_by_label("A sentence")
    field.fill("red means blue")
    expect(page.locator(".preview")).to_contain_text("is a taught word")
    field.fill("lucky means blue")
    expect(page.locator(".preview")).to_contain_text("This replaces lucky = red and not green")
    assert studio.api.post("define", json={"sentence": "lucky means blue"}).status_code == 400
    button(page, "Replace “lucky”").click()
    expect(page.get_by_text("Redefined “lucky”.")).to_be_visible()


def test_a_merge_says_what_it_does_to_definitions(start, page, folder, taught):
    taught.define("lucky means red and not green")
    page.goto(start(folder).address)
    button(page, "Edit green").click()
    page.get_by_label("A new name").fill("red")
    expect(page.get_by_text("“lucky” would then mean red and not red")).to_be_visible()
    assert_accessible(page)
    button(page, "Merge").click()
    expect(page.get_by_text("So “lucky” now means red and not red.")).to_be_visible()


def test_no_message_gives_advice_for_the_command_line(start, folder, taught):
    taught.define("lucky means red")
    api = start(folder).api
    said = [
        api.post("forget", json={"word": "red"}).json()["detail"],
        api.post("tell", json={"words": ["teal"]}).json()["detail"],
        *api.post("tell", json={"words": ["red", "pink"], "family": "rose"}).json()["notes"],
    ]
    assert said[0].endswith("Forget or redefine those first.")
    assert ["Each is a kind of" in one and "--" not in one for one in said[1:]] == [True, True]


@pytest.fixture
def twins(folder, taught):
    """Nothing tells aqua from blue, so each of the eight scores about a half for both."""
    twins = {"colour=aqua": "blue-*-[01].png", "colour=blue": "blue-*-[23].png"}
    taught.label({word: list(folder.glob(pattern)) for word, pattern in twins.items()})
    return taught


def test_a_slider_gives_what_it_promised_beside_another_threshold(start, folder, twins):
    api = start(folder).api
    api.post("threshold", json={"word": "aqua", "threshold": 0.01})
    before = api.get("curve?family=colour&word=blue").json()
    promised = before["points"][0]
    api.post("threshold", json={"word": "blue", "threshold": promised["threshold"]})
    given = api.get("curve?family=colour&word=blue").json()["now"]
    assert (given["hits"], given["recalls"]) == (promised["hits"], promised["recalls"])
    assert promised["hits"] < 4
    assert promised["recalls"]["aqua"] < before["now"]["recalls"]["aqua"] == 1
    words = api.get("check?family=colour").json()["cells"]
    assert given["hits"] == sum(c["count"] for c in words if c["label"] == c["answer"] == "blue")


def test_a_recall_can_be_asked_for(start, page, folder, twins):
    page.goto(f"{start(folder).address}&screen=check")
    enter(page.get_by_label("keep recall at"), "75")
    expect(page.get_by_label("recall is kept at")).to_have_value("75")
    assert twins.families()["colour"].targets == {"aqua": ("recall", 0.75)}


def test_an_export_that_answers_otherwise_is_reported(start, folder, taught, monkeypatch):
    answer = ExportedModel.answer

    def once_wrong(self, photos, extractor):
        for one in answer(self, photos, extractor):
            yield attrs.evolve(one, words=["blue"]) if "red-left-3" in str(one.photo) else one

    monkeypatch.setattr(ExportedModel, "answer", once_wrong)
    message = start(folder).api.post("exports", json={"kind": "model"}).json()["message"]
    assert "differs from the studio’s guesses on 1, such as red-left-3.png" in message


def test_a_filter_outlives_other_filters_and_a_rename(start, page, folder, taught):
    page.goto(start(folder).address)
    field = page.get_by_label("Filter by your words")
    enter(field, "red and left")
    link(page, "Unlabelled").click()
    shows(page, "red-left-3")
    tile(page, "red-left-3").click()
    button(page, "More like this").click()
    expect(button(page, re.compile("Like this photo"))).to_be_visible()
    button(page, "Edit red").click()
    enter(page.get_by_label("A new name"), "crimson")
    expect(field).to_have_value("crimson and left")
    shows(page, "red-left-3")
