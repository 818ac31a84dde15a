"""A program that uses release 1 from Python.

Of words that it teaches afresh it reports only what no better default should change.
"""

from pathlib import Path

import attrs
import numpy as np
import onnxruntime
import own_plugins as own
from harness import raised, report
from PIL import Image

import benchmarks
import core
import core.testing
import exports
import showtell

SHEET = "pictures/labels.csv"
VARYING = {"versions", "seconds", "finished", "job"}


def cards(colour):
    return sorted(Path("pictures").glob(f"{colour}-*.jpg"))


class Listener(core.Progress):
    def __init__(self):
        self.heard = []

    def note(self, message):
        self.heard.append(message)


def vocabulary():
    words = showtell.Vocabulary(
        path="new.words",
        perceiver="own-tints",
        perceiver_settings={"gain": 2},
        device="cpu",
        progress=core.Progress(),
    )
    taught = words.teach(
        source={colour: cards(colour) for colour in own.COLOURS},
        family="colour",
        none=cards("none"),
        learner="own-means",
        learner_settings={"gain": 3},
        strictness=0,
    )
    defined = words.define(sentence="a cool card is a card that is green or blue")
    red, blue = cards("red")[0], cards("blue")[0]
    embedded = words.embed(photos=[red, blue])
    forms = [str(red), Image.open(red), np.asarray(Image.open(red)), embedded.features[0]]
    found = words.find(query="cool card", photos=[red, blue], top=1)
    checked = words.check(source=SHEET, family="colour")
    reviewed = words.review(photos=[red, blue], sheet="review.csv", top=1)
    words.export(path="new.onnx", input="images", words=["blue", "red"])
    labelled = words.label(red, "green")
    return {
        "path": str(words.path),
        "taught": [taught.changed, len(taught.suspects), list(taught.skipped)],
        "known": {w.word: [w.kind, w.family, w.learner, w.quality.examples] for w in taught.words},
        "defined": [defined.word, defined.kind, defined.sentence, defined.reading],
        "embedded": [list(map(str, embedded.photos)), embedded.features, list(embedded.skipped)],
        "tagged": [
            [t.words, sorted(t.scores), t.unfamiliar, t.error] for t in words.tag(photos=forms)
        ],
        "found": [found.reading, found.searched, [str(t.photo) for _, t in found.matches]],
        "checked": [checked.photos, checked.words["red"].recall],
        "reviewed": [reviewed.header, len(reviewed.rows), Path("review.csv").exists()],
        "exported": exports.Model("new.onnx").words,
        "labelled": [labelled.changed, words.undo()],
        "forgot": words.forget("cool card"),
        "left": sorted(word.word for word in words.words()),
        "mistake": raised(showtell.ShowtellError, lambda: words.forget("teal")),
    }


def running():
    job = benchmarks.Job(
        learner="own-centres",
        task="own-cards",
        perceiver="own-tints",
        profile="quick",
        seed=3,
        data=SHEET,
        settings={"perceiver": {"gain": 2}},
        device="cpu",
    )
    registry = core.Registry(plugins=[("own", lambda: own)])
    memory, listener = registry.memories["own-dictionary"].create(), Listener()
    result = benchmarks.run(job=job, memory=memory, progress=listener, registry=registry)
    saved = result.save(folder=Path("out"))
    [loaded] = benchmarks.load_results(folder=Path("out"), progress=listener)
    stored = benchmarks.Result.load(path=saved.path).to_json()
    word = core.Word.read(memory=memory, word="ruby")
    return {
        "result": {key: stored[key] for key in sorted(stored.keys() - VARYING)},
        "file": saved.path.name,
        "predictions": loaded.predictions(),
        "artifacts": loaded.artifacts(),
        "word": [word.learner.name, word.perceiver.settings, word.space, word.family, word.notes],
        "entry": word.to_entry().manifest,
        "state": memory.state["practised"].manifest,
        "problems": registry.problems,
        "mistake": raised(core.UsageError, lambda: benchmarks.run(attrs.evolve(job, seed=-1))),
    }


def learning_and_exporting():
    perceiver = own.TINTS.create(settings={"gain": 2}, profile="quick", device="cpu")
    task = own.CARDS.create()
    given = core.TaskContext(seed=0, data=Path(SHEET), progress=core.Progress())
    stage = next(iter(task.stages(context=given)))
    lesson, [exam] = stage.lessons[0].perceived(perceive=perceiver.perceive), stage.exams
    features: core.Floats = perceiver.perceive(exam.objects)
    with core.Registry.installed().memories["sqlite"].create(path=Path("own.words")) as memory:
        outer = core.Context.of(name="own-tints", perceiver=perceiver, memory=memory, seed=1)
        learner, context = outer.start_learner(name="own-means", settings={"gain": 3}, nested=None)
        with memory.transaction():
            learner.learn(lesson=lesson, context=context)
            memory.nested(name="inner").shelf(namespace="notes")["a"] = core.Entry({"b": 1}, {})
        scores = learner.score(percepts=features, words=exam.words, context=context)
        exports.require_exportable(learner_class=type(learner), name="own-means")
        written = exports.export_words(
            memory=memory,
            path=Path("own.onnx"),
            input="features",
            words=["green", "red"],
            progress=core.Progress(),
            perceiver_settings={},
        )
        kept = [context.knows(word="red"), list(memory.words), memory.names("inner/notes")]
    model = exports.Model(
        path="own.onnx", device="cpu", chunk=2, float16=False, threads=1, verify=True
    )
    bound = model.run_bound(value=onnxruntime.OrtValue.ortvalue_from_numpy(features))
    marks = task.metrics(marks={exam.name: exam.mark(scores=scores)})
    return {
        "lesson": [
            isinstance(lesson, core.Lesson),
            lesson.siblings("red"),
            lesson.columns(["red"]),
        ],
        "scores": scores,
        "marks": {name: mark.values for name, mark in marks.items()},
        "kept": kept,
        "random": context.random("red").random(),
        "written": [isinstance(written, exports.Report), written.words, written.calibrated],
        "model": [model.words, model.families, model.input, model.device, model.outputs],
        "run": [model.run(batch=features)["scores"], bound["scores"].numpy()],
        "mistake": raised(exports.ModelError, lambda: model.run(features[:, :2])),
    }


def contracts():
    graph = core.Graph()
    best, _ = graph.ops("TopK", 2, "x", np.array([1]))
    graph.name(value=best, name="y")
    shapes = {"inputs": {"x": (np.float32, ["n", 3])}, "outputs": {"y": (np.float32, ["n", 1])}}
    outer = core.Graph()
    outer.name(outer.include(graph.model(**shapes), "x")[0], "y")
    session = onnxruntime.InferenceSession(outer.model(**shapes).SerializeToString())

    wraps = core.Wraps(takes=("examples",), answers=("score",))
    bridge = attrs.evolve(own.CENTRES, name="own-bridge", wraps=wraps)
    fit = core.match(learner=own.MEANS, task=own.CARDS, perceiver=own.TINTS, bridges=[bridge])
    abilities = [core.Imaginer, core.Editor, core.Explainer, core.HasArtifacts, core.Exportable]
    abilities += [core.ExportablePerceiver, core.TextTower, core.WritesData]
    plugins = [own.Centres(), own.Means(), own.Tints(), own.Cards()]
    marks = core.Marks(values=np.array([1, 0]), groups=np.array([4, 5]), runs=None)
    listener = Listener()
    listener.warn(message="careful")
    for check in core.testing.MEMORY_CHECKS:
        check(own.DICTIONARY, settings=None, profile="quick", data=None, objects=None)
    for check in core.testing.PERCEIVER_CHECKS:
        check(own.TINTS, {"gain": 2})
    return {
        "graph": session.run(None, {"x": np.array([[1, 5, 2]], np.float32)}),
        "fit": [isinstance(fit, core.Match), fit.fit, fit.bridge],
        "abilities": {a.__name__: [isinstance(plugin, a) for plugin in plugins] for a in abilities},
        "labels": [core.YES, core.NO, core.UNLABELLED],
        "marks": marks.where(chosen=np.array([False, True])).groups,
        "heard": listener.heard,
        "checks": all(map(callable, core.testing.LEARNER_CHECKS + core.testing.TASK_CHECKS)),
        "errors": issubclass(core.UnreadableObject, core.ShowtellError),
    }


if __name__ == "__main__":
    report(vocabulary, running, learning_and_exporting, contracts)
