"""`--ray`. Ray is only ever started by `ray_scenes.py`, in a network with no way out."""

import importlib.util
import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from benchmarks import load_results
from benchmarks.cli import main
from core import ShowtellError
from showtell.words.storage.learners import open_words
from showtell_lib.features.cluster import Cluster
from tests import toys
from tests.showtell.scenes import write_scenes

# With a process namespace too, none of Ray's processes can outlive the test.
ISOLATED = ["unshare", "--map-root-user", "--net", "--pid", "--kill-child", "--mount-proc"]
CARDS = 300


def write_cards(folder, count):
    """Three words, so noisy that a learner gets some wrong."""
    random = np.random.default_rng(0)
    for number in range(count):
        (word := folder / "abc"[number % 3]).mkdir(parents=True, exist_ok=True)
        pixels = random.integers(0, 200, (2, 2, 3), np.uint8)
        pixels[..., number % 3] += 40
        Image.fromarray(pixels).save(word / f"{number}.png")


@pytest.fixture(scope="module")
def stage(tmp_path_factory):
    """The folder in which the scenes were played."""
    if not importlib.util.find_spec("ray"):
        pytest.skip("Ray is not installed")
    probe = [*ISOLATED, "mount", "-t", "tmpfs", "none", tempfile.gettempdir()]
    if not shutil.which("unshare") or subprocess.run(probe, capture_output=True).returncode:
        pytest.skip("Ray is tested only in namespaces of its own, and none can be had here")
    folder = tmp_path_factory.mktemp("ray")
    write_cards(folder / "originals" / "cards", CARDS)
    write_cards(folder / "originals" / "broken", 12)
    (folder / "originals" / "broken" / "a" / "torn.png").write_bytes(b"torn")
    write_scenes(folder / "originals" / "scenes", range(6))
    (folder / "photos").mkdir()
    (record := folder / "site" / "mortals-1.dist-info").mkdir(parents=True)
    (record / "METADATA").write_text("Metadata-Version: 2.1\nName: mortals\nVersion: 1\n")
    points = (f"{name} = tests.benchmarks.ray_plugins:{name}" for name in ("PIXELS", "MORTAL"))
    (record / "entry_points.txt").write_text(
        "\n".join(["[showtell]", *points, "tiles = tests.showtell.scenes:TILES"])
    )
    path = os.pathsep.join(map(str, (folder / "site", Path(__file__).parents[2])))
    # Ray writes to the home folder too, and a socket's path holds only about 100 characters.
    with tempfile.TemporaryDirectory() as short:
        played = subprocess.run(
            [*ISOLATED, sys.executable, "-m", "tests.benchmarks.ray_scenes"],
            cwd=folder,
            env={**os.environ, "PYTHONPATH": path, "RAY_TMPDIR": short, "HOME": short},
            capture_output=True,
            text=True,
            timeout=900,
        )
    assert played.returncode == 0, played.stderr
    return folder


def scene(stage, name):
    return SimpleNamespace(**json.loads((stage / f"{name}.json").read_text()))


def results(stage, name):
    return {result.job: result for result in load_results(stage / name)}


def events(stage, name, event):
    return [line for line in scene(stage, name).events if line["event"] == event]


def failures(stage):
    lines = (stage / "cluster" / "unfinished.jsonl").read_text().splitlines()
    cells = map(json.loads, lines)
    return {cell["settings"]["learner"].get("fate", "torn"): cell["why"] for cell in cells}


def timeless(result):
    return {**result.to_json(), "seconds": None, "finished": None}, result.predictions()


def test_nodes_that_cannot_see_the_photos_give_the_results_of_a_sweep_without_ray(stage):
    here, there = results(stage, "here"), results(stage, "cluster")
    assert len(here) == 6
    assert any(0.4 < result.metrics["all"] < 0.9 for result in here.values())
    assert [timeless(there[job]) for job in here] == list(map(timeless, here.values()))
    assert not any((stage / "photos").iterdir())


def test_ray_local_gives_the_same_result_too(stage):
    [result] = results(stage, "local").values()
    assert scene(stage, "local").code == 0
    assert timeless(result) == timeless(results(stage, "here")[result.job])


def test_kept_words_come_back(stage):
    kept = sorted((stage / "here" / "words").iterdir())
    assert len(kept) == 4
    for path in kept:
        with open_words(path) as here, open_words(stage / "cluster" / "words" / path.name) as there:
            encoded = [[own.words[word].encode() for word in "abc"] for own in (here, there)]
        assert encoded[0] == encoded[1]


def test_the_nodes_perceive_each_photo_once_in_chunks_and_the_driver_keeps_the_features(stage):
    chunks = events(stage, "cluster", "perceive")
    # The last chunk is the folder with the torn photo, whose other photos are already known.
    assert sorted(chunk["count"] for chunk in chunks) == [1, CARDS % 64, *[64] * 4]
    assert {line["node"] for line in scene(stage, "cluster").events} == {"head", "second"}
    assert events(stage, "interrupted", "perceive") == []


@pytest.mark.parametrize("verb", ["tag", "detect"])
def test_two_workers_give_one_machines_lines(stage, verb):
    here, there = scene(stage, f"{verb} here"), scene(stage, f"{verb} there")
    assert len(here.out.splitlines()) > 5, here.stderr
    assert (there.out, there.code) == (here.out, here.code), there.stderr


def test_tag_outlives_a_killed_worker_and_leaves_its_features_for_the_next_command(stage):
    assert len(events(stage, "tag there", "deadly")) > 3
    assert {line["node"] for line in scene(stage, "tag there").events} == {"head", "second"}
    assert scene(stage, "embed").events == []
    assert np.load(stage / "a.npz")["features"].shape == (CARDS, 12)


def test_a_cell_whose_worker_is_killed_is_run_again(stage):
    assert len(events(stage, "cluster", "dies once")) == 2
    by_fate = {
        result.settings["learner"].get("fate"): result.metrics
        for result in results(stage, "cluster").values()
    }
    assert by_fate["dies once"] == by_fate["lives"]


def test_cells_that_fail_are_named_with_their_causes_and_the_rest_finish(stage):
    why, played = failures(stage), scene(stage, "cluster")
    assert (played.code, len(why), len(results(stage, "cluster"))) == (1, 3, 7)
    assert why["raises"] == "RuntimeError: out of luck"
    assert "died 3 times" in why["always dies"]
    assert len(events(stage, "cluster", "always dies")) == 3
    assert str(Path("photos", "broken", "a", "torn.png")) in why["torn"]
    assert "Traceback" not in played.stderr
    assert "Warning: a word of warning" in played.stderr


def test_an_interrupted_sweep_resumes_with_only_the_unfinished_cell(stage):
    interrupted, resumed = scene(stage, "interrupted"), scene(stage, "resumed")
    assert (interrupted.code, resumed.code, len(results(stage, "interrupted"))) == (130, 0, 2)
    assert [line["event"] for line in resumed.events] == ["hangs until Ctrl-C"]


def test_a_cell_asks_for_a_gpu_and_outlives_its_node(stage):
    played = scene(stage, "gpu")
    assert played.code == 0
    assert [(line["node"], line["gpus"]) for line in played.events] == [
        ("second", "0"),
        ("third", "0"),
    ]
    assert not any(line["gpus"] for line in scene(stage, "cluster").events)


def test_an_address_where_nothing_answers_gets_one_message(stage):
    played = scene(stage, "nobody")
    assert played.code == 1
    assert played.stderr.splitlines()[-1].startswith("Error: No Ray cluster answers at 127.0.0.1:9")


def test_cuda_is_refused_by_a_cluster_without_a_gpu_and_not_waited_for():
    cluster = Cluster(SimpleNamespace(cluster_resources=lambda: {"CPU": 4}))
    assert (cluster.gives_gpu("auto"), cluster.slots("auto")) == (False, 4)
    with pytest.raises(ShowtellError, match="has no GPU"):
        cluster.gives_gpu("cuda")


@pytest.mark.parametrize(
    ("address", "code", "message"),
    [("local", 1, "pip install ray"), ("locl", 2, "HOST:PORT"), ("", 2, "HOST:PORT")],
)
def test_a_missing_ray_or_a_malformed_address_gets_one_message(
    address, code, message, monkeypatch, tmp_path, capsys
):
    monkeypatch.setitem(sys.modules, "ray", None)
    monkeypatch.setattr(os, "environ", dict(os.environ))
    monkeypatch.chdir(tmp_path)
    toys.install(monkeypatch)
    Path("plan.toml").write_text("learners = 'ridge'\ntasks = 'toy'")
    assert main(["sweep", "plan.toml", "--ray", address]) == code
    assert message in capsys.readouterr().err.splitlines()[-1]
