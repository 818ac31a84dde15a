"""Putting any learner on any task."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from datetime import UTC, datetime
from typing import Any

import numpy as np

from benchmarks import metrics, provenance
from benchmarks.examining import Script, examine
from benchmarks.job import Cast, Job, cast
from benchmarks.material import Material, Percepts, gather
from benchmarks.results import Result
from core import Context, Entry, HasArtifacts, Marks, Memory, Progress, Registry, Stage
from core.errors import ShowtellError
from core.types import Json
from showtell_lib.features.cache import FeatureCache

ORIGIN = ("run", "origin")
"""The namespace and name under which a memory records the job that filled it."""


def run(
    job: Job,
    memory: Memory | None = None,
    progress: Progress | None = None,
    registry: Registry | None = None,
) -> Result:
    """Teach and examine. The words are left in `memory`; the result is not yet saved."""
    registry = registry or Registry.installed()
    prepared = cast(job, registry, progress or Progress())
    sitting = Run(prepared, memory or registry.memories["ram"].create(), registry)
    return sitting.perform(sitting.prepare())


class Run:
    """One job, from its announcement to its result."""

    def __init__(
        self, prepared: Cast, memory: Memory, registry: Registry, identity: Json | None = None
    ) -> None:
        """`identity` stands in for the job's own, on a machine that cannot see its data."""
        self.cast = prepared
        self.identity = identity or prepared.identity
        self.memory = memory
        self.registry = registry
        self.progress = prepared.task_context.progress
        self.seconds = dict.fromkeys(("data", "perceive", "learn", "exam"), 0.0)
        self.scripts: dict[str, Script] = {}
        self.artifacts: dict[str, Any] = {}

    def prepare(self) -> Material:
        """Say what will be done, then gather the material."""
        self._check_memory()
        self._announce()
        # Finding the space fetches the weights, so a missing model fails before any rendering.
        _ = self.cast.perceiver.space
        return gather(self.cast, FeatureCache(self.cast.perceiver, self.cast.perceiver_name))

    def perform(self, material: Material) -> Result:
        """Teach and examine, stage by stage."""
        prepared, stages = self.cast, material.stages
        self.seconds |= material.seconds
        shared = Context.of(
            prepared.perceiver_name,
            prepared.perceiver,
            self.memory,
            seed=prepared.job.seed,
            profile=prepared.job.profile,
            asks=prepared.task_spec.asks,
            registry=self.registry,
        )
        # An earlier run's words go only once all of the new ones are learned.
        earlier = self.memory.namespaces()
        with self.memory.transaction() if earlier else nullcontext():
            for namespace in earlier:
                self.memory.shelf(namespace).clear()
            for stage in stages:
                part = stage.part if material.several_parts else None
                self._take(stage, shared, material.percepts, part)
        return self._result(material)

    def _take(self, stage: Stage, shared: Context, percepts: Percepts, part: str | None) -> None:
        sitter = self.cast.sitter
        learner, context = shared.start_learner(sitter.name, sitter.settings, nested=part)
        with self._timing("learn"), self.memory.transaction():
            self.memory.write(*ORIGIN, Entry(self.identity))
            for lesson in stage.lessons:
                learner.learn(lesson.perceived(percepts), context)
        with self._timing("exam"):
            for exam in stage.exams:
                self.scripts[exam.name] = examine(exam, learner, context, percepts)
        if isinstance(learner, HasArtifacts):
            for name, array in learner.artifacts(context).items():
                self.artifacts[name if part is None else f"{part}/{name}"] = np.asarray(array)

    def _check_memory(self) -> None:
        """A run starts from nothing, and replaces only what the very same job learned before."""
        origin = self.memory.read(*ORIGIN)
        if self.memory.namespaces() and (origin and origin.manifest) != self.identity:
            raise ShowtellError(
                f"{self.memory.path or 'The memory'} holds words that this run did not learn, and "
                "a run starts from nothing. Name a new file with --memory, or delete that one."
            )

    def _announce(self) -> None:
        prepared, job = self.cast, self.cast.job
        bridge = f", through the bridge {prepared.fit.bridge}" if prepared.fit.bridge else ""
        steps = [
            *prepared.perceiver.plan(),
            *prepared.task.plan(prepared.task_context),
            f"Perceive each {prepared.task_spec.modality} not yet cached, with "
            f"{prepared.perceiver_name}.",
            f"Teach {job.learner}{bridge}, and examine it.",
        ]
        self.progress.note(f"{job.learner} on {job.task}, {job.profile} profile, seed {job.seed}:")
        for number, step in enumerate(steps, 1):
            self.progress.note(f"  {number}. {step[0].upper()}{step[1:].rstrip('.')}.")

    def _result(self, material: Material) -> Result:
        prepared, job, stages = self.cast, self.cast.job, material.stages
        marks = self._marks()
        spreads = {name: metrics.deviation(mark) for name, mark in marks.items()}
        return Result(
            learner=job.learner,
            task=job.task,
            perceiver=prepared.perceiver_name,
            profile=job.profile,
            seed=job.seed,
            bridge=prepared.fit.bridge,
            settings=prepared.settings,
            versions=provenance.versions(),
            data={
                **material.provenance,
                "fingerprint": provenance.fingerprint(stages, material.percepts.key),
            },
            counts={
                "train": sum(len(lesson) for stage in stages for lesson in stage.lessons),
                "exam": sum(len(exam) for stage in stages for exam in stage.exams),
            },
            metrics={name: metrics.mean(mark) for name, mark in marks.items()},
            intervals={name: list(metrics.interval(mark)) for name, mark in marks.items()},
            deviations={name: spread for name, spread in spreads.items() if spread is not None},
            items={name: len(mark.values) for name, mark in marks.items()},
            seconds={name: round(spent, 2) for name, spent in self.seconds.items()},
            space=dict(prepared.perceiver.space),
            device=provenance.device_used(),
            job=provenance.digest(self.identity),
            finished=datetime.now(UTC).isoformat(timespec="milliseconds"),
            predictions=[record for script in self.scripts.values() for record in script.records],
            artifacts=self.artifacts,
        )

    def _marks(self) -> Mapping[str, Marks]:
        given = self.cast.task.metrics({name: done.marks for name, done in self.scripts.items()})
        marks = {name: mark for name, mark in given.items() if len(mark.values)}
        if "all" not in marks:
            raise ShowtellError(f"The task {self.cast.job.task} has no `all`. Tell its author.")
        return marks

    @contextmanager
    def _timing(self, phase: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.seconds[phase] += time.perf_counter() - start
