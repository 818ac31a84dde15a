"""An expression's truth or probability for many objects at once, in NumPy or as ONNX nodes.

The two forms do the same arithmetic in the same order, so an exported word agrees with a live one.
"""

from collections.abc import Callable, Mapping
from functools import cache, reduce
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from core.onnx_graph import Graph
from core.types import Flags, Floats
from showtell_lib.definitions.expressions import And, Compare, DefinitionError, Expression, Is, Not
from showtell_lib.definitions.lexicon import Lexicon
from showtell_lib.definitions.satisfiability import Decision, diagram

V = TypeVar("V")

_IN_NUMPY: Mapping[str, Callable[..., Any]] = {
    "And": np.logical_and,
    "Or": np.logical_or,
    "Not": np.logical_not,
    "Add": np.add,
    "Sub": np.subtract,
    "Mul": np.multiply,
    "Max": np.maximum,
}


def truth(
    expression: Expression,
    lexicon: Lexicon,
    words: Mapping[str, Flags],
    attributes: Mapping[str, NDArray[Any]] | None = None,
) -> Flags:
    """bool[n], from bool[n] for each shown word and a column [n] for each attribute."""
    columns = attributes or {}

    def leaf(atom: Is | Compare) -> Any:
        if isinstance(atom, Is):
            return _given(words, atom.word)
        column = np.asarray(_given(columns, atom.attribute))
        if isinstance(atom.value, str) != (column.dtype.kind in "US"):
            held = "numbers" if isinstance(atom.value, str) else "text"
            raise DefinitionError(f"Cannot test {atom}, as {atom.attribute!r} holds {held}.")
        return atom.holds(column)

    shape = np.shape(next(iter([*words.values(), *columns.values()]), ()))
    holds = _truth(lexicon.expand(expression), leaf, _numpy_op, lambda v: np.full(shape, v))
    return np.array(holds, bool)


def truth_to_onnx(
    graph: Graph, expression: Expression, lexicon: Lexicon, words: Mapping[str, str]
) -> str:
    """`truth` as nodes. `words` names a bool value for each shown word, all of one shape."""

    def leaf(atom: Is | Compare) -> str:
        return _given(words, _word_of(atom))

    def constant(value: bool) -> str:
        return graph.op("Expand", np.array(value), graph.op("Shape", next(iter(words.values()))))

    return _truth(lexicon.expand(expression), leaf, graph.op, constant)


def probability(expression: Expression, lexicon: Lexicon, words: Mapping[str, Floats]) -> Floats:
    """float32[n], from each shown word's probability [n].

    A family's words exclude each other, so "red or green" is the sum of the two. Families and lone
    words are taken to be independent.
    """
    return np.array(_probability(expression, lexicon, words, _numpy_op), np.float32)


def probability_to_onnx(
    graph: Graph, expression: Expression, lexicon: Lexicon, words: Mapping[str, str]
) -> str:
    """`probability` as nodes. `words` names a float32 value for each shown word, of one shape."""
    return _probability(expression, lexicon, words, graph.op)


def _numpy_op(kind: str, *inputs: Any) -> Any:
    return np.clip(*inputs) if kind == "Clip" else _IN_NUMPY[kind](*inputs)


def _truth(
    expression: Expression,
    leaf: Callable[[Is | Compare], V],
    op: Callable[..., V],
    constant: Callable[[bool], V],
) -> V:
    @cache
    def visit(part: Expression) -> V:
        if isinstance(part, Is | Compare):
            return leaf(part)
        if isinstance(part, Not):
            return op("Not", visit(part.part))
        if not part.parts:
            return constant(isinstance(part, And))
        kind = "And" if isinstance(part, And) else "Or"
        return reduce(lambda left, right: op(kind, left, right), map(visit, part.parts))

    return visit(expression)


def _probability(
    expression: Expression, lexicon: Lexicon, words: Mapping[str, V], op: Callable[..., V]
) -> V:
    zero, one = np.array(0, np.float32), np.array(1, np.float32)

    def total(terms: list[V]) -> V:
        return reduce(lambda left, right: op("Add", left, right), terms)

    @cache
    def visit(decision: Decision) -> V:
        named = {held: _given(words, _word_of(held[0])) for held, _ in decision.cases if held}
        terms = []
        for held, rest in decision.cases:
            if rest is False:
                continue
            if held:
                chance = named[held]
            else:
                chance = op("Max", op("Sub", one, total(list(named.values()))), zero)
            terms.append(chance if rest is True else op("Mul", chance, visit(rest)))
        return total(terms)

    # Whatever a family's probabilities leave over goes to "none of them".
    root = diagram(expression, lexicon, exhaustive=False)
    if isinstance(root, bool):
        return op("Add", op("Mul", next(iter(words.values())), zero), one if root else zero)
    return op("Clip", visit(root), zero, one)


def _word_of(atom: Is | Compare) -> str:
    if isinstance(atom, Compare):
        raise DefinitionError(f"The comparison {atom} needs table rows, and features have none.")
    return atom.word


def _given(values: Mapping[str, V], name: str) -> V:
    if name not in values:
        raise DefinitionError(f"A definition rests on {name!r}, which is not known. Teach it.")
    return values[name]
