import io
from types import SimpleNamespace

import numpy as np
import pytest
import tifffile
from PIL import Image

from core.images.large_photos import weight
from showtell.server.memory_limit import answer_within
from showtell.server.served import Served
from showtell_lib.features.photos import PhotoRef
from tests.showtell.server.serving import serving

SMALL = {"bytes": 10**7, "pixels_at_once": 3 * 10**6}


def enlarged(content, format, **options):
    Image.open(io.BytesIO(content)).resize((2400, 2000)).save(
        file := io.BytesIO(), format, **options
    )
    return file.getvalue()


@pytest.mark.parametrize(
    ("mode", "size", "name", "megapixels"),
    [
        ("RGB", (2500, 2000), "a.jpg", 5),
        ("1", (2500, 2000), "a.png", 5),
        ("LA", (2500, 2000), "a.png", 10),
        ("I;16", (2500, 2000), "a.png", 10),
        ("L", (2500, 2000), "a.tif", 10),
        ("RGB", (1, 50_000), "a.png", 100),
    ],
)
def test_a_photo_weighs_by_what_decoding_it_takes(tmp_path, mode, size, name, megapixels):
    Image.new(mode, size).save(tmp_path / name)
    assert weight(tmp_path / name) == megapixels * 10**6


@pytest.mark.parametrize("dtype", ["uint16", "float64"])
def test_deep_colour_weighs_six_times_as_much(tmp_path, dtype):
    tifffile.imwrite(tmp_path / "a.tif", np.zeros((500, 500, 3), dtype), photometric="rgb")
    assert weight(tmp_path / "a.tif") == 1_500_000


def test_photos_are_decoded_together_only_as_far_as_they_fit(tmp_path):
    photos = [PhotoRef(tmp_path / f"{at}.png", at) for at in range(5)]
    for photo, side in zip(photos, (500, 500, 1000, 2000, 100), strict=True):
        Image.new("1", (side, side)).save(photo.file)  # They weigh 1, 1, 2, 4 and 0.2 million.
    groups = SimpleNamespace(gives_boxes=False, answer=lambda all, _: [[p.alias for p in all]])
    answers = answer_within(3 * 10**6, Served(groups, None, []), photos)
    assert list(answers) == [[0, 1], [2], [3], [4]]


def test_a_large_jpeg_is_reduced_and_other_large_files_keep_their_rows(words, red):
    whole = enlarged(red, "JPEG")
    files = [whole, enlarged(red, "PNG"), enlarged(red, "JPEG", progressive=True), whole[:-9000]]
    with serving(words.path, limits=SMALL) as client:
        jpeg, *large, cut = client.post("/tag", files=[("f", one) for one in files]).json()
    (exact,) = words.tag(Image.open(io.BytesIO(whole)))
    assert jpeg["scores"] == pytest.approx(exact.scores, abs=0.01)
    assert [line["error"].rpartition(" with ")[2] for line in large] == ["--megapixels 5"] * 2
    assert "damaged" in cut["error"]


def test_a_reduced_photo_keeps_its_label(words, red, tmp_path):
    (path := tmp_path / "large.jpg").write_bytes(enlarged(red, "JPEG"))
    words.label(path, "blue")
    with serving(words.path, limits=SMALL) as client:
        assert "blue" in client.post("/tag", content=path.read_bytes()).json()[0]["words"]
