import shutil
import subprocess
import sys

import numpy as np
import onnx
import onnxruntime
import pytest

from core import Graph
from exports import Model, ModelError, export_words, loader
from tests import toys
from tests.exports.stand_in_gpu import install_gpu

FEATURES = toys.features(toys.TRAIN)
with_gpu = pytest.mark.skipif(
    not loader.gpu_present(), reason="no NVIDIA GPU with a driver was found"
)
DEVICES = ["cpu", pytest.param("cuda", marks=with_gpu)]


@pytest.fixture
def exported(tmp_path):
    """A model's path, and its learner's scores for FEATURES."""
    learner, context = toys.teach("ridge")
    path = export_words(context.memory, tmp_path / "m.onnx").path
    return path, learner.score(FEATURES, toys.WORDS, context)


@pytest.fixture
def path(exported):
    return exported[0]


@pytest.mark.parametrize("device", DEVICES)
def test_rows_go_through_in_chunks_and_come_back_in_order(exported, device, monkeypatch):
    model, lengths = Model(exported[0], device, chunk=25), []
    run = model._run
    monkeypatch.setattr(model, "_run", lambda rows: lengths.append(len(rows)) or run(rows))
    np.testing.assert_allclose(model.run(FEATURES)["scores"], exported[1], atol=1e-5)
    assert (model.device, lengths) == (device, [25, 25, 10])


@pytest.mark.parametrize("device", DEVICES)
def test_bound_outputs_stay_on_the_device(exported, device):
    value = onnxruntime.OrtValue.ortvalue_from_numpy(FEATURES, device)
    scores = Model(exported[0], device).run_bound(value)["scores"]
    assert scores.device_name() == device
    np.testing.assert_allclose(scores.numpy(), exported[1], atol=1e-5)


@pytest.mark.parametrize("device", DEVICES)
def test_float16_takes_and_gives_float32_and_is_nearly_right(exported, device):
    scores = Model(exported[0], device, float16=True).run(FEATURES)["scores"]
    assert scores.dtype == np.float32
    assert 1e-5 < np.abs(scores - exported[1]).max() < 1e-2


def test_no_rows_give_no_scores(path):
    assert Model(path).run(FEATURES[:0])["scores"].shape == (0, 7)


@pytest.mark.parametrize(
    ("batch", "advice"),
    [
        (np.zeros(24), r"\[None\]"),
        (np.zeros((2, 23)), r"not float64\[2, 23\]. Use the perceiver"),
        (np.zeros((1, 8, 8, 3), np.uint8), "--input images"),
        ([[1] * 24, [1]], "not object"),
        (np.full((1, 24), "a"), "not <U1"),
    ],
)
def test_a_wrong_input_is_told_what_is_wanted(path, batch, advice):
    with pytest.raises(ModelError, match=rf"takes features as float32\[n, 24\].*{advice}"):
        Model(path).run(batch)


def test_one_changed_bit_among_the_weights_is_noticed(path):
    content = bytearray(path.read_bytes())
    content[content.index(onnx.load(path).graph.initializer[0].raw_data) + 3] ^= 1
    path.write_bytes(content)
    with pytest.raises(ModelError, match="damaged or edited"):
        Model(path)
    assert Model(path, verify=False).words == toys.WORDS


@pytest.mark.parametrize("float16", [False, True])
@pytest.mark.parametrize("kept", [0, 5, 500, -40])
def test_a_file_that_is_cut_short_is_one_message(path, kept, float16, capfd):
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(ModelError, match="damaged"):
        Model(path, float16=float16)
    assert capfd.readouterr().err == ""


def test_a_missing_file_and_a_strangers_model_are_refused(tmp_path):
    with pytest.raises(ModelError, match="No such file"):
        Model(tmp_path / "gone.onnx")
    graph = Graph()
    graph.name("x", "y")
    onnx.save(graph.model({"x": ("f4", [1])}, {"y": ("f4", [1])}), tmp_path / "other.onnx")
    with pytest.raises(ModelError, match="from showtell"):
        Model(tmp_path / "other.onnx")


@pytest.mark.skipif(loader.gpu_present(), reason="this computer has a GPU")
@pytest.mark.parametrize(
    ("gpu", "providers", "missing"),
    [
        (False, [loader.CUDA, loader.CPU], "no NVIDIA GPU"),
        (True, [loader.CPU], "install onnxruntime-gpu"),
        (True, [loader.CUDA, loader.CPU], "cuDNN"),
    ],
)
@pytest.mark.filterwarnings("ignore:Specified provider")
def test_cuda_that_is_not_obtained_is_an_error_naming_what_is_missing(
    path, monkeypatch, capfd, gpu, providers, missing
):
    monkeypatch.setattr(loader, "gpu_present", lambda: gpu)
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: providers)
    with pytest.raises(ModelError, match=f"CUDA was asked for.*{missing}"):
        Model(path, "cuda")
    if gpu:
        with pytest.warns(UserWarning, match=f"Running on the CPU.*{missing}"):
            assert Model(path, "auto").device == "cpu"
    assert capfd.readouterr().out == ""


@pytest.mark.parametrize("factor", [1.1, np.nan])
def test_a_stand_in_gpu_that_answers_a_probe_wrongly_is_refused(path, monkeypatch, factor):
    install_gpu(monkeypatch, lambda features: features * np.float32(factor))
    with pytest.raises(ModelError, match="probe differs from the CPU's"):
        Model(path, "cuda")
    with pytest.warns(UserWarning, match="Running on the CPU.*probe"):
        assert Model(path, "auto").device == "cpu"


@pytest.mark.parametrize("float16", [False, True])
def test_a_stand_in_gpu_that_only_rounds_otherwise_is_used(path, monkeypatch, float16):
    install_gpu(monkeypatch, lambda features: features * np.float32(1.0001))
    model = Model(path, "cuda", float16=float16)
    assert (model.device, model.outputs) == ("cuda", ["scores"])


@pytest.mark.parametrize(
    ("own", "files", "asked", "cores"),
    [
        ("0::/", {"cpu.max": "max 100000"}, "", 8),
        ("0::/", {"cpu.max": "150000 100000"}, "", 2),
        ("0::/a/b", {"a/cpu.max": "300000 100000", "a/b/cpu.max": "max 100000"}, "", 3),
        ("0::/", {"cpu.max": "400000 100000"}, "3", 3),
        ("0::/", {}, "64", 8),
        ("0::/", {}, "0", 8),
        ("3:cpu,cpuacct:/x", {"cpu/cpu.cfs_quota_us": "5", "cpu/cpu.cfs_period_us": "10"}, "", 1),
        ("3:cpu,cpuacct:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "10"}, "", 8),
    ],
)
def test_threads_stay_within_a_containers_limit(tmp_path, monkeypatch, own, files, asked, cores):
    for name, text in {"own": own, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    monkeypatch.setattr(loader, "CGROUPS", tmp_path)
    monkeypatch.setattr(loader, "OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(8), raising=False)
    monkeypatch.setenv("OMP_NUM_THREADS", asked)
    assert loader.usable_cores() == cores


def test_a_copy_of_the_loader_works_alone_with_telemetry_off(path, tmp_path):
    shutil.copy(loader.__file__, tmp_path)
    script = f"""
import os, sys
os.environ.pop("ORT_DISABLE_TELEMETRY", None)
from loader import Model
print("onnxruntime" in sys.modules, os.environ["ORT_DISABLE_TELEMETRY"])
print(len(Model({str(path)!r}, "cpu").words), "exports" in sys.modules)
"""
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, cwd=tmp_path)
    assert printed.stdout.split() == [b"False", b"1", b"7", b"False"]


def test_serving_imports_only_onnxruntime_and_numpy(path):
    script = f"""
import sys, numpy, onnxruntime
before = set(sys.modules)
from exports import Model
Model({str(path)!r}, "cpu").run(numpy.zeros((1, 24)))
added = {{name.split(".")[0] for name in set(sys.modules) - before}}
print(added - sys.stdlib_module_names - {{"numpy", "onnxruntime", "showtell_lib"}})
"""
    printed = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (printed.stdout, printed.stderr) == ("{'exports'}\n", "")
