"""Comparing a model's answers with the live ones."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

import numpy as np

from core import Floats, ShowtellError
from core.types import Flags
from exports.loader import ModelError, Outputs

TOLERANCE = 1e-4
"""For raw scores and features, as a share of the largest of them, or of 1 if that is more."""
PROBABILITY_TOLERANCE = 1e-3
"""Calibration can multiply a raw score's rounding error many times."""

NUDGES = 16
NUDGE = 1e-4


def largest_difference(
    given: Outputs, live: Outputs, what: str, settled: Flags | None = None, tolerance: float = 0
) -> float:
    """The largest difference in the `settled` rows. One beyond rounding is an error."""
    largest = 0.0
    tolerance = tolerance or (PROBABILITY_TOLERANCE if "present" in live else TOLERANCE)
    rows = slice(None) if settled is None else settled
    for name, wanted in live.items():
        if given[name].shape != wanted.shape:
            shapes = f"{list(given[name].shape)}, not {list(wanted.shape)}"
            raise mismatch(what, f"its {name} have shape {shapes}")
        got, wanted = given[name][rows], wanted[rows]
        if wanted.dtype == bool:
            if (got != wanted).any():
                raise mismatch(what, f"`{name}` differs in {(got != wanted).sum()} places")
            continue
        difference = float(np.abs(got - wanted).max(initial=0))
        if not difference <= tolerance * np.abs(wanted).max(initial=1):  # NaN fails too.
            raise mismatch(what, f"its {name} differ by up to {difference:.2g}")
        largest = max(largest, difference)
    return largest


def settled_rows(answer: Callable[[Floats], Outputs], features: Floats, live: Outputs) -> Flags:
    """The rows whose decisions survive a nudge. Of the others, rounding may decide either way."""
    settled = np.ones(len(features), bool)
    if decisions := [name for name, values in live.items() if values.dtype == bool]:
        noise = np.random.default_rng(0).standard_normal((NUDGES, *features.shape), np.float32)
        nudged = answer((features * (1 + NUDGE * noise)).reshape(-1, features.shape[1]))
        for name in decisions:
            same = nudged[name].reshape(NUDGES, len(features), -1) == live[name].reshape(
                len(features), -1
            )
            settled &= same.all(axis=(0, 2))
    return settled


def joined(parts: Iterable[Outputs]) -> Outputs:
    batches = list(parts)
    return {name: np.concatenate([batch[name] for batch in batches]) for name in batches[0]}


@contextmanager
def blaming(what: str) -> Iterator[None]:
    """Report a model that onnxruntime refuses as one that does not match `what`."""
    try:
        yield
    except ModelError as error:
        cause = str(error.__cause__ or error).strip().partition("\n")[0]
        raise mismatch(what, f"onnxruntime cannot run it ({cause[-200:]})") from error


def mismatch(what: str, how: str) -> ShowtellError:
    return ShowtellError(
        f"The model was not written, because it does not match {what}: {how}. This is a fault in "
        "that plugin's `to_onnx`: report it to its author."
    )
