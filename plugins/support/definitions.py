"""Reading definitions into the memory, and checking them against each other and the objects."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

import attrs

from core import Context, Definitions, unknown_name
from showtell_lib.definitions import (
    Compare,
    DefinitionError,
    Expression,
    Lexicon,
    Range,
    atoms_in,
    check_definition,
    from_json,
    parse_definition,
    to_json,
    words_in,
)

Domains: TypeAlias = Mapping[str, Sequence[str] | Range] | None
"""Each attribute's values, where the objects show them."""


@attrs.frozen
class Knowledge:
    """Every word that has been told."""

    lexicon: Lexicon
    unread: Mapping[str, str]
    """The words without a meaning, each with the reason."""

    @classmethod
    def recall(cls, context: Context, domains: Domains) -> "Knowledge":
        notes = {word: context.recall(word).notes for word in context.memory.words}
        meanings = {w: from_json(note["meaning"]) for w, note in notes.items() if "meaning" in note}
        unread = {word: note["problem"] for word, note in notes.items() if "problem" in note}
        return cls(Lexicon(definitions=meanings, attributes=domains or None), unread)


def read(lesson: Definitions, context: Context, *, strict: bool) -> None:
    """Parse and keep each sentence. A word may rest on one that the lesson defines later."""
    told = [word for word, sentence in lesson.sentences.items() if sentence.strip()]
    names = Lexicon(words=[*context.memory.words, *told], attributes=None)
    for word, sentence in lesson.sentences.items():
        if word not in told:
            context.keep(word, {}, notes={"problem": f"No definition of {word!r} was given."})
            continue
        try:
            definition = parse_definition(sentence, names)
            if definition.word != word:
                raise DefinitionError(f"The sentence for {word!r} defines {definition.word!r}.")
        except DefinitionError as error:
            _reject(word, error, context, strict)
        else:
            meaning = to_json(definition.expression)
            context.keep(word, {}, notes={"sentence": sentence, "meaning": meaning})


def check(context: Context, domains: Domains, *, strict: bool) -> None:
    """Refuse any word that is cyclic or contradictory, or that rests on something unknown."""
    lexicon = Knowledge.recall(context, domains).lexicon
    sound: dict[str, Expression] = {}
    for word in lexicon.definitions:
        try:
            needed = _with_parts(word, lexicon)
            for atom in atoms_in(lexicon.definitions[word]):
                if isinstance(atom, Compare) and lexicon.attributes:
                    _check_comparison(word, atom, lexicon.attributes)
            check_definition(word, attrs.evolve(lexicon, definitions=needed))
            sound[word] = needed[word]
        except DefinitionError as error:
            _reject(word, error, context, strict)
    if len(sound) < len(lexicon.definitions):
        check(context, domains, strict=strict)  # Others may rest on those just rejected.


def _with_parts(word: str, lexicon: Lexicon) -> dict[str, Expression]:
    """The definitions of a word and of all that it rests on."""
    needed: dict[str, Expression] = {}
    pending = [word]
    while pending:
        if (part := pending.pop()) not in lexicon.definitions:
            raise DefinitionError(
                f"Cannot define {word!r}. It rests on {part!r}, which has no usable definition."
            )
        if part not in needed:
            needed[part] = lexicon.definitions[part]
            pending += words_in(needed[part])
    return needed


def _check_comparison(word: str, atom: Compare, domains: Mapping[str, object]) -> None:
    if atom.attribute not in domains:
        problem = unknown_name("attribute", atom.attribute, domains)
        raise DefinitionError(f"Cannot define {word!r}. {problem}")
    if isinstance(domains[atom.attribute], Range) == isinstance(atom.value, str):
        held = "numbers" if isinstance(atom.value, str) else "text"
        raise DefinitionError(
            f"Cannot define {word!r}. It tests {atom}, but {atom.attribute!r} holds {held}."
        )


def _reject(word: str, error: DefinitionError, context: Context, strict: bool) -> None:
    if strict:
        raise DefinitionError(f"{error} To go on without it, set strict=false.") from None
    context.progress.warn(f"{error} Questions about {word!r} will be guessed.")
    context.keep(word, {}, notes={"problem": str(error)})
