"""A plugin of each kind, written against release 1's public names."""

import contextlib
import csv
from pathlib import Path

import attrs
import numpy as np
from PIL import Image

import core
from core import (
    ChoiceExam,
    Definitions,
    Entry,
    Examples,
    Practice,
    Question,
    ScoreExam,
    Stage,
    Thing,
)

COLOURS = ["red", "green", "blue"]


@attrs.frozen
class Gain:
    gain: float = 1.0


class Tints(core.Perceiver):
    """The most by which each channel exceeds each other one, anywhere in the picture."""

    settings: Gain
    PAIRS = np.array([[1, 1, -1, 0, -1, 0], [-1, 0, 1, 1, 0, -1], [0, -1, 0, -1, 1, 1]], np.float32)

    @property
    def space(self):
        return {"gain": self.settings.gain}

    def perceive(self, objects):
        rows = [(self._pixels(thing) @ self._weights()).max(axis=(0, 1)) for thing in objects]
        return np.array(rows, np.float32).reshape(len(objects), 6)

    def to_onnx(self, graph, images):
        differences = graph.op("MatMul", graph.op("Cast", images, to=1), self._weights())
        return graph.op("ReduceMax", differences, graph.constant(np.array([1, 2])), keepdims=0)

    def _weights(self):
        return self.PAIRS * np.float32(self.settings.gain / 255)

    def _pixels(self, thing):
        if isinstance(thing, str | Path):
            try:
                thing = Image.open(thing).convert("RGB")
            except OSError as error:
                raise core.UnreadableObject(thing, "not an image") from error
        return np.asarray(thing, np.float32)


class Means(core.LinearLearner):
    settings: Gain

    def fit(self, lesson, words, context):
        yes = np.stack([lesson.percepts[lesson.positives(word)].mean(axis=0) for word in words])
        no = np.stack([lesson.percepts[lesson.negatives(word)].mean(axis=0) for word in words])
        weights = (yes - no) * self.settings.gain
        return weights, -(weights * (yes + no) / 2).sum(axis=1)


class Centres(core.ConceptLearner):
    """Has every ability that a learner may have."""

    def learn(self, lesson, context):
        if isinstance(lesson, Definitions):
            for word, sentence in lesson.sentences.items():
                meant = context.recall(sentence.split()[-1])
                context.keep(word, meant.arrays, family=None, notes={"sentence": sentence})
        elif isinstance(lesson, Practice):
            context.memory.state["practised"] = Entry(manifest={"questions": len(lesson)})
        else:
            with context.progress.bar(label="Centres", total=len(lesson.words), unit="words") as on:
                for word in lesson.teachable():
                    centre = lesson.percepts[lesson.positives(word)].mean(axis=0)
                    context.keep(word, arrays={"centre": centre}, family=lesson.family_of(word))
                    on(1)

    def score(self, percepts, words, context):
        centres = self.imagine([[word] for word in words], context)
        return -np.square(percepts[:, None] - centres).sum(axis=2)

    def answer(self, questions, context):
        options = [np.stack([option.percept for option in q.options]) for q in questions]
        asked = zip(options, questions, strict=True)
        return np.stack([self.score(percepts, q.words, context)[:, 0] for percepts, q in asked])

    def imagine(self, phrases, context):
        return np.stack([context.recall(phrase[0]).arrays["centre"] for phrase in phrases])

    def edit(self, percepts, minus, plus, context):
        taken, given = (self.imagine([[word] for word in side], context) for side in (minus, plus))
        return percepts - taken + given

    def explain(self, questions, context):
        return [f"nearest to {question.words[0]}" for question in questions]

    def artifacts(self, context):
        return {"centres": self.imagine([[word] for word in COLOURS], context)}


class Cards(core.Task):
    """Teaches the stored cards' colours, then a word defined on one of them."""

    def stages(self, context):
        sheet = context.data or Path("pictures/labels.csv")
        with sheet.open() as file:
            rows = [row for row in csv.DictReader(file) if row["colour"] != "none"]
        photos = [sheet.parent / row["image"] for row in rows]
        table = core.label_table(words=COLOURS, described=[[row["colour"]] for row in rows])
        common = {"words": COLOURS, "families": {"colour": COLOURS}}
        shown = Examples(objects=photos[::2], labels=table[::2], setting=None, **common)
        named = ScoreExam(objects=photos[1::2], truth=table[1::2], name="naming", **common)
        yield Stage(lessons=[shown], exams=[named], part="")

        options = [Thing(source=photos[column.argmax()]) for column in table.T]
        asked = [Question(kind="depict", words=["ruby"], text="Which is ruby?", options=options)]
        right, marked = np.array([0]), np.array([True])
        told = Definitions(sentences={"ruby": "ruby is red"})
        practice = Practice(questions=asked, answers=right, validation=~marked)
        chosen = ChoiceExam(
            questions=asked, answers=right, request="answer", parts={"told": marked}, name="choice"
        )
        yield Stage([told, practice], [chosen])

    def write_data(self, folder, context):
        folder.mkdir(exist_ok=True)
        (folder / "colours.txt").write_text(" ".join(COLOURS))


class Dictionary(core.Memory):
    def __init__(self, settings=None, path=None, *, create=True):
        super().__init__(settings=settings, path=path, create=create)
        self.stored = {}

    def read(self, namespace, name):
        found = self.stored.get((namespace, name))
        return found and Entry.decode(*found)

    def write(self, namespace, name, entry):
        self.stored[namespace, name] = entry.encode()

    def remove(self, namespace, name):
        self.stored.pop((namespace, name), None)

    def names(self, namespace):
        return [name for own, name in self.stored if own == namespace]

    def namespaces(self):
        return sorted({namespace for namespace, _ in self.stored})

    @contextlib.contextmanager
    def transaction(self):
        before = dict(self.stored)
        try:
            yield
        except BaseException:
            self.stored = before
            raise


def _named(cls):
    name = f"own-{cls.__name__.lower()}"
    return {"name": name, "summary": name, "target": f"own_plugins:{cls.__name__}"}


TINTS = core.PerceiverSpec(**_named(Tints), takes="image", embeds_text=False)
MEANS = core.LearnerSpec(**_named(Means), profiles={"quick": {"gain": 2}}, wraps=None)
CENTRES = core.LearnerSpec(
    **_named(Centres),
    takes=("examples", "definitions", "practice"),
    answers=("score", "answer"),
    modalities=("image",),
    needs_text=False,
)
DICTIONARY = core.MemorySpec(**_named(Dictionary), persistent=False)
CARDS = core.TaskSpec(
    **_named(Cards),
    perceiver="own-tints",
    perceiver_by_profile={"paper": "siglip"},
    modality="image",
    gives=("examples", "definitions", "practice"),
    asks=("score", "answer"),
    reads_data=True,
)


@core.hookimpl
def showtell_perceivers():
    return [TINTS]


@core.hookimpl
def showtell_learners():
    return [MEANS, CENTRES]


@core.hookimpl
def showtell_memories():
    return [DICTIONARY]


@core.hookimpl
def showtell_tasks():
    return [CARDS]
