"""Satisfiability and entailment, through a decision diagram.

A family, an attribute or a lone word is one variable. Splitting an expression on one variable
after another gives a diagram whose branches exclude each other, so it also gives exact
probabilities.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from functools import lru_cache

import attrs

from showtell_lib.definitions.expressions import (
    ANYTHING,
    NOTHING,
    Atom,
    Compare,
    DefinitionError,
    Expression,
    Is,
    Not,
    all_of,
    assuming,
    atoms_in,
    is_long,
)
from showtell_lib.definitions.lexicon import Lexicon, Range

MOST_DECISIONS = 2_000


@attrs.frozen(eq=False)
class Decision:
    """One variable's cases: the atoms that hold in each, and what is then left to decide."""

    cases: tuple[tuple[tuple[Atom, ...], "Decision | bool"], ...]


def satisfiable(expression: Expression, lexicon: Lexicon) -> bool:
    """Whether anything could satisfy the expression."""
    return diagram(expression, lexicon, exhaustive=lexicon.exhaustive) is not False


def entails(premise: Expression, conclusion: Expression, lexicon: Lexicon) -> bool:
    """Whether all that satisfies `premise` satisfies `conclusion`."""
    return not satisfiable(all_of([premise, Not(conclusion)]), lexicon)


@lru_cache(maxsize=1024)  # Each batch of photos asks for the same ones.
def diagram(expression: Expression, lexicon: Lexicon, *, exhaustive: bool) -> Decision | bool:
    """The expression's diagram, which is True or False if the expression always is."""
    decided: dict[Expression, Decision | bool] = {ANYTHING: True, NOTHING: False}

    def decide(part: Expression) -> Decision | bool:
        if part not in decided:
            if len(decided) > MOST_DECISIONS:
                raise RecursionError
            atoms = _first_variable(part, lexicon, order)
            cases = []
            for holding in _cases(atoms, lexicon, exhaustive):
                rest = assuming(part, {atom: atom in holding for atom in atoms})
                cases.append((holding, decide(rest)))
            alike = all(rest is cases[0][1] for _, rest in cases)
            decided[part] = cases[0][1] if alike else Decision(tuple(cases))
        return decided[part]

    try:
        whole = lexicon.expand(expression)
        # In this order, the definitions that others rest on are settled one after another.
        order = list(atoms_in(whole, longest_first=True)) if is_long(whole) else []
        return decide(whole)
    except RecursionError:
        raise DefinitionError(
            f"That is too intricate to work out: it has over {MOST_DECISIONS:,} cases, or is "
            "nested hundreds deep. Use fewer words."
        ) from None


def _first_variable(expression: Expression, lexicon: Lexicon, order: Sequence[Atom]) -> list[Atom]:
    """The first atom, in `order` or from the left, with the others of the same variable."""

    def variable(atom: Atom) -> tuple[str, str]:
        if isinstance(atom, Compare):
            return "attribute", atom.attribute
        family = lexicon.family_of.get(atom.word)
        return ("word", atom.word) if family is None else ("family", family)

    atoms = list(atoms_in(expression))
    atoms = list(filter(set(atoms).__contains__, order)) or atoms
    return [atom for atom in atoms if variable(atom) == variable(atoms[0])]


def _cases(atoms: list[Atom], lexicon: Lexicon, exhaustive: bool) -> list[tuple[Atom, ...]]:
    """Each set of one variable's atoms that can hold together."""
    if isinstance(first := atoms[0], Is):
        family = lexicon.family_of.get(first.word)
        covered = family is not None and 1 < len(lexicon.families[family]) == len(atoms)
        return [(atom,) for atom in atoms] + ([] if exhaustive and covered else [()])
    comparisons = [atom for atom in atoms if isinstance(atom, Compare)]
    holding = (
        tuple(atom for atom in comparisons if _holds(atom, value))
        for value in _telling_values(comparisons, lexicon)
    )
    return list(dict.fromkeys(holding))


def _holds(comparison: Compare, value: str | float) -> bool:
    if isinstance(value, str) != isinstance(comparison.value, str):
        return comparison.operator == "!="
    return bool(comparison.holds(value))


def _telling_values(comparisons: list[Compare], lexicon: Lexicon) -> Iterator[str | float]:
    """Enough of an attribute's values to bring out every case of the comparisons."""
    domain = (lexicon.attributes or {}).get(comparisons[0].attribute)
    named = [comparison.value for comparison in comparisons]
    if domain is None:
        yield from (value for value in named if isinstance(value, str))
        domain = Range()
    if not isinstance(domain, Range):
        yield from domain
        return
    numbers = [value for value in named if not isinstance(value, str)]
    marks = sorted({n for n in (*numbers, domain.low, domain.high) if math.isfinite(n)}) or [0]
    points: list[float]
    if domain.whole:
        points = [math.floor(mark) + step for mark in marks for step in (-1, 0, 1)]
    else:
        between = [(low + high) / 2 for low, high in itertools.pairwise(marks)]
        beyond = [math.nextafter(marks[0], -math.inf), math.nextafter(marks[-1], math.inf)]
        points = [*marks, *between, *beyond]
    yield from (point for point in points if domain.low <= point <= domain.high)
