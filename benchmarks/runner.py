"""Putting any learner on any task."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from typing import Any

import numpy as np

from benchmarks import metrics, provenance
from benchmarks.exams import Evaluation, evaluate
from benchmarks.job import Job, ResolvedJob, as_of, resolve
from benchmarks.results import Result
from benchmarks.task_data import Percepts, TaskData, load_task_data
from core import (
    Context,
    Entry,
    HasArtifacts,
    Marks,
    Memory,
    Progress,
    Registry,
    ShowtellError,
    Stage,
)
from core.regions import PackedRegions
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
    resolved = resolve(job, registry, progress or Progress())
    runner = Run(resolved, memory or registry.memories["ram"].create())
    return runner.perform(runner.prepare())


class Run:
    """One job, from its announcement to its result."""

    def __init__(self, resolved: ResolvedJob, memory: Memory, identity: Json | None = None) -> None:
        """`identity` stands in for the job's own, on a machine that cannot see its data."""
        self.resolved = resolved
        self.identity = identity or resolved.identity
        self.memory = memory
        self.progress = resolved.task_context.progress
        self.seconds = dict.fromkeys(("data", "perceive", "learn", "exam"), 0.0)
        self.evaluations: dict[str, Evaluation] = {}
        self.artifacts: dict[str, Any] = {}

    def prepare(self) -> TaskData:
        """Say what will be done, then load and perceive the data."""
        self._check_memory()
        self._announce()
        # Finding the space fetches the weights, so a missing model fails before any rendering.
        perceiver = self.resolved.perceiver
        _ = perceiver.space
        if self.resolved.task_spec.regions:
            perceiver = PackedRegions(perceiver)
        return load_task_data(self.resolved, FeatureCache(perceiver, self.resolved.perceiver_name))

    def perform(self, data: TaskData) -> Result:
        """Teach and examine, stage by stage."""
        self.seconds |= data.seconds
        shared = self.resolved.context(self.memory)
        # An earlier run's words go only once all of the new ones are learned.
        earlier = self.memory.namespaces()
        with self.memory.transaction() if earlier else nullcontext():
            for namespace in earlier:
                self.memory.shelf(namespace).clear()
            for stage in data.stages:
                part = stage.part if data.several_parts else None
                self._take(stage, shared, data.percepts, part)
        return self._result(data)

    def _take(self, stage: Stage, shared: Context, percepts: Percepts, part: str | None) -> None:
        chosen = self.resolved.learner
        learner, context = shared.start_learner(chosen.name, chosen.settings, nested=part)
        with self._timing("learn"), self.memory.transaction():
            self.memory.write(*ORIGIN, Entry(self.identity))
            for lesson in stage.lessons:
                learner.learn(lesson.perceived(percepts), context)
        with self._timing("exam"):
            for exam in stage.exams:
                self.evaluations[exam.name] = evaluate(exam, learner, context, percepts)
        if isinstance(learner, HasArtifacts):
            for name, array in learner.artifacts(context).items():
                self.artifacts[name if part is None else f"{part}/{name}"] = np.asarray(array)

    def _check_memory(self) -> None:
        """A run starts from nothing, and replaces only what the very same job learned before."""
        origin = self.memory.read(*ORIGIN)
        if self.memory.namespaces() and not (origin and self._is_this_job(origin.manifest)):
            raise ShowtellError(
                f"{self.memory.path or 'The memory'} holds words that this run did not learn, and "
                "a run starts from nothing. Name a new file with --memory, or delete that one."
            )

    def _is_this_job(self, identity: Json) -> bool:
        return identity == as_of(self.identity, identity.get("settings", {}), self.resolved.job)

    def _announce(self) -> None:
        resolved, job = self.resolved, self.resolved.job
        bridge = f", through the bridge {resolved.fit.bridge}" if resolved.fit.bridge else ""
        steps = [
            *resolved.perceiver.plan(),
            *resolved.task.plan(resolved.task_context),
            f"Perceive each {resolved.task_spec.modality} not yet cached, with "
            f"{resolved.perceiver_name}.",
            f"Teach {job.learner}{bridge}, and examine it.",
        ]
        self.progress.note(f"{job.learner} on {job.task}, {job.profile} profile, seed {job.seed}:")
        for number, step in enumerate(steps, 1):
            self.progress.note(f"  {number}. {step[0].upper()}{step[1:].rstrip('.')}.")

    def _result(self, data: TaskData) -> Result:
        resolved, job, stages = self.resolved, self.resolved.job, data.stages
        marks = self._marks()
        spreads = {name: metrics.deviation(mark) for name, mark in marks.items()}
        return Result(
            learner=job.learner,
            task=job.task,
            perceiver=resolved.perceiver_name,
            profile=job.profile,
            seed=job.seed,
            bridge=resolved.fit.bridge,
            settings=resolved.settings,
            versions=provenance.versions(),
            data={
                **data.provenance,
                "fingerprint": provenance.fingerprint(stages, data.percepts.key),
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
            space=dict(resolved.perceiver.space),
            device=provenance.device_used(),
            engine=data.percepts.engine,
            job=provenance.digest(self.identity),
            finished=provenance.now(),
            predictions=[record for done in self.evaluations.values() for record in done.records],
            artifacts=self.artifacts,
            marks=marks,
        )

    def _marks(self) -> Mapping[str, Marks]:
        by_exam = {name: done.marks for name, done in self.evaluations.items()}
        given = self.resolved.task.metrics(by_exam)
        marks = {name: mark for name, mark in given.items() if len(mark.values)}
        if "all" not in marks:
            raise ShowtellError(f"The task {self.resolved.job.task} has no `all`. Tell its author.")
        return marks

    @contextmanager
    def _timing(self, phase: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.seconds[phase] += time.perf_counter() - start
