"""From a source to a changed words file. Photos are perceived before the file is locked."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial

import attrs
import numpy as np

from core import Entry, Floats, Memory, ShowtellError, UnreadableObject
from showtell.words.inference.estimate import estimate
from showtell.words.results import Quality, Suspect, Taught
from showtell.words.storage.listing import family_words
from showtell.words.storage.records import (
    SCENES,
    Example,
    read_examples,
    read_families,
    read_heads,
    unit_of,
    write_space,
)
from showtell.words.storage.scenes import read_detector
from showtell.words.storage.words_file import WordsFile, in_ram, taught_space
from showtell.words.training.draft import Draft, shortcomings
from showtell.words.training.inspection.labels import (
    as_states,
    check_space,
    normal_word,
)
from showtell.words.training.inspection.summaries import PatchReader, new_summaries
from showtell.words.training.labels import check_still_known
from showtell.words.training.library import keep_library, perceive_library
from showtell.words.training.objects.boxes import BoxReader, check_kind, retract, with_background
from showtell.words.training.options import TeachOptions
from showtell.words.training.perceiver_selection import better_space, default_space, finer_space
from showtell.words.training.refit import save
from showtell_lib.features.extractor import FeatureExtractor
from showtell_lib.features.percepts import skip_message
from showtell_lib.features.photos import PhotoRef, by_photo
from showtell_lib.features.space import FeatureSpace
from showtell_lib.sources import NONE, Photo, Source

SUSPECTS_SHOWN = 10


@attrs.frozen
class _Perceived:
    examples: dict[str, Example]
    """By id, each with the labels that the source gives it."""
    photos: dict[str, PhotoRef]
    """By hash."""
    skipped: list[str]
    scenes: dict[str, Entry] = attrs.field(factory=dict)


def teach(
    file: WordsFile,
    source: Source,
    options: TeachOptions,
    extractor: FeatureExtractor,
    description: str,
) -> Taught:
    given, features = source, [PhotoRef.of(photo.image).is_features for photo in source.photos]
    with file.reading(missing_ok=True) as memory:
        normal = normal_word(families := read_families(memory), options.normal)
        options = attrs.evolve(options, normal=normal)
        source = as_states(source, normal, families, extractor.progress.warn)
        if stored := taught_space(memory):
            check_space(normal, stored)
            check_kind(source, stored)
        source = with_background(source, stored, families)
        # Most mistakes show in the labels alone, long before the photos have been perceived.
        _draft(memory, source, _placeholders(source), options, lambda: True)
    if stored is None and features and all(features):
        extractor = extractor.for_features()
    space = stored or default_space(
        extractor, boxes=source.has_boxes, grid=bool(normal), features=any(features)
    )
    check_space(normal, space)
    check_kind(source, space)
    space = stored or finer_space(space, source, extractor)
    has_text = partial(extractor.embeds_text, space)
    perceived = _perceive(source, space, options, extractor)
    for message in perceived.skipped:
        extractor.progress.warn(message)
    if stored is None:
        draft = _draft(in_ram(), source, perceived.examples, options, has_text)
        if (better := better_space(space, draft, perceived.photos, extractor)) != space:
            space, perceived = better, _perceive(source, better, options, extractor)
        space = attrs.evolve(space, dim=len(next(iter(perceived.examples.values())).features))
    library = perceive_library(options.library, space, extractor)

    with file.editing(description, create=True) as memory:
        if (current := taught_space(memory)) is None:
            write_space(memory, current := space)
        if current == space:
            draft = _draft(memory, source, perceived.examples, options, has_text)
            draft.scenes = {
                key: scene
                for key, scene in perceived.scenes.items()
                if options.every_box or normal or memory.read(SCENES, key) is None
            }
            if normal:
                draft.scenes = new_summaries(memory, draft.scenes, whole=options.every_box)
                draft.outdated.update(draft.touched if draft.scenes else ())
            keep_library(draft, library)
            save(draft, space, extractor, in_full=options.in_full)
            taught = report(draft, bool(memory.before), perceived.photos, perceived.skipped)
    if current != space:  # Another process taught the file first.
        return teach(file, given, options, extractor, description)
    if draft.retracted:
        extractor.progress.note(f"These labels replace {draft.retracted:,} of the taught boxes.")
    for warning in draft.warnings():
        extractor.progress.warn(warning)
    return attrs.evolve(taught, estimate=estimate(source.sample, extractor.progress))


def report(
    draft: Draft, changed: bool, photos: Mapping[str, PhotoRef], skipped: Sequence[str] = ()
) -> Taught:
    """Of a saved draft. A suspect among `photos` is named as it was given."""
    heads = read_heads(draft.memory, draft.touched)
    doubted = [suspect for head in heads.values() for suspect in head.quality["suspects"]]
    doubted = sorted(doubted, key=lambda suspect: -suspect[-1])[:SUSPECTS_SHOWN]
    names = {
        key: (str(photos[one.hash]) if one.hash in photos else one.path or one.id[:12])
        + key.removeprefix(one.hash)
        for key, one in read_examples(draft.memory, [key for key, *_ in doubted]).items()
    }
    detector = read_detector(draft.memory)
    return Taught(
        changed=changed,
        words=[
            one for name, head in heads.items() for one in family_words(draft.family(name), head)
        ],
        suspects=[Suspect(names[key], *rest) for key, *rest in doubted],
        skipped=skipped,
        updated=any(
            family.updates
            for family in read_families(draft.memory).values()
            if family.name in heads
        ),
        unit=unit_of(draft.families).name,
        finding=Quality(**detector.quality) if detector and detector.quality else None,
    )


def _placeholders(source: Source) -> dict[str, Example]:
    """The examples as they would be if every photo were readable, and new."""
    none = np.empty(0, np.float32)
    rows = enumerate(source.photos)
    return {str(n): Example(hash=str(n), features=none, labels=photo.labels) for n, photo in rows}


def _draft(
    memory: Memory,
    source: Source,
    examples: Mapping[str, Example],
    options: TeachOptions,
    has_text: Callable[[], bool],
) -> Draft:
    draft = Draft(memory, objects=source.has_boxes, normal=options.normal or "")
    check_still_known(source, options.known, draft.stored)
    for name, kind in source.kinds.items():
        options.configure(draft, name, kind, has_text)
    for name in source.kinds:  # Of two new families with one spelling, the first keeps it.
        for word in {photo.labels.get(name) or NONE for photo in source.photos}:
            draft.spelled(name, word)
    tags = {name for name, family in draft.stored.items() if family.kind == "tag"}
    for key, example in examples.items():
        left_out = {}
        # A cell of tags lists all of a photo's tags, so it takes away those that it leaves out.
        if any(source.kinds[name] == "tag" for name in example.labels):
            had = old_example.labels if (old_example := draft.example(key)) else {}
            left_out = {name: NONE for name in had if name in tags and name not in source.kinds}
        labels = {**left_out, **example.labels}
        reviewed = frozenset(labels if source.reviewed else ())
        draft.label(attrs.evolve(example, reviewed=reviewed), labels)
    if source.has_boxes:
        draft.retracted = retract(draft, source, examples, whole=options.every_box)
    options.set_targets(draft)
    touched = [draft.family(name) for name in draft.touched]
    if (
        options.must_learn
        and (touched or not options.library)
        and not any(family.words for family in touched)
    ):
        reasons = [reason for family in touched for reason in shortcomings(family)]
        if draft.retracted:
            reasons = [
                f"These labels would replace {draft.retracted:,} taught boxes, leaving no word."
            ]
        raise ShowtellError(
            " ".join(["Nothing was taught.", *(reasons[:3] or ["No word is named."])])
        )
    draft.check()
    return draft


def _perceive(
    source: Source, space: FeatureSpace, options: TeachOptions, extractor: FeatureExtractor
) -> _Perceived:
    found = _Perceived({}, {}, [])
    firsts: dict[tuple[str, str], Photo] = {}
    for photo, ref, features in _each_row(source, space, options, extractor, found):
        found.photos.setdefault(ref.key, ref)
        path = os.path.abspath(ref.file) if ref.file else None  # noqa: PTH100
        example = Example(hash=ref.key, path=path, box=photo.box, features=features)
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


def _each_row(
    source: Source,
    space: FeatureSpace,
    options: TeachOptions,
    extractor: FeatureExtractor,
    found: _Perceived,
) -> Iterator[tuple[Photo, PhotoRef, Floats]]:
    """Each readable row with its features. The others, and the scenes, go into `found`."""
    groups = by_photo(source.photos)
    reader = (
        PatchReader(len(groups), options.normal)
        if options.normal
        else BoxReader(groups, whole=options.every_box)
    )
    for outcome, rows in zip(extractor.extract([*groups], space), groups.values(), strict=True):
        if isinstance(outcome, UnreadableObject):
            found.skipped.append(skip_message(outcome, rows[0].place))
        else:
            yield from ((row, outcome.photo, own) for row, own in reader.features(rows, outcome))
    found.scenes.update(reader.scenes)
    for warning in reader.warnings():
        extractor.progress.warn(warning)


def _disagreement(family: str, photos: Sequence[Photo]) -> str:
    sides = (
        f"{photo.labels[family].strip() or 'none'!r} ({photo.place or PhotoRef.of(photo.image)})"
        for photo in photos
    )
    return (
        f"Skipped {family!r} for {PhotoRef.of(photos[0].image)}: the same photo is labelled "
        f"{' and '.join(sides)}. Keep one."
    )
