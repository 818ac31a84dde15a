import json

import attrs
import pytest

from benchmarks.cli import main
from core import LearnerSpec, Registry, Wraps
from tests import toys


def learner(name, **fields):
    """Its class doesn't exist, so a matrix that loaded anything would fail."""
    return LearnerSpec(name=name, summary=f"what {name} does", target="absent:Absent", **fields)


SPECS = [
    toys.PERCEIVER,
    attrs.evolve(toys.PERCEIVER, name="mute", embeds_text=False),
    attrs.evolve(toys.TASK, name="naming", perceiver_by_profile={"paper": "mute"}),
    attrs.evolve(toys.TASK, name="drawing", asks=["imagine"]),
    learner("scorer"),
    learner("prompter", needs_text=True),
    learner("chooser", answers=["imagine"], wraps=Wraps()),
]


@pytest.fixture
def matrix(monkeypatch, capsys):
    def run(*flags, extra=()):
        registry = Registry((spec.name, lambda spec=spec: spec) for spec in [*SPECS, *extra])
        monkeypatch.setattr(Registry, "installed", staticmethod(lambda: registry))
        return main(["matrix", *flags]), *capsys.readouterr()

    return run


def cells(out):
    return {(cell["learner"], cell["task"]): cell for cell in json.loads(out)}


def test_every_pair_is_native_bridged_or_refused_with_a_reason(matrix):
    found = cells(matrix("--json")[1])
    assert {pair: (cell["fit"], cell["bridge"]) for pair, cell in found.items()} == {
        ("chooser", "drawing"): ("native", None),
        ("chooser", "naming"): ("n/a", None),
        ("prompter", "drawing"): ("bridged", "chooser"),
        ("prompter", "naming"): ("native", None),
        ("scorer", "drawing"): ("bridged", "chooser"),
        ("scorer", "naming"): ("native", None),
    }
    assert "asks a learner to score" in found["chooser", "naming"]["why"]


def test_the_table_names_each_bridge_and_gives_each_refusals_reason(matrix):
    lines = [" ".join(line.split()) for line in matrix()[1].splitlines()]
    assert lines[0] == "learner drawing naming"
    assert {"scorer via chooser native", "chooser native n/a", "chooser: what chooser does"} < {
        *lines
    }
    assert lines[-1].startswith("chooser on naming: naming asks a learner to score")


@pytest.mark.parametrize("flags", [("--profile", "paper"), ("--perceiver", "mute")])
def test_the_fit_follows_the_perceiver(matrix, flags):
    cell = cells(matrix("--json", *flags)[1])["prompter", "naming"]
    assert (cell["fit"], "text tower" in cell["why"]) == ("n/a", True)


def test_a_misspelled_perceiver_is_a_usage_error(matrix):
    code, out, err = matrix("--perceiver", "mtue")
    assert (code, out, "Did you mean 'mute'" in err) == (2, "", True)


def test_a_task_whose_perceiver_is_missing_leaves_the_other_tasks_alone(matrix):
    code, out, _ = matrix("--json", extra=[attrs.evolve(toys.TASK, name="deaf", perceiver="ear")])
    assert (code, cells(out)["scorer", "naming"]["fit"]) == (0, "native")
    assert "needs the perceiver ear" in cells(out)["scorer", "deaf"]["why"]
