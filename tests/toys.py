"""Toy data for real plugins: each object is a colour and a shape, in some light."""

import itertools
import zlib

import attrs
import numpy as np

from core import (
    Context,
    Examples,
    Perceiver,
    PerceiverSpec,
    Registry,
    ScoreExam,
    Stage,
    Task,
    TaskSpec,
    label_table,
)

FAMILIES = {"color": ["red", "green", "blue"], "shape": ["cube", "cone", "ball", "ring"]}
WORDS = [word for family in FAMILIES.values() for word in family]
HELD_OUT = [("red", "cube"), ("green", "cone")]
DIM = 24


def direction(token):
    return np.random.default_rng(zlib.crc32(token.encode())).normal(size=DIM)


def features(texts):
    """The sum of a text's words, with a little noise of its own and an offset that all share."""
    rows = [
        sum(direction(word) for word in text.split() if word in WORDS) + 0.2 * direction(text) + 1
        for text in texts
    ]
    return np.array(rows, np.float32)


def objects(pairs, lights=6):
    return [f"{color} {shape} light{n}" for color, shape in pairs for n in range(lights)]


TRAIN = objects(p for p in itertools.product(*FAMILIES.values()) if p not in HELD_OUT)
NOVEL = objects(HELD_OUT)


def lesson(texts=TRAIN, words=WORDS):
    return Examples(
        objects=texts,
        words=words,
        labels=label_table(words, (text.split() for text in texts)),
        families={
            name: members
            for name, family in FAMILIES.items()
            if (members := [word for word in family if word in words])
        },
        setting=np.array([int(text[-1]) for text in texts]),
    )


def exam(texts=NOVEL):
    truth = label_table(WORDS, (text.split() for text in texts))
    return ScoreExam(objects=texts, words=WORDS, truth=truth, families=FAMILIES)


@attrs.frozen
class ToySettings:
    lens: int = 0


class ToyPerceiver(Perceiver):
    settings: ToySettings
    batch_size = 4

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self.seen = []

    @property
    def space(self):
        return {"model": "toy", "lens": self.settings.lens}

    def perceive(self, objects):
        self.seen += objects
        return features(objects) + self.settings.lens

    def embed_text(self, texts):
        return np.array([direction(text.split()[-1]) for text in texts], np.float32)


class ToyTask(Task):
    def stages(self, context):
        yield Stage([lesson()], [exam()])


PERCEIVER = PerceiverSpec(
    name="toy", summary="", target="tests.toys:ToyPerceiver", takes="text", embeds_text=True
)
TASK = TaskSpec(
    name="toy", summary="", target="tests.toys:ToyTask", perceiver="toy", modality="text"
)


def registry(*extra):
    """The installed plugins, the toy ones and `extra`."""
    installed = [spec for catalog in Registry.installed().catalogs.values() for spec in catalog]
    specs = [*installed, PERCEIVER, TASK, *extra]
    return Registry((f"plugin {spec.name}", lambda spec=spec: spec) for spec in specs)


def install(monkeypatch, *extra):
    """Make commands see the toy plugins."""
    plugins = registry(*extra)
    monkeypatch.setattr(Registry, "installed", staticmethod(lambda: plugins))
    return plugins


def start(name, settings=None, memory=None, **fields):
    """A learner and its context, in the toy space."""
    memory = memory or Registry.installed().memories["ram"].create()
    return Context.of("toy", ToyPerceiver(), memory, **fields).start_learner(name, settings)


def teach(name, settings=None, taught=None, **fields):
    learner, context = start(name, settings, **fields)
    learner.learn((taught or lesson()).perceived(features), context)
    return learner, context


def accuracy(learner, context, texts=NOVEL):
    scores = learner.score(features(texts), WORDS, context)
    return exam(texts).mark(scores)["all"].values.mean()
