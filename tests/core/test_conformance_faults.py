"""Each check fails on a plugin that is broken for it, and says how."""

import json
import sys
from contextlib import contextmanager
from pathlib import Path

import attrs
import numpy as np
import pytest

from core import (
    ChoiceExam,
    Entry,
    LearnerSpec,
    Marks,
    MemorySpec,
    Perceiver,
    PerceiverSpec,
    Practice,
    Question,
    ShowtellError,
    Stage,
    Task,
    Thing,
    UsageError,
)
from core.images import read_image
from core.testing import LEARNER_CHECKS, MEMORY_CHECKS, PERCEIVER_CHECKS, TASK_CHECKS
from plugins.learners.ridge import Ridge, RidgeSettings
from plugins.memories.ram import RamMemory
from tests import toys


@attrs.frozen
class Fault(RidgeSettings):
    fault: str = ""


class FaultyLearner(Ridge):
    settings: Fault
    offset = 0

    def learn(self, lesson, context):
        match self.settings.fault:
            case "keeps nothing":
                return
            case "keeps some on itself":
                self.offset = 1
            case "centres in place":
                lesson.percepts[:] -= 1
            case "starts afresh":
                context.memory.words.clear()
            case "ignores the seed":
                noise = np.random.default_rng().normal(size=lesson.percepts.shape)
                lesson = attrs.evolve(lesson, percepts=lesson.percepts + noise)
        super().learn(lesson, context)

    def score(self, percepts, words, context):
        if self.settings.fault == "guesses" and not all(map(context.knows, words)):
            return np.zeros((len(percepts), len(words)))
        scores = super().score(percepts, words, context) + self.offset
        match self.settings.fault:
            case "transposes":
                return scores.T
            case "gives NaN":
                return scores * np.nan
            case "gives distances":
                return -scores
            case "logs":
                context.memory.state["last"] = Entry({}, {"scores": scores})
            case "drifts":
                self.offset += 1
            case "centres the batch":
                return scores - scores.mean(axis=0)
            case "sorts the rows":
                return np.sort(scores, axis=0)
            case "centres the words":
                return scores - scores.mean(axis=1, keepdims=True)
        return scores


class FaultyPerceiver(Perceiver):
    """An image's mean colour."""

    settings: Fault
    used = False

    @property
    def space(self):
        faults = {"nests": {"size": [1, 2]}, "loads lazily": {"loaded": self.used}}
        return faults.get(self.settings.fault, {"model": "mean colour"})

    def perceive(self, objects):
        self.used = True
        features = np.array([self._pixels(thing).mean(axis=(0, 1)) for thing in objects])
        match self.settings.fault:
            case "is blind":
                return 0 * features
            case "centres the batch":
                return features - features.mean(axis=0)
            case "has random weights":
                return features * np.random.default_rng().normal(size=3)
            case "scribbles":
                objects[0][0, 0] += 1
        return features

    def _pixels(self, thing):
        if isinstance(thing, Path) and self.settings.fault == "reads files as BGR":
            return read_image(thing)[..., ::-1]
        if isinstance(thing, Path) and self.settings.fault == "lets errors through":
            raise OSError("cannot identify image file")
        return read_image(thing)

    def embed_text(self, texts):
        return np.ones((len(texts), 4 if self.settings.fault == "has a wider tower" else 3))

    def to_onnx(self, graph, images):
        reduction = "ReduceMax" if self.settings.fault == "exports a maximum" else "ReduceMean"
        return graph.op(reduction, graph.op("Cast", images, to=1), np.array([1, 2]), keepdims=0)


class FaultyMemory(RamMemory):
    """Its "files" are a table that outlives it."""

    settings: Fault
    files = {}  # noqa: RUF012
    depth = 0

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self.fault, self.held = self.settings.fault, {}
        if not (self.create or self.path in self.files or self.fault == "always creates"):
            raise ShowtellError("There is no such file.")
        if self.fault != "never saves":
            key = self.path.parent if self.fault == "shares" else self.path
            self._shelves = self.files.setdefault(key, {})
        else:
            self.files[self.path] = {}

    def write(self, namespace, name, entry):
        if self.fault == "rounds":
            entry = Entry(entry.manifest, {k: a.astype("f4") for k, a in entry.arrays.items()})
        if self.fault == "aliases":
            self.held[namespace, name] = entry
        super().write(namespace, name.lower() if self.fault == "folds case" else name, entry)

    def read(self, namespace, name):
        return self.held.get((namespace, name)) or super().read(namespace, name)

    def names(self, namespace):
        return (sorted if self.fault == "sorts" else list)(super().names(namespace))

    def namespaces(self):
        return sorted(self._shelves) if self.fault == "lists empties" else super().namespaces()

    @contextmanager
    def transaction(self):
        self.depth += 1
        if self.fault == "never undoes" or (self.fault == "flattens" and self.depth > 1):
            yield
        else:
            with super().transaction():
                yield


class FaultyTask(Task):
    settings: Fault

    def stages(self, context):
        lessons, exams = [toys.lesson()], [toys.exam()]
        match self.settings.fault:
            case "repeats a name":
                exams *= 2
            case "has no exam":
                exams = []
            case "leaks an object":
                exams = [toys.exam([*toys.NOVEL, toys.TRAIN[0]])]
            case "leaks a question":
                lessons = [Practice(questions=questions(["b", "a"])[:2], answers=np.ones(2, int))]
                exams = [ChoiceExam(questions=questions(["a", "b"]), answers=np.zeros(20, int))]
            case "goes through a set":
                lessons = [toys.lesson(list(set(toys.TRAIN)))]
            case "never shuffles":
                exams = [ChoiceExam(questions=questions(["a", "b"]), answers=np.zeros(20, int))]
        yield Stage(lessons, exams)

    def provenance(self, context):
        faults = {"has no source": {}, "gives a path": {"source": "local", "path": Path()}}
        return faults.get(self.settings.fault, {"source": "generated"})

    def metrics(self, marks):
        right = marks["exam"]["all"].values
        faults = {"gives percents": 100 * right, "counts errors": ~right, "flatters": right | True}
        return {"all": Marks(faults.get(self.settings.fault, right))}


def questions(options):
    things = [Thing(text=option) for option in options]
    return [Question(kind="prose", words=["w"], text=f"{n}?", options=things) for n in range(20)]


LEARNER = LearnerSpec(name="faulty", summary="", target=f"{__name__}:FaultyLearner")
PERCEIVER = PerceiverSpec(
    name="faulty", summary="", target=f"{__name__}:FaultyPerceiver", embeds_text=True
)
MEMORY = MemorySpec(name="faulty", summary="", target=f"{__name__}:FaultyMemory", persistent=True)
TASK = attrs.evolve(toys.TASK, name="faulty", target=f"{__name__}:FaultyTask", perceiver="text")
CHECKS = {
    LEARNER: LEARNER_CHECKS, PERCEIVER: PERCEIVER_CHECKS, MEMORY: MEMORY_CHECKS, TASK: TASK_CHECKS,
}  # fmt: skip

# The plugin; its fault, or a change to its spec; the start of the check's name; and its message.
FAULTS = [
    (LEARNER, "transposes", "it_does_all", r"shape \[6, 10\], not \[10, 6\]"),
    (LEARNER, "gives NaN", "it_does_all", "NaN"),
    (LEARNER, {"answers": ["imagine"]}, "it_does_all", "the method `imagine`"),
    (LEARNER, "keeps nothing", "each_word", "context.keep"),
    (LEARNER, "gives distances", "examples_score", "Higher is better"),
    (LEARNER, "centres in place", "it_leaves", "changed in place"),
    (LEARNER, "logs", "scoring_leaves", "only in `learn`"),
    (LEARNER, "drifts", "scoring_leaves", "asked again, by up to 1"),
    (LEARNER, "centres the batch", "batch_size", "asked alone"),
    (LEARNER, "sorts the rows", "batch_size", "in reverse"),
    (LEARNER, "centres the words", "a_score_does_not", r"words were \['green'\]"),
    (LEARNER, "keeps some on itself", "a_reloaded", "new process, by up to 1"),
    (LEARNER, "ignores the seed", "a_seed", "context.random"),
    (LEARNER, "starts afresh", "a_later", r"lost \['red', 'green', 'blue'\]"),
    (LEARNER, "guesses", "an_unknown", "never taught"),
    (LEARNER, "gives distances", "its_export", "graph's scores differ"),
    (LEARNER, {"profiles": {"fast": {}}}, "its_settings", "is no profile"),
    (LEARNER, {"profiles": {"paper": {"alhpa": 1}}}, "its_settings", "Did you mean 'alpha'"),
    (LEARNER, {"target": "absent:Absent"}, "its_settings", "could not be loaded"),
    (LEARNER, "", "an_entry_point", "No installed package offers it"),
    (PERCEIVER, "is blind", "different_objects", "same features"),
    (PERCEIVER, "centres the batch", "batch_size", "given alone"),
    (PERCEIVER, "scribbles", "it_leaves", "changed in place"),
    (PERCEIVER, "nests", "its_space", "texts or numbers"),
    (PERCEIVER, "loads lazily", "its_space", "space changed"),
    (PERCEIVER, "has random weights", "one_space", "Two instances differ"),
    (PERCEIVER, "reads files as BGR", "a_file", "same RGB pixels"),
    (PERCEIVER, "lets errors through", "a_broken", "It raised OSError"),
    (PERCEIVER, "has a wider tower", "its_text_tower", r"not \[4, 3\]"),
    (PERCEIVER, "exports a maximum", "its_export", "graph's features differ"),
    (MEMORY, "rounds", "an_entry_comes", "Entry.encode"),
    (MEMORY, "aliases", "entries_are_copied", "changed the memory"),
    (MEMORY, "sorts", "names_keep", r"\['a', 'b', 'c'\]"),
    (MEMORY, "lists empties", "removing", r"'state': \[\]"),
    (MEMORY, "folds case", "any_text", "A word is data"),
    (MEMORY, "never undoes", "a_failed", "outlived"),
    (MEMORY, "flattens", "transactions_nest", "inner failure"),
    (MEMORY, "shares", "two_memories", "another's entries"),
    (MEMORY, "never saves", "a_persistent", "did not outlast"),
    (MEMORY, "always creates", "a_missing", "raise a ShowtellError"),
    (TASK, {"gives": ["practice"]}, "it_gives", r"\['examples'\], which its spec's `gives`"),
    (TASK, "never shuffles", "it_gives", r"\['answer'\], which its spec's `asks`"),
    (TASK, {"modality": "image"}, "it_gives", "`modality`"),
    (TASK, {"perceiver_by_profile": {"paper": "table"}}, "its_perceivers", "perceives tables"),
    (TASK, "has no source", "it_says_where", "`source`"),
    (TASK, "gives a path", "it_says_where", "must be JSON"),
    (TASK, "repeats a name", "each_exam", "its own `name`"),
    (TASK, "has no exam", "each_exam", "no exam"),
    (TASK, "leaks an object", "lessons_and", "1 of the 13 items"),
    (TASK, "leaks a question", "lessons_and", "2 of the 20 items"),
    (TASK, "goes through a set", "a_seed", "sort sets"),
    (TASK, "never shuffles", "the_answer", "option 0"),
    (TASK, "gives percents", "the_key", "'all' is 100"),
    (TASK, "counts errors", "the_key", "right answers get 0"),
    (TASK, "flatters", "the_key", "wrong answers get full marks"),
]
OF_INSTALLED_PLUGINS = ("an_entry_point", "listing")


def named(spec, start):
    [check] = [check for check in CHECKS[spec] if check.__name__.startswith(start)]
    return check


@pytest.mark.parametrize(("spec", "fault", "start", "message"), FAULTS)
def test_a_fault_is_named_by_its_check(spec, fault, start, message):
    check = named(spec, start)
    broken = (spec, {"fault": fault}) if isinstance(fault, str) else (attrs.evolve(spec, **fault),)
    with pytest.raises(AssertionError, match=f"^The {spec.kind} faulty fails .*{message}"):
        check(*broken)


@pytest.mark.parametrize("spec", CHECKS, ids=lambda spec: spec.kind)
def test_without_its_fault_the_same_plugin_passes(spec):
    for check in CHECKS[spec]:
        if not check.__name__.startswith(OF_INSTALLED_PLUGINS):
            check(spec)


def test_every_check_has_a_fault_to_find():
    shown = {named(spec, start) for spec, _, start, _ in FAULTS}
    for check in (check for checks in CHECKS.values() for check in checks):
        assert check in shown or check.__name__.startswith((*OF_INSTALLED_PLUGINS, "its_settings"))


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Installs a package of one module, which offers a learner of that name."""

    def add(module, name, preamble=""):
        spec = f"LearnerSpec(name={name!r}, summary='', target='plugins.learners.ridge:Ridge')"
        source = f"{preamble}\nfrom core import LearnerSpec\nSPEC = {spec}\n"
        (tmp_path / f"{module}.py").write_text(source)
        (record := tmp_path / f"{module}-1.dist-info").mkdir()
        (record / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {module}\nVersion: 1\n")
        (record / "entry_points.txt").write_text(f"[showtell]\n{name} = {module}:SPEC\n")
        monkeypatch.syspath_prepend(tmp_path)
        monkeypatch.delitem(sys.modules, module, raising=False)
        return LearnerSpec(name=name, summary="", target="plugins.learners.ridge:Ridge")

    return add


def test_a_spec_beside_a_heavy_import_fails(install):
    named(LEARNER, "listing")(install("light_plugin", "light"))
    with pytest.raises(AssertionError, match="Listing heavy_plugin imports scipy"):
        named(LEARNER, "listing")(install("heavy_plugin", "heavy", "import scipy"))


def test_a_name_that_is_taken_fails(install):
    with pytest.raises(AssertionError, match=r"'lda' is claimed by .*late_plugin"):
        named(LEARNER, "an_entry_point")(install("late_plugin", "lda"))


def test_checks_of_another_kind_are_refused():
    with pytest.raises(UsageError, match="TASK_CHECKS take a TaskSpec, not LearnerSpec"):
        TASK_CHECKS[0](LEARNER)


def test_broken_plugins_are_each_named_once_and_the_others_still_run(install, tmp_path, capsys):
    from benchmarks.cli import main
    from core import Registry

    install("unimportable_plugin", "unimportable", "import a_missing_library")
    install("late_plugin", "lda")
    (tmp_path / "plan.toml").write_text(
        "tasks = 'toy'\n[[grid]]\nlearners = ['lda', 'ridge']\n[[grid]]\nlearners = 'faulty'\n"
        "settings.learner.fault = ['transposes', 'gives NaN']"
    )
    Registry.installed.cache_clear()
    registry = Registry.installed()
    try:
        for catalog, spec in (
            ("perceivers", toys.PERCEIVER),
            ("tasks", toys.TASK),
            ("learners", LEARNER),
        ):
            registry.catalogs[catalog].add(spec, "this test")
        assert main(["matrix", "--json"]) == 0
        out, warnings = capsys.readouterr()
        assert main(["sweep", str(tmp_path / "plan.toml"), "--out", str(tmp_path / "out")]) == 1
    finally:
        Registry.installed.cache_clear()
    assert "ridge" in {cell["learner"] for cell in json.loads(out)}
    broken, clash = sorted(warnings.splitlines(), key=lambda line: "claimed" in line)
    assert "unimportable_plugin" in broken
    assert "a_missing_library" in broken
    assert "(from late_plugin)" in clash
    assert "(from showtell)" in clash
    err = capsys.readouterr().err
    assert (err.count("faulty returned shape"), err.count("faulty returned NaN")) == (1, 1)
    assert [path.name.split("_")[1] for path in (tmp_path / "out").glob("*.json")] == ["ridge"]
