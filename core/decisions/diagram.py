"""Words as decision diagrams over the families' states (Bryant, 1986, with many-valued branches).

A node asks for one family's state, and each path asks about a family once. So the chance of a word
is a sum over paths, and it is exact where products of scores are not: "two or three" is the sum of
the two, and "red and not red" is 0. Families are taken as independent.

Where a family does not apply, neither its words nor their negations hold.
"""

from collections.abc import Mapping, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from core.decisions.arithmetic import Arithmetic, Value
from core.decisions.rules import Rule
from core.errors import UsageError

NEVER, ALWAYS = -2, -1
MOST_NODES = 20_000


class _Node(NamedTuple):
    family: int
    children: tuple[int, ...]
    """For each of the family's words, then for none of them, then for "does not apply"."""


class Diagram:
    def __init__(self, families: Mapping[str, Sequence[str]], rules: Mapping[str, Rule]) -> None:
        self._families, self._rules = families, rules
        self._names = list(families)
        self._places = {
            word: (family, state)
            for family, words in enumerate(families.values())
            for state, word in enumerate(words)
        }
        self._nodes: list[_Node] = []
        self._numbers: dict[_Node, int] = {}
        self._built: dict[tuple[str, bool], int] = {}
        self._joined: dict[tuple[bool, int, int], int] = {}

    def can_hold(self, rule: Rule) -> bool:
        return self._root(rule) != NEVER

    def evaluate(self, do: Arithmetic, states: Mapping[str, Value], words: Sequence[str]) -> Value:
        """[n, words], from each family's weights on its states, [n, its words + 2]."""
        parts = [states[name] for name in self._names]
        starts = np.cumsum([0, *(len(own) + 2 for own in self._families.values())])
        columns = {word: starts[family] + state for word, (family, state) in self._places.items()}
        values: dict[int, Value] = {}
        for word in words:
            if word not in columns:
                columns[word] = starts[-1] + len(parts) - len(self._names)
                parts.append(self._value(do, states, self._root(word), values))
        chosen = np.array([columns[word] for word in words], np.int64)
        return do.op("Gather", do.op("Concat", *parts, axis=1), chosen, axis=1)

    def _value(
        self, do: Arithmetic, states: Mapping[str, Value], number: int, values: dict[int, Value]
    ) -> Value:
        """[n, 1]"""
        if number == NEVER:
            width = len(self._families[self._names[0]]) + 2
            return do.op("MatMul", states[self._names[0]], np.zeros((width, 1), np.float32))
        if number not in values:
            family, children = self._nodes[number]
            terms = []
            for child in sorted(set(children) - {NEVER}):
                leads_there = np.equal(children, child).astype(np.float32)[:, None]
                term = do.op("MatMul", states[self._names[family]], leads_there)
                if child != ALWAYS:
                    term = do.op("Mul", term, self._value(do, states, child, values))
                terms.append(term)
            values[number] = reduce(lambda a, b: do.op("Add", a, b), terms)
        return values[number]

    def _root(self, rule: Rule) -> int:
        try:
            return self._build(rule, False)
        except RecursionError:
            raise _too_intricate() from None

    def _build(self, rule: Rule, negated: bool) -> int:
        if not isinstance(rule, str):
            operator, *operands = rule
            if operator == "not":
                return self._build(operands[0], not negated)
            both = (operator == "and") != negated
            parts = (self._build(operand, negated) for operand in operands)
            return reduce(lambda a, b: self._join(both, a, b), parts)
        if (rule, negated) not in self._built:
            if rule in self._rules:
                number = self._build(self._rules[rule], negated)
            else:
                family, own = self._places[rule]
                states = range(len(self._families[self._names[family]]) + 1)
                children = (ALWAYS if (state == own) != negated else NEVER for state in states)
                number = self._node(family, (*children, NEVER))
            self._built[rule, negated] = number
        return self._built[rule, negated]

    def _join(self, both: bool, a: int, b: int) -> int:
        """`a and b`, or else `a or b`."""
        a, b = sorted((a, b))
        if a < 0:
            return a if a == (NEVER if both else ALWAYS) else b
        if a != b and (both, a, b) not in self._joined:
            first, second = sorted((self._nodes[a], self._nodes[b]))
            later = a if second is self._nodes[a] else b
            same = first.family == second.family
            others = second.children if same else (later,) * len(first.children)
            pairs = zip(first.children, others, strict=True)
            children = tuple(self._join(both, *pair) for pair in pairs)
            self._joined[both, a, b] = self._node(first.family, children)
        return self._joined.get((both, a, b), a)

    def _node(self, family: int, children: tuple[int, ...]) -> int:
        if len(set(children)) == 1:
            return children[0]
        if (node := _Node(family, children)) not in self._numbers:
            if len(self._nodes) == MOST_NODES:
                raise _too_intricate()
            self._numbers[node] = len(self._nodes)
            self._nodes.append(node)
        return self._numbers[node]


def _too_intricate() -> UsageError:
    return UsageError("That combines too many words in too many ways. Use fewer at once.")
