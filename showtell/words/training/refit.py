"""Saving a draft, and fitting again the families that it changes."""

from collections.abc import Sequence
from functools import cache

import attrs

from core import Context, Entry, Memory, Registry, UsageError
from core.settings import Choice
from showtell.words.decisions import FamilyHead
from showtell.words.storage.records import (
    DECISIONS,
    DEFINITIONS,
    EXAMPLES,
    FAMILIES,
    LIBRARY,
    SCENES,
    SHARED_STATE,
    Defined,
    Example,
    Family,
    read_examples,
    write_space,
    write_statistics,
)
from showtell.words.storage.words_file import WordsFile, in_ram
from showtell.words.training.draft import Draft
from showtell.words.training.fit import cross_validate, fit_family, learn
from showtell.words.training.inspection.fitting import (
    cross_validate_normal,
    fit_normal,
    keep_summaries,
)
from showtell.words.training.objects.detector_fitting import refit_detector
from showtell.words.training.objects.lone_words import background, is_lone, lone_head
from showtell.words.training.quality import OutOfFold
from showtell.words.training.rare_words import without_new_kinds
from showtell.words.training.update import plan_update, update_words
from showtell_lib.features.extractor import FeatureExtractor
from showtell_lib.features.space import FeatureSpace


def save(
    draft: Draft, space: FeatureSpace, extractor: FeatureExtractor, *, in_full: bool = False
) -> None:
    """Unless `in_full`, a large family in which only a few labels changed is just updated."""
    draft.check()
    memory, families = draft.memory, draft.families
    updates = (
        {} if in_full or space.grid else {name: plan_update(draft, name) for name in draft.changed}
    )
    for key, example in sorted(draft.examples.items()):
        _put(memory, EXAMPLES, key, example if example.labels else None)
    for word in {*memory.names(DEFINITIONS), *draft.definitions}:
        _put(memory, DEFINITIONS, word, draft.definitions.get(word))
    if draft.changed:  # An older release would misread what is fitted now, so the format is raised.
        write_space(memory, space)
    memory.shelf(SCENES).update(draft.scenes)
    examples = cache(lambda: list(read_examples(memory).values()))
    for name in draft.changed:
        family, head = families.get(name), None
        if update := updates.get(name):
            family, head = update.family, update.head
        elif family:
            family = attrs.evolve(family, updates=0)
            families[name] = family = without_new_kinds(family, examples() if family.rare else ())
        _put(memory, FAMILIES, name, family)
        if space.grid and (family or not families):  # Otherwise it has only been renamed.
            keep_summaries(memory, family, examples())
        if not (family and family.words):
            write_statistics(memory, name, {}, only=True)
        elif family.normal:
            head = fit_normal(family, examples(), context_for(family, space, extractor, memory))
        elif not (update and update_words(update, extractor.context(space, memory))):
            context = context_for(family, space, extractor, memory)
            taught = examples()
            if is_lone(family):
                head, taught = lone_head(family), [*taught, *background(memory, family)]
            head = head or fit_family(family, taught, context)
            _relearn(family, list(families.values()), taught, context)
        _put(memory, DECISIONS, name, head)
    for word in set(memory.words) - {word for one in families.values() for word in one.words}:
        del memory.words[word]
    if draft.changed or draft.examples or draft.scenes:
        refit_detector(memory, families, space, extractor)


def out_of_fold(
    family: Family,
    examples: Sequence[Example],
    space: FeatureSpace,
    extractor: FeatureExtractor,
    file: WordsFile,
) -> OutOfFold:
    context = context_for(family, space, extractor, in_ram())
    with file.reading() as memory:
        needed = SCENES if family.normal else LIBRARY
        context.memory.shelf(needed).update(memory.shelf(needed))
    if family.normal:
        return cross_validate_normal(family, examples, context)[0]
    return cross_validate(family, examples, context).of(family)


def context_for(
    family: Family, space: FeatureSpace, extractor: FeatureExtractor, memory: Memory
) -> Context:
    text = family.reads_text or Registry.installed().learners[family.learner.name].needs_text
    return extractor.context(space, memory, text=text)


def _put(
    memory: Memory,
    namespace: str,
    name: str,
    record: Example | Defined | Family | FamilyHead | None,
) -> None:
    if record is None:
        memory.remove(namespace, name)
    else:
        memory.write(namespace, name, record.to_entry())


def _relearn(
    family: Family, families: Sequence[Family], examples: Sequence[Example], context: Context
) -> None:
    memory, learner = context.memory, family.learner
    fresh, statistics = learn([family], examples, context)
    if shared := [namespace for namespace in fresh.namespaces() if namespace != "words"]:
        # A file has room for one such state, so the words that rest on it are learned together.
        owner = memory.read(SHARED_STATE, "owner")
        previous = Choice(**owner.manifest["learner"]) if owner else learner
        if previous != learner and any(other.learner == previous for other in families):
            raise UsageError(
                f"{learner.name} and this file's {previous.name} each keep a state that all "
                "their words share. Use the same learner and settings, or another words file."
            )
        if len(alike := [one for one in families if one.learner == learner and one.words]) > 1:
            fresh, statistics = learn(alike, examples, context)
        for namespace in {*shared, *(owner.manifest["shelves"] if owner else ())}:
            memory.shelf(namespace).clear()
        manifest = {"learner": attrs.asdict(learner), "shelves": shared}
        memory.write(SHARED_STATE, "owner", Entry(manifest))
    for namespace in fresh.namespaces():
        memory.shelf(namespace).update(fresh.shelf(namespace))
    write_statistics(memory, family.name, statistics, only=True)
