import json

import attrs
import numpy as np
import pytest

from benchmarks import Job, Result, load_results, run
from benchmarks.cli import main
from benchmarks.job import resolve
from benchmarks.runner import ORIGIN
from core import ConceptLearner, Entry, LearnerSpec, Progress, Registry, ShowtellError, Stage, Task
from plugins.learners.ridge import Ridge
from showtell.words.storage.learners import open_words
from tests import toys

RUN = ["run", "--learner", "ridge", "--task", "toy", "--set", "learner.alpha=1"]


@attrs.frozen
class Fault:
    kind: str = "none"


class Faulty(ConceptLearner):
    settings: Fault

    def learn(self, lesson, context):
        assert "light0" not in repr(lesson)
        context.keep("red", {})
        if self.settings.kind == "interrupt":
            raise KeyboardInterrupt

    def score(self, percepts, words, context):
        scores = np.zeros((len(percepts), len(words)))
        return {"shape": scores.T, "nan": scores * np.nan, "list": [], "none": scores}[
            self.settings.kind
        ]


class TwoParts(Task):
    def stages(self, context):
        yield Stage([toys.lesson()], [attrs.evolve(toys.exam(), name="first")], part="a")
        yield Stage([toys.lesson()], [attrs.evolve(toys.exam(), name="second")], part="b")


@pytest.fixture(autouse=True)
def _plugins(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    toys.install(
        monkeypatch,
        LearnerSpec(name="faulty", summary="", target=f"{__name__}:Faulty"),
        attrs.evolve(toys.TASK, name="parts", target=f"{__name__}:TwoParts"),
    )


def test_a_run_prints_the_result_that_it_saves(capsys, tmp_path):
    assert main([*RUN, "--json", "--seed", "3"]) == 0
    out, err = capsys.readouterr()
    printed = json.loads(out)
    assert printed["metrics"] == {"color": 1.0, "shape": 1.0, "all": 1.0}
    assert printed["counts"] == {"train": 60, "exam": 12}
    assert (printed["format"], printed["seed"], printed["bridge"]) == (1, 3, None)
    assert printed["settings"]["learner"] == {"alpha": 1.0}
    assert set(printed["seconds"]) == {"data", "perceive", "learn", "exam"}
    assert "Teach ridge" in err
    [saved] = load_results(tmp_path / "results")
    assert saved.to_json() == printed
    first = saved.predictions()[0]
    assert (first["object"], first["predicted"]) == ("red cube light0", ["red", "cube"])


def test_the_table_gives_each_metric_with_its_interval(capsys):
    main(RUN)
    assert capsys.readouterr().out.splitlines()[-1].split() == [
        "all",
        "100.0",
        "75.8",
        "to",
        "100.0",
        "12",
    ]


def test_a_result_never_overwrites_an_earlier_one(tmp_path):
    for alpha in (1, 2):
        main([*RUN, "--set", f"learner.alpha={alpha}"])
    assert [r.settings["learner"]["alpha"] for r in load_results(tmp_path / "results")] == [1, 2]


@pytest.mark.parametrize(
    ("flags", "code", "message"),
    [
        (["--learner", "rigde"], 2, "Did you mean 'ridge'"),
        (["--task", "sola_nc"], 2, "Did you mean 'sola-nc'"),
        (["--profile", "quik"], 2, "Did you mean 'quick'"),
        (["--set", "learner.alhpa=1"], 2, "Did you mean 'alpha'"),
        (["--set", "bridge.x=1"], 2, "no bridge"),
        (["--porfile=quick"], 2, "Did you mean '--profile'"),
        (["--task", "sola-compose", "--set", "bridge.base=lda"], 2, "wraps --learner"),
        (["--seed", "-1"], 2, "seed"),
        (["--perceiver", "resnet"], 2, "resnet perceives images"),
        (["--store", "sqlite"], 2, "needs a file"),
        (["--store", "ram", "--memory", "a.words"], 2, "keeps no file"),
        (["--data", "."], 2, "makes its own data"),
        (["--task", "sola-nc", "--data", "absent"], 1, "no data at absent"),
    ],
)
def test_a_mistake_gets_one_message_before_any_work(flags, code, message, capsys, tmp_path):
    assert main([*RUN, *flags]) == code
    out, err = capsys.readouterr()
    [line] = err.splitlines()
    assert message in line
    assert (out, list(tmp_path.iterdir())) == ("", [])


@pytest.mark.parametrize(
    ("kind", "message"),
    [("shape", r"shape \[7, 12\], not \[12, 7\]"), ("nan", "NaN"), ("list", "list")],
)
def test_a_learner_that_returns_nonsense_is_named(kind, message):
    with pytest.raises(ShowtellError, match=f"learner faulty returned {message}"):
        run(Job(learner="faulty", task="toy", settings={"learner": {"kind": kind}}))


def test_an_interrupted_lesson_leaves_no_half_learned_words(tmp_path, capsys):
    flags = ["--learner", "faulty", "--set", "learner.kind=interrupt", "--memory", "a.words"]
    assert main(["run", "--task", "toy", *flags]) == 130
    assert "Interrupted" in capsys.readouterr().err
    with open_words(tmp_path / "a.words") as memory:
        assert memory.namespaces() == []


def test_only_the_same_run_may_replace_a_files_words(tmp_path, capsys):
    command = [*RUN, "--memory", "a.words"]
    assert (main(command), main(command)) == (0, 0)
    before = (tmp_path / "a.words").read_bytes()
    assert main([*command, "--seed", "1"]) == 1
    assert "did not learn" in capsys.readouterr().err
    assert (tmp_path / "a.words").read_bytes() == before


def test_a_setting_newer_than_a_file_leaves_it_the_same_run_unless_it_is_set(tmp_path):
    command = [*RUN, "--memory", "a.words"]
    assert main(command) == 0
    with open_words(tmp_path / "a.words") as memory:
        identity = memory.read(*ORIGIN).manifest
        del identity["settings"]["perceiver"]["lens"]
        memory.write(*ORIGIN, Entry(identity))
    assert main([*command, "--set", "perceiver.lens=1"]) == 1
    assert main(command) == 0


def test_each_part_of_a_task_has_its_own_words(tmp_path):
    with open_words(tmp_path / "a.words", create=True) as memory:
        result = run(Job(learner="ridge", task="parts"), memory)
        assert memory.namespaces() == ["a/words", "b/words", "run"]
    assert {"first_all", "all"} <= set(result.metrics)


def test_the_fingerprint_follows_the_data_and_not_the_learner(monkeypatch):
    def fingerprint(learner):
        return run(Job(learner=learner, task="toy")).data["fingerprint"]

    first = fingerprint("ridge")
    assert fingerprint("faulty") == first
    changed = toys.exam(toys.NOVEL[1:])
    monkeypatch.setattr(toys, "exam", lambda: changed)
    assert fingerprint("ridge") != first


def test_the_first_format_of_result_still_loads(tmp_path):
    stored = {
        "format": 1, "learner": "a", "task": "b", "perceiver": "c", "profile": "standard",
        "seed": 0, "bridge": None, "settings": {}, "versions": {}, "data": {"source": "replica"},
        "counts": {"train": 2, "exam": 1}, "metrics": {"all": 0.5}, "seconds": {},
    }  # fmt: skip
    path = tmp_path / "old.json"
    path.write_text(json.dumps(stored))
    assert Result.load(path).to_json().items() >= stored.items()
    path.write_text(json.dumps({**stored, "format": 2}))
    with pytest.raises(ShowtellError, match="newer showtell"):
        Result.load(path)


def test_list_names_each_kind_and_shows_a_plugins_settings(capsys):
    main(["list", "--json"])
    listing = json.loads(capsys.readouterr().out)
    assert list(listing) == ["perceivers", "learners", "memories", "tasks"]
    assert "ridge" in [learner["name"] for learner in listing["learners"]]
    main(["list", "sola-nc", "--profile", "quick"])
    assert "task.views = 1\n" in capsys.readouterr().out


def test_list_shows_a_plugins_docstring_and_explains_its_own_and_inherited_settings(capsys):
    main(["list", "enc"])
    shown = capsys.readouterr().out
    assert "A novel concept starts from the mean" in shown
    assert "learner.entailment = 1.0\n    The weight of the entailment loss." in shown
    assert "learner.batch = 16\n    Sequences in a step." in shown


@pytest.mark.parametrize(
    ("task", "asked", "size"),
    [("photos", {}, None), ("czsl", {}, None), ("photos", {"size": 64}, 64), ("sola-nc", {}, 112)],
)
def test_a_model_sees_its_own_size_unless_the_task_bears_less(task, asked, size):
    job = Job(learner="ridge", task=task, perceiver="siglip", settings={"perceiver": asked})
    assert resolve(job, Registry.installed(), Progress()).settings["perceiver"]["size"] == size


def test_a_task_of_several_parts_is_not_taught_for_an_export(capsys, tmp_path):
    assert main([*RUN, "--task", "parts", "--export", "a.onnx"]) == 2
    assert "choose one" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_an_interrupted_rerun_leaves_the_earlier_runs_words_whole(tmp_path, monkeypatch):
    command = [*RUN, "--task", "parts", "--memory", "a.words"]
    main(command)
    fits = [Ridge.fit]

    def fit_once(*arguments):
        if not fits:
            raise KeyboardInterrupt
        return fits.pop()(*arguments)

    monkeypatch.setattr(Ridge, "fit", fit_once)
    assert main(command) == 130
    with open_words(tmp_path / "a.words") as memory:
        assert list(memory.nested("b").words) == toys.WORDS
