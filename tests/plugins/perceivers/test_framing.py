import numpy as np
import pytest
from PIL import Image
from torchvision import transforms

from plugins.perceivers.framing import Framing
from tests.pictures import picture

SHAPES = [(32, 32), (20, 13), (480, 640), (1001, 333), (64, 70), (64, 74)]


def framed(photo, fit, filter="bicubic"):
    return Framing(32, fit, filter).start()(photo).transpose(1, 2, 0).astype(int)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("filter", ["bicubic", "bilinear"])
def test_squashing_is_within_a_grey_level_of_pillow(shape, filter):
    photo = picture(*shape)
    expected = Image.fromarray(photo).resize((32, 32), Image.Resampling[filter.upper()])
    assert np.abs(framed(photo, "squash", filter) - expected).max() <= 1


@pytest.mark.parametrize("shape", SHAPES)
def test_cropping_is_within_a_grey_level_of_torchvision(shape):
    photo = picture(*shape)
    resized = transforms.Resize(32, transforms.InterpolationMode.BICUBIC)(Image.fromarray(photo))
    assert np.abs(framed(photo, "crop") - transforms.CenterCrop(32)(resized)).max() <= 1


def test_padding_centres_the_whole_photo_on_white():
    photo = picture(400, 100)
    expected = np.full((32, 32, 3), 255)
    expected[:, 12:20] = Image.fromarray(photo).resize((8, 32), Image.Resampling.BICUBIC)
    assert np.abs(framed(photo, "pad") - expected).max() <= 1
    assert np.abs(framed(photo.swapaxes(0, 1), "pad") - expected.swapaxes(0, 1)).max() <= 2


@pytest.mark.parametrize(("fit", "dark_rows"), [("squash", 32), ("pad", 1), ("crop", 32)])
def test_a_strip_one_pixel_high_is_framed(fit, dark_rows):
    square = framed(np.zeros((1, 50_000, 3), np.uint8), fit)
    assert (square == 0).all(axis=(1, 2)).sum() == dark_rows


def test_a_damaged_copy_of_the_graph_in_the_cache_is_not_used(cache):
    expected = framed(picture(50, 20), "pad")
    (path,) = (cache / "framing").iterdir()
    path.write_bytes(path.read_bytes().replace(b"\xff", b"\x00"))
    assert np.array_equal(framed(picture(50, 20), "pad"), expected)
