"""A request for one run, and the plugins that it comes to."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, get_args

import attrs

from benchmarks import provenance
from core import (
    Context,
    GridPerceiver,
    Match,
    Memory,
    Perceiver,
    Progress,
    RegionPerceiver,
    Registry,
    ShowtellError,
    Task,
    TaskContext,
    TaskSpec,
    UsageError,
    match,
    unknown_name,
)
from core.settings import Choice, structure, unstructure
from core.specs import Spec
from core.types import Device, Json, Profile

OWNERS = ("learner", "task", "perceiver", "bridge")
"""Whose settings a job can change."""


class Unfit(UsageError):
    """A learner that cannot take a task. Tables show it as n/a, and never as 0."""


@attrs.frozen(kw_only=True)
class Job:
    """One learner on one task."""

    learner: str
    task: str
    perceiver: str | None = None
    """By default, the task's own."""
    profile: Profile = "standard"
    seed: int = 0
    data: Path | None = attrs.field(default=None, converter=attrs.converters.optional(Path))
    settings: Mapping[str, Json] = attrs.field(factory=dict)
    """By owner, as in `{"learner": {"alpha": 10}}`."""
    device: Device = "auto"

    @classmethod
    def from_identity(cls, identity: Json, device: Device = "auto") -> "Job":
        """The job that a `ResolvedJob.identity` describes."""
        fields = attrs.fields_dict(cls)
        return cls(**{name: identity[name] for name in identity if name in fields}, device=device)


@attrs.frozen(eq=False, kw_only=True)
class ResolvedJob:
    """A job's plugins, made and checked, with no work done yet."""

    job: Job
    registry: Registry
    task_spec: TaskSpec
    task: Task
    task_context: TaskContext
    perceiver_name: str
    perceiver: Perceiver
    fit: Match
    learner: Choice
    """The learner that is run: the job's own, or the bridge around it."""
    settings: Mapping[str, Json]
    """Every setting of every owner, defaults included."""

    @property
    def identity(self) -> Json:
        """All that decides the result. Two jobs that agree on this are the same job."""
        job = self.job
        return {
            "learner": job.learner,
            "task": job.task,
            "perceiver": self.perceiver_name,
            "profile": job.profile,
            "seed": job.seed,
            "settings": self.settings,
            "data": job.data and str(job.data.resolve()),
            "data_version": provenance.stamp(job.data)
            if job.data
            else self.task.provenance(self.task_context).get("version"),
        }

    def context(self, memory: Memory) -> Context:
        """What the job's learners start from."""
        job, asks = self.job, self.task_spec.asks
        fields = {"seed": job.seed, "profile": job.profile, "asks": asks, "registry": self.registry}
        return Context.of(self.perceiver_name, self.perceiver, memory, **fields)


def resolve(job: Job, registry: Registry, progress: Progress, stored: bool = False) -> ResolvedJob:
    """Find a job's plugins and settings, refusing whatever can be refused before any work.

    A `stored` job comes from a file, so a `module:Class` in it is not the user's own request.
    """
    if not stored:
        registry.learners.requested(job.learner)
        if job.perceiver:
            registry.perceivers.requested(job.perceiver)
    learner_spec, task_spec = registry.learners[job.learner], registry.tasks[job.task]
    perceiver_spec = registry.perceivers[job.perceiver or task_spec.default_perceiver(job.profile)]
    _check_request(job, task_spec)
    fit = match(learner_spec, task_spec, perceiver_spec, registry.learners)
    if fit.fit == "n/a":
        raise Unfit(f"{job.learner} cannot take {job.task}: {fit.why}.")

    task = task_spec.create(job.settings.get("task"), job.profile)
    perceiver = perceiver_spec.create(
        perceiver_settings(job, task_spec, perceiver_spec),
        job.profile,
        device=job.device,
        progress=progress,
    )
    if task_spec.regions and not isinstance(perceiver, RegionPerceiver | GridPerceiver):
        raise Unfit(
            f"{job.task} needs boxes, and {perceiver_spec.name} sees whole photos. Use "
            f"{task_spec.perceiver}."
        )
    learner = learner_spec.create(job.settings.get("learner"), job.profile)
    settings = {
        "learner": unstructure(learner.settings),
        "task": unstructure(task.settings),
        "perceiver": unstructure(perceiver.settings),
    }
    outer = Choice(job.learner, settings["learner"])
    if fit.bridge:
        wrapped = {"base": outer.name, "base_settings": outer.settings}
        if wrapped.keys() & job.settings.get("bridge", {}).keys():
            raise UsageError("A bridge wraps --learner, whose settings are learner.KEY=VALUE.")
        bridge = registry.learners[fit.bridge].create(
            {**job.settings.get("bridge", {}), **wrapped}, job.profile
        )
        settings["bridge"] = unstructure(bridge.settings)
        outer = Choice(fit.bridge, settings["bridge"])
    elif job.settings.get("bridge"):
        raise UsageError(f"{job.learner} takes {job.task} with no bridge. Remove bridge settings.")
    return ResolvedJob(
        job=job,
        registry=registry,
        task_spec=task_spec,
        task=task,
        task_context=TaskContext(seed=job.seed, data=job.data, progress=progress),
        perceiver_name=perceiver_spec.name,
        perceiver=perceiver,
        fit=fit,
        learner=outer,
        settings=settings,
    )


def as_of(identity: Json, earlier: Mapping[str, Json], job: Job) -> Json:
    """A job's identity less the settings that an earlier run lacked, unless the job sets them."""
    named = earlier, job.settings
    settings = {
        owner: {key: own[key] for key in own if any(key in n.get(owner, ()) for n in named)}
        for owner, own in identity["settings"].items()
    }
    return {**identity, "settings": settings}


def perceiver_settings(job: Job, task: TaskSpec, perceiver: Spec[Any]) -> Json:
    """A profile shrinks the model's pictures only for a task that is known to bear it."""
    given = job.settings.get("perceiver", {})
    if task.small_pictures or "size" not in perceiver.profiles.get(job.profile, {}):
        return given
    own = attrs.fields_dict(perceiver.load().settings_class())["size"].default
    return {"size": own, **given} if isinstance(own, int | None) else given


def full_settings(spec: Spec[Any], profile: Profile, changes: Json) -> Json:
    """Every setting of a plugin, which is not made."""
    values = spec.values(changes, profile)
    return unstructure(structure(spec.load().settings_class(), values, spec.name))


def check_data(path: Path) -> None:
    if not path.exists():
        raise ShowtellError(f"There is no data at {path}. Check the path.")


def _check_request(job: Job, task_spec: TaskSpec) -> None:
    for owner in job.settings.keys() - OWNERS:
        raise unknown_name("kind of setting", owner, OWNERS)
    for name, value, kind in (("profile", job.profile, Profile), ("device", job.device, Device)):
        if value not in get_args(kind):
            raise unknown_name(name, value, get_args(kind))
    if not 0 <= job.seed < 2**32:
        raise UsageError(f"The seed must be from 0 to {2**32 - 1}, not {job.seed}.")
    if job.data and not task_spec.reads_data:
        raise UsageError(f"{job.task} makes its own data. Leave out --data.")
    if job.data:
        check_data(job.data)
    if job.device == "cuda":
        import torch

        if not torch.cuda.is_available():
            raise ShowtellError("CUDA was asked for, but torch finds no GPU. Use --device cpu.")
