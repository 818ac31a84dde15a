"""What one family decides: whether it applies to a photo, and which of its words."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import attrs
import numpy as np

from core import Entry
from core.types import Json
from showtell.words.decisions.calibration import IMPOSSIBLE, Calibration
from showtell.words.decisions.gate import Gate
from showtell.words.decisions.operators import Arithmetic, Value, hardmax
from showtell.words.decisions.thresholds import decide


class Verdict(NamedTuple):
    """What one family says of some photos."""

    applies: Value
    """[n, 1] of 0 or 1."""
    ungated: Value
    """[n, words + 1] probabilities, the last for none of the words."""
    chances: Value
    """The same, but all 0 where the family does not apply."""
    chosen: Value
    """The same, with 1 for the answer and 0 for the rest."""
    best: Value
    """The same, with 1 for the likeliest word, whether or not it is the answer."""

    @classmethod
    def absent(cls, rows: int, words: Sequence[str]) -> "Verdict":
        """Of a family that applies to none of the photos."""
        return cls(np.zeros((rows, 1)), *[np.zeros((rows, len(words) + 1))] * 4)


@attrs.frozen(eq=False, kw_only=True)
class FamilyHead:
    """All that is fitted for a family, but for the learner's own words."""

    words: tuple[str, ...]
    calibration: Calibration
    gate: Gate
    quality: Json = attrs.field(factory=dict)
    thresholds: Mapping[str, float] = attrs.field(factory=dict)
    recalled: Sequence[str] = ()
    """The words that were promised a recall. The gate may not take them away."""
    otherwise: str = ""
    """The word for a photo whose likeliest one falls short of its threshold."""

    def verdict(self, do: Arithmetic, raw: Value, start: int, applies: Value) -> Verdict:
        """From the family's raw scores, which begin at the column `start`."""
        columns = list(range(start, start + len(self.words)))
        logits = self.calibration.logits(do, raw, columns)
        chances = do.op("Softmax", logits, axis=1)
        chosen = decide(do, chances, self.words, self.thresholds)
        if self.otherwise:
            own = np.array([word == self.otherwise for word in (*self.words, None)], np.float32)
            left = do.op("Sub", np.ones(1, np.float32), do.op("ReduceMax", chosen, np.array([1])))
            chosen = do.op("Add", chosen, do.op("Mul", left, own))
        if self.recalled:
            promised = np.array([word in self.recalled for word in (*self.words, None)], np.float32)
            applies = do.op("Max", applies, do.op("MatMul", chosen, promised[:, None]))
        # From the logits, as the words' probabilities may all round to 0 beside that of none.
        only_words = np.array([*[0] * len(columns), IMPOSSIBLE], np.float32)
        best = hardmax(do, do.op("Add", logits, only_words), len(only_words))
        return Verdict(
            applies, chances, do.op("Mul", chances, applies), do.op("Mul", chosen, applies), best
        )

    def to_entry(self) -> Entry:
        manifest = {"words": self.words, "gate": self.gate.manifest(), "quality": self.quality}
        manifest |= {"thresholds": dict(self.thresholds), "recalled": list(self.recalled)}
        manifest |= {"otherwise": self.otherwise} if self.otherwise else {}
        return Entry(
            manifest, {**attrs.asdict(self.calibration, recurse=False), **self.gate.arrays}
        )

    @classmethod
    def from_entry(cls, entry: Entry) -> Self:
        arrays = dict(entry.arrays)
        calibration = Calibration(arrays.pop("scales"), arrays.pop("biases"))
        return cls(
            words=tuple(entry.manifest["words"]),
            calibration=calibration,
            gate=Gate(**entry.manifest["gate"], arrays=arrays),
            quality=entry.manifest["quality"],
            thresholds=entry.manifest.get("thresholds", {}),
            recalled=entry.manifest.get("recalled", ()),
            otherwise=entry.manifest.get("otherwise", ""),
        )
