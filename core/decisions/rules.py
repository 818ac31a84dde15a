"""A defined word's meaning as a words file keeps it: a word, or an operator and its operands."""

from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

Rule: TypeAlias = str | tuple[Any, ...]
"""`"red"`, `("not", rule)`, `("and", *rules)` or `("or", *rules)`."""


def as_rule(stored: Any) -> Rule:
    return stored if isinstance(stored, str) else tuple(map(as_rule, stored))


def mentioned(starts: Iterable[Rule], rules: Mapping[str, Rule]) -> set[str]:
    """The words in `starts`, and all those that they are defined on."""
    found: set[str] = set()
    waiting = list(starts)
    while waiting:
        rule = waiting.pop()
        if not isinstance(rule, str):
            waiting += rule[1:]
        elif rule not in found:
            found.add(rule)
            waiting += [rules[rule]] if rule in rules else []
    return found
