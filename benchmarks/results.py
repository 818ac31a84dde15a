"""A run's result, and its files: NAME.json, NAME.predictions.jsonl and NAME.safetensors."""

import itertools
import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import attrs

from core import Entry, Marks, Progress, ShowtellError
from core.files import write_whole, writing
from core.types import Arrays, Json

FORMAT = 1
MARKS, GROUPS = "marks:", "groups:"
"""What a metric's arrays are stored under, before its name."""


@attrs.frozen(eq=False, kw_only=True)
class Result:
    """What a run measured, and all that produced it."""

    learner: str
    task: str
    perceiver: str
    profile: str
    seed: int
    bridge: str | None = None
    settings: Mapping[str, Json]
    versions: Mapping[str, str] = attrs.field(factory=dict)
    data: Json
    counts: Mapping[str, int] = attrs.field(factory=dict)
    metrics: Mapping[str, float]
    seconds: Mapping[str, float] = attrs.field(factory=dict)
    intervals: Mapping[str, Sequence[float]] = attrs.field(factory=dict)
    deviations: Mapping[str, float] = attrs.field(factory=dict)
    items: Mapping[str, int] = attrs.field(factory=dict)
    """How many items each metric is the mean of."""
    space: Json = attrs.field(factory=dict)
    device: str = "cpu"
    engine: str = ""
    """The runtime and precision of the features."""
    job: str = ""
    """A digest of the request, by which a sweep knows what is done."""
    finished: str = ""

    path: Path | None = None
    """Where it was saved or loaded from."""
    _predictions: Sequence[Json] | None = None
    _artifacts: Arrays | None = None
    _marks: Mapping[str, Marks] | None = None

    def to_json(self) -> Json:
        return {"format": FORMAT, **{name: getattr(self, name) for name in _stored_fields()}}

    def predictions(self) -> Sequence[Json]:
        """A record of each exam item."""
        if self._predictions is not None or self.path is None:
            return self._predictions or ()
        path = _predictions_path(self.path)
        try:
            with path.open(encoding="utf-8") as lines:
                return [json.loads(line) for line in lines]
        except (OSError, ValueError) as error:
            raise ShowtellError(f"The predictions in {path} are missing or damaged.") from error

    def artifacts(self) -> Arrays:
        """The learner's arrays for figures, if it gave any."""
        arrays = self._arrays()
        return {name: arrays[name] for name in arrays if not name.startswith((MARKS, GROUPS))}

    def marks(self) -> Mapping[str, Marks]:
        """Each metric's mark for each item. A result of release 1 or 2 has none."""
        arrays = self._arrays()
        kept = (name for name in self.metrics if MARKS + name in arrays)
        return {name: Marks(arrays[MARKS + name], arrays.get(GROUPS + name)) for name in kept}

    def _arrays(self) -> Arrays:
        if self._artifacts is None and self.path and (path := _artifacts_path(self.path)).exists():
            try:
                return Entry.decode("{}", path.read_bytes()).arrays
            except Exception as error:
                raise ShowtellError(f"The arrays in {path} are damaged.") from error
        marks = (self._marks or {}).items()
        return {
            **(self._artifacts or {}),
            **{MARKS + name: own.values for name, own in marks},
            **{GROUPS + name: own.groups for name, own in marks if own.groups is not None},
        }

    def save(self, folder: Path) -> "Result":
        """Write it under a name that no earlier result has, and return it with that path."""
        path = self._reserve(folder)
        lines = "".join(json.dumps(record) + "\n" for record in self.predictions())
        try:
            write_whole(_predictions_path(path), lines.encode())
            if arrays := self._arrays():
                write_whole(_artifacts_path(path), Entry({}, arrays).encode()[1])
            write_whole(path, json.dumps(self.to_json(), indent=1).encode() + b"\n")
        except BaseException:
            for partial in (_predictions_path(path), _artifacts_path(path)):
                with suppress(OSError):
                    partial.unlink()
            raise
        return attrs.evolve(self, path=path)

    @classmethod
    def load(cls, path: Path) -> "Result":
        try:
            stored = json.loads(path.read_bytes())
            if stored["format"] > FORMAT:
                raise ShowtellError(f"{path} is from a newer showtell. Upgrade to read it.")
            result = cls(path=path, **{k: stored[k] for k in _stored_fields() if k in stored})
            float(result.metrics["all"])
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise ShowtellError(f"{path} is not a showtell result, or is damaged.") from error
        return result

    def _reserve(self, folder: Path) -> Path:
        """Creating the predictions file claims the name, even against another process."""
        name = f"{self.task}_{self.learner}_{self.perceiver}_{self.profile}_seed{self.seed}"
        name = re.sub(r"[^\w-]", "-", name)
        with writing(folder):
            folder.mkdir(parents=True, exist_ok=True)
            for repeat in itertools.count(1):
                path = folder / f"{name}{f'_{repeat}' if repeat > 1 else ''}.json"
                if not path.exists():
                    with suppress(FileExistsError):
                        _predictions_path(path).touch(exist_ok=False)
                        break
        return path


def load_results(folder: Path, progress: Progress | None = None) -> list[Result]:
    """Every result under `folder`, oldest first. Other JSON files are named, and passed over."""
    results = []
    for path in sorted(folder.rglob("[!.]*.json")):
        try:
            results.append(Result.load(path))
        except ShowtellError as error:
            (progress or Progress()).warn(f"{error} It was skipped.")
    return sorted(results, key=lambda result: result.finished)


def _stored_fields() -> list[str]:
    fields = attrs.fields_dict(Result)
    return [name for name in fields if name != "path" and not name.startswith("_")]


def _predictions_path(path: Path) -> Path:
    return path.with_suffix(".predictions.jsonl")


def _artifacts_path(path: Path) -> Path:
    return path.with_suffix(".safetensors")


def distinctions(result: Result, others: Sequence[Result], owners: Sequence[str]) -> list[str]:
    """Its bridge, and the settings of `owners` that tell it from the same learner's other runs."""
    pair = (result.learner, result.perceiver)
    peers = [other for other in others if (other.learner, other.perceiver) == pair]
    notes = [
        f"{owner}.{key}={json.dumps(value, separators=(',', ':'))}"
        for owner in owners
        for key, value in result.settings[owner].items()
        if any(peer.settings[owner].get(key) != value for peer in peers)
    ]
    return [*notes, *([f"(bridged by {result.bridge})"] if result.bridge else [])]
