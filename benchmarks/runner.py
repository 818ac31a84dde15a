"""Putting any learner on any task."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any

import numpy as np

from benchmarks import metrics, provenance
from benchmarks.examining import Script, examine
from benchmarks.job import Cast, Job, cast
from benchmarks.results import Result
from core import Context, Entry, Floats, HasArtifacts, Marks, Memory, Progress, Registry, Stage
from core.errors import ShowtellError
from core.feature_cache import FeatureCache, content_key
from core.types import Object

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
    return Run(prepared, memory or registry.memories["ram"].create(), registry).perform()


class Percepts:
    """Every object of a task, perceived once."""

    def __init__(self, stages: Sequence[Stage], cache: FeatureCache) -> None:
        pieces = [piece for stage in stages for piece in (*stage.lessons, *stage.exams)]
        # Objects may be unhashable, so they go by identity; holding them keeps the ids theirs.
        self._objects = {id(thing): thing for piece in pieces for thing in piece.objects}
        self._keys = [content_key(thing) for thing in self._objects.values()]
        self._rows = {identity: row for row, identity in enumerate(self._objects)}
        self._features = cache.perceive(list(self._objects.values()), self._keys)

    def __call__(self, objects: Sequence[Object]) -> Floats:
        return self._features[[self._rows[id(thing)] for thing in objects]]

    def key(self, thing: Object) -> str:
        return self._keys[self._rows[id(thing)]]


class Run:
    """One job, from its announcement to its result."""

    def __init__(
        self, prepared: Cast, memory: Memory, registry: Registry, *, one_part: bool = False
    ) -> None:
        """`one_part` refuses a task of several parts, for a caller that needs one set of words."""
        self.cast = prepared
        self.memory = memory
        self.registry = registry
        self.one_part = one_part
        self.progress = prepared.task_context.progress
        self.seconds = dict.fromkeys(("data", "perceive", "learn", "exam"), 0.0)
        self.scripts: dict[str, Script] = {}
        self.artifacts: dict[str, Any] = {}

    def perform(self) -> Result:
        prepared, job = self.cast, self.cast.job
        self._check_memory()
        self._announce()
        with self._timing("perceive"):
            # Finding the space fetches the weights, so a missing model fails before any rendering.
            shared = Context.of(
                prepared.perceiver_name,
                prepared.perceiver,
                self.memory,
                seed=job.seed,
                profile=job.profile,
                asks=prepared.task_spec.asks,
                registry=self.registry,
            )
        with self._timing("data"):
            stages = list(prepared.task.stages(prepared.task_context))
        self._check_stages(stages)
        with self._timing("perceive"):
            percepts = Percepts(stages, FeatureCache(prepared.perceiver, prepared.perceiver_name))
        several_parts = len({stage.part for stage in stages}) > 1
        for stage in stages:
            part = stage.part if several_parts else None
            self._take(stage, shared, percepts, part, first=stage is stages[0])
        return self._result(stages, percepts)

    def _take(
        self, stage: Stage, shared: Context, percepts: Percepts, part: str | None, *, first: bool
    ) -> None:
        sitter = self.cast.sitter
        learner, context = shared.start_learner(sitter.name, sitter.settings, nested=part)
        with self._timing("learn"), self.memory.transaction():
            if first:  # An earlier run's words go only as the new ones are committed.
                for namespace in self.memory.namespaces():
                    self.memory.shelf(namespace).clear()
                self.memory.write(*ORIGIN, Entry(self.cast.identity))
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
        if self.memory.namespaces() and (origin and origin.manifest) != self.cast.identity:
            raise ShowtellError(
                f"{self.memory.path or 'The memory'} holds words that this run did not learn, and "
                "a run starts from nothing. Name a new file with --memory, or delete that one."
            )

    def _check_stages(self, stages: Sequence[Stage]) -> None:
        task = self.cast.job.task
        exams = [exam for stage in stages for exam in stage.exams]
        if not exams or not all(exams):
            raise ShowtellError(f"{task} has nothing to examine. Check its settings and data.")
        if len({exam.name for exam in exams}) < len(exams):
            raise ShowtellError(f"The task {task} gives two exams one name. Tell its author.")
        if self.one_part and len({stage.part for stage in stages}) > 1:
            raise ShowtellError(
                f"{task} has several parts, each with its own words. Choose one in its settings."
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

    def _result(self, stages: Sequence[Stage], percepts: Percepts) -> Result:
        prepared, job = self.cast, self.cast.job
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
                **prepared.task.provenance(prepared.task_context),
                "fingerprint": provenance.fingerprint(stages, percepts.key),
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
            job=provenance.digest(prepared.identity),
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
