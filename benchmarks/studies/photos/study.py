"""What the study is asked to measure, and its trials, which are saved as they end."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

import attrs

from core import Progress
from core.types import Json
from showtell_lib.features.extractor import DEFAULT_PERCEIVER, FeatureExtractor

TRIALS = "trials.jsonl"

Figures: TypeAlias = Mapping[str, Mapping[str, float]]
"""By method, then by metric."""


class Size(NamedTuple):
    """How many photos are taught: a setting of the `photos` task, and its value."""

    setting: str
    photos: int | None

    def __str__(self) -> str:
        if self.photos is None:
            return "all"
        return str(self.photos) if self.setting == "shots" else f"{self.photos} in all"

    @property
    def settings(self) -> Json:
        return {self.setting: self.photos}


class Trial(NamedTuple):
    measure: str
    subject: str
    size: str
    learner: str
    """Empty for the baselines."""
    seed: int
    run: Callable[[], Figures]


@attrs.frozen(kw_only=True)
class Study:
    subjects: Sequence[Path]
    strangers: Sequence[Path] = ()
    """Photos of none of the subjects."""
    alike: Sequence[set[str]] = ()
    """Names of subjects that overlap, and so are no strangers to each other."""
    sizes: Sequence[Size]
    seeds: Sequence[int]
    learners: Sequence[str]
    definitions: Sequence[str] = ()
    extractor: FeatureExtractor

    @property
    def perceiver(self) -> str:
        settings = (f"{key}={value}" for key, value in sorted(self.extractor.settings.items()))
        return " ".join([self.extractor.name or DEFAULT_PERCEIVER, *settings])

    def are_strangers(self, one: Path, other: Path) -> bool:
        pair = {name_of(one), name_of(other)}
        return len(pair) > 1 and not any(pair <= group for group in self.alike)


def name_of(data: Path) -> str:
    """A sheet goes by its folder's name too, as many are called labels.csv."""
    return data.resolve().name if data.is_dir() else f"{data.resolve().parent.name}/{data.stem}"


def run_study(
    study: Study,
    measures: Sequence[Callable[[Study], Iterator[Trial]]],
    folder: Path,
    progress: Progress,
) -> list[Json]:
    """The folder's trials. Those that it already has are not run again."""
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / TRIALS
    # What follows the last line break was cut short.
    lines = path.read_text("utf-8").split("\n")[:-1] if path.exists() else []
    records: list[Json] = [json.loads(line) for line in lines]
    done, pending = [record["trial"] for record in records], []
    for trial in (trial for measure in measures for trial in measure(study)):
        identity = {"perceiver": study.perceiver, **trial._asdict()}
        del identity["run"]
        if identity not in done:
            pending.append((identity, trial.run))
    with path.open("a", encoding="utf-8") as file:
        file.truncate(sum(len(line) + 1 for line in lines))
        with progress.bar("Measuring", len(pending), "trials") as advance:
            for identity, run in pending:
                records.append({"trial": identity, "figures": run()})
                print(json.dumps(records[-1]), file=file, flush=True)
                advance(1)
    return records
