"""The expression type, with its JSON form. `str` gives the reading that is shown to a user."""

import inspect
import operator
import re
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, cached_property, partial
from typing import Any, TypeAlias
from weakref import WeakValueDictionary

import attrs

from core.errors import ShowtellError
from core.types import Json

OPERATORS: Mapping[str, Callable[[Any, Any], Any]] = {
    "==": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    ">=": operator.ge,
    "<": operator.lt,
    "<=": operator.le,
    "!>": operator.le,
    "!<": operator.ge,
}
LONG = 100
"""In atoms, written out."""

_NEEDS_QUOTES = re.compile(r"[,;()\[\]]|\b(and|or|not|no|nor|but|with|without|except)\b", re.I)


class DefinitionError(ShowtellError):
    """A definition or query that cannot be read, or that makes no sense."""


@attrs.frozen(cache_hash=True)
class Is:
    """A word holds."""

    word: str

    def __str__(self) -> str:
        return f'"{self.word}"' if _NEEDS_QUOTES.search(self.word) else self.word


@attrs.frozen(cache_hash=True)
class Compare:
    """An attribute's value stands in one of the `OPERATORS` to `value`."""

    attribute: str
    operator: str = attrs.field(validator=attrs.validators.in_(OPERATORS))
    value: str | int | float

    def holds(self, actual: Any) -> Any:
        """For one value of the attribute, or for an array of them."""
        return OPERATORS[self.operator](actual, self.value)

    def __str__(self) -> str:
        return f"{self.attribute} {self.operator} {self.value}"


_INTERNED: WeakValueDictionary[object, Any] = WeakValueDictionary()
_INTERNING = threading.RLock()


class _Interning(type):
    def __call__(cls, *arguments: Any, **keywords: Any) -> Any:
        made = super().__call__(*arguments, **keywords)
        with _INTERNING:
            return _INTERNED.setdefault(made.__reduce__(), made)

    @property
    def __signature__(cls) -> inspect.Signature:
        """`help` and editors would otherwise show that of `__call__`."""
        return inspect.signature(partial(vars(cls).get("__init__", object.__init__), None))


class _Compound(metaclass=_Interning):
    """Equal ones are one object (hash consing), so that comparing two never walks them.

    Expanded definitions share their parts, and a walk would double with every level.
    """

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return type(self), attrs.astuple(self, recurse=False)  # type: ignore[arg-type]

    @cached_property
    def length(self) -> int:
        """How many atoms its reading has, repeats included."""
        return sum(map(_length, _parts(self)))


@attrs.frozen(eq=False)
class Not(_Compound):
    part: "Expression"

    def __str__(self) -> str:
        return f"not {self.part}" if isinstance(self.part, Is) else f"not ({self.part})"


@attrs.frozen(eq=False)
class And(_Compound):
    """Every part holds. With no parts, it holds of anything."""

    parts: tuple["Expression", ...]

    def __str__(self) -> str:
        shown = (f"({part})" if isinstance(part, And | Or) else str(part) for part in self.parts)
        return " and ".join(shown) or "anything"


@attrs.frozen(eq=False)
class Or(_Compound):
    """Some part holds. With no parts, it holds of nothing."""

    parts: tuple["Expression", ...]

    def __str__(self) -> str:
        # In English, "not red or green" may mean neither, so a negation is bracketed too.
        shown = (f"({p})" if isinstance(p, And | Or | Not) else str(p) for p in self.parts)
        return " or ".join(shown) or "nothing"


Expression: TypeAlias = Is | Compare | Not | And | Or
Atom: TypeAlias = Is | Compare

ANYTHING, NOTHING = And(()), Or(())


def all_of(parts: Iterable[Expression]) -> Expression:
    """The conjunction, flattened and without repeats."""
    return _joined(And, parts, absorbing=NOTHING)


def any_of(parts: Iterable[Expression]) -> Expression:
    """The disjunction, flattened and without repeats."""
    return _joined(Or, parts, absorbing=ANYTHING)


def negation(part: Expression) -> Expression:
    if part in (ANYTHING, NOTHING):
        return NOTHING if part == ANYTHING else ANYTHING
    return part.part if isinstance(part, Not) else Not(part)


def _joined(kind: type[And | Or], parts: Iterable[Expression], absorbing: Expression) -> Expression:
    flat = dict.fromkeys(
        inner for part in parts for inner in (part.parts if isinstance(part, kind) else (part,))
    )
    if absorbing in flat:
        return absorbing
    return next(iter(flat)) if len(flat) == 1 else kind(tuple(flat))


def _parts(compound: Any) -> tuple[Expression, ...]:
    return (compound.part,) if isinstance(compound, Not) else compound.parts


def atoms_in(expression: Expression, *, longest_first: bool = False) -> Iterator[Atom]:
    """Each word and comparison once, from left to right, or from the longest parts on."""
    pending, seen = [expression], set()
    while pending:
        if (part := pending.pop()) in seen:
            continue
        seen.add(part)
        if isinstance(part, Is | Compare):
            yield part
        else:
            inner = reversed(_parts(part))
            pending += sorted(inner, key=_length) if longest_first else inner


def is_long(expression: Expression) -> bool:
    """As a rule, only definitions that rest on each other expand to such a length."""
    return _length(expression) > LONG


def _length(expression: Expression) -> int:
    return expression.length if isinstance(expression, _Compound) else 1


def words_in(expression: Expression) -> list[str]:
    """The words that an expression names, from left to right."""
    return [atom.word for atom in atoms_in(expression) if isinstance(atom, Is)]


def attributes_in(expression: Expression) -> list[str]:
    """The attributes that an expression compares, from left to right."""
    compared = (atom.attribute for atom in atoms_in(expression) if isinstance(atom, Compare))
    return list(dict.fromkeys(compared))


def substituted(expression: Expression, replace: Callable[[Atom], Expression]) -> Expression:
    """The expression with each atom replaced, and simplified."""

    @cache
    def visit(part: Expression) -> Expression:
        if isinstance(part, Is | Compare):
            return replace(part)
        if isinstance(part, Not):
            return negation(visit(part.part))
        return (all_of if isinstance(part, And) else any_of)([visit(p) for p in part.parts])

    return visit(expression)


def assuming(expression: Expression, truths: Mapping[Atom, bool]) -> Expression:
    """What is left of the expression once these atoms are known to hold, or not to."""
    settled = {atom: ANYTHING if holds else NOTHING for atom, holds in truths.items()}
    return substituted(expression, lambda atom: settled.get(atom, atom))


def gated(expression: Expression, gates: Mapping[str, str]) -> Expression:
    """The expression in which a word, and its negation, hold only where the word's gate does.

    `gates` maps a word to another that stands for "its family applies". So "not striped" becomes
    "has a shading and not striped". Expand defined words first.
    """

    @cache
    def visit(part: Expression, wanted: bool) -> Expression:
        if isinstance(part, Not):
            return visit(part.part, not wanted)
        if isinstance(part, And | Or):
            join = all_of if isinstance(part, And) == wanted else any_of
            return join([visit(inner, wanted) for inner in part.parts])
        literal = part if wanted else Not(part)
        if isinstance(part, Is) and part.word in gates:
            return all_of([Is(gates[part.word]), literal])
        return literal

    return visit(expression, True)


def to_json(expression: Expression) -> Json:
    match expression:
        case Is(word):
            return {"word": word}
        case Compare():
            return attrs.asdict(expression)
        case Not(part):
            return {"not": to_json(part)}
        case _:
            key = "and" if isinstance(expression, And) else "or"
            return {key: [to_json(part) for part in expression.parts]}


def from_json(data: object) -> Expression:
    match data:
        case {"word": str(word)}:
            return Is(word)
        case {"attribute": str(name), "operator": str(sign), "value": str() | int() | float() as v}:
            if sign in OPERATORS:
                return Compare(name, sign, v)
        case {"not": part}:
            return Not(from_json(part))
        case {"and": list(parts)}:
            return And(tuple(map(from_json, parts)))
        case {"or": list(parts)}:
            return Or(tuple(map(from_json, parts)))
    raise DefinitionError(f"A stored definition is damaged at {data!r:.60}. Define it again.")
