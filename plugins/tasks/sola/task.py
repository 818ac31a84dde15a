"""What the SOLA tasks share: which images a split has, and how they become lessons and exams."""

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import ClassVar, TypeAlias, TypeVar

import attrs
import numpy as np
from attrs.validators import ge, le

from core import (
    Examples,
    Floats,
    Progress,
    ScoreExam,
    ShowtellError,
    Task,
    TaskContext,
    label_table,
)
from core.types import Device, Ints, Json, Object, Pixels
from plugins.support.rendering import pool
from plugins.tasks.sola import catalog, published_layout, replica
from plugins.tasks.sola.catalog import FAMILIES, LIGHTS, VIEWS, Item, Split
from plugins.tasks.sola.retouching import retouched

T = TypeVar("T")
Images: TypeAlias = Mapping[Item, Path]

WORDS = tuple(word for family in FAMILIES.values() for word in family)

PLAIN = Item("white", "plastic", "cube", LIGHTS[0], VIEWS[0])
"""What a true picture shows wherever its words are silent."""

VALIDATION_PAIRS = {
    1: (
        ("blue", "cube"), ("brown", "metal"), ("rubber", "cone"), ("red", "torus"),
        ("glass", "gear"), ("white", "plastic"), ("metal", "spot"),
    ),
    2: (
        ("green", "sphere"), ("purple", "rubber"), ("plastic", "teapot"), ("yellow", "gear"),
        ("glass", "cylinder"), ("blue", "metal"), ("rubber", "sponge"),
    ),
    3: (
        ("aqua", "suzanne"), ("yellow", "plastic"), ("metal", "cylinder"), ("brown", "sponge"),
        ("glass", "torus"), ("red", "glass"), ("plastic", "torus_knot"),
    ),
}  # fmt: skip
"""Pairs that a validation fold takes out of the training split, mixed as the paper's nine are."""


@attrs.frozen
class SolaSettings:
    views: int = attrs.field(default=len(VIEWS), validator=[ge(1), le(len(VIEWS))])
    """How many of the six views are used."""
    lights: int = attrs.field(default=len(LIGHTS), validator=[ge(1), le(len(LIGHTS))])
    """How many of the three lights are used."""
    resolution: int = attrs.field(default=128, validator=[ge(16), le(1024)])
    """Pixels a side of the rendered pictures."""
    validation: int = attrs.field(default=0, validator=[ge(0), le(len(VALIDATION_PAIRS))])
    """1 to 3: train and examine inside the training split, to choose settings. 0: the exams."""
    shuffle_labels: bool = False
    """A control: deal the training labels to the wrong images."""
    passes: bool = False
    """Whether `data` also writes depth, normals, segmentation and object coordinates."""


class SolaTask(Task):
    settings: SolaSettings
    splits: ClassVar[tuple[Split, ...]]
    """The splits that the task uses. No other is rendered."""

    def plan(self, context: TaskContext) -> Sequence[str]:
        if context.data:
            return [f"Read the SOLA images in {context.data}."]
        items = [item for split in self._stored_splits() for item in self._replica_items(split)]
        if not (missing := replica.missing(items, self.settings.resolution)):
            return [f"Read the replica's {len(items):,} images from the cache."]
        seconds = pool.estimated_seconds(missing, self.settings.resolution)
        return [
            f"Render {len(missing):,} images of the SOLA replica into the cache (about "
            f"{max(1, round(seconds / 60))} min). They are perceived meanwhile; both happen once."
        ]

    def provenance(self, context: TaskContext) -> Json:
        if context.data:
            return {"source": "local", **replica.mark_in(context.data), "path": str(context.data)}
        return {"source": "replica", "version": replica.VERSION}

    def write_data(self, folder: Path, context: TaskContext) -> None:
        splits: tuple[Split, ...] = ("train", "novel", "variation")
        items = [item for split in splits for item in self._replica_items(split)]
        replica.write_dataset(
            folder, self.settings.resolution, context.progress, self.settings.passes, items
        )

    def draw(
        self,
        percepts: Floats,
        perceive: Callable[[Sequence[Object]], Floats],
        context: TaskContext,
        device: Device,
    ) -> Pixels:
        from plugins.tasks.sola.image_generator import draw

        train = self.images(context)["train"]
        return draw(percepts, train, perceive(list(train.values())), context.progress, device)

    def picture(self, words: Sequence[str], like: Path | None, context: TaskContext) -> Path | None:
        start = (
            published_layout.parse_stem(like.name.removesuffix(published_layout.RGBA_SUFFIX))
            if like
            else PLAIN
        )
        if start is None:
            return None
        color, material, shape = (
            next(word for word in (*words, *start.words) if word in family)
            for family in FAMILIES.values()
        )
        wanted = Item(color, material, shape, PLAIN.light, PLAIN.view)
        if context.data:
            return published_layout.read_split(context.data, wanted.split).get(wanted)
        return replica.image_paths([wanted], self.settings.resolution, context.progress)[0]

    def images(self, context: TaskContext) -> dict[Split, Images]:
        """The task's splits. A validation fold has only training images, and is its own exam."""
        found = (
            self._read(context.data, context.progress) if context.data else self._render(context)
        )
        if pairs := VALIDATION_PAIRS.get(self.settings.validation):
            train = found["train"]
            held = {item for item in train if any({*pair} <= {*item.words} for pair in pairs)}
            found = {"train": only(train, train.keys() - held), "novel": only(train, held)}
        return found

    def variations(self, images: Mapping[Split, Images]) -> Mapping[Item, Object]:
        """The exam's variations or, in a validation fold, stand-ins for them."""
        if self.settings.validation:
            return retouched({**images["train"], **images["novel"]})
        return images["variation"]

    def lesson(
        self, images: Images, context: TaskContext, words: Sequence[str] = WORDS
    ) -> Examples:
        labels = label_table(words, (item.words for item in images))
        if self.settings.shuffle_labels:
            labels = np.random.default_rng(context.seed).permutation(labels)
        return Examples(
            objects=list(images.values()),
            words=words,
            labels=labels,
            families=_families(words),
            setting=numbered((item.light, item.view) for item in images),
        )

    def _stored_splits(self) -> tuple[Split, ...]:
        return ("train",) if self.settings.validation else self.splits

    def _in_sample(self, item: Item) -> bool:
        unused = (*VIEWS[self.settings.views :], *LIGHTS[self.settings.lights :])
        return item.view not in unused and item.light not in unused

    def _replica_items(self, split: Split) -> list[Item]:
        return [item for item in catalog.items(split) if self._in_sample(item)]

    def _render(self, context: TaskContext) -> dict[Split, Images]:
        wanted = {split: self._replica_items(split) for split in self._stored_splits()}
        items = [item for members in wanted.values() for item in members]
        paths = replica.image_paths(
            items, self.settings.resolution, context.progress, context.prefetch
        )
        path_of = dict(zip(items, paths, strict=True))
        return {split: {item: path_of[item] for item in wanted[split]} for split in wanted}

    def _read(self, folder: Path, progress: Progress) -> dict[Split, Images]:
        found: dict[Split, Images] = {}
        for split in self._stored_splits():
            files = published_layout.read_split(folder, split)
            found[split] = {item: path for item, path in files.items() if self._in_sample(item)}
            if not found[split]:
                raise ShowtellError(
                    f"No {split} image in {folder} has the chosen views and lights. "
                    "Raise task.views and task.lights."
                )
            # Which variations the published set holds is not known, so only their total is.
            wanted = self._replica_items(split)
            whole = split != "variation" or len(wanted) == len(catalog.items(split))
            if whole and len(found[split]) < len(wanted):
                progress.warn(
                    f"{folder / published_layout.FOLDERS[split]} has {len(found[split]):,} of the "
                    f"{len(wanted):,} images expected. The figures are for those alone."
                )
        if repeated := found["train"].keys() & found.get("variation", {}).keys():
            progress.warn(f"{len(repeated):,} of the variation exam's images are also trained on.")
        shown = {word for item in found["train"] for word in item.words}
        if absent := [word for word in WORDS if word not in shown]:
            raise ShowtellError(
                f"No training image in {folder} shows {', '.join(absent)}. The copy is incomplete."
            )
        return found


def exam(name: str, images: Mapping[Item, Object], words: Sequence[str] = WORDS) -> ScoreExam:
    """The paper's top-three exam. The pictures of one object count as one for an interval."""
    return ScoreExam(
        name=name,
        objects=list(images.values()),
        words=words,
        truth=label_table(words, (item.words for item in images)),
        families=_families(words),
        groups=numbered(item.words for item in images),
    )


def only(images: Mapping[Item, T], items: Collection[Item]) -> Mapping[Item, T]:
    return {item: path for item, path in images.items() if item in items}


def numbered(values: Iterable[Hashable]) -> Ints:
    """An opaque number for each value, equal where the values are."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(value, len(numbers)) for value in values], np.int64)


def _families(words: Sequence[str]) -> dict[str, list[str]]:
    return {name: [w for w in family if w in words] for name, family in FAMILIES.items()}
