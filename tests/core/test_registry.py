import subprocess
import sys
from types import SimpleNamespace

import attrs
import pytest

from core import LearnerSpec, Registry, ShowtellError, UsageError, hookimpl
from tests import toys

MINE = LearnerSpec(name="mine", summary="", target="plugins.learners.ridge:Ridge")


def fail_on_import():
    raise ImportError("no module named left_out")


def with_hook(name, specs):
    return SimpleNamespace(**{name: hookimpl(lambda: specs)})


def test_every_built_in_loads_from_its_entry_point():
    registry = Registry.installed()
    assert registry.problems == []
    assert {spec.name for spec in registry.memories} >= {"ram", "sqlite"}
    for catalog in registry.catalogs.values():
        for spec in catalog:
            for profile in ("quick", "standard", "paper"):
                if not getattr(spec, "persistent", False):
                    assert isinstance(spec.create(profile=profile), spec.contract)


def test_a_module_with_hooks_is_a_plugin():
    registry = Registry([("theirs", lambda: with_hook("showtell_learners", [MINE]))])
    assert registry.learners["mine"] is MINE


@pytest.mark.parametrize(
    ("load", "cause"),
    [
        (fail_on_import, "left_out"),
        (lambda: sys.exit("bye"), "bye"),
        (lambda: with_hook("showtell_lerners", [MINE]), "showtell_lerners"),
        (lambda: with_hook("showtell_tasks", [MINE]), "must return TaskSpecs"),
        (SimpleNamespace, "offers nothing"),
    ],
)
def test_a_broken_plugin_is_named_and_the_others_still_work(load, cause):
    registry = Registry([("theirs", load), ("ours", lambda: MINE)])
    [problem] = registry.problems
    assert "theirs" in problem
    assert cause in problem
    assert list(registry.learners) == [MINE]


def test_one_name_from_two_plugins_is_an_error_that_names_both():
    other = attrs.evolve(MINE, name="other")
    registry = Registry([("first", lambda: MINE), ("second", lambda: MINE), ("c", lambda: other)])
    with pytest.raises(ShowtellError, match="'mine' is claimed by first and by second"):
        registry.learners["mine"]
    assert list(registry.learners) == [other]


def test_a_misspelled_name_gets_the_nearest():
    with pytest.raises(UsageError, match="Did you mean 'comparative'"):
        Registry.installed().learners["Comparitive"]


@pytest.mark.parametrize(
    ("target", "cause"), [("no_such_module:X", "could not be loaded"), ("json:loads", "subclass")]
)
def test_a_bad_target_is_reported_when_it_is_used(target, cause):
    with pytest.raises(ShowtellError, match=f"learner mine.*{cause}"):
        attrs.evolve(MINE, target=target).create()


def test_settings_are_laid_over_the_profiles():
    spec = attrs.evolve(toys.PERCEIVER, profiles={"quick": {"lens": 1}})
    assert spec.create().settings.lens == 0
    assert spec.create(profile="quick").settings.lens == 1
    assert spec.create({"lens": "2"}, "quick").settings.lens == 2


@pytest.mark.parametrize("arguments", [["--help"], ["list"], ["run", "--help"]])
def test_listing_and_help_import_nothing_heavy(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "benchmarks", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "core" in imported
    heavy = {"torch", "transformers", "mitsuba", "onnx", "onnxruntime", "scipy", "matplotlib"}
    assert not imported & heavy
