"""`matrix`: which learner fits which task. It reads only the specs, and runs nothing."""

import argparse
import json
from collections.abc import Mapping

from benchmarks.commands.flags import add_profile_flag, installed_plugins
from core import LearnerSpec, Match, Registry, ShowtellError, TaskSpec, match
from core.progress import ConsoleProgress
from showtell_lib.commandline import Commands, add_command


def declare(commands: Commands) -> None:
    parser = add_command(commands, "matrix", "show which learner fits which task", _matrix)
    parser.add_argument("--perceiver", help="by default, each task's own")
    add_profile_flag(parser)
    parser.add_argument("--json", action="store_true")


def _matrix(options: argparse.Namespace) -> None:
    registry = installed_plugins(ConsoleProgress())
    if options.perceiver:
        registry.perceivers.requested(options.perceiver)  # A misspelling is an error, not n/a.
    fits = {
        (learner.name, task.name): _fit(
            learner, task, options.perceiver or task.default_perceiver(options.profile), registry
        )
        for learner in registry.learners
        for task in registry.tasks
    }
    if options.json:
        cells = [
            {"learner": learner, "task": task, "fit": fit.fit, "why": fit.why, "bridge": fit.bridge}
            for (learner, task), fit in fits.items()
        ]
        print(json.dumps(cells, indent=1))
    else:
        print(_described(fits, registry))


def _fit(learner: LearnerSpec, task: TaskSpec, perceiver: str, registry: Registry) -> Match:
    try:
        return match(learner, task, registry.perceivers[perceiver], registry.learners)
    except ShowtellError:
        return Match("n/a", f"{task.name} needs the perceiver {perceiver}, which is not available")


def _described(fits: Mapping[tuple[str, str], Match], registry: Registry) -> str:
    from tabulate import tabulate

    tasks = [task.name for task in registry.tasks]
    rows = [
        [learner.name, *(_short(fits[learner.name, task]) for task in tasks)]
        for learner in registry.learners
    ]
    lines = [tabulate(rows, ["learner", *tasks], disable_numparse=True)]
    if bridges := sorted({fit.bridge for fit in fits.values() if fit.bridge}):
        lines += ["\nBridges", *(f"  {b}: {registry.learners[b].summary}" for b in bridges)]
    if refused := {pair: fit.why for pair, fit in fits.items() if fit.fit == "n/a"}:
        lines.append("\nNot applicable")
        lines += (f"  {learner} on {task}: {why}" for (learner, task), why in refused.items())
    return "\n".join(lines)


def _short(fit: Match) -> str:
    return f"via {fit.bridge}" if fit.bridge else fit.fit
