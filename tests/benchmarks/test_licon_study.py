from pathlib import Path

import numpy as np
import pytest

from benchmarks import Result
from benchmarks.plan import read_plan
from benchmarks.studies import licon
from benchmarks.studies.licon import box_figures, data_statistics, differences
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
WARM_PLAN = """
tasks = ["licon-a"]
learners = ["enc"]
settings.task = {{ subset = 1, pairs = 4, practice = 0.1 }}
settings.learner = {{ model = "{model}", steps = 1, geometry = false, warm_start = true }}
[[grid]]
settings = {{ task.definitions = "both", learner.warm_concepts = 24 }}
[[grid]]
settings.learner.warm_concepts = [8, 16]
[[grid]]
settings.learner = {{ warm_concepts = 16, gnn = false }}
"""


def result(**fields):
    names = ("learner", "task", "perceiver", "profile", "bridge")
    empty = ("settings", "versions", "data", "counts", "metrics", "seconds")
    return Result(seed=0, **dict.fromkeys(names, ""), **dict.fromkeys(empty, None), **fields)


def answers(**exams):
    return result(
        predictions=[
            {"exam": exam, "group": n, "right": right}
            for exam, marks in exams.items()
            for n, right in enumerate(marks)
        ]
    )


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


def test_a_lead_counts_each_subset_once_whatever_its_size():
    ours = answers(exam_1=[1, 1], exam_2=[1] * 8, paired_1=[0] * 4)
    theirs = answers(exam_1=[0, 0], exam_2=[1] * 8, paired_1=[0] * 4)
    assert differences.lead([ours], [theirs], "exam").startswith("+50.0 (")
    assert differences.lead([ours], [theirs], "paired") == "+0.0 (no interval from 4 groups)"


def test_a_lead_that_is_the_same_on_every_concept_has_no_spread_in_unequal_subsets():
    ours, theirs = (answers(exam_1=[mark] * 3, exam_2=[mark] * 12) for mark in (1, 0))
    assert differences.lead([ours], [theirs], "exam") == "+100.0 (+100.0 to +100.0)"


def test_the_gain_is_paired_less_paired_withheld():
    run = answers(paired_1=[1, 1, 1, 0], paired_withheld_1=[1, 0, 1, 0])
    assert differences.gain([run]).startswith("+25.0 (")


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


def test_the_curve_has_each_length_and_an_ablation_is_set_against_its_own_length(tmp_path):
    swept, page = studied(WARM_PLAN, tmp_path)
    curve, ablations = page[page.index("## Practice") :].split("## Ablations")
    rows = [line.split("|") for line in curve.splitlines() if line.startswith("| enc")]
    assert [row[2].strip() for row in rows] == ["8", "16", "24"]
    assert (tmp_path / "out" / "learning-curves.png").exists()
    rows = [line for line in ablations.split("##")[0].splitlines() if line.startswith("| enc")]
    assert len(rows) == 2
    *_, whole, ablated = (result.metrics["all"] for result in swept.results)
    assert f"| {100 * whole:.1f} (" in rows[0]
    assert f"| {100 * (ablated - whole):+.1f} (no interval" in rows[1]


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
    drawn = {path.name for path in (tmp_path / "out").glob("*.png")}
    assert drawn == {"data.png", "boxes.png", "few-shot-licon-a.png"}
