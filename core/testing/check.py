"""One plugin under one check, and the means by which the checks judge it."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from core import ShowtellError, UsageError
from core.specs import Spec
from core.types import Json, Object, Profile

TOLERANCE = 1e-4
"""Rounding, as a share of the largest value, or of 1 if that is more."""

_CHILD = """
import json, pkgutil, sys
sys.path[:], function, arguments, reply = json.load(sys.stdin)
outcome = pkgutil.resolve_name(function)(*arguments)
with open(reply, "w") as file:
    json.dump(outcome, file)
"""


class Violation(Exception):
    """How a plugin broke a rule."""


@attrs.frozen(eq=False)
class PluginUnderTest:
    spec: Any
    settings: Json
    profile: Profile
    data: Path | None
    objects: Sequence[Object] | None
    folder: Path
    """Empty, and removed afterwards."""

    def create(self, **arguments: Any) -> Any:
        return self.spec.create(self.settings, self.profile, **arguments)

    def in_new_process(self, function: Callable[..., object], *arguments: object) -> Any:
        """Call `function` in a new process, where strings hash differently. JSON goes both ways."""
        reply = self.folder / "reply.json"
        name = f"{function.__module__}:{function.__name__}"
        hash_seed = "2" if os.environ.get("PYTHONHASHSEED") == "1" else "1"
        child = subprocess.run(
            [sys.executable, "-c", _CHILD],
            input=json.dumps([sys.path, name, arguments, reply], default=str),
            env={**os.environ, "PYTHONHASHSEED": hash_seed},
            capture_output=True,
            text=True,
            errors="replace",
        )
        require(not child.returncode, f"It failed in a new process:\n{child.stderr[-2000:]}")
        return json.loads(reply.read_bytes())


class Check:
    """One rule of a contract. Its `__name__` states the rule, and pytest takes it as the id."""

    def __init__(self, kind: str, rule: Callable[[PluginUnderTest], None]) -> None:
        self._kind, self._rule = kind, rule
        self.__name__ = rule.__name__

    def __repr__(self) -> str:
        return f"<{self._kind} check {self.__name__}>"

    def __call__(
        self,
        spec: Spec[Any],
        settings: Json | None = None,
        *,
        profile: Profile = "quick",
        data: Path | None = None,
        objects: Sequence[Object] | None = None,
    ) -> None:
        """`data` is a task's `--data`. `objects` are for a perceiver that needs its own kind."""
        __tracebackhide__ = True
        if not isinstance(spec, Spec) or spec.kind != self._kind:
            given = type(spec).__name__ if isinstance(spec, Spec) else repr(spec)
            raise UsageError(
                f"{self._kind.upper()}_CHECKS take a {self._kind.title()}Spec, not {given}."
            )
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            try:
                self._rule(
                    PluginUnderTest(spec, settings or {}, profile, data, objects, Path(folder))
                )
            except (Violation, ShowtellError) as error:
                rule = self.__name__.replace("_", " ")
                message = f"The {spec.kind} {spec.name} fails the check '{rule}'. {error}"
                raise AssertionError(message) from error.__cause__


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise Violation(otherwise)


def require_same(
    got: NDArray[Any], wanted: NDArray[Any], change: str, fix: str, tolerance: float = TOLERANCE
) -> None:
    """Equal but for rounding."""
    require(got.shape == wanted.shape, f"{change}: shape {got.shape}, not {wanted.shape}. {fix}")
    difference = np.abs(got - wanted).max(initial=0)
    require(
        difference <= tolerance * np.abs(wanted).max(initial=1),
        f"{change}, by up to {difference:.2g}. {fix}",
    )


def require_refusal(action: Callable[[], object], kind: type[Exception], otherwise: str) -> None:
    try:
        action()
    except kind:
        return
    except Exception as error:
        raise Violation(f"{otherwise} It raised {error!r}.") from error
    raise Violation(otherwise)


def deep_copy(value: Any) -> object:
    """A copy that `==` can compare, though it holds arrays or attrs classes that compare by id."""
    if attrs.has(type(value)):
        return deep_copy(attrs.asdict(value, recurse=False))
    if isinstance(value, np.ndarray):
        return value.dtype, value.shape, value.tobytes()
    if isinstance(value, Mapping):
        return {key: deep_copy(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return type(value), [deep_copy(part) for part in value]
    return value


def run_graph(model: Any, **inputs: NDArray[Any]) -> NDArray[Any]:
    """The first output of an ONNX model."""
    import onnxruntime

    session = onnxruntime.InferenceSession(
        model.SerializeToString(), providers=["CPUExecutionProvider"]
    )
    return np.asarray(session.run(None, inputs)[0])
