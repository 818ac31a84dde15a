"""The page, as Chromium shows it."""

import html
import json
import re
import shutil
import subprocess

import pytest

from showtell.words.outputs import page
from tests.showtell.swatches import night, swatch

CHROMIUM = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), ""
)

# The page allows no scripts, so it is inspected from a frame around it.
INSPECTOR = """<!doctype html><iframe src="page.html" width="360" height="600"></iframe><pre></pre>
<script>onload = () => {
  const page = frames[0].document, all = (selector) => [...page.querySelectorAll(selector)];
  document.querySelector("pre").textContent = JSON.stringify({
    captions: all("figcaption").map((caption) => caption.innerText),
    widths: all("img").map((image) => image.naturalWidth),
    addresses: all("[src], [href]").map((element) => (element.src || element.href).slice(0, 5)),
    injected: all("script, b, i").length,
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
  });
};</script>"""


def inspect(folder):
    (folder / "inspector.html").write_text(INSPECTOR)
    flags = [
        "--headless",
        "--no-sandbox",  # It cannot start as root in a container otherwise.
        "--disable-gpu",
        "--disable-background-networking",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        "--allow-file-access-from-files",
        f"--user-data-dir={folder / 'profile'}",
        "--dump-dom",
    ]
    command = [CHROMIUM, *flags, (folder / "inspector.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120).stdout
    return json.loads(html.unescape(re.search("<pre>(.*?)</pre>", dom)[1]))


@pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on PATH")
def test_the_page_stands_alone_fits_a_phone_and_shows_names_as_text(showtell, blank, tmp_path):
    word, name = '<b>红</b> & "co"', f"'><img src=x><i>{'long' * 30}.png"
    groups = {"red": word, "blue": "blue"}
    blank.teach({w: [swatch(c, "left", seed) for seed in range(3)] for c, w in groups.items()})
    (folder := tmp_path / "photos").mkdir()
    swatch("red", "left", 50).resize((960, 480)).save(folder / name)
    (folder / "broken.png").write_bytes(b"")
    night("top", 0).save(folder / "night.png")
    showtell("tag", blank.path, folder, "--html", tmp_path / "page.html")
    shutil.rmtree(folder)

    shown = inspect(tmp_path)
    tagged, broken, stranger = shown.pop("captions")
    assert name in tagged
    assert re.search(rf"{re.escape(word)}\s+[01]\.\d\d", tagged)
    assert "not an image" in broken
    assert "unfamiliar" in stranger
    assert shown == {"widths": [240, 16], "addresses": ["data:"] * 2, "injected": 0, "overflow": 0}


def test_a_page_says_what_it_leaves_out(showtell, words, photos, tmp_path, monkeypatch):
    monkeypatch.setattr(page, "MOST_PHOTOS", 3)
    showtell("find", words.path, "not blue", photos.new, "--html", tmp_path / "page.html")
    text = (tmp_path / "page.html").read_text()
    assert text.count("<img") == 3
    assert "leaves out 1" in text
