"""Whether a family applies to a photo at all: is it like those taught, or like the words' names?

A photo passes on the taught photos if

    distance − (its cosine with the best name) + max over nouns (its cosine − level) ≤ reach

and it is no nearer to a stranger: a photo labelled none, or one of another subject in the file. The
distance is Mahalanobis's, from the taught photos, and a general noun's level is the most that any
of them has of it. A word with too few photos also passes a photo that is about as like its name as
it is like any general noun.

`training.gate_fitting` finds the numbers. Release 1's gates have only a radius.
"""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, partial, reduce
from itertools import compress
from typing import NamedTuple, Self, TypeAlias

import attrs
import numpy as np

from core.prompts import unit_rows
from core.types import Arrays, Floats, Ints, Json
from showtell.words.decisions.operators import Arithmetic, InNumpy, Value

Keys: TypeAlias = tuple[str, ...]

STRICTNESS = 0.5
FARTHEST = 3.0
"""Beyond any cosine distance."""
SUMMARISED = 3
"""The fewest photos in a mean."""
VARIANCE_FLOOR = 0.03
COLUMNS = np.array([1], np.int64)
FEWEST_REMEMBERED, MOST_REMEMBERED = 256, 4096
"""Photos in a batch, and batches."""
PASSED: dict[tuple[bytes, bytes], Value] = {}


def _scalar(value: float) -> Floats:
    return np.array([value], np.float32)


class Gaussian(NamedTuple):
    """Of unit features, standardised, with its covariance shrunk halfway to a sphere."""

    mean: Floats
    scale: Floats
    axes: Floats
    """[dim, rank], such that a squared distance is |z|² − |z axes|²."""

    @classmethod
    def fit(cls, unit: Floats) -> Self:
        count, dim = unit.shape
        mean, variance = unit.mean(axis=0), unit.var(axis=0, dtype=np.float64) + 1e-12
        scale = (variance + variance.mean() * (VARIANCE_FLOOR + 2 / count)) ** -0.5
        scale *= np.sqrt(variance.sum() / (variance @ scale**2))  # The total stays as it was.
        z = (unit - mean) * scale
        values, vectors = np.linalg.eigh(z @ z.T)
        values, vectors = values[-dim:], vectors[:, -dim:]
        axes = z.T @ (vectors / np.sqrt(values + count * variance.mean()))
        return cls(mean, scale.astype(np.float32), axes.astype(np.float32))

    def distance(self, do: Arithmetic, unit: Value) -> Value:
        z = do.op("Mul", do.op("Sub", unit, self.mean), self.scale)
        whole, along = (do.op("ReduceL2", x, COLUMNS) for x in (z, do.op("MatMul", z, self.axes)))
        squared = do.op("Mul", do.op("Sub", whole, along), do.op("Add", whole, along))
        return do.op("Sqrt", do.op("Max", squared, _scalar(0)))


@attrs.frozen(eq=False)
class Gate:
    members: tuple[str, ...] = attrs.field(converter=tuple[str, ...])
    strangers: tuple[str, ...] = attrs.field(converter=tuple[str, ...])
    """Both hold the keys of taught photos."""
    radius: float = FARTHEST
    """The cosine distance allowed from the nearest member."""
    reach: float | None = None
    summarised: bool = False
    """Whether "nearest" is measured to the means of a few alike photos, so that an exported model
    holds no photo's own features. Only gates that releases 1 and 2 fitted measure to the photos."""
    arrays: Arrays = attrs.field(factory=dict)
    """With a text tower: `names` [words, text dim] and `levels` [nouns]. If some words have too few
    photos, also `told`, which is their names, with `discounts` [told] and `handicaps` [nouns]."""

    @property
    def examples(self) -> tuple[str, ...]:
        """The taught photos whose features it needs."""
        return (*self.members, *self.strangers)

    def manifest(self) -> Json:
        return attrs.asdict(self, filter=lambda field, _: field.name != "arrays")

    def passes(self, do: Arithmetic, photos: "Comparisons") -> Value:
        """bool[n, 1]"""

        def at_least(one: Value, other: Value) -> Value:
            return do.op("GreaterOrEqual", one, other)

        tests = []
        nearest = partial(photos.nearest, summarised=self.summarised)
        if len(self.strangers) >= (SUMMARISED if self.summarised else 1):
            tests.append(at_least(nearest(self.members), nearest(self.strangers)))
        if self.radius < FARTHEST:
            tests.append(at_least(nearest(self.members), _scalar(1 - self.radius)))
        if self.reach is not None:
            tests.append(at_least(_scalar(self.reach), self.strangeness(do, photos)))
        ways = [reduce(partial(do.op, "And"), tests)] if tests else []
        if "told" in self.arrays:
            rival = photos.best_noun(self.arrays["handicaps"])
            name = photos.best_name(self.arrays["told"], self.arrays.get("discounts"))
            ways.append(at_least(name, rival))
        always = [] if ways else [at_least(photos.length, photos.length)]
        return reduce(partial(do.op, "Or"), ways + always)

    def remembered(self, do: Arithmetic, photos: "Comparisons") -> Value:
        """As `passes`. Most labels leave a gate as it was, and a library is then asked again."""
        if not photos.digest:
            return self.passes(do, photos)
        if (passes := PASSED.get(key := (self._digest, photos.digest))) is None:
            if len(PASSED) >= MOST_REMEMBERED:
                PASSED.clear()
            passes = PASSED[key] = self.passes(do, photos)
        return passes

    @cached_property
    def _digest(self) -> bytes:
        arrays = [(name, one.tobytes().hex()) for name, one in sorted(self.arrays.items())]
        return hashlib.sha256(repr([self.manifest(), arrays]).encode()).digest()

    def passing(self, keys: Sequence[str], references: "References") -> set[str]:
        """Those of the taught photos `keys` that pass."""
        if not keys:
            return set()
        photos = Comparisons(InNumpy(), references.directions(tuple(keys)), references)
        return set(compress(keys, self.passes(InNumpy(), photos)[:, 0]))

    def beside(self, gates: Iterable["Gate"], references: "References") -> Self:
        """With other subjects' photos as strangers. Two subjects mostly fail each other's gate."""
        strangers = dict.fromkeys(self.strangers)
        for other in gates:
            if (
                None not in (self.reach, other.reach)
                and set(other.members).isdisjoint(self.members)
                and 2 * len(self.passing(other.members, references)) < len(other.members)
                and 2 * len(other.passing(self.members, references)) < len(self.members)
            ):
                strangers |= dict.fromkeys(other.members)
        return attrs.evolve(self, strangers=list(strangers))

    def strangeness(self, do: Arithmetic, photos: "Comparisons") -> Value:
        """[n, 1], to be held against `reach`."""
        distance = photos.distance(self.members)
        if "names" not in self.arrays:
            return distance
        name, noun = photos.best_name(self.arrays["names"]), photos.best_noun(self.arrays["levels"])
        return do.op("Add", distance, do.op("Sub", noun, name))


class Nouns(NamedTuple):
    """The general nouns, which all of a file's gates share."""

    directions: Floats
    """[nouns, text dim]"""
    columns: Ints
    """[text dim] the features that text is compared with."""


@attrs.frozen(eq=False)
class References:
    """What gates compare photos with. Families that were taught the same photos share them."""

    features: Mapping[str, Floats]
    """Of the taught photos that the gates name."""
    nouns: Nouns | None = None
    _gaussians: dict[Keys, Gaussian] = attrs.field(factory=dict, init=False)
    _directions: dict[Keys, Floats] = attrs.field(factory=dict, init=False)
    _means: dict[Keys, Floats] = attrs.field(factory=dict, init=False)

    def directions(self, keys: Keys) -> Floats:
        """[keys, dim] of unit length."""
        if keys not in self._directions:
            self._directions[keys] = unit_rows(np.stack([self.features[key] for key in keys]))
        return self._directions[keys]

    def means(self, keys: Keys) -> Floats:
        """[groups, dim] of unit length, each the mean of a few photos that are alike."""
        if keys not in self._means:
            unit, groups = self.directions(keys), []
            likeness, left = unit @ unit.T, np.arange(len(unit))
            while len(left) >= 2 * SUMMARISED:
                among = likeness[np.ix_(left, left)]
                # The photo with the closest neighbours goes first, so that groups are tight.
                first = np.partition(among, -SUMMARISED)[:, -SUMMARISED].argmax()
                alike = np.argsort(-among[first], kind="stable")[:SUMMARISED]
                groups.append(left[alike])
                left = np.delete(left, alike)
            self._means[keys] = unit_rows(np.array([unit[g].mean(axis=0) for g in (*groups, left)]))
        return self._means[keys]

    def gaussian(self, keys: Keys) -> Gaussian:
        if keys not in self._gaussians:
            self._gaussians[keys] = Gaussian.fit(self.directions(keys))
        return self._gaussians[keys]


class Comparisons:
    """Some photos against the references. Each is [n, 1], and what gates share is made once."""

    def __init__(self, do: Arithmetic, features: Value, references: References) -> None:
        self._do, self._features, self._references = do, features, references
        self._nearest: dict[tuple[Keys, bool], Value] = {}
        self._distances: dict[Keys, Value] = {}

    @cached_property
    def length(self) -> Value:
        return self._do.op("Max", self._do.op("ReduceL2", self._features, COLUMNS), _scalar(1e-12))

    @cached_property
    def digest(self) -> bytes:
        """Of many photos in NumPy, from each one's product with a random direction."""
        if len(rows := self._features) < FEWEST_REMEMBERED:
            return b""
        direction = np.random.default_rng(0).standard_normal(rows.shape[1], np.float32)
        return hashlib.sha256((rows @ direction).tobytes()).digest()

    def best_name(self, names: Floats, discounts: Floats | None = None) -> Value:
        cosines = self._do.op("MatMul", self._textual, names.T)
        return self._highest(
            cosines if discounts is None else self._do.op("Sub", cosines, discounts)
        )

    def best_noun(self, levels: Floats) -> Value:
        return self._highest(self._do.op("Sub", self._noun_cosines, levels))

    def nearest(self, keys: Keys, *, summarised: bool) -> Value:
        if (keys, summarised) not in self._nearest:
            rows = (self._references.means if summarised else self._references.directions)(keys)
            cosines = self._do.op("MatMul", self._unit, rows.T)
            self._nearest[keys, summarised] = self._highest(cosines)
        return self._nearest[keys, summarised]

    def distance(self, keys: Keys) -> Value:
        if keys not in self._distances:
            self._distances[keys] = self._references.gaussian(keys).distance(self._do, self._unit)
        return self._distances[keys]

    def _highest(self, values: Value) -> Value:
        return self._do.op("ReduceMax", values, COLUMNS)

    @cached_property
    def _unit(self) -> Value:
        return self._do.op("Div", self._features, self.length)

    @cached_property
    def _textual(self) -> Value:
        assert self._references.nouns, "a gate with names is stored with the nouns"
        return self._do.op("Gather", self._unit, self._references.nouns.columns, axis=1)

    @cached_property
    def _noun_cosines(self) -> Value:
        assert self._references.nouns
        return self._do.op("MatMul", self._textual, self._references.nouns.directions.T)
