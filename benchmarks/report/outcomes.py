"""Reading how each run ended: with a result, or as a sweep's failed or n/a cell."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import attrs

from benchmarks.job import Job, full_settings, perceiver_settings
from benchmarks.plan import dotted
from benchmarks.results import Result, load_results
from benchmarks.sweep import UNFINISHED
from core import Progress, Registry, ShowtellError, TaskContext
from core.specs import Spec
from core.types import Json

FINGERPRINT = "data.fingerprint"
GENERATED = ("generated", "reconstruction")


@attrs.frozen(eq=False, kw_only=True)
class Outcome:
    learner: str
    task: str
    profile: str
    seed: int
    bridge: str | None = None
    method: Json
    """The learner's and the bridge's settings, by dotted name."""
    conditions: Json
    """The data, the perceiver and the task's settings, as far as they are known."""
    result: Result | None = None
    status: str = "measured"
    why: str = ""


def read_outcomes(folder: Path, progress: Progress) -> list[Outcome]:
    """The results, oldest first, and then the unfinished cells."""
    outcomes = []
    for result in load_results(folder, progress):
        try:
            outcomes.append(_finished(result))
        except (AttributeError, TypeError, ValueError):
            progress.warn(f"{result.path} is damaged. It was skipped.")
    outcomes = _pooled(outcomes)
    for path in sorted(folder.rglob(UNFINISHED)):
        for number, line in enumerate(path.read_bytes().splitlines(), 1):
            try:
                outcomes += [_unfinished(json.loads(line))] if line.strip() else []
            except (AttributeError, KeyError, TypeError, ValueError):
                progress.warn(f"Line {number} of {path} is damaged. It was skipped.")
    return outcomes


def _finished(result: Result) -> Outcome:
    # A bridge's own copy of the learner's name and settings says nothing new.
    bridge = {
        name: value
        for name, value in result.settings.get("bridge", {}).items()
        if name not in ("base", "base_settings")
    }
    intervals = {name: (float(low), float(high)) for name, (low, high) in result.intervals.items()}
    return Outcome(
        learner=str(result.learner),
        task=str(result.task),
        profile=str(result.profile),
        seed=int(result.seed),
        bridge=result.bridge,
        method=dotted({"learner": result.settings.get("learner", {}), "bridge": bridge}),
        conditions={
            **_conditions(result.perceiver, result.settings, result.data),
            **dotted({"space": result.space}),
            FINGERPRINT: result.data.get("draws_from") or result.data.get("fingerprint"),
        },
        result=attrs.evolve(
            result,
            metrics={name: float(value) for name, value in result.metrics.items()},
            intervals=intervals,
        ),
    )


def _pooled(outcomes: Sequence[Outcome]) -> list[Outcome]:
    """Where each seed generates its own data, the seeds' fingerprints don't keep them apart.

    They still do if one seed has had two, since the generator has then changed.
    """

    def setup(own: Outcome) -> str:
        return repr((own.task, own.profile, {**own.conditions, FINGERPRINT: None}))

    drawn = {(setup(own), own.seed, own.conditions[FINGERPRINT]) for own in outcomes}
    changed = {draw[0] for draw, count in Counter(d[:2] for d in drawn).items() if count > 1}
    return [
        attrs.evolve(own, conditions={**own.conditions, FINGERPRINT: None})
        if own.conditions.get("data.source") in GENERATED and setup(own) not in changed
        else own
        for own in outcomes
    ]


def _unfinished(record: dict[str, Any]) -> Outcome:
    """A job records only what its plan changed. Installed plugins supply the defaults."""
    status, why = str(record["status"]), str(record["why"])
    job = Job.from_identity({name: value for name, value in record.items() if name != "device"})
    registry = Registry.installed()
    settings, perceiver = dict(job.settings), job.perceiver
    data: Json = {}

    def completed(spec: Spec[Any]) -> Json:
        return full_settings(spec, job.profile, settings.get(spec.kind, {}))

    with suppress(ShowtellError):
        settings["learner"] = completed(registry.learners[job.learner])
    with suppress(ShowtellError):
        task = registry.tasks[job.task]
        perceiver = perceiver or task.default_perceiver(job.profile)
        settings["task"] = completed(task)
        settings["perceiver"] = perceiver_settings(job, task, registry.perceivers[perceiver])
        data = task.create(settings["task"], job.profile).provenance(TaskContext(data=job.data))
    with suppress(ShowtellError):
        settings["perceiver"] = completed(registry.perceivers[perceiver or ""])
    return Outcome(
        learner=str(job.learner),
        task=str(job.task),
        profile=str(job.profile),
        seed=int(job.seed),
        method=dotted({owner: settings.get(owner, {}) for owner in ("learner", "bridge")}),
        conditions=_conditions(perceiver, settings, data),
        status=status,
        why=why.removeprefix(f"{job.learner} cannot take {job.task}: "),
    )


def _conditions(perceiver: str | None, settings: Mapping[str, Json], data: Json) -> dict[str, Any]:
    return {
        **({"perceiver": perceiver} if perceiver else {}),
        **{f"data.{name}": data.get(name) for name in ("source", "version") if data},
        **dotted({owner: settings.get(owner, {}) for owner in ("task", "perceiver")}),
    }
