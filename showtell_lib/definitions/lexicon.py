"""What is known when a sentence is read: words, families, attributes and earlier definitions."""

import graphlib
import math
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property

import attrs

from showtell_lib.definitions.expressions import (
    Atom,
    DefinitionError,
    Expression,
    Is,
    substituted,
    words_in,
)
from showtell_lib.definitions.name_matching import Names


@attrs.frozen
class Range:
    """The values of a numeric attribute, both ends included."""

    low: float = -math.inf
    high: float = math.inf
    whole: bool = False


@attrs.frozen(eq=False, kw_only=True)
class Lexicon:
    words: Collection[str] = ()
    """Known words. Those in `families` and `definitions` needn't be repeated here."""
    families: Mapping[str, Sequence[str]] = attrs.field(factory=dict)
    """Named groups of words that exclude each other."""
    exhaustive: bool = True
    """Whether one word of a family of several always holds, so that "none" is a contradiction."""
    definitions: Mapping[str, Expression] = attrs.field(factory=dict)
    attributes: Mapping[str, Sequence[str] | Range] | None = attrs.field(factory=dict)
    """Each attribute's values. With None, whatever is compared is taken for an attribute."""
    nouns: Collection[str] = ()
    """General nouns of this subject, such as "mug", beyond the built-in ones."""

    @cached_property
    def known(self) -> list[str]:
        """Every word, shown or defined."""
        return list(dict.fromkeys([*self.words, *self.family_of, *self.definitions]))

    @cached_property
    def names(self) -> Names:
        """The known words, indexed once for all the sentences that are read against them."""
        return Names(self.known)

    @cached_property
    def family_of(self) -> dict[str, str]:
        return {word: family for family, words in self.families.items() for word in words}

    @cached_property
    def family_spellings(self) -> dict[str, str]:
        """Each family by its name, and "colour" by its other spelling too."""
        swaps = (("colour", "color"), ("color", "colour"))
        others = {name.replace(*swap): name for name in self.families for swap in swaps}
        return others | {name: name for name in self.families}

    @cached_property
    def family_names(self) -> Names:
        return Names(self.family_spellings)

    def expand(self, expression: Expression) -> Expression:
        """The expression with each defined word replaced by what it comes down to."""
        return _expanded(expression, self._meanings)

    def dependents(self, word: str) -> list[str]:
        """The defined words that rest on `word`, directly or not, in dependency order."""
        resting = {word: None}
        for defined in dependency_order(self.definitions):
            if any(part in resting for part in words_in(self.definitions[defined])):
                resting[defined] = None
        return list(resting)[1:]

    @cached_property
    def _meanings(self) -> dict[str, Expression]:
        meanings: dict[str, Expression] = {}
        for word in dependency_order(self.definitions):
            meanings[word] = _expanded(self.definitions[word], meanings)
        return meanings


def _expanded(expression: Expression, meanings: Mapping[str, Expression]) -> Expression:
    def meaning(atom: Atom) -> Expression:
        return meanings.get(atom.word, atom) if isinstance(atom, Is) else atom

    return substituted(expression, meaning)


def dependency_order(definitions: Mapping[str, Expression]) -> list[str]:
    """The defined words, each after those that it rests on. A cycle is an error that names it."""
    parts = {
        word: [part for part in words_in(expression) if part in definitions]
        for word, expression in definitions.items()
    }
    try:
        return list(graphlib.TopologicalSorter(parts).static_order())
    except graphlib.CycleError as error:
        cycle = error.args[1][::-1]
        raise DefinitionError(
            f"The definition of {cycle[0]!r} is a cycle: {' -> '.join(cycle)}. "
            "Define one of these words without the next."
        ) from None
