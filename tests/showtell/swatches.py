"""Pictures whose words can be read off their pixels, and plugins that need no model."""

import csv
import itertools
import re
from types import MappingProxyType

import attrs
import numpy as np
from PIL import Image, ImageOps

from core import ConceptLearner, Entry, LearnerSpec, Perceiver, PerceiverSpec, UsageError, hookimpl
from core.images import read_image

COLOURS = {"red": (200, 40, 40), "green": (40, 200, 40), "blue": (40, 40, 200)}
SIDES = {"left": np.s_[:, :8], "right": np.s_[:, 8:]}


def swatch(colour, side, seed):
    """A light square with one coloured half."""
    pixels = np.full((16, 16, 3), 230.0)
    pixels[SIDES[side]] = COLOURS[colour]
    return _noisy(pixels, [seed, list(COLOURS).index(colour), list(SIDES).index(side)])


def night(light, seed):
    """Another subject: a dark square, lit at its top or its bottom."""
    pixels = np.full((16, 16, 3), 20.0)
    pixels[np.s_[:4] if light == "top" else np.s_[12:]] = 200
    return _noisy(pixels, [seed, len(light)])


def _noisy(pixels, seed):
    noise = np.random.default_rng(seed).normal(0, 25, pixels.shape)
    return Image.fromarray((pixels + noise).clip(0, 255).astype(np.uint8))


def write_sheet(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return path


def write_swatches(folder, seeds):
    """`labels.csv`, and a picture of each colour and side for each seed."""
    folder.mkdir(parents=True, exist_ok=True)
    rows = [["image", "colour", "side"]]
    for colour, side, seed in itertools.product(COLOURS, SIDES, seeds):
        rows.append([f"{colour}-{side}-{seed}.png", colour, side])
        swatch(colour, side, seed).save(folder / rows[-1][0])
    return write_sheet(folder / "labels.csv", rows)


def write_nights(folder, seeds):
    for light, seed in itertools.product(("top", "bottom"), seeds):
        (folder / light).mkdir(parents=True, exist_ok=True)
        night(light, seed).save(folder / light / f"{seed}.png")
    return folder


@attrs.frozen
class ThumbnailSettings:
    size: int = 4
    fit: str = "squash"


class Thumbnail(Perceiver):
    settings: ThumbnailSettings
    oblong_settings = MappingProxyType({"fit": "pad"})

    @property
    def space(self):
        return attrs.asdict(self.settings)

    def perceive(self, objects):
        square = (self.settings.size,) * 2
        rows = []
        for thing in objects:
            image = Image.fromarray(read_image(thing))
            if self.settings.fit == "pad":
                image = ImageOps.pad(image, (max(image.size),) * 2, color="white")
            rows.append(np.asarray(image.resize(square, Image.Resampling.BOX)).ravel() / 255 - 0.5)
        return np.array(rows, np.float32)


@attrs.frozen
class LayeredSettings:
    depth: int = 12
    layers: tuple[int, ...] = ()


class Layered(Perceiver):
    """Colour-blind, but for its middle layers."""

    settings: LayeredSettings
    teaching_settings = MappingProxyType({"layers": "6"})

    @property
    def space(self):
        if max(self.settings.layers, default=0) > self.settings.depth:
            raise UsageError("There is no such layer.")
        return {"layers": len(self.settings.layers)}

    def perceive(self, objects):
        colours = Thumbnail().perceive(objects)
        greys = colours.reshape(len(objects), -1, 3).mean(axis=2)
        return np.hstack([greys, colours]) if self.settings.layers else greys


class Captioned(Thumbnail):
    """A text that names a colour or a side is like those swatches. Any other is like noise."""

    def embed_text(self, texts):
        return np.array([self._meaning(text.lower()) for text in texts], np.float32)

    def _meaning(self, text):
        said = set(re.findall("[a-z]+", text))
        colours, sides = ([one for one in words if one in said] for words in (COLOURS, SIDES))
        if not colours + sides:
            random = np.random.default_rng(list(text.encode()))
            return random.normal(size=3 * self.settings.size**2)
        pairs = itertools.product(colours or COLOURS, sides or SIDES)
        return self.perceive([swatch(*pair, 0) for pair in pairs]).mean(axis=0)


class Centroids(ConceptLearner):
    """Its words mean nothing without the mean that they share."""

    def learn(self, lesson, context):
        mean = lesson.percepts.mean(axis=0)
        context.memory.state["mean"] = Entry({}, {"mean": mean})
        for word in lesson.teachable():
            centroid = lesson.percepts[lesson.positives(word)].mean(axis=0) - mean
            context.keep(word, {"centroid": centroid}, lesson.family_of(word))

    def score(self, percepts, words, context):
        centred = percepts - context.memory.state["mean"].arrays["mean"]
        centroids = np.stack([context.recall(word).arrays["centroid"] for word in words])
        return -np.square(centred[:, None] - centroids).sum(axis=2)


@hookimpl
def showtell_perceivers():
    target, profiles = f"{__name__}:Thumbnail", {"standard": {"size": 2}}
    return [
        PerceiverSpec(name="thumbnail", summary="", target=target, profiles=profiles),
        PerceiverSpec(
            name="captioned", summary="", target=f"{__name__}:Captioned", embeds_text=True
        ),
        PerceiverSpec(name="layered", summary="", target=f"{__name__}:Layered"),
    ]


@hookimpl
def showtell_learners():
    return [LearnerSpec(name="centroids", summary="", target=f"{__name__}:Centroids")]
