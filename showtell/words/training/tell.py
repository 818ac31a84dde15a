"""Words from their names alone."""

import itertools
import re
from collections.abc import Mapping, Sequence

import attrs

from core import Registry, UsageError
from showtell.words.results import Taught
from showtell.words.storage.records import Family, write_space
from showtell.words.storage.words_file import WordsFile, taught_space
from showtell.words.training.draft import DEFAULT_LEARNER, Draft
from showtell.words.training.labels import UNNAMED_FAMILY
from showtell.words.training.library import keep_library, perceive_library
from showtell.words.training.options import TeachOptions
from showtell.words.training.perceiver_selection import default_space
from showtell.words.training.refit import save
from showtell.words.training.teach import report
from showtell_lib.features.extractor import FeatureExtractor
from showtell_lib.features.photos import PhotoRef
from showtell_lib.sources import Kind, as_word
from showtell_lib.sources.labels import SAYS_NONE

_DESCRIBED = re.compile(r"([^:]*(?::\S+?)??):(\s.*|\S+\s.*|)", re.DOTALL)
"""A colon inside one word, as in 16:9 or fruit:orange, begins no description."""


def tell(
    file: WordsFile,
    said: Sequence[str],
    family: str | None,
    noun: str | None,
    library: Sequence[PhotoRef] | None,
    extractor: FeatureExtractor,
) -> Taught:
    told = _descriptions(said)
    family = None if family is None else as_word(family, "The family's name")
    noun = None if noun is None else as_word(noun, "The noun")
    with file.reading(missing_ok=True) as memory:
        stored = taught_space(memory)
    space = stored or default_space(extractor)
    instead = "Show it photos with `teach`, or start a file with the perceiver siglip."
    space = attrs.evolve(space, dim=extractor.embed_text(["a photo"], space, instead).shape[1])
    unlabelled = perceive_library(library, space, extractor)

    with file.editing(f"tell {', '.join(told)}", create=True) as memory:
        if (current := taught_space(memory)) is None:
            write_space(memory, current := space)
        if current == space:
            _add(draft := Draft(memory, objects=space.objects), told, family, noun)
            keep_library(draft, unlabelled)
            save(draft, space, extractor)
            taught = report(draft, bool(memory.before), {})
    if current != space:  # Another process taught the file first.
        return tell(file, said, family, noun, library, extractor)
    for warning in draft.warnings():
        extractor.progress.warn(warning)
    return taught


def _descriptions(said: Sequence[str]) -> dict[str, str | None]:
    """By word. None leaves an earlier description as it is."""
    if not said:
        raise UsageError("Name at least one word.")
    told: dict[str, str | None] = {}
    for text in said:
        described = _DESCRIBED.fullmatch(text)
        word = as_word(described[1] if described else text, f"The word in {text!r:.60}")
        if len(said) > 1:  # As a list is typed: daisy, rose, tulip.
            word = as_word(word.removesuffix(","), f"The word in {text!r:.60}")
        if not described and re.search(r",\D", word):
            raise UsageError(
                f"{word!r} looks like a list. Give each word by itself, parted by spaces. If it "
                "is one word, put a colon after it."
            )
        if word in SAYS_NONE:
            raise UsageError(f"{word!r} is the label of a photo with none of the words. Rename it.")
        told[word] = " ".join(described[2].split()) if described else told.get(word)
    return told


def _add(draft: Draft, told: Mapping[str, str | None], name: str | None, noun: str | None) -> None:
    name = name or _family_for(list(told), noun, draft.stored)
    old = draft.stored.get(name)
    kind: Kind = old.kind if old else "yes/no" if list(told) == [name] else "choice"
    if kind != "choice" and list(told) != [name]:
        raise UsageError(f"{name!r} is a word that stands alone. Name another family.")
    spec = Registry.installed().learners[(old.learner if old else DEFAULT_LEARNER).name]
    if not (spec.reads_text or spec.with_text):
        raise UsageError(
            f"{name!r} is learned by {spec.name}, which does not read names. Change that first, "
            f"with `teach --family {name} --learner {DEFAULT_LEARNER.name}`."
        )
    TeachOptions(learner=spec.with_text).configure(draft, name, kind, lambda: True)
    family = draft.family(name)
    descriptions = dict(family.descriptions)
    for word, description in told.items():
        word = draft.spelled(name, word)
        descriptions[word] = descriptions.get(word, "") if description is None else description
    draft.touch(name, kind, descriptions=descriptions, noun=noun or family.noun, reads_text=True)


def _family_for(words: Sequence[str], noun: str | None, families: Mapping[str, Family]) -> str:
    """The family that has half of the words or their noun, or else a new one."""
    for name, family in families.items():
        known = [word for word in words if family.stored(word) in family.named]
        if noun in (name, family.noun) or (
            2 * len(known) >= len(words)
            and not (noun and family.noun)
            and (family.kind == "choice" or len(words) == 1)
        ):
            return name
    if noun:
        return noun
    choices = [name for name, family in families.items() if family.kind == "choice"]
    if len(words) > 1:
        names = (f"{UNNAMED_FAMILY} {number}" for number in itertools.count(2))
        return next(n for n in itertools.chain([UNNAMED_FAMILY], names) if n not in families)
    if len(choices) > 1:
        raise UsageError(
            f"Say which family {words[0]!r} is of, with --family: {', '.join(choices)}, or its own "
            "name if it stands alone."
        )
    return choices[0] if choices else words[0]
