"""Cells that measure the whole product on the user's data, where a run measures raw scores."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import attrs

from benchmarks import provenance
from benchmarks.job import Job
from benchmarks.results import Result
from benchmarks.sweep import Cell
from core import Progress
from core.types import Json, Profile

if TYPE_CHECKING:
    from showtell import Vocabulary

Metrics: TypeAlias = Mapping[str, float]
Measure: TypeAlias = Callable[["Vocabulary", "Trial"], Metrics]
"""It is given a file with no words, and raises `Unfit` if there is nothing to measure."""


@attrs.frozen(kw_only=True)
class Request:
    """What the flags ask of a study."""

    subjects: Sequence[Path]
    strangers: Sequence[Path]
    """Photos of none of the subjects."""
    alike: Sequence[set[str]]
    """Names of subjects that overlap, and so are no strangers to each other."""
    sizes: Sequence[Mapping[str, int | None]]
    """How many photos are taught, as `shots` of each word or `taught` in all. None is all."""
    seeds: Sequence[int]
    learners: Sequence[str]
    measures: Sequence[str]
    definitions: Sequence[str]
    profile: Profile
    perceiver: str | None
    perceiver_settings: Json
    words: "Vocabulary"
    """A scratch file. The trials take turns with it, so that the models are loaded once."""

    def trial(
        self,
        task: str,
        learner: str,
        measure: Measure,
        subjects: Sequence[Path],
        size: Json,
        seed: int,
    ) -> "Trial":
        settings = {"task": size, "perceiver": self.perceiver_settings}
        job = Job(
            learner=learner,
            task=task,
            perceiver=self.perceiver,
            profile=self.profile,
            seed=seed,
            settings=settings,
        )
        return Trial(job, request=self, measure=measure, subjects=subjects)

    def are_strangers(self, one: Path, other: Path) -> bool:
        pair = {name_of(one), name_of(other)}
        return len(pair) > 1 and not any(pair <= group for group in self.alike)


@attrs.frozen(kw_only=True)
class Trial(Cell):
    """Its job's task names what is measured."""

    request: Request
    measure: Measure
    subjects: Sequence[Path]

    def digest(self, progress: Progress) -> str:
        job = self.job
        return provenance.digest(
            [job.task, job.learner, job.perceiver, job.settings, job.seed, self.source]
        )

    def run(self, words_path: Path, progress: Progress) -> Result:
        job, words = self.job, self.request.words
        progress.note(f"{job.learner} on {job.task} of {self.source}, seed {job.seed}")
        words.path.unlink(missing_ok=True)
        return Result(
            metrics={name: float(value) for name, value in self.measure(words, self).items()},
            learner=job.learner,
            task=job.task,
            perceiver=job.perceiver or "default",
            profile=job.profile,
            seed=job.seed,
            settings=job.settings,
            versions=provenance.versions(),
            data={"source": self.source},
            job=self.digest(progress),
            finished=provenance.now(),
        )

    @property
    def source(self) -> str:
        return " + ".join(map(name_of, self.subjects))


def name_of(data: Path) -> str:
    """A sheet goes by its folder's name too, as many are called labels.csv."""
    return data.resolve().name if data.is_dir() else f"{data.resolve().parent.name}/{data.stem}"
