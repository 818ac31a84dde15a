"""How families are to be fitted: their learner, their gate's strictness and their thresholds."""

from collections.abc import Callable, Mapping, Sequence

import attrs

from core import Registry, UsageError, unknown_name
from core.settings import Choice, unstructure
from core.types import Json
from showtell.words.decisions.thresholds import Target
from showtell.words.storage.records import Family
from showtell.words.training.draft import DEFAULT_LEARNER, Draft
from showtell_lib.features.photos import PhotoRef
from showtell_lib.sources import Kind, tidy


@attrs.frozen(kw_only=True)
class TeachOptions:
    """For the touched families. What is left out stays as it was."""

    learner: str | None = None
    settings: Json = attrs.field(factory=dict)
    strictness: float | None = None
    normal: str | None = None
    false_alarms: float | None = None
    targets: Mapping[str, Target | None] = attrs.field(factory=dict)
    """By word. None takes its threshold away."""
    library: Sequence[PhotoRef] | None = None
    """Unlabelled photos to learn from too."""
    must_learn: bool = True
    """Whether it is an error if no word has the photos that it needs."""
    every_box: bool = True
    """Whether the source means to give all of a photo's boxes, and not one more."""
    in_full: bool = True
    """Whether to fit from every photo, even where an update would do."""
    known: Mapping[str, Family] = attrs.field(factory=dict)
    """The families that the file had when the labels were read."""

    def __attrs_post_init__(self) -> None:
        if self.strictness is not None and not 0 <= self.strictness <= 1:
            raise UsageError(f"The strictness cannot be {self.strictness}. Choose from 0 to 1.")
        if self.false_alarms is not None and not 0 < self.false_alarms <= 0.5:
            raise UsageError(
                f"The share of false alarms cannot be {self.false_alarms:g}. Choose one above 0 "
                "and up to 0.5, such as 0.05."
            )

    def configure(self, draft: Draft, name: str, kind: Kind, has_text: Callable[[], bool]) -> None:
        """Add or change a family. `has_text` asks the perceiver, which may be slow."""
        old = draft.touch(name, kind)
        if self.strictness and not old.unit.gated:
            raise _not_for_objects("strictness")
        if self.strictness and old.normal:
            raise UsageError("Beside a normal word no photo is unfamiliar. Set --false-alarms.")
        if self.false_alarms and not old.normal:
            raise UsageError("--false-alarms is for a normal word. Use --recall, or give --normal.")
        draft.touch(name, kind, false_alarms=self.false_alarms or old.false_alarms)
        learner = self._learner(old.learner, one_class=bool(old.normal))
        strictness = old.strictness if self.strictness is None else self.strictness
        updates = 0 if self.in_full else old.updates
        draft.touch(name, kind, learner=learner, strictness=strictness, updates=updates)
        if name not in draft.stored or learner.name != old.learner.name:
            reads_text = Registry.installed().learners[learner.name].reads_text and has_text()
            if old.descriptions and not reads_text:
                raise UsageError(
                    f"{learner.name} does not learn from names, and {name!r} has told words. "
                    "Keep its learner, or teach the photos in another file."
                )
            draft.touch(name, kind, reads_text=reads_text)

    def set_targets(self, draft: Draft) -> None:
        homes = {word: name for name, one in draft.families.items() for word in one.named}
        for word, target in self.targets.items():
            if word not in homes:
                raise unknown_name("taught word", word, homes)
            family = draft.family(homes[word])
            if target and not family.unit.gated:
                raise _not_for_objects(target.measure)
            if target and word == family.normal:
                raise UsageError(f"The threshold of {word!r} is set by --false-alarms. Use that.")
            targets = {w: one for w, one in {**family.targets, word: target}.items() if one}
            draft.touch(family.name, family.kind, targets=targets)

    def _learner(self, current: Choice, *, one_class: bool) -> Choice:
        """With all of its settings, so that a later release's defaults change nothing."""
        learners = Registry.installed().learners
        spec = learners.requested(self.learner) if self.learner else learners[current.name]
        fits = "examples" in spec.takes and "score" in spec.answers and "image" in spec.modalities
        if not fits or spec.wraps:
            raise UsageError(
                f"{spec.name} does not learn words from photos. Choose {DEFAULT_LEARNER.name}, or "
                "another learner of examples."
            )
        if one_class and not spec.one_class:
            raise UsageError(f"{spec.name} cannot learn from good photos alone. Leave it out.")
        kept = current.settings if spec.name == current.name else {}
        return Choice(spec.name, unstructure(spec.create({**kept, **self.settings}).settings))


def _not_for_objects(setting: str) -> UsageError:
    return UsageError(
        f"A {setting} cannot be set for words of objects, as one detector finds them all. To find "
        "more or fewer, give `detect` a --threshold."
    )


def targets_of(**measures: Mapping[str, float | None] | None) -> dict[str, Target | None]:
    """From `recall={word: 0.9}` and the like."""
    targets: dict[str, Target | None] = {}
    for measure, values in measures.items():
        for word, value in (values or {}).items():
            if tidy(word) in targets:
                raise UsageError(f"A word has one threshold, and {word!r} is given two. Keep one.")
            if value is not None and not 0 < value <= 1:
                raise UsageError(
                    f"The {measure} of {word!r} cannot be {value:g}. Choose a share above 0 and up "
                    "to 1, such as 0.95."
                )
            targets[tidy(word)] = None if value is None else Target(measure, float(value))  # type: ignore[arg-type]
    return targets
