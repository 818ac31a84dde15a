"""Plugins that need no model, written against what release 2 added to the public names."""

import hashlib
from pathlib import Path

import attrs
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

import core
from core.types import Arrays, Floats, Object, Pixels, Space

COLOURS = {"red": (1, -1, -1), "green": (-1, 1, -1), "blue": (-1, -1, 1)}
DIM = 27


def sampled(pixels: Pixels, side: int) -> Floats:
    """[side * side, 3]: evenly spaced pixels, from -1 to 1."""
    rows, columns = (np.arange(1, 2 * side, 2) * size // (2 * side) for size in pixels.shape[:2])
    return np.float32(pixels[rows][:, columns].reshape(-1, 3) / 128 - 1)


def sampled_in_onnx(graph, images, side):
    for axis in (1, 2):
        size = graph.op("Shape", images, start=axis, end=axis + 1)
        places = graph.op("Mul", np.arange(1, 2 * side, 2), size)
        places = graph.op("Div", places, np.array([2 * side]))
        images = graph.op("Gather", images, places, axis=axis)
    levels = graph.op("Div", graph.op("Cast", images, to=1), np.float32([128]))
    return graph.op("Reshape", graph.op("Sub", levels, np.float32([1])), np.array([0, -1, 3]))


@attrs.frozen
class Batch:
    batch: int = 8


class Points(core.Perceiver):
    """Nine pixels. A text that names a colour is nine of that colour, and any other is noise."""

    settings: Batch

    @property
    def space(self) -> Space:
        return {"points": 9}

    @property
    def batch_size(self):
        return self.settings.batch

    def perceive(self, objects: list[Object]) -> Floats:
        return np.stack([sampled(core.read_image(thing), 3).ravel() for thing in objects])

    def to_onnx(self, graph, images):
        return graph.op("Flatten", sampled_in_onnx(graph, images, 3))

    def embed_text(self, texts):
        return core.unit_rows(np.float32([self._meaning(text) for text in texts]))

    def _meaning(self, text):
        noise = np.frombuffer(hashlib.shake_128(text.encode()).digest(DIM), np.int8) / 128
        named = [tint for name, tint in COLOURS.items() if name in text.replace(",", " ").split()]
        return np.tile(named[0], 9) + noise / 4 if named else noise


class Windows(Points):
    """A photo is 12 pixels by 12, and each 3 by 3 of them is a region."""

    POINTS = sliding_window_view(np.arange(144).reshape(12, 12), (3, 3)).reshape(100, 9)
    SHARES = np.float32([(x, y, x + 3, y + 3) for y in range(10) for x in range(10)]) / 12

    def perceive(self, objects):
        return np.stack([one.features.mean(axis=0) for one in self.perceive_regions(objects)])

    def embed_text(self, texts):
        return np.pad(super().embed_text(texts), [(0, 0), (1, 0)])

    def perceive_regions(self, objects):
        return [self._regions(core.read_image(thing)) for thing in objects]

    def _regions(self, pixels):
        size = pixels.shape[1::-1]
        levels = sampled(pixels, 12)[self.POINTS].reshape(100, DIM)
        features = np.column_stack([np.abs(levels).sum(axis=1), levels])
        return core.Regions(size=size, boxes=self.SHARES * np.float32(size * 2), features=features)

    def regions_to_onnx(self, graph, images):
        levels = graph.op("Gather", sampled_in_onnx(graph, images, 12), self.POINTS, axis=1)
        levels = graph.op("Reshape", levels, np.array([0, 0, DIM]))
        contrast = graph.op("ReduceL1", levels, np.array([2]))
        size = graph.op("Gather", graph.op("Shape", images), np.array([2, 1, 2, 1]))
        boxes = graph.op("Mul", self.SHARES, graph.op("Cast", size, to=1))
        boxes = graph.op("Expand", boxes, graph.op("Shape", contrast))
        return boxes, graph.op("Concat", contrast, levels, axis=2)


class Names(core.LinearLearner):
    """A word is its text, whatever its examples."""

    def fit(self, lesson, words, context):
        assert context.has_text
        texts = core.embed_words([lesson.text_of(word) for word in words], context.text)
        return core.checked(texts, (len(words), DIM), "own-names"), np.zeros(len(words), np.float32)

    def learn_for_updates(self, lesson, context) -> Arrays:
        self.learn(lesson, context)
        return {}

    def update(self, added, removed, statistics, context) -> Arrays:
        return statistics


class Tiles(core.Task):
    """Teaches two of the stored tiles' colours, one of them with a description."""

    def stages(self, context):
        words = ["red", "green"]

        def labelled(folder):
            photos = sorted(Path(folder).glob("[rg]*.png"))
            context.prefetch(photos)
            described = [[photo.name.partition("-")[0]] for photo in photos]
            return photos, core.label_table(words, described)

        common = {"words": words, "families": {"colour": words}}
        texts = {"red": core.WordText(name="red", kind="colour", description="as a brick is")}
        (shown, labels), (asked, truth) = labelled("taught"), labelled("new")
        lesson = core.Examples(objects=shown, labels=labels, texts=texts, **common)
        yield core.Stage([lesson], [core.ScoreExam(objects=asked, truth=truth, **common)])


POINTS = core.PerceiverSpec(
    name="own-points", summary="photos", target="own_plugins:Points", embeds_text=True
)
WINDOWS = attrs.evolve(POINTS, name="own-windows", target="own_plugins:Windows")
NAMES = core.LearnerSpec(
    name="own-names", summary="texts", target="own_plugins:Names", reads_text=True
)
TILES = core.TaskSpec(
    name="own-tiles", summary="tiles", target="own_plugins:Tiles", perceiver="own-points"
)


@core.hookimpl
def showtell_perceivers():
    return [POINTS, WINDOWS]


@core.hookimpl
def showtell_learners():
    return [NAMES]


@core.hookimpl
def showtell_tasks():
    return [TILES]
