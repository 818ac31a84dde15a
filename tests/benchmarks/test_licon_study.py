from pathlib import Path

import numpy as np
import pytest

from benchmarks import Result
from benchmarks.plan import read_plan
from benchmarks.studies import licon
from benchmarks.studies.licon import box_figures, data_statistics
from benchmarks.sweep import sweep
from core import Progress
from tests import tiny_models

PLAN = """
tasks = ["licon-a"]
settings.learner = {{ model = "{model}", steps = 2 }}
settings.task = {{ subset = 1, pairs = 4, practice = 0.1 }}
[[grid]]
learners = ["enc", "roberta-d"]
settings.task.definitions = "both"
[[grid]]
learners = ["roberta-d"]
settings.task.shots = 2
[[grid]]
learners = ["enc"]
settings.learner.gnn = false
"""


def result(**fields):
    names = ("learner", "task", "perceiver", "profile", "bridge")
    empty = ("settings", "versions", "data", "counts", "metrics", "seconds")
    return Result(seed=0, **dict.fromkeys(names, ""), **dict.fromkeys(empty, None), **fields)


def test_reading_ease_is_fleschs_formula():
    assert data_statistics.reading_ease("The cat sat. It was red.") == pytest.approx(
        206.835 - 1.015 * 3 - 84.6
    )
    assert data_statistics.reading_ease("Administrative litigation presupposes jurisdiction.") < 0


def test_syllables_are_counted_as_they_are_spoken():
    spoken = "the 42 cube cubes col-or e-qual ta-ble pla-ces mat-ches named ad-ded be-ing "
    spoken += "state-ment me-di-um ac-tu-al ma-te-ri-al com-bi-na-tion"
    for word in spoken.split():
        assert data_statistics.syllables(word.replace("-", "")) == word.count("-") + 1, word


def test_containment_is_measured_on_held_out_children_alone():
    arrays = {
        "names": np.frombuffer(b'["parent", "taught", "within", "astride"]', np.uint8),
        "centres": np.array([[0, 0], [9, 9], [1, 0], [1, 3.5]]),
        "offsets": np.array([[4, 4], [1, 1], [1, 1], [1, 1]]),
        "edges": np.array([[0, 0, 0], [1, 2, 3]]),
        "practised": np.array([True, True, False, False]),
    }
    assert box_figures.inside(result(artifacts=arrays)).tolist() == [[True, True], [True, False]]


def studied(text, folder):
    plan = Path(folder, "plan.toml")
    plan.write_text(text.format(model=tiny_models.tiny_bert(folder / "small-bert").as_posix()))
    swept = sweep(read_plan(plan), folder / "out", Progress())
    assert not swept.unfinished
    return swept, "\n".join(licon.write_up(swept, folder / "out", Progress()))


def test_the_write_up_names_its_checkpoint_and_draws_its_figures(tmp_path):
    swept, page = studied(PLAN, tmp_path)
    gains = page[page.index("Reading the definition") :]
    assert "(no interval from 4 groups)" in gains  # Four pairs of siblings, and not eight concepts.
    row = next(line for line in page.splitlines() if line.startswith("| enc"))
    assert "small-bert" in row
    assert f"{100 * swept.results[0].metrics['all']:.1f} (" in row
    whole, ablated = (r.metrics["all"] for r in swept.results if r.learner == "enc")
    row = next(line for line in page.splitlines() if line.startswith("| enc without the GNN"))
    assert f"| {100 * (ablated - whole):+.1f} (no interval from 3 groups)" in row
    none, some = (r.metrics["all"] for r in swept.results if r.learner == "roberta-d")
    row = next(line for line in page.splitlines() if line.startswith("| gain"))
    assert f"| {100 * (some - none):+.1f} (no interval from 3 groups)" in row
    drawn = {path.name for path in (tmp_path / "out").glob("*.png")}
    assert drawn == {"data.png", "boxes.png", "few-shot-licon-a.png"}
