import os
import shutil
import subprocess
import sys
import threading

import numpy as np
import pytest
from PIL import Image

from core import ShowtellError, read_image
from plugins.perceivers.base import image
from plugins.perceivers.engines import engine_choice, openvino_engine
from plugins.perceivers.engines.engine_choice import lowest_cosine
from plugins.perceivers.specs import SIGLIP
from plugins.support import devices
from tests.listening import Listener
from tests.pictures import perceiver, picture
from tests.tiny_models import tiny_resnet, tiny_siglip

pytestmark = pytest.mark.skipif(not openvino_engine.suits(), reason="OpenVINO is for x86-64")

PHOTOS = [picture(40 + seed, 90 - seed, seed) for seed in range(7)]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """A tiny SigLIP, and a cache with its exports but no choice of engine."""
    folder = tmp_path_factory.mktemp("home")
    tiny_siglip(folder / "siglip")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SHOWTELL_CACHE", str(folder / "cache"))
        perceiver("siglip", folder / "siglip", precision="int8").perceive(PHOTOS[:1])
    return folder


@pytest.fixture
def siglip(home, cache, monkeypatch):
    """Makes perceivers for which `auto` does not count the network as small."""
    shutil.copytree(home / "cache", cache, dirs_exist_ok=True)
    monkeypatch.setattr(engine_choice, "SMALL", 0)
    monkeypatch.setattr(openvino_engine, "has_fast_int8", lambda: True)
    return lambda **settings: perceiver("siglip", home / "siglip", **settings)


def test_auto_tries_int8_once_and_says_what_it_chose(siglip):
    first = siglip(progress=(progress := Listener()))
    assert "fastest engine" in first.plan()[0]
    assert first.engine.startswith("openvino int8")
    assert "will run on openvino int8" in progress.said[-1]
    later = siglip(progress=(progress := Listener()))
    assert (list(later.plan()), later.engine, progress.said) == ([], first.engine, [])
    exact = siglip(precision="float32")
    assert (exact.engine, exact.space) == ("onnxruntime float32", later.space)
    assert 0.995 < lowest_cosine(later.perceive(PHOTOS), exact.perceive(PHOTOS)) < 1 - 1e-6


@pytest.mark.parametrize("fault", ["wrong", "not a number", "unsupported"])
def test_auto_passes_over_an_engine_that_changes_the_features(siglip, monkeypatch, fault):
    start = openvino_engine.start

    def faulty(*arguments):
        if fault == "unsupported":
            raise openvino_engine.Unsupported("an odd operator")
        run = start(*arguments)
        return lambda squares: run(squares)[:, ::-1] * (1 if fault == "wrong" else np.nan)

    monkeypatch.setattr(openvino_engine, "start", faulty)
    assert siglip(progress=(progress := Listener())).engine == "onnxruntime float32"
    assert any("Passing over openvino int8" in line for line in progress.said)


def test_auto_without_openvino_quantises_in_onnxruntime(siglip, monkeypatch):
    monkeypatch.setattr(openvino_engine, "suits", lambda: False)
    monkeypatch.setattr(openvino_engine, "library", None)
    assert siglip().engine.startswith("onnxruntime int8")


def test_auto_quantises_in_onnxruntime_where_openvino_lacks_its_fast_kernel(siglip, monkeypatch):
    monkeypatch.setattr(openvino_engine, "has_fast_int8", lambda: False)
    assert siglip().engine.startswith("onnxruntime int8")
    assert not siglip().plan()


def test_openvinos_fast_kernel_is_found_with_vnni_and_not_with_avx2_alone():
    import torch

    if any(map(torch.cpu.get_capabilities().get, ("avx_vnni", "avx512_vnni"))):
        assert openvino_engine.has_fast_int8()
    script = "from plugins.perceivers.engines.openvino_engine import *; print(has_fast_int8())"
    limited = {**os.environ, "ONEDNN_MAX_CPU_ISA": "AVX2"}
    assert subprocess.check_output([sys.executable, "-c", script], env=limited).strip() == b"False"


def test_auto_does_not_try_int8_on_a_shrunk_picture_if_there_is_bfloat16(siglip, monkeypatch):
    monkeypatch.setattr(engine_choice, "has_bfloat16", lambda: True)
    export = siglip()._onnx("float32")
    assert engine_choice._candidates(export, True) == [engine_choice.HALVED]
    monkeypatch.setattr(engine_choice, "has_bfloat16", lambda: False)
    assert engine_choice._candidates(export, True) == [engine_choice.OPENVINO_INT8]


def test_auto_leaves_a_small_network_in_float32(siglip, monkeypatch):
    monkeypatch.setattr(engine_choice, "SMALL", 2**24)
    assert siglip().engine == "onnxruntime float32"


def test_auto_does_not_quantise_a_convolutional_network(tmp_path, monkeypatch):
    monkeypatch.setattr(engine_choice, "SMALL", 0)
    resnet = perceiver("resnet", tiny_resnet(tmp_path), progress=(progress := Listener()), size=32)
    assert "int8" not in f"{resnet.engine} {progress.said}"


def test_a_choice_is_made_again_on_another_processor_or_if_its_note_is_damaged(
    siglip, cache, monkeypatch
):
    engine = siglip().engine
    (note,) = cache.glob("engines/*/choice-*")
    note.write_bytes(b"\xff")
    assert siglip().plan()
    assert siglip().engine == engine
    assert not siglip().plan()
    monkeypatch.setattr(openvino_engine, "processor", lambda: ["another"])
    assert siglip().plan()


@pytest.mark.parametrize(
    "settings",
    [{}, {"engine": "openvino"}, {"engine": "onnxruntime", "precision": "int8"}],
    ids=str,
)
def test_a_photos_features_are_the_same_bits_in_any_run(siglip, monkeypatch, settings):
    monkeypatch.setattr(image, "usable_cores", lambda: 3)
    together = siglip(**settings).perceive(PHOTOS * 2)
    monkeypatch.setattr(image, "usable_cores", lambda: 1)
    for index in (0, 6):
        alone = siglip(**settings).perceive([PHOTOS[index]])[0]
        assert np.array_equal(alone, together[index])
        assert np.array_equal(alone, together[index + len(PHOTOS)])


@pytest.mark.parametrize("precision", ["float32", "int8"])
def test_photos_are_decoded_side_by_side(siglip, monkeypatch, precision):
    monkeypatch.setattr(image, "usable_cores", lambda: 2)
    both = threading.Barrier(2, timeout=60)
    monkeypatch.setattr(image, "read_image", lambda photo, _: (both.wait(), photo)[1])
    assert len(siglip(precision=precision).perceive(PHOTOS[:2])) == 2


def test_only_a_rounding_engine_decodes_a_large_jpeg_at_less(siglip, tmp_path):
    Image.fromarray(PHOTOS[0]).resize((1600, 1200)).save(path := tmp_path / "a.jpg")
    assert read_image(path, 200).shape == (300, 400, 3)
    for precision in ("float32", "int8"):
        filed, whole = siglip(precision=precision).perceive([path, read_image(path)])
        assert np.allclose(filed, whole, atol=1e-5) == (precision == "float32")
        assert lowest_cosine(filed[None], whole[None]) > 0.999


def test_a_damaged_compiled_network_is_compiled_again(siglip, cache):
    expected = siglip(precision="int8").perceive(PHOTOS)
    (blob,) = cache.glob("engines/*/*.blob")
    blob.write_bytes(bytes(blob.stat().st_size))
    assert np.array_equal(siglip(precision="int8").perceive(PHOTOS), expected)


def test_bfloat16_on_a_processor_without_it_is_torchs_or_an_error(siglip, monkeypatch):
    monkeypatch.setattr(openvino_engine, "has_bfloat16", lambda: False)
    assert siglip(precision="bfloat16").engine == "torch bfloat16"
    assert siglip(engine="openvino").engine == "openvino float32"
    with pytest.raises(ShowtellError, match="no bfloat16 instructions"):
        siglip(engine="openvino", precision="bfloat16").perceive(PHOTOS)


def test_a_later_process_loads_no_telemetry_and_none_of_the_exporters(siglip, home):
    script = f"""
import os, sys, numpy
from tests.pictures import perceiver
photo = numpy.ones((5, 7, 3), "u1")
siglip = perceiver("siglip", {str(home / "siglip")!r}, engine="openvino", precision="int8")
siglip.perceive([photo])
unwanted = {{"torch", "onnx", "scipy", "openvino_telemetry", "openvino.tools.ovc"}}
print("openvino" in sys.modules, unwanted & set(sys.modules), os.environ["ORT_DISABLE_TELEMETRY"])
"""
    environment = {k: v for k, v in os.environ.items() if k != "ORT_DISABLE_TELEMETRY"}
    printed = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, env=environment
    )
    assert (printed.stdout, printed.stderr) == ("True set() 1\n", "")


@pytest.mark.parametrize(
    ("fault", "message"),
    [(None, None), (1.1, "answers a probe otherwise"), (RuntimeError("no kernel"), "no kernel")],
)
def test_torch_is_given_a_stand_in_gpu_only_if_it_answers_as_the_cpu_does(
    monkeypatch, fault, message
):
    import torch

    on_cpu = devices._probe("cpu")

    def probe(place):
        if place == "cuda" and isinstance(fault, Exception):
            raise fault
        return on_cpu * (fault if place == "cuda" and fault else 1)

    monkeypatch.setattr(devices, "gpu_present", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(devices, "_probe", probe)
    monkeypatch.setattr(devices, "_gpu_fault", devices._gpu_fault.__wrapped__)
    if message is None:
        assert devices.torch_device("cuda").type == "cuda"
        return
    with pytest.raises(ShowtellError, match=message):
        devices.torch_device("cuda")
    with pytest.warns(UserWarning, match=f"Running on the CPU.*{message}"):
        assert devices.torch_device("auto").type == "cpu"


def test_a_driver_that_torch_cannot_use_leaves_the_cpu_its_own_engine(home, monkeypatch):
    monkeypatch.setattr(devices, "gpu_present", lambda: True)
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    siglip = SIGLIP.create({"model": str(home / "siglip")}, device="auto")
    with pytest.warns(UserWarning, match="Running on the CPU"):
        assert siglip.engine == "onnxruntime float32"
