"""`run`: one learner on one task."""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path

from benchmarks.commands.flags import add_out_flag, add_profile_flag, installed_plugins
from benchmarks.job import OWNERS, Job, resolve
from benchmarks.results import Result
from benchmarks.runner import Run
from core import Memory, Registry, UsageError
from core.files import check_writable
from core.progress import ConsoleProgress
from core.settings import Choice, parse_assignments
from showtell.words.storage.learners import FILE_STORE
from showtell_lib.commandline import Commands, add_command, add_device_flag, add_set_flag


def declare(commands: Commands) -> None:
    parser = add_command(commands, "run", "put one learner on one task", _run)
    parser.add_argument("--learner", required=True, help="see `list` for the names")
    parser.add_argument("--task", required=True)
    parser.add_argument("--perceiver", help="by default, the task's own")
    add_profile_flag(parser)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--data", type=Path, metavar="PATH", help="your own copy of the data")
    add_set_flag(parser, "learner.alpha=10, task.views=2 or perceiver.size=224")
    add_device_flag(parser)
    parser.add_argument("--memory", type=Path, metavar="WORDS", help="keep the words in this file")
    parser.add_argument("--store", metavar="MEMORY", help="ram, or with --memory, sqlite")
    parser.add_argument("--export", type=Path, metavar="MODEL", help="write the words as ONNX")
    add_out_flag(parser)
    parser.add_argument("--json", action="store_true", help="print JSON in place of a table")


def _run(options: argparse.Namespace) -> None:
    progress = ConsoleProgress()
    registry = installed_plugins(progress)
    job = Job(
        learner=options.learner,
        task=options.task,
        perceiver=options.perceiver,
        profile=options.profile,
        seed=options.seed,
        data=options.data,
        settings=parse_assignments(options.set, OWNERS),
        device=options.device,
    )
    resolved = resolve(job, registry, progress)
    check_writable(options.out / "result.json")
    if options.export:
        import exports
        from exports.writer import check_destination

        for name in _keepers(resolved.learner, registry):
            exports.require_exportable(registry.learners[name].load(), name)
        check_destination(options.export, options.memory)
    with _open_memory(registry, options.store, options.memory) as memory:
        runner = Run(resolved, memory)
        data = runner.prepare()
        if options.export and data.several_parts:
            raise UsageError(
                f"{job.task} has several parts, each with its own words. To export, choose one "
                f"in its settings, which `list {job.task}` shows."
            )
        result = runner.perform(data)
        print(
            json.dumps(result.to_json(), indent=1) if options.json else _table(result, options.set)
        )
        progress.note(f"Saved {result.save(options.out).path}")
        if options.export:
            progress.note(str(exports.export_words(memory, options.export, progress=progress)))


def _keepers(learner: Choice, registry: Registry) -> list[str]:
    """The learners that will keep words. A bridge that only passes lessons on keeps none."""
    spec = registry.learners[learner.name]
    if not spec.wraps:
        return [spec.name]
    passes_on = {*spec.takes} <= {*spec.wraps.takes}
    return [name for name in (learner.settings["base"], not passes_on and spec.name) if name]


def _open_memory(registry: Registry, store: str | None, path: Path | None) -> Memory:
    spec = registry.memories[store or (FILE_STORE if path else "ram")]
    if path and not spec.persistent:
        raise UsageError(f"The {spec.name} memory keeps no file. Leave out --memory or --store.")
    if spec.persistent and not path:
        raise UsageError(f"The {spec.name} memory needs a file. Name one with --memory.")
    return spec.create(path=path)


def _table(result: Result, changes: Sequence[str]) -> str:
    from tabulate import tabulate

    columns = ["metric", "%", "95% interval", "items", *(["deviation"] * bool(result.deviations))]
    rows = [
        [
            name,
            f"{100 * value:.1f}",
            "{:.1f} to {:.1f}".format(*(100 * end for end in result.intervals[name])),
            f"{result.items[name]:,}",
            f"{100 * result.deviations[name]:.1f}" if name in result.deviations else "",
        ][: len(columns)]
        for name, value in result.metrics.items()
    ]
    bridge = f" (bridged by {result.bridge})" if result.bridge else ""
    model, size = result.settings["perceiver"].get("model"), result.space.get("size")
    seen = result.perceiver + f" ({model})" * bool(model) + f" at {size} px" * bool(size)
    data = result.data.get("path") or f"{result.data['source']} data"
    alignment = ["left", *["right"] * (len(columns) - 1)]
    return (
        f"{result.learner}{bridge} on {result.task}, with {seen}; "
        f"{result.profile} profile, seed {result.seed}, {data}\n"
        + "".join(f"  {change}\n" for change in changes)
        + "\n"
        + str(tabulate(rows, columns, disable_numparse=True, colalign=alignment))
    )
