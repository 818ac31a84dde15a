"""Which learner fits which task, and through which bridge."""

from collections.abc import Collection, Iterable
from typing import Literal

import attrs

from core.specs import LearnerSpec, PerceiverSpec, TaskSpec


@attrs.frozen
class Match:
    fit: Literal["native", "bridged", "n/a"]
    why: str
    bridge: str | None = None


def match(
    learner: LearnerSpec,
    task: TaskSpec,
    perceiver: PerceiverSpec,
    bridges: Iterable[LearnerSpec] = (),
) -> Match:
    """Compare what a task gives and asks with what a learner takes and answers."""
    if obstacle := _obstacle(learner, task, perceiver):
        return Match("n/a", obstacle)
    if not (gap := _gap(learner, task)):
        return Match("native", f"{learner.name} takes {task.name}'s lessons and sits its exams")
    for bridge in bridges:
        if (
            bridge.wraps
            and not learner.wraps
            and not _missing(bridge.wraps.takes, learner.takes)
            and not _missing(bridge.wraps.answers, learner.answers)
            and not _gap(bridge, task)
            and not _obstacle(bridge, task, perceiver)
        ):
            return Match("bridged", f"{gap}; {bridge.name}: {bridge.summary}", bridge.name)
    return Match("n/a", f"{gap}, and no bridge joins them")


def _obstacle(learner: LearnerSpec, task: TaskSpec, perceiver: PerceiverSpec) -> str | None:
    """What no bridge can mend."""
    if perceiver.takes != task.modality:
        return (
            f"{perceiver.name} perceives {perceiver.takes}s, and {task.name} has {task.modality}s"
        )
    if task.modality not in learner.modalities:
        works_on = " and ".join(f"{modality}s" for modality in learner.modalities)
        return f"{learner.name} works on {works_on}, and {task.name} has {task.modality}s"
    if task.one_class and not learner.one_class:
        return f"{task.name} may show only what is normal, and {learner.name} needs two words"
    if learner.needs_text and not perceiver.embeds_text:
        return f"{learner.name} needs a text tower, which the perceiver {perceiver.name} lacks"
    return None


def _gap(learner: LearnerSpec, task: TaskSpec) -> str | None:
    if lessons := _missing(task.gives, learner.takes):
        return f"{task.name} teaches by {lessons}, which {learner.name} does not take"
    if requests := _missing(task.asks, learner.answers):
        return f"{task.name} asks a learner to {requests}, which {learner.name} cannot"
    return None


def _missing(needed: Collection[str], offered: Collection[str]) -> str:
    return " and ".join(sorted(set(needed) - set(offered)))
