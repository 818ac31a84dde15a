"""Finding things on the studio's page, as a person would."""

import re
from contextlib import contextmanager

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.showtell.hosts import until


def tile(page, name):
    return page.get_by_role("option", name=re.compile(f"^{re.escape(name)}"))


def button(page, name):
    return page.get_by_role("button", name=name, exact=isinstance(name, str))


def link(page, name):
    return page.get_by_role("link", name=re.compile(f"^{re.escape(name)}".replace("/", ".")))


def shows(page, *patterns):
    """The grid's photos, in order."""
    tiles = page.locator(".tile")
    expect(tiles).to_have_count(len(patterns))
    for place, pattern in enumerate(patterns):
        expect(tiles.nth(place)).to_have_attribute("title", re.compile(pattern))


def enter(field, text):
    field.fill(text)
    field.press("Enter")


def another(card, text):
    """From the list of a card in Review."""
    card.locator("summary").click()
    button(card.locator("details"), text).click()


def labels(vocabulary, name):
    return next((one.labels for one in vocabulary.photos() if one.path.endswith(name)), {})


@contextmanager
def held(page, route, *, fail=False):
    """The first request to `route` waits until the block ends, and then goes on, or fails."""
    waiting = []
    page.route(f"**/api/{route}?*", lambda one: one.continue_() if waiting else waiting.append(one))
    yield
    until(lambda: page.wait_for_timeout(1) or waiting)
    (waiting[0].abort if fail else waiting[0].continue_)()


def drop(page, *paths):
    """Files or folders, as from a file manager."""
    session = page.context.new_cdp_session(page)
    data = {"items": [], "files": [*map(str, paths)], "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": kind, "x": 700, "y": 500, "data": data})


def assert_accessible(page):
    found = Axe().run(page).response["violations"]
    assert [(one["id"], one["nodes"][0]["html"]) for one in found] == []
    assert page.evaluate(
        "[...document.querySelectorAll('html, main')].every((e) => e.scrollWidth <= e.clientWidth)"
    )
