import numpy as np
import onnx
import pytest
from PIL import Image
from torchvision import transforms

from core import Graph
from exports import open_session
from exports.loader import _in_float16
from plugins.perceivers.engines import openvino_engine
from plugins.perceivers.engines.framing import Framing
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


def exported(framing):
    graph = Graph()
    graph.name(framing.to_onnx(graph, "images"), "squares")
    return graph.model({"images": ("u1", ["n", "h", "w", 3])}, {"squares": ("f4", list("nchw"))})


def test_a_large_photo_is_framed_alike_one_colour_at_a_time(monkeypatch):
    expected = framed(photo := picture(70, 50), "pad")
    monkeypatch.setattr("plugins.perceivers.engines.framing.LARGE", 0)
    assert np.array_equal(framed(photo, "pad"), expected)


@pytest.mark.parametrize("filter", ["bicubic", "bilinear"])
@pytest.mark.parametrize(
    ("fit", "crop"), [("squash", 1), ("squash", 0.875), ("pad", 1), ("crop", 1), ("crop", 0.875)]
)
def test_an_export_gives_the_live_pixels_but_for_rounding(fit, crop, filter):
    framing = Framing(36, fit, filter, crop=crop)
    live, as_exported = framing.start(), framing.start_as_exported()
    photos = [picture(*shape) for shape in (*SHAPES, (1, 1), (2, 3000), (3000, 1))]
    differences = np.abs([live(photo).astype(int) - as_exported(photo) for photo in photos])
    assert differences.max() <= 1
    # A triangle's sums are often exactly a half, which either may round either way.
    assert differences.mean() < (0.002 if filter == "bicubic" else 0.02)


@pytest.mark.skipif(not openvino_engine.suits(), reason="OpenVINO is for x86-64")
@pytest.mark.parametrize("fit", ["squash", "pad", "crop"])
def test_openvino_frames_an_export_with_its_antialiasing(fit):
    framing, core = Framing(32, fit, "bicubic"), openvino_engine.library().Core()
    model = core.read_model(exported(framing).SerializeToString())
    compiled = core.compile_model(model, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    for shape in [(480, 640, 3), (301, 77, 3)]:
        noise = np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)
        assert np.abs(compiled(noise[None])[0][0] - framing.start()(noise)).max() <= 1


@pytest.mark.parametrize("fit", ["squash", "pad", "crop"])
def test_an_export_frames_a_long_photo_alike_in_float16(fit, tmp_path):
    onnx.save(exported(framing := Framing(32, fit, "bicubic")), tmp_path / "m.onnx")
    photo = picture(300, 20_000)
    (halved,) = open_session(_in_float16(tmp_path / "m.onnx")).run(None, {"images": photo[None]})
    assert np.abs(halved[0] - framing.start()(photo)).max() <= 1


@pytest.mark.parametrize("shape", SHAPES)
def test_bilinear_resizing_gives_nearly_every_pixel_that_uint8_did(shape):
    graph, photo = Graph(), picture(*shape)
    options = {"mode": "linear", "antialias": 1, "exclude_outside": 1}
    graph.name(graph.op("Resize", "x", "", "", np.array([1, 3, 32, 32]), **options), "y")
    model = graph.model({"x": ("u1", [1, 3, *shape])}, {"y": ("u1", [1, 3, 32, 32])})
    planes = np.ascontiguousarray(photo.transpose(2, 0, 1))[None]
    (expected,) = open_session(model.SerializeToString()).run(None, {"x": planes})[0]
    assert (framed(photo, "squash", "bilinear") != expected.transpose(1, 2, 0)).mean() < 0.01


@pytest.mark.parametrize(("fit", "resized"), [("crop", (74, 37)), ("squash", (37, 37))])
def test_a_models_own_margin_is_cut_off_with_the_offset_rounded_down(fit, resized):
    photo = picture(100, 200)
    square = Framing(30, fit, "bicubic", crop=30 / 37, crop_down=True).start()(photo)
    left = (resized[0] - 30) // 2
    expected = np.asarray(Image.fromarray(photo).resize(resized))[3:33, left : left + 30]
    assert np.abs(square.transpose(1, 2, 0).astype(int) - expected).max() <= 1


def test_padding_can_be_black():
    square = Framing(32, "pad", "bicubic", padding=0).start()(picture(400, 100))
    assert (square == 0).all(axis=(0, 1)).sum() == 24


def test_a_damaged_copy_of_the_graph_in_the_cache_is_not_used(cache):
    expected = framed(picture(50, 20), "pad")
    (path,) = (cache / "framing").iterdir()
    path.write_bytes(path.read_bytes().replace(b"\xff", b"\x00"))
    assert np.array_equal(framed(picture(50, 20), "pad"), expected)
