import contextlib
import shutil
import struct
import threading
import warnings
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from core import UnreadableObject
from core.images import IMAGE_SUFFIXES, read_image

HEIC = Path(__file__).with_name("heic")
RED, GREEN, BLUE, WHITE = (200, 30, 30), (30, 200, 30), (30, 30, 200), (255, 255, 255)
QUARTERS = np.array([[RED, GREEN], [BLUE, WHITE]], np.uint8)
UPRIGHT = QUARTERS.repeat(32, axis=0).repeat(48, axis=1)


def assert_upright(pixels):
    assert pixels.shape == (64, 96, 3)
    assert pixels.dtype == np.uint8
    np.testing.assert_allclose(pixels[16::32, 24::48].astype(int), QUARTERS, atol=8)


def save(image, path, **options):
    if path.suffix.lower() in (".heic", ".heif", ".hif"):
        shutil.copy(HEIC / "upright.heic", path)
    else:
        image.save(path, **options)
    return path


def reason(thing):
    with pytest.raises(UnreadableObject) as caught:
        read_image(thing)
    return caught.value.reason


@pytest.mark.parametrize("suffix", [*sorted(IMAGE_SUFFIXES), ".JPG"])
def test_every_listed_format_gives_the_same_picture(tmp_path, suffix):
    assert_upright(read_image(save(Image.fromarray(UPRIGHT), tmp_path / f"a{suffix}")))


def test_a_format_is_told_by_content_and_not_by_name(tmp_path):
    path = save(Image.fromarray(UPRIGHT), tmp_path / "a.heic").rename(tmp_path / "a.png")
    assert_upright(read_image(path))


STORED = {
    2: UPRIGHT[:, ::-1],
    3: UPRIGHT[::-1, ::-1],
    4: UPRIGHT[::-1],
    5: UPRIGHT.swapaxes(0, 1),
    6: np.rot90(UPRIGHT),
    7: UPRIGHT[::-1, ::-1].swapaxes(0, 1),
    8: np.rot90(UPRIGHT, -1),
}


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".webp", ".tif", ".avif", ".mpo"])
@pytest.mark.parametrize("orientation", STORED)
def test_exif_orientation_is_applied_exactly_once(tmp_path, suffix, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    stored = Image.fromarray(np.ascontiguousarray(STORED[orientation]))
    assert_upright(read_image(save(stored, tmp_path / f"a{suffix}", exif=exif.tobytes())))


@pytest.mark.parametrize("orientation", STORED)
def test_a_heic_file_is_turned_exactly_once(orientation):
    assert_upright(read_image(HEIC / f"orientation-{orientation}.heic"))


def test_a_stereo_photo_gives_its_first_view(tmp_path):
    other = [Image.new("RGB", (96, 64))]
    path = save(Image.fromarray(UPRIGHT), tmp_path / "A.MPO", save_all=True, append_images=other)
    assert Image.open(path).n_frames == 2
    assert_upright(read_image(path))


def test_damaged_exif_does_not_cost_the_photo(tmp_path):
    path = save(Image.fromarray(UPRIGHT), tmp_path / "a.png", exif=b"Exif\0\0nonsense")
    assert_upright(read_image(path))


@pytest.mark.parametrize("suffix", [".jpg", ".tif"])
def test_cmyk_becomes_rgb(tmp_path, suffix):
    inks = np.dstack([255 - UPRIGHT, np.zeros(UPRIGHT.shape[:2], np.uint8)])
    image = Image.frombytes("CMYK", (96, 64), inks.tobytes())
    assert_upright(read_image(save(image, tmp_path / f"a{suffix}")))


@pytest.mark.parametrize(
    ("levels", "suffix"),
    [
        (np.array([0, 51, 255], "u1"), ".png"),
        (np.array([0, 13107, 65535], "<u2"), ".png"),
        (np.array([0, 13107, 65535], ">u2"), ".tif"),
        (np.array([0, 13107, 65535], "i4"), ".tif"),
        (np.array([0, 0.2, 1], "f4"), ".tif"),
    ],
)
def test_grey_of_any_depth_is_scaled_and_not_clipped(tmp_path, levels, suffix):
    pixels = read_image(save(Image.fromarray(levels[None]), tmp_path / f"a{suffix}"))
    assert pixels.tolist() == [[[0] * 3, [51] * 3, [255] * 3]]


def test_white_shows_through_what_is_transparent(tmp_path):
    rgba = np.array([[[9, 9, 9, 0], [0, 100, 255, 102], [1, 2, 3, 255]]], np.uint8)
    expected = [[[255, 255, 255], [153, 193, 255], [1, 2, 3]]]
    assert read_image(save(Image.fromarray(rgba), tmp_path / "a.png")).tolist() == expected
    assert read_image(rgba).tolist() == expected


@pytest.mark.parametrize("suffix", [".gif", ".png"])
def test_a_palettes_transparent_colour_becomes_white(tmp_path, suffix):
    image = Image.frombytes("P", (2, 1), b"\0\1")
    image.putpalette([*RED, *BLUE])
    pixels = read_image(save(image, tmp_path / f"a{suffix}", transparency=0))
    assert pixels.tolist() == [[list(WHITE), list(BLUE)]]


def test_an_animation_gives_its_first_frame(tmp_path):
    later = [Image.new("RGB", (96, 64))]
    path = save(Image.fromarray(UPRIGHT), tmp_path / "a.gif", save_all=True, append_images=later)
    assert_upright(read_image(path))


def test_pil_images_and_arrays_are_taken_as_they_are():
    assert np.array_equal(read_image(Image.fromarray(UPRIGHT)), UPRIGHT)
    assert np.array_equal(read_image(UPRIGHT), UPRIGHT)
    assert read_image(np.array([[7]], np.uint8)).tolist() == [[[7, 7, 7]]]


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".bmp", ".gif"])
def test_a_file_that_is_cut_short_is_refused(tmp_path, suffix):
    noise = np.random.default_rng(0).integers(0, 255, (64, 64, 3), np.uint8)
    path = save(Image.fromarray(noise), tmp_path / f"a{suffix}")
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert reason(path) == "the image is damaged or cut short"


@pytest.mark.parametrize("content", [b"", b"a shopping list", b"%!PS-Adobe-3.0 EPSF-3.0\n"])
def test_another_kind_of_file_is_not_an_image(tmp_path, content):
    (tmp_path / "a.jpg").write_bytes(content)
    assert reason(tmp_path / "a.jpg") == "not an image"


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(UnreadableObject, match=r"gone\.png: no such file"):
        read_image(tmp_path / "gone.png")


@pytest.mark.parametrize(
    ("side", "expected"),
    [(14_000, "cut short"), (16_000, "250 megapixels"), (60_000, "250 megapixels")],
)
def test_the_pixel_limit_is_enforced_from_the_header_alone(tmp_path, side, expected):
    path = save(Image.new("1", (1, 1)), tmp_path / "a.png")
    content = bytearray(path.read_bytes())
    content[16:24] = struct.pack(">II", side, side)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    path.write_bytes(content[:43])
    pillows_own = Image.MAX_IMAGE_PIXELS
    assert expected in reason(path)
    assert pillows_own == Image.MAX_IMAGE_PIXELS


@pytest.mark.parametrize(
    "thing",
    [np.zeros((4, 4, 3)), np.zeros((3, 8, 8), "u1"), np.zeros((0, 4, 3), "u1"), "a.jpg"],
)
def test_what_holds_no_pixels_is_refused(thing):
    assert "pixels" in reason(thing)


@pytest.mark.parametrize("suffix", [".png", ".webp", ".tif", ".gif", ".avif"])
@pytest.mark.parametrize("ink", [255, 240])
def test_a_white_icon_is_laid_over_grey_so_that_it_shows(tmp_path, suffix, ink):
    icon = np.full((32, 32, 4), (ink, ink, ink, 0), np.uint8)
    icon[8:24, 8:24, 3] = 255
    pixels = read_image(save(Image.fromarray(icon), tmp_path / f"a{suffix}"))
    np.testing.assert_allclose(pixels[[0, 16], [0, 16]], [[128] * 3, [ink] * 3], atol=3)


def test_the_background_follows_what_most_of_the_picture_is():
    icon = np.full((10, 20, 2), 255, np.uint8)
    icon[:, 10:] = 0
    icon[0, :5, 0] = 0
    assert read_image(Image.fromarray(icon))[0, ::7, 0].tolist() == [0, 255, 128]
    icon[:5, :5, 0] = 0
    assert read_image(Image.fromarray(icon))[0, ::7, 0].tolist() == [0, 255, 255]


JPEG_KINDS = [{}, {"progressive": True}, {"restart_marker_blocks": 1}, {"optimize": True}]
NOISE = np.random.default_rng(0).integers(0, 255, (24, 40, 3), np.uint8)


@pytest.mark.parametrize("options", JPEG_KINDS, ids=str)
@pytest.mark.parametrize("mode", ["RGB", "L", "CMYK"])
@pytest.mark.parametrize("ending", [b"", b"\xff", b"\0" * 500], ids=["none", "half", "zeros"])
def test_a_jpeg_that_lacks_only_its_end_marker_is_read_whole(tmp_path, options, mode, ending):
    exif = Image.Exif()
    exif[0x0112] = 6
    path = save(Image.fromarray(NOISE).convert(mode), tmp_path / "a.jpg", exif=exif, **options)
    whole = read_image(path)
    path.write_bytes(path.read_bytes()[:-2] + ending)
    assert np.array_equal(read_image(path), whole)


@pytest.mark.parametrize("options", JPEG_KINDS, ids=str)
@pytest.mark.parametrize("padding", [0, 2000])
def test_a_jpeg_cut_at_any_byte_is_refused(tmp_path, options, padding):
    path = save(Image.fromarray(NOISE[:16, :32]), tmp_path / "a.jpg", quality=30, **options)
    content, read = path.read_bytes(), []
    for length in range(content.index(b"\xff\xda"), len(content) - 8):
        path.write_bytes(content[:length] + b"\0" * padding)
        with contextlib.suppress(UnreadableObject):
            read.append((length, read_image(path).shape))
    assert read == []


def test_threads_decode_at_the_same_time_and_leave_pillow_as_it_was():
    together = threading.Barrier(4, timeout=30)
    limits = []

    def read(_):
        image = Image.fromarray(UPRIGHT)

        def wait_for_the_others():
            together.wait()
            limits.append(Image.MAX_IMAGE_PIXELS)
            return Image.Exif()

        image.getexif = wait_for_the_others
        return read_image(image)

    before = Image.MAX_IMAGE_PIXELS, list(warnings.filters)
    with ThreadPoolExecutor(4) as pool:
        for pixels in pool.map(read, range(4)):
            assert_upright(pixels)
    assert limits == [250_000_000] * 4
    assert before == (Image.MAX_IMAGE_PIXELS, warnings.filters)


def test_threads_get_the_pixels_that_one_thread_gets():
    paths = sorted(HEIC.glob("*.heic")) * 4
    with ThreadPoolExecutor(8) as pool:
        for path, pixels in zip(paths, list(pool.map(read_image, paths)), strict=True):
            assert np.array_equal(pixels, read_image(path))


def test_pillows_warnings_about_metadata_are_not_shown(tmp_path):
    cut_exif = b"Exif\0\0II*\0\x08\0\0\0\x05\0"
    path = save(Image.fromarray(UPRIGHT), tmp_path / "a.jpg", exif=cut_exif)
    with warnings.catch_warnings(record=True) as shown:
        warnings.simplefilter("always")
        assert_upright(read_image(path))
        assert not shown
        Image.open(path).getexif()
        assert shown
