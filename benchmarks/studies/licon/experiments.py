"""Sorting the study's results by the experiment that they belong to."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import attrs

from benchmarks.job import Job, resolve
from benchmarks.results import Result
from benchmarks.sweep import Sweep
from core import Definitions, Progress, Registry, Stage
from core.types import Arrays

NAMES = {"licon-a": "Licon-A", "licon-i": "Licon-I", "licon-t": "Licon-T"}
SYNTHETIC = ("licon-a", "licon-i")
SWITCHES = {"boxes": "boxes", "gnn": "the GNN", "entailment": "the loss", "geometry": "geometry"}
"""The settings of `enc` that turn a part of it off."""


@attrs.frozen
class Runs:
    swept: Sweep

    def varying(self, setting: str, task: str) -> list[Result]:
        """The runs for which the plan sets this setting of the task."""
        return [r for r in self._on(task) if setting in self._job(r).settings.get("task", {})]

    def main(self, task: str) -> list[Result]:
        """The runs behind tables 2 to 4."""
        return self._on(task) if task == "licon-t" else self.varying("definitions", task)

    def references(self, others: Sequence[Result]) -> list[Result]:
        """The first main table's runs on the task, seeds and start that `others` have."""
        main = self.main(others[0].task) if others else []
        wanted = {(result.seed, is_warm(result)) for result in others}
        return [
            r for r in main if (r.seed, is_warm(r)) in wanted and place_of(r) == place_of(main[0])
        ]

    def ablations(self, task: str) -> list[Result]:
        """`enc`'s runs with a part turned off, after those that they are to be compared with."""
        settings = ("definitions", "negation", "shots")
        others = [result for setting in settings for result in self.varying(setting, task)]
        ablated = [r for r in self._on(task) if r not in others and self._switches(r)]
        whole = [
            result
            for result in self.main(task)
            if all(len(d := _differ(result, own)) == 1 and d <= {*SWITCHES} for own in ablated)
            and any((own.seed, place_of(own)) == (result.seed, place_of(result)) for own in ablated)
        ]
        return whole + ablated

    def first(self, task: str, learner: str) -> Result | None:
        return next((result for result in self.main(task) if result.learner == learner), None)

    def stages(self, result: Result) -> list[Stage]:
        """What a run was taught and asked, made again."""
        resolved = resolve(self._job(result), Registry.installed(), Progress())
        return list(resolved.task.stages(resolved.task_context))

    def _on(self, task: str) -> list[Result]:
        return [result for result in self.swept.results if result.task == task]

    def _switches(self, result: Result) -> set[str]:
        return {*SWITCHES} & {*self._job(result).settings.get("learner", {})}

    def _job(self, result: Result) -> Job:
        return self.swept.jobs[result.job]


def _differ(one: Result, other: Result) -> set[str]:
    """The learner's settings in which two runs differ, or its name."""
    if one.learner != other.learner:
        return {"learner"}
    ours, theirs = one.settings["learner"], other.settings["learner"]
    return {name for name in ours if ours[name] != theirs[name]}


def name_of(result: Result) -> str:
    """Its learner, any part of `enc` that is turned off, and whether it had a warm start."""
    settings = result.settings["learner"]
    off = [part for key, part in SWITCHES.items() if not settings.get(key, True)]
    name = f"{result.learner} without {' or '.join(off)}" if off else result.learner
    if settings.get("ancestors"):
        name += " with ancestors"
    if result.learner == "reader":
        name += f", by {settings['method']}"
    return f"{name}, warm" if is_warm(result) else name


def is_warm(result: Result) -> bool:
    return bool(result.settings["learner"].get("warm_start"))


def checkpoint_of(runs: Sequence[Result]) -> str:
    settings = runs[0].settings["learner"]
    name = Path(settings.get("model", "none")).name
    return f"{name}, frozen" if settings.get("frozen") else name


def place_of(result: Result) -> str:
    subset = result.settings["task"].get("subset")
    return NAMES[result.task] + (f"-{subset}" if subset else "")


def sentences_of(stages: Sequence[Stage]) -> dict[str, str]:
    lessons = (lesson for stage in stages for lesson in stage.lessons)
    told = (lesson.sentences for lesson in lessons if isinstance(lesson, Definitions))
    return {word: sentence for sentences in told for word, sentence in sentences.items()}


def box_embeddings(result: Result) -> Iterator[tuple[list[str], Arrays]]:
    """For each subset, the names of `enc`'s concepts, and its arrays about them."""
    arrays = result.artifacts()
    for prefix in sorted(name.removesuffix("names") for name in arrays if name.endswith("names")):
        own = {n.removeprefix(prefix): a for n, a in arrays.items() if n.startswith(prefix)}
        yield json.loads(own["names"].tobytes()), own
