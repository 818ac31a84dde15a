"""From a source to a changed words file. Photos are perceived before the file is locked."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs
import numpy as np

from core import Memory, Registry, ShowtellError, UnreadableObject, UsageError
from core.settings import Choice, unstructure
from core.types import Json
from showtell_lib.features.extractor import FeatureExtractor
from showtell_lib.features.inputs import name_of, skip_message
from showtell_lib.features.space import FeatureSpace
from showtell_lib.results import Suspect, Taught
from showtell_lib.sources import NONE, Photo, Source
from showtell_lib.storage.listing import known_words
from showtell_lib.storage.records import Example, read_examples, read_heads, write_space
from showtell_lib.storage.words_file import WordsFile, in_ram, taught_space
from showtell_lib.training.draft import Draft, shortcomings
from showtell_lib.training.perceiver_selection import better_space, first_space
from showtell_lib.training.refit import save

SUSPECTS_SHOWN = 10


@attrs.frozen(kw_only=True)
class TeachOptions:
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
class _Perceived:
    examples: dict[str, Example]
    """By id, each with the labels that the source gives it."""
    photos: dict[str, Any]
    """As they were given, by hash."""
    skipped: list[str]


def teach(
    file: WordsFile,
    source: Source,
    options: TeachOptions,
    extractor: FeatureExtractor,
    description: str,
) -> Taught:
    with file.reading(missing_ok=True) as memory:
        stored = taught_space(memory)
        # Most mistakes show in the labels alone, long before the photos have been perceived.
        _draft(memory, source, _placeholders(source), options)
    space = stored or first_space(extractor, [photo.image for photo in source.photos])
    perceived = _perceive(source, space, extractor)
    for message in perceived.skipped:
        extractor.progress.warn(message)
    if stored is None:
        draft = _draft(in_ram(), source, perceived.examples, options)
        if (better := better_space(space, draft, perceived.photos, extractor)) != space:
            space, perceived = better, _perceive(source, better, extractor)
        space = attrs.evolve(space, dim=len(next(iter(perceived.examples.values())).features))

    with file.editing(description, create=True) as memory:
        if (current := taught_space(memory)) is None:
            write_space(memory, current := space)
        if current == space:
            save(draft := _draft(memory, source, perceived.examples, options), space, extractor)
            taught = report(draft, bool(memory.before), perceived.photos, perceived.skipped)
    if current != space:  # Another process taught the file first.
        return teach(file, source, options, extractor, description)
    for name in draft.touched:
        for shortcoming in shortcomings(draft.family(name)):
            extractor.progress.warn(shortcoming)
    return taught


def report(
    draft: Draft, changed: bool, photos: Mapping[str, Any], skipped: Sequence[str] = ()
) -> Taught:
    """Of a saved draft. A suspect among `photos` is named as it was given."""
    heads = [head for name, head in read_heads(draft.memory).items() if name in draft.touched]
    doubted = [suspect for head in heads for suspect in head.quality["suspects"]]
    doubted = sorted(doubted, key=lambda suspect: -suspect[-1])[:SUSPECTS_SHOWN]
    names = {
        key: name_of(photos[one.hash]) if one.hash in photos else one.path or one.id[:12]
        for key, one in read_examples(draft.memory, [key for key, *_ in doubted]).items()
    }
    words = {word for head in heads for word in head.words}
    return Taught(
        changed=changed,
        words=[known for known in known_words(draft.memory) if known.word in words],
        suspects=[Suspect(names[key], *rest) for key, *rest in doubted],
        skipped=skipped,
    )


def _placeholders(source: Source) -> dict[str, Example]:
    """The examples as they would be if every photo were readable, and new."""
    none = np.empty(0, np.float32)
    rows = enumerate(source.photos)
    return {str(n): Example(hash=str(n), features=none, labels=photo.labels) for n, photo in rows}


def _draft(
    memory: Memory, source: Source, examples: Mapping[str, Example], options: TeachOptions
) -> Draft:
    draft = Draft(memory)
    for name, kind in source.kinds.items():
        old = draft.touch(name, kind)
        strictness = old.strictness if options.strictness is None else options.strictness
        draft.touch(name, kind, learner=_learner(options, old.learner), strictness=strictness)
    tags = {name for name, family in draft.stored.items() if family.kind == "tag"}
    for key, example in examples.items():
        left_out = {}
        # A cell of tags lists all of a photo's tags, so it takes away those that it leaves out.
        if any(source.kinds[name] == "tag" for name in example.labels):
            had = old_example.labels if (old_example := draft.example(key)) else {}
            left_out = {name: NONE for name in had if name in tags and name not in source.kinds}
        draft.label(example, {**left_out, **example.labels})
    touched = [draft.family(name) for name in draft.touched]
    if options.must_learn and not any(family.words for family in touched):
        reasons = [reason for family in touched for reason in shortcomings(family)]
        raise ShowtellError(
            " ".join(["Nothing was taught.", *(reasons[:3] or ["No word is named."])])
        )
    draft.check()
    return draft


def _learner(options: TeachOptions, current: Choice) -> Choice:
    """The learner with all of its settings, so that a later release's defaults change nothing."""
    learners = Registry.installed().learners
    spec = learners.requested(options.learner) if options.learner else learners[current.name]
    fits = "examples" in spec.takes and "score" in spec.answers and "image" in spec.modalities
    if not fits or spec.wraps:
        raise UsageError(f"{spec.name} does not learn words from photos. Choose lda or ridge.")
    kept = current.settings if spec.name == current.name else {}
    return Choice(spec.name, unstructure(spec.create({**kept, **options.settings}).settings))


def _perceive(source: Source, space: FeatureSpace, extractor: FeatureExtractor) -> _Perceived:
    found = _Perceived({}, {}, [])
    firsts: dict[tuple[str, str], Photo] = {}
    outcomes = extractor.extract([photo.image for photo in source.photos], space)
    for photo, outcome in zip(source.photos, outcomes, strict=True):
        if isinstance(outcome, UnreadableObject):
            found.skipped.append(skip_message(outcome, photo.place))
            continue
        found.photos.setdefault(outcome.key, photo.image)
        example = Example(hash=outcome.key, path=_path(photo.image), features=outcome.features)
        example = found.examples.get(example.id, example)
        labels = dict(example.labels)
        for name, label in photo.labels.items():
            first = firsts.setdefault((name, example.id), photo)
            if first is photo:
                labels[name] = label
            elif name in labels and first.labels[name].strip() != label.strip():
                del labels[name]
                found.skipped.append(_disagreement(name, (first, photo)))
        found.examples[example.id] = attrs.evolve(example, labels=labels)
    if source.photos and not found.examples:
        raise ShowtellError(
            f"Nothing was taught, as no photo could be read. {found.skipped[0]} Check the paths: "
            "in a sheet, they start from the sheet's folder."
        )
    return found


def _path(photo: Any) -> str | None:
    path = photo if isinstance(photo, Path) else getattr(photo, "filename", None)
    return os.path.abspath(os.fsdecode(path)) if path else None  # noqa: PTH100


def _disagreement(family: str, photos: Sequence[Photo]) -> str:
    sides = (
        f"{photo.labels[family].strip() or 'none'!r} ({photo.place or name_of(photo.image)})"
        for photo in photos
    )
    return (
        f"Skipped {family!r} for {name_of(photos[0].image)}: the same photo is labelled "
        f"{' and '.join(sides)}. Keep one."
    )
