import secrets
import shutil
from contextlib import ExitStack
from types import SimpleNamespace

import httpx
import pytest

from showtell import Vocabulary
from showtell.studio.app import create_app
from showtell.studio.loader import Notes
from showtell.studio.workspace import Workspace
from tests.showtell.hosts import EXPORTABLE, in_thread, until
from tests.showtell.scenes import write_scenes
from tests.showtell.swatches import night, write_swatches


@pytest.fixture
def folder(tmp_path):
    """24 swatches with their labels.csv, a photo of another subject, and a broken one."""
    write_swatches(folder := tmp_path / "photos", range(4))
    night("top", 0).save(folder / "night.png")
    (folder / "broken.png").write_bytes(b"text")
    return folder


@pytest.fixture
def taught(tmp_path, folder):
    """Three of each swatch are labelled, which leaves those that end in 3."""
    lines = (folder / "labels.csv").read_text().splitlines()
    (sheet := folder / "some.csv").write_text("\n".join(one for one in lines if "-3." not in one))
    vocabulary = Vocabulary(tmp_path / "my.words", perceiver=EXPORTABLE)
    vocabulary.teach(sheet)
    return vocabulary


@pytest.fixture
def scenes(tmp_path):
    """0.png to 5.png, with boxes.csv, and 50.png and 51.png, which it leaves out."""
    write_scenes(folder := tmp_path / "scenes", [50, 51])
    write_scenes(folder, range(6))
    return folder


@pytest.fixture
def squares(tmp_path, scenes):
    vocabulary = Vocabulary(tmp_path / "my.words", perceiver="tiles")
    vocabulary.teach(scenes / "boxes.csv")
    return vocabulary


@pytest.fixture
def quick_defaults(monkeypatch):
    """For a studio that is given no perceiver."""
    for job, name in {"DEFAULT": "thumbnail", "OBJECTS": "tiles", "GRID": "cells"}.items():
        monkeypatch.setattr(f"showtell_lib.features.extractor.{job}_PERCEIVER", name)


@pytest.fixture
def start(tmp_path):
    """Starts a studio on my.words, and by default waits until its photos are perceived."""
    with ExitStack() as stack:

        def start(*paths, perceiver=EXPORTABLE, wait=True):
            notes, perceiver = Notes(), None if (tmp_path / "my.words").exists() else perceiver
            vocabulary = Vocabulary(tmp_path / "my.words", perceiver=perceiver, progress=notes)
            token = secrets.token_hex(8)
            app = create_app(Workspace(vocabulary, paths, notes), token, lambda: None)
            root = stack.enter_context(in_thread(app))
            headers = {"Authorization": f"Bearer {token}"}
            api = httpx.Client(base_url=f"{root}/api", headers=headers, trust_env=False)
            stack.enter_context(api)

            def settled():
                state = api.get("state").json()
                return not (state["listing"] or state["waiting"]) and state

            def tiles():
                ids = api.get("photos").json()["ids"]
                return {one["name"]: one for one in api.get("tiles", params={"ids": ids}).json()}

            if wait:
                until(settled)
            address = f"{root}/?token={token}"
            return SimpleNamespace(
                root=root, address=address, api=api, settled=settled, tiles=tiles
            )

        yield start


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import expect, sync_playwright

    names = ("chromium", "chromium-browser", "google-chrome")
    if not (chromium := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("Chromium is not on PATH")
    flags = [
        "--disable-gpu",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        "--use-fake-device-for-media-stream",
        "--use-fake-ui-for-media-stream",
    ]
    expect.set_options(timeout=20_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture(scope="module")
def window(browser):
    """A new one takes longer than most tests do."""
    return browser.new_context(viewport={"width": 1400, "height": 1100}, reduced_motion="reduce")


@pytest.fixture
def errors():
    """The console's. A test that expects one takes it out."""
    return []


@pytest.fixture
def page(window, start, errors):
    """It closes before the studio does, and fails the test on any error or outside request."""
    page = window.new_page()
    page.on("console", lambda said: said.type == "error" and errors.append(said.text))
    page.on("pageerror", lambda raised: errors.append(str(raised)))
    page.on("request", lambda asked: "//127.0.0.1:" in asked.url or errors.append(asked.url))
    yield page
    seen = [*errors]
    page.evaluate("location.port && localStorage.clear()")  # A later studio may get this port.
    for tab in window.pages:
        tab.close()
    assert seen == []
