import os
import stat
import webbrowser
from pathlib import Path
from queue import Queue
from urllib.parse import urlsplit
from urllib.request import url2pathname

import pytest
from playwright.sync_api import expect

from showtell.studio.start_page import in_browser


@pytest.fixture
def opened(monkeypatch):
    """What browsers were given on their command lines."""
    monkeypatch.setattr(webbrowser, "open", (given := Queue()).put)
    return given


def test_the_token_is_only_in_a_private_file_which_goes_when_the_studio_stops(opened):
    with in_browser("http://127.0.0.1:1/?token=secret"):
        given = opened.get(timeout=30)
        path = Path(url2pathname(urlsplit(given).path))
        assert ("secret" in given, "secret" in path.read_text()) == (False, True)
        assert os.name == "nt" or stat.S_IMODE(path.parent.stat().st_mode) == 0o700
    assert not path.parent.exists()


def test_the_start_page_leads_into_the_studio(browser, start, folder, opened):
    with in_browser(start(folder).address), browser.new_context() as context:
        (page := context.new_page()).goto(opened.get(timeout=30))
        expect(page.get_by_text("my.words").first).to_be_visible()
