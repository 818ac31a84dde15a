import struct
import zlib

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageCms, PngImagePlugin

from core.images import read_image
from tests.core import colour_spaces as spaces
from tests.core.test_images import HEIC, QUARTERS, UPRIGHT, assert_upright, reason, save

RAMP = np.linspace(0, 1, 52).repeat(2)[None].repeat(8, axis=0)
GREY = np.rint(255 * RAMP)
HDR_WHITE = 240
"""Seven eighths of the light, which leaves room for what is brighter."""


def assert_grey(path, expected=GREY):
    np.testing.assert_allclose(read_image(path), np.dstack([expected] * 3), atol=1)


def levels(path):
    """From 0 to 255 between the picture's two ends, whatever colours stand for those."""
    shades = read_image(path).mean(axis=2)
    return 255 * (shades - shades.min()) / np.ptp(shades)


def assert_levels(path, expected=GREY):
    """A tinted picture has about half the steps of a grey one."""
    expected = 255 * (expected - expected.min()) / np.ptp(expected)
    np.testing.assert_allclose(levels(path), expected, atol=3)


def assert_like_upright(pixels, white=255):
    """Compared as light, since a lossy file's small errors are many levels in a dark channel."""
    expected = np.where(QUARTERS == 255, white, QUARTERS)
    np.testing.assert_allclose(
        spaces.linear(pixels[16::32, 24::48]), spaces.linear(expected), rtol=0.04, atol=0.03
    )


def tiff(tmp_path, samples, **options):
    tifffile.imwrite(tmp_path / "a.tif", samples, **options)
    return tmp_path / "a.tif"


def with_code_points(path, signal, primaries, transfer):
    image = Image.fromarray(np.rint(255 * signal).astype(np.uint8))
    if path.suffix == ".png":
        chunks = PngImagePlugin.PngInfo()
        chunks.add(b"cICP", bytes([primaries, transfer, 0, 1]))
        return save(image, path, pnginfo=chunks)
    content = save(image, path, quality=100, subsampling="4:4:4").read_bytes()
    named = b"nclx" + struct.pack(">HH", primaries, transfer)
    path.write_bytes(content.replace(b"nclx\0\1\0\x0d", named))
    return path


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".tif", ".webp", ".avif"])
@pytest.mark.parametrize("space", ["PROPHOTO", "ADOBE_RGB", "DISPLAY_P3"])
def test_a_colour_profile_is_applied(tmp_path, suffix, space):
    space = getattr(spaces, space)
    stored = Image.fromarray(spaces.converted(UPRIGHT, space))
    options = {} if suffix == ".tif" else {"quality": 100}
    path = save(stored, tmp_path / f"a{suffix}", icc_profile=spaces.icc_profile(space), **options)
    assert_like_upright(read_image(path))
    assert_like_upright(read_image(Image.open(path)))


@pytest.mark.parametrize("mode", ["RGBA", "P"])
def test_a_profile_is_applied_to_transparent_and_palette_pictures(tmp_path, mode):
    stored = Image.fromarray(spaces.converted(UPRIGHT, spaces.PROPHOTO))
    stored = stored.quantize(4) if mode == "P" else stored.convert(mode)
    if mode == "RGBA":
        stored.paste((0, 0, 0, 0), (48, 32, 96, 64))
    profile = spaces.icc_profile(spaces.PROPHOTO)
    assert_upright(read_image(save(stored, tmp_path / "a.png", icc_profile=profile)))


@pytest.mark.parametrize("depth", [np.uint8, np.uint16])
def test_a_grey_profile_is_applied(tmp_path, depth):
    stored = Image.fromarray(np.rint(RAMP * np.iinfo(depth).max).astype(depth))
    path = save(stored, tmp_path / "a.png", icc_profile=spaces.icc_profile((None, 1.0)))
    assert_grey(path, np.rint(255 * spaces.srgb_curve(RAMP)))


@pytest.mark.parametrize(
    "profile",
    [
        ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes(),
        spaces.icc_profile(spaces.SRGB),
        spaces.icc_profile((None, 1.0)),
        spaces.icc_profile(spaces.PROPHOTO)[:150],
        b"nonsense",
    ],
    ids=["srgb", "another srgb", "for grey", "cut short", "nonsense"],
)
def test_an_srgb_or_useless_profile_changes_no_pixel(tmp_path, profile):
    noise = np.random.default_rng(0).integers(0, 256, (32, 32, 3), np.uint8)
    path = save(Image.fromarray(noise), tmp_path / "a.png", icc_profile=profile)
    assert np.array_equal(read_image(path), noise)


@pytest.mark.parametrize(("gamma", "shown"), [(100_000, 136), (45_455, 64)])
def test_a_pngs_gamma_is_applied(tmp_path, gamma, shown):
    chunks = PngImagePlugin.PngInfo()
    chunks.add(b"gAMA", struct.pack(">I", gamma))
    path = save(Image.new("L", (1, 1), 64), tmp_path / "a.png", pnginfo=chunks)
    assert read_image(path).tolist() == [[[shown] * 3]]


@pytest.mark.parametrize("name", ["pq", "hlg", "display-p3", "display-p3-profile"])
def test_hdr_and_wide_gamut_heic_keep_their_colours(name):
    assert_like_upright(
        read_image(HEIC / f"{name}.heic"), HDR_WHITE if name in ("pq", "hlg") else 255
    )


@pytest.mark.parametrize("suffix", [".png", ".avif"])
@pytest.mark.parametrize("code_points", [(9, 16), (9, 18), (12, 16), (12, 13), (9, 13), (1, 8)])
def test_code_points_are_applied(tmp_path, suffix, code_points):
    signal = spaces.encoded(UPRIGHT, *code_points)
    pixels = read_image(with_code_points(tmp_path / f"a{suffix}", signal, *code_points))
    assert_like_upright(pixels, HDR_WHITE if code_points[1] in (16, 18) else 255)


def test_hdr_highlights_stay_in_order_and_keep_their_hue(tmp_path):
    nits = np.array([[[20] * 3, [203] * 3, [400] * 3, [2000] * 3, [2000, 500, 0]]])
    path = with_code_points(tmp_path / "a.png", spaces.pq_curve(nits), 1, 16)
    *greys, orange = read_image(path)[0].tolist()
    np.testing.assert_allclose([grey[0] for grey in greys], [88, 240, 250, 254], atol=1)
    np.testing.assert_allclose(orange, [254, 136, 0], atol=2)


def test_logarithmic_colour_is_refused_by_name(tmp_path):
    assert "logarithmic" in reason(with_code_points(tmp_path / "a.png", UPRIGHT / 255, 1, 9))


@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16])
@pytest.mark.parametrize("dtype", ["<u2", ">u2", "i4", "u4", "f4", "f8", "i8"])
def test_fewer_bits_than_the_file_has_room_for_fill_the_range(tmp_path, bits, dtype):
    dim = RAMP[:, 20:80]
    path = tiff(tmp_path, np.rint(dim * (2**bits - 1)).astype(dtype))
    if bits == 16:
        return assert_grey(path, np.rint(255 * dim))
    assert np.ptp(read_image(path).mean(axis=2)) > 150 * np.ptp(dim)
    return assert_levels(path, 255 * dim)


@pytest.mark.parametrize(
    ("cold", "hot", "dtype"),
    [
        ((29_400, 500), (29_400, 4_000), "u2"),
        ((29_400, 255), (31_000, 255), "u2"),
        ((0, 3_000), (0, 12_000), "u2"),
        ((0, 12_000), (0, 48_000), "u2"),
        ((20, 10), (60, 10), "f4"),
        ((293, 10), (310, 10), "f8"),
        ((0.2, 0.05), (0.6, 0.05), "f4"),
        ((-20, 5), (-5, 5), "f4"),
    ],
)
@pytest.mark.parametrize("channels", [1, 3])
def test_a_hot_part_does_not_look_like_a_cold_one(tmp_path, cold, hot, dtype, channels):
    pictures = []
    for low, span in (cold, hot):
        samples = np.dstack([low + span * RAMP] * channels).squeeze().astype(dtype)
        kind = "rgb" if channels == 3 else "minisblack"
        pictures.append(read_image(tiff(tmp_path, samples, photometric=kind)).astype(int))
    assert np.abs(pictures[1] - pictures[0]).max() >= 20
    assert pictures[1].mean() > pictures[0].mean() - 0.5


@pytest.mark.parametrize(
    ("low", "span", "dtype"),
    [
        (29_400, 255, "u2"),
        (7_000, 1020, ">u2"),
        (-1000, 2040, "i2"),
        (18.5, 12, "f4"),
        (291, 20, "f8"),
        (-1, 2, "f2"),
        (0, 4, "f4"),
        (0, 1e-6, "f4"),
        (1e9, 3e9, "u4"),
    ],
)
def test_measurements_are_stretched_from_dark_to_light(tmp_path, low, span, dtype):
    path = tiff(tmp_path, (low + span * RAMP + 0.5 * (dtype[-2] != "f")).astype(dtype))
    assert_levels(path)
    assert np.ptp(read_image(path).mean(axis=2)) > 95


@pytest.mark.parametrize(
    ("low", "span", "dtype", "stray"),
    [
        (0, 1, "f4", 1.02),
        (0, 1, "f4", 300),
        (0, 1, "f4", np.inf),
        (0, 1, "f8", np.nan),
        (0, 1, "f4", -1e30),
        (29_400, 255, "u2", 0),
        (29_400, 255, "u2", 65_535),
        (0, 4095, "u2", 65_535),
    ],
)
def test_stray_pixels_and_a_dead_row_change_no_other(tmp_path, low, span, dtype, stray):
    samples = (low + span * RAMP + 0.5 * (dtype == "u2")).astype(dtype)
    clean = read_image(tiff(tmp_path, samples))
    samples[0] = samples[2, 7] = stray
    assert np.array_equal(read_image(tiff(tmp_path, samples))[3:], clean[3:])


def test_a_region_a_little_past_white_is_clipped(tmp_path):
    assert_grey(tiff(tmp_path, np.float32(1.05 * RAMP)), np.rint(255 * 1.05 * RAMP).clip(0, 255))


@pytest.mark.parametrize(("dtype", "missing"), [("u2", 0), ("f4", -9999), ("f8", -9999)])
def test_a_region_with_no_data_is_darkest_and_changes_no_other(tmp_path, dtype, missing):
    samples = np.rint(29_400 + 255 * RAMP).astype(dtype)
    expected = read_image(tiff(tmp_path, samples)).copy()
    samples[:4], expected[:4] = missing, 0 if missing else expected[0, 0]
    tags = [(42113, "s", 0, str(missing))] if missing else []
    assert np.array_equal(read_image(tiff(tmp_path, samples, extratags=tags)), expected)


@pytest.mark.parametrize(("level", "shown"), [(0, 0), (0.2, 51), (np.nan, 0)])
def test_a_picture_of_one_value_is_plain(tmp_path, level, shown):
    assert_grey(tiff(tmp_path, np.full((4, 5), level, "f4")), np.full((4, 5), shown))


def test_a_picture_of_one_value_below_zero_is_of_one_dark_colour(tmp_path):
    (colour,) = np.unique(read_image(tiff(tmp_path, np.full((4, 5), -5, "f4")))[0], axis=0)
    assert colour.max() <= 100


@pytest.mark.parametrize("compression", [None, "zlib"])
@pytest.mark.parametrize(
    ("dtype", "black"), [("u1", 255), ("<u2", 65_535), (">u2", 65_535), ("<u2", 4095), ("f4", 1)]
)
def test_white_is_zero_is_not_inverted(tmp_path, dtype, black, compression):
    samples = (black * (1 - RAMP) + 0.5 * (dtype != "f4")).astype(dtype)
    path = tiff(tmp_path, samples, photometric="miniswhite", compression=compression)
    (assert_levels if black == 4095 else assert_grey)(path)


@pytest.mark.parametrize(
    "options", [{}, {"compression": "zlib"}, {"planarconfig": "separate"}], ids=str
)
@pytest.mark.parametrize(
    ("dtype", "white", "shown"),
    [
        ("<u2", 65_535, 255),
        ("<u2", 4095, 216),
        (">u2", 1023, 197),
        ("f4", 1, 255),
        ("f8", 255, 178),
    ],
)
def test_deep_colour_is_dimmer_the_smaller_its_scale(tmp_path, dtype, white, shown, options):
    samples = (UPRIGHT / 255 * white).astype(dtype)
    samples = np.moveaxis(samples, 2, 0) if "planarconfig" in options else samples
    pixels = read_image(tiff(tmp_path, samples, photometric="rgb", **options))
    np.testing.assert_allclose(pixels, UPRIGHT / 255 * shown, atol=1)


@pytest.mark.parametrize("alpha", [False, True])
def test_twelve_bit_colour_in_a_png_is_not_dark(tmp_path, alpha):
    def chunk(content):
        return struct.pack(f">I{len(content)}sI", len(content) - 4, content, zlib.crc32(content))

    samples = np.dstack([np.rint(UPRIGHT / 255 * 4095), *[np.full((64, 96), 65_535)] * alpha])
    rows = b"".join(b"\0" + row.astype(">u2").tobytes() for row in samples)
    header = b"IHDR" + struct.pack(">IIBB3x", 96, 64, 16, 6 if alpha else 2)
    chunks = map(chunk, [header, b"IDAT" + zlib.compress(rows), b"IEND"])
    (tmp_path / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(chunks))
    np.testing.assert_allclose(read_image(tmp_path / "a.png"), UPRIGHT / 255 * 216, atol=1)


def test_a_floating_point_tiff_keeps_its_orientation_and_transparency(tmp_path):
    samples = np.dstack([UPRIGHT / 255, np.ones((64, 96))])
    samples[32:, 48:] = 0
    options = {"extrasamples": ["unassalpha"], "extratags": [(274, "H", 1, 6)]}
    assert_upright(read_image(tiff(tmp_path, np.rot90(samples), photometric="rgb", **options)))


def test_a_tiff_of_many_bands_is_refused_by_name(tmp_path):
    bands = np.zeros((8, 8, 7), "u2")
    path = tiff(tmp_path, bands, photometric="minisblack", planarconfig="contig")
    assert "many bands" in reason(path)
