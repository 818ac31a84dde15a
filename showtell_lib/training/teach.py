"""From a source to a changed words file. Photos are perceived before the file is locked."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs

from core import Context, Memory, Registry, ShowtellError, UsageError
from core.errors import UnreadableObject
from core.types import Json
from showtell_lib.decisions.records import PHOTOS, Settings, read_families
from showtell_lib.features.extractor import FeatureExtractor, Seen, complaint, name_of
from showtell_lib.inference.snapshot import describe, looking_at, taught_settings, writing_to
from showtell_lib.results import Suspect, Taught
from showtell_lib.sources import Photo, Source
from showtell_lib.storage import history
from showtell_lib.training.labels import Ledger, merged, read_ledger
from showtell_lib.training.perceiver_selection import better_settings, first_settings
from showtell_lib.training.refit import check_revision, choose_learner, revise

SUSPECTS_SHOWN = 10


@attrs.frozen(kw_only=True)
class Wishes:
    """How the touched families are to be fitted. What is left out stays as it was."""

    learner: str | None = None
    settings: Json = attrs.field(factory=dict)
    strictness: float | None = None
    must_learn: bool = True
    """Whether it is an error if no word has the photos that it needs."""

    def __attrs_post_init__(self) -> None:
        if self.strictness is not None and not 0 <= self.strictness <= 1:
            raise UsageError(f"The strictness cannot be {self.strictness}. Choose from 0 to 1.")


@attrs.frozen
class _Looked:
    seen: dict[str, Seen]
    told: dict[str, dict[str, Any]]
    """By family, each photo's label."""
    skipped: list[str]


def teach(
    path: Path, source: Source, wishes: Wishes, extractor: FeatureExtractor, description: str
) -> Taught:
    with looking_at(path) as memory:
        stored = history.consistently(memory, taught_settings)
        # Most mistakes show in the labels alone, long before the photos have been perceived.
        history.consistently(memory, lambda m: _touched(m, source, _told_unseen(source), wishes))
        settings = stored or first_settings(extractor, [photo.image for photo in source.photos])
        looked = _look(source, settings, extractor)
        if stored is None:
            touched = _touched(memory, source, looked.told, wishes)
            if (better := better_settings(settings, touched, looked.seen, extractor)) != settings:
                settings, looked = better, _look(source, better, extractor, quietly=True)
            dim = len(next(iter(looked.seen.values())).features)
            settings = attrs.evolve(settings, dim=dim)

    with writing_to(path, description, create=True) as memory:
        if (current := taught_settings(memory)) is None:
            settings.write(memory)
        if current in (None, settings):
            touched = _touched(memory, source, looked.told, wishes)
            photos = {key: (name_of(s.photo), s.features) for key, s in looked.seen.items()}
            revise(memory, touched, photos, context_for(memory, settings, extractor, touched))
            taught = _report(memory, touched, looked, bool(memory.before))
    if current not in (None, settings):  # Another process taught the file first.
        return teach(path, source, wishes, extractor, description)
    for labels in touched.values():
        for shortcoming in labels.shortcomings():
            extractor.progress.warn(shortcoming)
    return taught


def context_for(
    memory: Memory, settings: Settings, extractor: FeatureExtractor, touched: Ledger
) -> Context:
    learners = Registry.installed().learners
    text = any(learners[labels.learner.name].needs_text for labels in touched.values())
    return extractor.context(settings, memory, text=text)


def _told_unseen(source: Source) -> dict[str, dict[str, Any]]:
    """The labels as they would be if every photo were readable, and new."""
    rows = list(enumerate(source.photos))
    return {
        name: {str(row): photo.labels[name] for row, photo in rows if name in photo.labels}
        for name in source.kinds
    }


def _touched(
    memory: Memory, source: Source, told: Mapping[str, Mapping[str, Any]], wishes: Wishes
) -> Ledger:
    touched = merged(read_ledger(memory), source.kinds, told)
    for name in source.kinds:
        old = touched[name]
        touched[name] = attrs.evolve(
            old,
            learner=choose_learner(wishes.learner, wishes.settings, old.learner),
            strictness=old.strictness if wishes.strictness is None else wishes.strictness,
        )
    if wishes.must_learn and not any(labels.words for labels in touched.values()):
        reasons = [reason for labels in touched.values() for reason in labels.shortcomings()]
        raise ShowtellError(
            " ".join(["Nothing was taught.", *(reasons[:3] or ["No word is named."])])
        )
    check_revision(memory, touched)
    return touched


def _look(
    source: Source, settings: Settings, extractor: FeatureExtractor, *, quietly: bool = False
) -> _Looked:
    looked = _Looked({}, {name: {} for name in source.kinds}, [])
    firsts: dict[tuple[str, str], Photo] = {}
    outcomes = extractor.look_at_all([photo.image for photo in source.photos], settings)
    for photo, seen in zip(source.photos, outcomes, strict=True):
        if isinstance(seen, UnreadableObject):
            looked.skipped.append(complaint(seen, photo.place))
            continue
        looked.seen.setdefault(seen.key, seen)
        for name, label in photo.labels.items():
            first = firsts.setdefault((name, seen.key), photo)
            if first is photo:
                looked.told[name][seen.key] = label
            elif first.labels[name].strip() != label.strip() and seen.key in looked.told[name]:
                del looked.told[name][seen.key]
                looked.skipped.append(_disagreement(name, (first, photo)))
    if source.photos and not looked.seen:
        raise ShowtellError(
            f"Nothing was taught, as no photo could be read. {looked.skipped[0]} Check the paths: "
            "in a sheet, they start from the sheet's folder."
        )
    for message in () if quietly else looked.skipped:
        extractor.progress.warn(message)
    return looked


def _disagreement(family: str, photos: Sequence[Photo]) -> str:
    sides = (
        f"{photo.labels[family].strip() or 'none'!r} ({photo.place or name_of(photo.image)})"
        for photo in photos
    )
    return (
        f"Skipped {family!r} for {name_of(photos[0].image)}: the same photo is labelled "
        f"{' and '.join(sides)}. Keep one."
    )


def _report(memory: Memory, touched: Ledger, looked: _Looked, changed: bool) -> Taught:
    def name(key: str) -> str:
        if key in looked.seen:
            return name_of(looked.seen[key].photo)
        return str(memory.shelf(PHOTOS)[key].manifest["name"])

    families = [family for family in read_families(memory).values() if family.name in touched]
    suspects = [
        Suspect(name(key), *rest)
        for family in families
        for key, *rest in family.quality["suspects"]
    ]
    words = {word for family in families for word in family.words}
    return Taught(
        changed=changed,
        words=[known for known in describe(memory) if known.word in words],
        suspects=sorted(suspects, key=lambda suspect: -suspect.probability)[:SUSPECTS_SHOWN],
        skipped=looked.skipped,
    )
