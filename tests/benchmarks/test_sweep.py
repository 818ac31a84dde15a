import json
import tempfile
from pathlib import Path

import attrs
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import load_results
from benchmarks.cli import main
from benchmarks.plan import read_plan
from core import UsageError
from plugins.learners.ridge import Ridge
from showtell.words.storage.learners import open_words
from tests import toys

PLAN = """
tasks = ["toy"]
seeds = [0, 1]

[[grid]]
learners = ["ridge"]
settings.learner.alpha = [1, 2]

[[grid]]
learners = "lda"
seeds = 5
keep_words = true
"""


@pytest.fixture
def sweep(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    toys.install(monkeypatch, attrs.evolve(toys.TASK, name="sheets", reads_data=True))

    def start(plan=PLAN):
        Path("plan.toml").write_text(plan)
        return main(["sweep", "plan.toml"])

    return start


def finished():
    results = load_results(Path("results"))
    return [(r.learner, r.settings["learner"].get("alpha"), r.seed) for r in results]


def test_each_cell_runs_once_and_each_object_is_perceived_once(sweep, monkeypatch, capsys):
    seen = []
    monkeypatch.setattr(
        toys.ToyPerceiver, "perceive", lambda _, texts: seen.extend(texts) or toys.features(texts)
    )
    assert (sweep(), sweep()) == (0, 0)
    ridge = [("ridge", alpha, seed) for alpha in (1, 2) for seed in (0, 1)]
    assert finished() == [*ridge, ("lda", None, 5)]
    assert sorted(seen) == sorted(toys.TRAIN + toys.NOVEL)
    assert len(list(Path("results/words").iterdir())) == 1
    assert "learner.alpha=2.0" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("fault", "code", "kept"), [(RuntimeError, 1, 3), (KeyboardInterrupt, 130, 2)]
)
def test_a_failed_or_interrupted_sweep_resumes(sweep, monkeypatch, fault, code, kept):
    fit = Ridge.fit

    def fit_unless_two(self, *arguments):
        if self.settings.alpha == 2:
            raise fault("out of luck")
        return fit(self, *arguments)

    monkeypatch.setattr(Ridge, "fit", fit_unless_two)
    assert (sweep(), len(finished())) == (code, kept)
    record = Path("results/unfinished.jsonl")
    if fault is RuntimeError:
        first = json.loads(record.read_text().splitlines()[0])
        assert (first["status"], first["why"]) == ("failed", "RuntimeError: out of luck")
    monkeypatch.setattr(Ridge, "fit", fit)
    assert (sweep(), len(finished()), record.exists()) == (0, 5, False)


def test_a_pair_that_makes_no_sense_is_na_and_no_failure(sweep, capsys):
    assert sweep('learners = "ridge"\ntasks = "toy"\nperceivers = ["toy", "resnet"]') == 0
    assert "n/a" in capsys.readouterr().out.splitlines()[-1]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"lda"', '"lad"', "Did you mean 'lda'"),
        ("alpha", "alhpa", "Did you mean 'alpha'"),
        ("tasks", "task", "Did you mean 'tasks'"),
        ("[0, 1]", "[]", "no seeds"),
        ("[0, 1]", "[0.5]", "whole number"),
        ('"toy"', "“toy”", "straight quotes"),
        ("settings.learner", "settings", "Whose setting"),
    ],
)
def test_a_mistake_in_the_plan_stops_it_before_any_work(sweep, capsys, old, new, message):
    assert sweep(PLAN.replace(old, new)) == 2
    assert message in capsys.readouterr().err
    assert finished() == []


@given(
    st.lists(st.integers(0, 99), min_size=1, max_size=3),
    st.lists(st.integers(1, 9), min_size=1, max_size=3),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_a_plan_is_the_product_of_its_axes_however_it_was_saved(seeds, alphas, encoding, newline):
    lines = ["learners = 'a'", "tasks = 'b'", f"seeds = {seeds}", "data = 'here'", "[settings]"]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "plan.toml"
        path.write_bytes(newline.join([*lines, f"'learner.alpha' = {alphas}"]).encode(encoding))
        jobs = [cell.job for cell in read_plan(path)]
    assert [(job.settings["learner"]["alpha"], job.seed, job.data) for job in jobs] == [
        (alpha, seed, path.parent / "here") for alpha in alphas for seed in seeds
    ]


def test_a_plan_that_is_not_text_is_refused(tmp_path):
    (tmp_path / "plan.toml").write_bytes(b"\x89PNG\xff")
    with pytest.raises(UsageError, match="not UTF-8"):
        read_plan(tmp_path / "plan.toml")


def test_a_failed_cell_leaves_no_words_file_to_pass_for_a_finished_one(sweep, monkeypatch):
    plan = 'learners = "ridge"\ntasks = "toy"\n'
    sweep(plan)
    with monkeypatch.context() as patch:
        patch.setattr(Ridge, "fit", lambda *_: 1 / 0)
        assert sweep(plan + "keep_words = true") == 1
    assert not list(Path("results/words").iterdir())
    assert sweep(plan + "keep_words = true") == 0
    with open_words(next(Path("results/words").iterdir())) as memory:
        assert list(memory.words) == toys.WORDS


def test_a_cell_runs_again_when_its_data_has_changed(sweep):
    plan = 'learners = "ridge"\ntasks = "sheets"\ndata = "mine"'
    Path("mine").mkdir()
    assert (sweep(plan), sweep(plan), len(finished())) == (0, 0, 1)
    Path("mine/new.png").touch()
    assert (sweep(plan), len(finished())) == (0, 2)


def test_a_cell_stays_done_when_its_learner_gains_a_setting_that_it_does_not_set(
    sweep, monkeypatch
):
    plan = "tasks = 'toy'\nlearners = 'ridge'\n"
    sweep(plan)
    grown = attrs.make_class(
        "Grown", {"newer": attrs.field(default=1)}, bases=(Ridge.settings_class(),), frozen=True
    )
    grown.__annotations__ = {"newer": int}
    monkeypatch.setattr(Ridge, "settings_class", lambda *_: grown)
    assert sweep(plan) == 0
    assert len(finished()) == 1
    assert sweep(f"{plan}settings.learner.newer = 2") == 0
    assert len(finished()) == 2
