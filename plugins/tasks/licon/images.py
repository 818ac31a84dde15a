"""`licon-i`: kinds of rendered object. The paper's images are CLEVR's; these are our renderer's.

Each of the 144 kinds is seen from a few fixed views, whatever the seed. Practice, validation and
the exam each have views of their own.
"""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from pathlib import Path

import attrs
import numpy as np
from attrs import validators

from core import Question, Stage, TaskContext, Thing
from core.files import cache_folder
from plugins.support.concept_generator import image_concepts
from plugins.support.concept_generator.concepts import Concept, Curriculum, pick
from plugins.support.concept_generator.questions import NearMiss, QuestionSampler, Use
from plugins.support.concept_generator.rules import Specimen
from plugins.support.rendering import pool
from plugins.support.rendering.requests import Picture, Pose
from plugins.tasks.licon.synthetic import VERSION, SyntheticSettings, SyntheticTask

SRGB = {
    "blue": (40, 75, 215),
    "brown": (125, 75, 30),
    "cyan": (45, 205, 210),
    "gray": (120, 120, 120),
    "green": (35, 130, 35),
    "purple": (130, 40, 190),
    "red": (190, 35, 35),
    "yellow": (245, 225, 45),
}
RADII = {"large": 1.0, "middle": 0.72, "small": 0.45}
VIEWS: dict[Use, Sequence[int]] = {
    "practice": (0, 6, 2, 8, 4, 10),
    "validation": (3, 7),
    "exam": (5, 1, 9),
}
"""Steps around the object. Held-out views lie between those of practice."""


@attrs.frozen(kw_only=True)
class ImageSettings(SyntheticSettings):
    subset: int | None = attrs.field(
        default=None, validator=validators.optional(validators.in_(tuple(image_concepts.SUBSETS)))
    )
    # The schema has hardly more combinations than the paper uses.
    scale: float = attrs.field(default=1.0, validator=[validators.gt(0), validators.le(1)])
    paired_objects: int = attrs.field(default=20, validator=[validators.ge(2), validators.le(1000)])
    views: int = attrs.field(default=6, validator=[validators.ge(1), validators.le(6)])
    """How many views practice has. The exam has half as many, and validation a third."""
    resolution: int = attrs.field(default=128, validator=validators.in_(pool.RESOLUTIONS))
    """Pixels a side of the rendered pictures."""


class LiconImages(SyntheticTask):
    settings: ImageSettings

    name = "licon-i"
    subsets = tuple(image_concepts.SUBSETS)
    questions_each = (30, 4, 7)

    def generate(self, subset: int, seed: int) -> Curriculum:
        return image_concepts.curriculum(subset, seed, self.settings.scale)

    def sampler(
        self, curriculum: Curriculum, use: Use, random: np.random.Generator
    ) -> QuestionSampler:
        count = max(1, len(VIEWS[use]) * self.settings.views // len(VIEWS["practice"]))
        return _ObjectQuestions(curriculum.schema, use, random, VIEWS[use][:count], self._folder())

    def stages(self, context: TaskContext) -> Iterable[Stage]:
        stages = self.unrendered_stages(context)
        missing, size = self._missing(stages), self.settings.resolution
        pool.render(missing, size, context.progress, "Rendering Licon-I", finished=context.prefetch)
        return stages

    def unrendered_stages(self, context: TaskContext) -> list[Stage]:
        """The stages, naming image files that may not exist yet."""
        key = context.seed, self._folder()
        if key not in self._made:
            self._made[key] = list(super().stages(context))
        return self._made[key]

    @cached_property
    def _made(self) -> dict[tuple[int, Path], list[Stage]]:
        """Stages already generated, as `plan` needs them too."""
        return {}

    def plan(self, context: TaskContext) -> Sequence[str]:
        if not (missing := self._missing(self.unrendered_stages(context))):
            return ()
        seconds = pool.estimated_seconds(missing, self.settings.resolution)
        return [f"Render {len(missing):,} images of Licon-I, once (about {seconds:.0f} s)."]

    def _folder(self) -> Path:
        return cache_folder("licon", f"v{VERSION}-{self.settings.resolution}px")

    def _missing(self, stages: Sequence[Stage]) -> list[Picture]:
        pieces = (piece for stage in stages for piece in (*stage.lessons, *stage.exams))
        paths = {path for piece in pieces for path in piece.objects if isinstance(path, Path)}
        return pool.missing(map(_picture, sorted(paths)), self.settings.resolution)


@attrs.frozen(eq=False)
class _ObjectQuestions(QuestionSampler):
    views: Sequence[int]
    folder: Path

    @property
    def noun(self) -> str:
        return "object"

    def show(self, specimen: Specimen) -> Thing:
        return self._seen(specimen, pick(self.views, self.random))

    def attribute_question(self, concept: Concept, miss: NearMiss) -> Question:
        view = pick(self.views, self.random)
        return Question(
            kind="attribute",
            words=(concept.name,),
            text=f"Which object has the {miss.attribute.name} of a {concept.name}?",
            options=(self._seen(miss.member, view), self._seen(miss.twin, view)),
        )

    def _seen(self, specimen: Specimen, view: int) -> Thing:
        values = "_".join(str(attribute.values[specimen[attribute]]) for attribute in self.schema)
        return _image(self.folder, f"{values}_{view}.png")


@lru_cache(maxsize=4096)
def _image(folder: Path, name: str) -> Thing:
    """One Thing for each file, so that a host reads it once however often it is shown."""
    return Thing(source=folder / name)


def _picture(path: Path) -> Picture:
    size, color, shape, material, step = path.stem.split("_")
    view = int(step)
    azimuth = math.radians(-115 + 13 * view)
    elevation = math.radians(28 + 5 * (view * 3 % 5))
    direction = (math.cos(azimuth), math.sin(azimuth), math.tan(elevation))
    red, green, blue = (level / 255 for level in SRGB[color])
    brightness = 0.85 + 0.1 * (view * 2 % 5)
    pose = Pose(shape, direction, RADII[size])
    return Picture(path, pose, material, (red, green, blue), brightness)
