"""Changes that perceive nothing: defining, renaming and forgetting words, and removing labels."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import attrs

from core import Progress, ShowtellError, UsageError, unknown_name
from core.hashing import content_key
from showtell.words.storage.records import (
    EXAMPLES,
    PHOTO,
    UNUSUAL,
    Defined,
    Example,
    Family,
    read_examples,
    read_head,
    unit_of,
)
from showtell.words.storage.words_file import no_words
from showtell.words.training.draft import Draft
from showtell_lib.definitions import Expression, Is, Lexicon, parse_definition, substituted
from showtell_lib.sources import NONE, as_word, tidy
from showtell_lib.sources.labels import SAYS_NONE
from showtell_lib.sources.photo_files.walking import split_span


def define(draft: Draft, sentence: str, progress: Progress) -> str:
    """Add or replace a defined word, and return it."""
    if not (head := read_head(draft.memory)).words:
        raise no_words(draft.memory.path)
    definition = parse_definition(sentence, head.lexicon_for(draft.memory.path))
    word = as_word(definition.word, "The word to be defined")
    if any(word in family.named for family in draft.families.values()):
        raise ShowtellError(
            f"{word!r} is a taught word, so it cannot be defined. Choose another name, or "
            "forget it first."
        )
    head.check({word: definition.expression})
    if definition.ignored:
        progress.note(f"Passed over as general: {', '.join(definition.ignored)}.")
    order = max((defined.order for defined in draft.definitions.values()), default=0) + 1
    if old := draft.definitions.get(word):
        order = old.order
        if old.expression != definition.expression:
            progress.note(f"Until now, {word} = {old.expression}")
    draft.definitions[word] = Defined(
        order=order, sentence=sentence.strip(), expression=definition.expression
    )
    return word


def forget(draft: Draft, names: Sequence[str], progress: Progress) -> list[str]:
    """Forget words, or whole families, and return the words."""
    families = draft.families
    known = [*draft.definitions, *(word for one in families.values() for word in one.named)]
    words: list[str] = []
    for name in map(tidy, names):
        if name not in known and name not in families:
            raise unknown_name("word", name, known)
        if name == UNUSUAL and any(f.normal and name not in f.counts for f in families.values()):
            raise UsageError(f"{name!r} is the word for any departure, so it cannot be forgotten.")
        words += [name] if name in known else families[name].named
    lexicon = Lexicon(definitions={w: one.expression for w, one in draft.definitions.items()})
    for word in words:
        if resting := [other for other in lexicon.dependents(word) if other not in words]:
            raise ShowtellError(
                f"Cannot forget {word!r}, as these are defined on it: "
                f"{', '.join(map(repr, resting))}. Name them too, or redefine them first."
            )
        draft.definitions.pop(word, None)

    touched = {name: old for name, old in families.items() if set(old.named) & set(words)}
    examples = read_examples(draft.memory).values() if touched else ()
    for name, old in touched.items():
        whole = set(old.named) <= set(words)
        own = [one for one in examples if name in one.labels]
        gone = [one for one in own if whole or one.labels[name] in words]
        for example in gone:
            draft.label(example, {name: None})
        told = {word: text for word, text in old.descriptions.items() if word not in words}
        draft.touch(name, old.kind, descriptions=told)
        left = set() if old.normal else set(old.words) - set(words)
        if left and not draft.family(name).words:
            for example in gone:
                draft.label(example, {name: NONE})
            progress.note(f"The photos stay as counter-examples of {left.pop()!r}.")
    return list(dict.fromkeys(words))


def rename(draft: Draft, old: str, new: str) -> str:
    """Rename a word or a family, and return the new name. A word may be merged into its sibling."""
    old, new, families = tidy(old), as_word(new, "The new name"), draft.families
    homes = {word: family for family in families.values() for word in family.named}
    if new in SAYS_NONE:
        raise UsageError(f"{new!r} is the label of a photo with none of the words. Choose another.")
    if old not in {*homes, *families, *draft.definitions}:
        raise unknown_name("word", old, [*homes, *draft.definitions])
    if old == new:
        return new
    if old in homes and homes[old].kind == "choice":
        if (family := homes[old]).normal and (
            old == UNUSUAL or (old == family.normal and new == UNUSUAL)
        ):
            raise UsageError(
                f"{UNUSUAL!r} is the word for a departure of no taught kind, and stays so."
            )
        draft.release(old)
        spellings = {old: draft.spelled(family.name, new)}
        _move(draft, family, family.name, spellings)
    elif new in {*homes, *families, *draft.definitions}:
        raise UsageError(
            f"{new!r} is taken, and only words of one family can be merged. Choose another name."
        )
    elif old in draft.definitions:
        spellings = {old: new}
        draft.definitions[new] = draft.definitions.pop(old)
    else:
        family = families[old]
        draft.touch(new, family.kind)
        draft.release(*family.named)
        spellings = {
            word: draft.spelled(new, family.plain(word)) if family.kind == "choice" else new
            for word in family.named
        }
        _move(draft, family, new, spellings)

    def respelled(atom: Any) -> Expression:
        return Is(spellings.get(atom.word, atom.word))

    for word, defined in draft.definitions.items():
        expression = substituted(defined.expression, respelled)
        if expression != defined.expression or word == new:
            sentence = f"{word} = {expression}"
            draft.definitions[word] = attrs.evolve(
                defined, expression=expression, sentence=sentence
            )
    return spellings.get(old, new)


def _move(draft: Draft, family: Family, name: str, spellings: Mapping[str, str]) -> None:
    """Put a family's labels under `name`, with some of its words spelled anew."""

    def moved(by_word: Mapping[str, Any]) -> dict[str, Any]:
        staying = {word: value for word, value in by_word.items() if word not in spellings}
        return {spellings[w]: value for w, value in by_word.items() if w in spellings} | staying

    fields = attrs.asdict(family, recurse=False, filter=attrs.filters.exclude("name", "kind"))
    fields |= {"descriptions": moved(family.descriptions), "targets": moved(family.targets)}
    fields["normal"] = spellings.get(family.normal, family.normal)
    draft.trusted |= {new for old, new in spellings.items() if old in draft.trusted}
    draft.touch(family.name, family.kind, descriptions={})
    draft.touch(name, family.kind, **fields)
    for example in read_examples(draft.memory).values():
        if (label := example.labels.get(family.name)) is not None:
            reviewed = frozenset([name] if family.name in example.reviewed else ())
            renamed = attrs.evolve(example, reviewed=reviewed)
            draft.label(renamed, {family.name: None} | {name: spellings.get(label, label)})


def unlabel(draft: Draft, photos: Sequence[str | os.PathLike[str]]) -> int:
    """Take every label from the examples that ids, files or folders name, and count them."""
    if not photos:
        raise UsageError("Name at least one photo, by its id or its path.")
    found = {one.id: one for photo in photos for one in _examples(draft, os.fspath(photo))}
    for example in found.values():
        draft.label(example, dict.fromkeys(example.labels))
    return len(found)


def _examples(draft: Draft, name: str) -> list[Example]:
    file, box = re.fullmatch(r"(.*?)(@[-+.\de]+(?:,[-+.\de]+){3}|)", name, re.DOTALL).groups()  # type: ignore[union-attr]
    key = content_key(Path(file)) + box if os.path.isfile(file) else name  # noqa: PTH113
    if (example := draft.example(key)) and unit_of(draft.stored) == PHOTO:
        return [example]
    if parts := re.fullmatch(r"([0-9a-f]{6,64})(@.+)?", key):
        keys = [other for other in draft.memory.names(EXAMPLES) if other.startswith(parts[1])]
        keys = [other for other in keys if parts[2] in (None, other[64:])]
        if len({other[:64] for other in keys}) > 1:
            raise UsageError(f"Several photos' ids begin with {name}. Give more of it.")
        if keys:
            return list(read_examples(draft.memory, keys).values())
    place = os.path.abspath(name)  # noqa: PTH100
    examples = read_examples(draft.memory).values() if name else ()
    if found := [
        one
        for one in examples
        if one.path and (Path(split_span(one.path)[0]).is_relative_to(place) or one.path == place)
    ]:
        return found
    raise ShowtellError(
        f"No taught photo has the id or the path {name}, so nothing was changed. `showtell photos` "
        "lists them."
    )
