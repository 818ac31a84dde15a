"""Reading a sweep's TOML plan into jobs.

A plan is a grid: learners × tasks × perceivers × seeds × settings. With `[[grid]]` tables, it is
several grids, for which the top-level keys are the defaults.
"""

import itertools
import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import attrs

from benchmarks.job import OWNERS, Job
from benchmarks.sweep import Cell
from core import ShowtellError, UsageError
from core.settings import nest, structure
from core.types import Device, Json, Profile
from showtell_lib.sources import tidy
from showtell_lib.sources.text import decode

CURLY_QUOTES = "“”‘’"
_PASTED = re.compile(r"""("[^"\n]*"|'[^'\n]*')|\u00a0|^```\w*$""", re.MULTILINE)
"""A string, to be left alone, or what comes along with text that is copied from a page."""


@attrs.frozen
class Grid:
    learners: tuple[str, ...] = ()
    tasks: tuple[str, ...] = ()
    perceivers: tuple[str, ...] = ()
    seeds: tuple[int, ...] = (0,)
    profile: Profile = "standard"
    device: Device = "auto"
    data: str | None = None
    """Relative to the plan."""
    keep_words: bool = False
    settings: dict[str, Any] = attrs.field(factory=dict)
    """Dotted names, each with one value or a list of values to try."""


def read_plan(path: Path, profile: Profile | None = None) -> list[Cell]:
    """The plan's cells, in order. Given a `profile`, the grids that name another are left out."""
    top = _parse(path)
    tables = top.pop("grid", [{}])
    tables = [tables] if isinstance(tables, Mapping) else tables
    cells: list[Cell] = []
    top |= {"profile": profile} if profile else {}
    try:
        if (
            not isinstance(tables, list)
            or not tables
            or not all(isinstance(t, Mapping) for t in tables)
        ):
            raise UsageError("Write each grid as a [[grid]] table.")
        for table in tables:
            settings = {**_settings_of(top), **_settings_of(table)}
            keys = {**top, **table, "settings": settings}
            keys |= {key: tidy(str(keys[key])) for key in ("profile", "device") if key in keys}
            grid = structure(Grid, keys, "plan")
            if profile in (None, grid.profile):
                cells += (Cell(job, grid.keep_words) for job in _jobs(grid, path.parent))
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from error
    return cells


def _parse(path: Path) -> dict[str, Any]:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise ShowtellError(f"Cannot read the plan {path}: {error.strerror}.") from error
    if (decoded := decode(content)) is None:
        raise UsageError(f"The plan {path} is not text. Save it as UTF-8.")
    text = _PASTED.sub(lambda match: match[1] or " ", re.sub(r"\r\n?", "\n", decoded.text))
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        if any(quote in decoded.text for quote in CURLY_QUOTES):
            hint = " Use straight quotes."
        else:
            hint = " It is not UTF-8 text, either." if decoded.assumed else ""
        raise UsageError(f"The plan {path} is not valid TOML: {error}.{hint}") from error


def _settings_of(table: Json) -> dict[str, Any]:
    settings = table.get("settings", {})
    if not isinstance(settings, Mapping):
        raise UsageError("Write settings as a table, as in settings.learner.alpha = [10, 100].")
    return dotted(settings)


def dotted(table: Json, prefix: str = "") -> dict[str, Any]:
    """Nested tables as one, with names such as `learner.alpha`."""
    flat: dict[str, Any] = {}
    for key, value in table.items():
        name = f"{prefix}{key}"
        flat |= dotted(value, f"{name}.") if isinstance(value, Mapping) else {name: value}
    return flat


def _jobs(grid: Grid, folder: Path) -> Iterator[Job]:
    axes = {name: v if isinstance(v, list) else [v] for name, v in grid.settings.items()}
    required = {"learners": grid.learners, "tasks": grid.tasks, "seeds": grid.seeds}
    for name, values in {**required, **axes}.items():
        if not values:
            raise UsageError(f"A grid has no {name}. Give it at least one.")
    # Path.expanduser would raise on a ~name that is no user.
    data = folder / os.path.expanduser(grid.data) if grid.data else None  # noqa: PTH111
    for task, perceiver, learner, values, seed in itertools.product(
        grid.tasks,
        grid.perceivers or [None],
        grid.learners,
        itertools.product(*axes.values()),
        grid.seeds,
    ):
        yield Job(
            learner=learner,
            task=task,
            perceiver=perceiver,
            profile=grid.profile,
            seed=seed,
            data=data,
            settings=nest(dict(zip(axes, values, strict=True)), OWNERS),
            device=grid.device,
        )
