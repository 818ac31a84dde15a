"""Every reading that English allows for a sentence of the grammar.

Nothing here prefers one grouping by convention. Where people could differ, both readings are
returned, and the sentence is refused unless they mean the same.
"""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import Any

import attrs
from lark import Lark, Token, Transformer_NonRecursive, UnexpectedToken
from lark.exceptions import VisitError
from lark.lexer import Lexer

from showtell_lib.definitions.expressions import (
    ANYTHING,
    DefinitionError,
    Expression,
    Not,
    Or,
    all_of,
    any_of,
    negation,
)
from showtell_lib.definitions.lexicon import Lexicon
from showtell_lib.definitions.precedence import are_kin, loosened, ranked
from showtell_lib.definitions.satisfiability import satisfiable
from showtell_lib.definitions.terminals import Terminal

MOST_READINGS = 16

Join = Callable[[Iterable[Expression]], Expression]


@attrs.frozen
class Part:
    """A stretch of a sentence: its readings, and what its neighbours need to know of its form."""

    readings: Sequence[Expression]
    units: Sequence[Expression] = ()
    """The words of a run that has nothing else in it but an article or a noun."""
    opener: str = ""
    negator: str = ""
    """The terminal that negates the whole of a run."""
    article: bool = False
    noun: bool = False
    apart: bool = False
    """Whether it lists whole phrases, so that a clause after it may be the last one's alone."""
    as_list: Expression | None = None
    """For "A and B", what "except" may exclude: A or B."""
    denied: "Part | None" = None
    """For "no red ovals", the run without its negation, which may be the first of a list."""


def readings_of(terminals: Sequence[Terminal], lexicon: Lexicon) -> Sequence[Expression]:
    readings = _parsed(tight := ranked(terminals, lexicon), lexicon)
    if loose := loosened(tight, lexicon):
        return [*readings, *_parsed(loose, lexicon)]
    return readings


def _parsed(terminals: Sequence[Terminal], lexicon: Lexicon) -> Sequence[Expression]:
    try:
        whole: Part = _Reader(lexicon).transform(_grammar().parse(terminals))
    except UnexpectedToken as error:
        if error.token.type != "$END":
            problem = f"{error.token.value.text!r} is out of place"
        elif "_CLOSE" in error.expected and terminals[-1].kind in ("ATOM", "NOUN", "CLOSE"):
            problem = "a bracket is never closed"
        else:
            problem = f"nothing follows {terminals[-1].text!r}" if terminals else "it names no word"
        raise DefinitionError(
            f"Cannot read that: {problem}. Join known words with and, or, not and brackets."
        ) from None
    except VisitError as error:
        raise error.orig_exc from None
    return whole.readings


class _Scanned(Lexer):
    def __init__(self, _configuration: object) -> None:
        pass

    def lex(self, terminals: Sequence[Terminal]) -> Iterator[Token]:  # type: ignore[override]
        for terminal in terminals:
            hidden = terminal.kind in ("LINK", "OPEN", "CLOSE")
            yield Token("_" * hidden + terminal.kind, terminal)


@cache
def _grammar() -> Lark:
    return Lark.open("grammar.lark", __file__, parser="lalr", lexer=_Scanned, start="statement")


def _each(join: Join, parts: Iterable[Part]) -> list[Expression]:
    """`join` over every choice of the parts' readings."""
    choices = itertools.product(*(part.readings for part in parts))
    return [join(choice) for choice in itertools.islice(choices, MOST_READINGS)]


def _none_of(parts: Iterable[Expression]) -> Expression:
    return all_of(map(negation, parts))


def _negated(part: Part) -> Part:
    return Part([negation(reading) for reading in part.readings])


def _alternatives(parts: Sequence[Part]) -> list[Expression]:
    if len(parts) > 1 and any(ANYTHING in part.readings for part in parts):
        raise DefinitionError("One side of an 'or' names no known word. Add one, or remove it.")
    return _each(any_of, parts)


def _denies_all(kinds: Sequence[str]) -> bool:
    """Whether a run is one negation before plain words."""
    return kinds[0] in ("NOT", "NO", "WITHOUT") and set(kinds[1:]) <= {"ARTICLE", "ATOM", "NOUN"}


def _chained(runs: Sequence[Part]) -> Part:
    """Runs whose "or"s join only the words beside them: "two or three red or green ovals"."""
    if len(runs) == 1:
        return runs[0]
    choices = [[unit] for unit in runs[0].units]
    for run in runs[1:]:
        choices[-1].append(run.units[0])
        choices += [[unit] for unit in run.units[1:]]
    return Part([all_of(map(any_of, choices))])


def _joins(tokens: Sequence[Token]) -> list[str]:
    """AND, OR or NOR for each token. A comma stands for the join that ends its list."""
    joins = [token.type.rpartition("_")[2] for token in tokens]
    for at in reversed(range(len(joins))):
        if joins[at] == "COMMA":
            joins[at] = joins[at + 1] if at + 1 < len(joins) else "AND"
    return joins


def _grouped(parts: Sequence[Part], joins: Sequence[str]) -> Part:
    """Parts with AND or OR between them. Where there are both, either may bind tighter."""

    def split(at: str) -> list[list[Part]]:
        groups = [[parts[0]]]
        for join, part in zip(joins, parts[1:], strict=True):
            if join == at:
                groups.append([])
            groups[-1].append(part)
        return groups

    if not joins:
        return parts[0]
    or_first = _each(all_of, [Part(_alternatives(group)) for group in split("AND")])
    and_first = _alternatives([Part(_each(all_of, group)) for group in split("OR")])
    listed = None if "OR" in joins else any_of(part.readings[0] for part in parts)
    return Part(list(dict.fromkeys(and_first + or_first)), as_list=listed)


class _Reader(Transformer_NonRecursive[Token, Part]):
    def __init__(self, lexicon: Lexicon) -> None:
        super().__init__(visit_tokens=False)
        self.lexicon = lexicon

    def statement(self, children: list[Any]) -> Part:
        return _grouped(children[::2], _joins(children[1::2]))

    phrases = clauses = statement

    def contrast(self, children: list[Any]) -> Part:
        parts = [children[0]]
        for join, part in zip(children[1::2], children[2::2], strict=True):
            if join.type == "EXCEPT":
                # "except red and green" can only mean neither, as nothing is both.
                excluded = [r for r in part.readings if satisfiable(r, self.lexicon)]
                excluded += [part.as_list] if part.as_list else []
                part = _negated(Part(excluded or part.readings))
            parts.append(part)
        return parts[0] if len(parts) == 1 else Part(_each(all_of, parts))

    def phrase(self, children: list[Part]) -> Part:
        whole = children[-1]
        for head in reversed(children[:-1]):
            readings = _each(all_of, [head, whole])
            first, clause = head.readings[0], whole.readings[0]
            if head.apart and isinstance(first, Or):
                readings.append(any_of([*first.parts[:-1], all_of([first.parts[-1], clause])]))
            if head.negator and (head.article or head.noun) and isinstance(first, Not):
                readings.append(negation(all_of([first.part, clause])))
            whole = Part(readings, as_list=whole.as_list if first == ANYTHING else None)
        return whole

    def chain(self, children: list[Any]) -> Part:
        runs, joins = children[::2], _joins(children[1::2])
        for start in reversed(range(len(runs))):
            if runs[start].opener:
                end = self._reach(runs, joins, start)
                group = self._opened(runs[start : end + 1], joins[start:end])
                runs[start : end + 1], joins[start:end] = [group], []
        return self._listed(runs, joins)

    def _reach(self, runs: list[Part], joins: list[str], start: int) -> int:
        """The last run that "either", "neither" or "both" takes in."""
        opener = runs[start].opener
        own = {"EITHER": ("OR",), "NEITHER": ("NOR", "OR")}.get(opener, ("AND",))
        end = start
        while end < len(joins) and joins[end] in own:
            end += 1
        if end == start:
            return len(joins)
        if opener == "EITHER" and end < len(joins) and start == 0:
            # In "either red or striped and oval", the last alternative may go on.
            kin = are_kin([run.readings[0] for run in runs[: end + 1]], self.lexicon)
            return end if kin or runs[end + 1].opener == "closed" else len(joins)
        return end

    def _opened(self, runs: list[Part], joins: list[str]) -> Part:
        opener = runs[0].opener
        if opener == "NEITHER":
            group = _negated(self._listed(runs, ["OR"] * len(joins)))
        elif opener == "EITHER" and "OR" not in joins:  # "any of red, green and purple"
            group = self._listed(runs, ["OR"] * len(joins))
        else:
            group = self._listed(runs, joins)
        readings = (_negated(group) if opener == "NOT BOTH" else group).readings
        return Part(readings, opener="closed", apart=group.apart)

    def _listed(self, runs: list[Part], joins: list[str]) -> Part:
        wide, narrow = (self._scoped(runs, joins, widely) for widely in (True, False))
        whole = self._joined(*wide)
        if wide == narrow:
            return whole
        return Part([*whole.readings, *self._joined(*narrow).readings])

    def _scoped(
        self, runs: list[Part], joins: list[str], widely: bool
    ) -> tuple[list[Part], list[str]]:
        """Negations before lists: "no A or B" denies both, and "not A or B" does if `widely`."""
        runs, joins = list(runs), list(joins)
        for at in reversed(range(len(joins))):
            negator, join, end = runs[at].negator, joins[at], at
            if not negator or not (join == "OR" or (join == "AND" and negator != "NOT")):
                continue
            while end < len(joins) and joins[end] == join and not runs[end + 1].negator:
                end += 1
            denied = [runs[at].denied or _negated(runs[at]), *runs[at + 1 : end + 1]]
            kin = are_kin([part.readings[0] for part in denied], self.lexicon)
            if (join, negator) == ("AND", "NO") and not kin:
                continue
            if end > at and (widely or (negator != "NOT" and (join == "OR" or kin))):
                if join == "OR" and not kin and len(self._stretches(denied)) < len(denied):
                    denied = [self._shared(denied)]  # "no red or green ovals"
                neither = Part(_each(_none_of, denied), negator=negator)
                runs[at : end + 1], joins[at:end] = [neither], []
        return runs, joins

    def _joined(self, runs: list[Part], joins: list[str]) -> Part:
        if "NOR" in joins:  # "not red nor green"
            later = zip(joins, runs[1:], strict=True)
            runs = [runs[0], *(_negated(run) if join == "NOR" else run for join, run in later)]
            joins = ["AND" if join == "NOR" else join for join in joins]
        return self._shared(runs) if set(joins) == {"OR"} else _grouped(runs, joins)

    def _shared(self, runs: list[Part]) -> Part:
        """Alternatives, which may share their outer words, as in "two red or green ovals"."""
        first, *middle, last = runs
        whole = any(run.article for run in runs[1:]) or any(run.noun for run in runs[:-1])
        several = any(len(run.units) > 1 for run in runs)
        apart = Part(_alternatives(runs), apart=whole or several)
        if whole or not (first.units and last.units) or any(len(r.units) != 1 for r in middle):
            return self._partly_shared(runs, apart) if several else apart
        before, after = first.units[:-1], last.units[1:]
        choices = [first.units[-1], *(run.units[0] for run in middle), last.units[0]]
        shared = all_of([*before, any_of(choices), *after])
        kin = are_kin(choices, self.lexicon)
        if not several or (kin and after):
            return Part([shared])
        if before and after:
            return self._partly_shared(runs, apart)
        return Part([*apart.readings, shared])

    def _partly_shared(self, runs: list[Part], apart: Part) -> Part:
        """Alternatives of which only some share words: "red or green ovals or purple diamonds"."""
        if len(stretches := self._stretches(runs)) == len(runs):
            return apart
        readings = _alternatives([_chained(stretch) for stretch in stretches])
        # "red or green ovals" shares for certain, and "red ovals or diamonds" only may.
        if any(len(stretch) > 1 and len(stretch[0].units) > 1 for stretch in stretches):
            readings += apart.readings
        return Part(readings, apart=len(stretches) > 1)

    def _stretches(self, runs: Sequence[Part]) -> list[list[Part]]:
        """Alternatives, kept together where an "or" stands between two words of one family."""
        stretches = [[runs[0]]]
        for left, right in itertools.pairwise(runs):
            meet = left.units and right.units and not left.noun and not right.article
            if not (meet and are_kin([left.units[-1], right.units[0]], self.lexicon)):
                stretches.append([])
            stretches[-1].append(right)
        return stretches

    def run(self, children: list[Any]) -> Part:
        kinds = [getattr(child, "type", "GROUP") for child in children]
        opener = kinds[0] if kinds[0] in ("EITHER", "NEITHER", "BOTH") else ""
        if opener == "BOTH" and children[0].value.text == "not both":
            opener = "NOT BOTH"
        if not {"ATOM", "NOUN", "GROUP"} & set(kinds[-1:]):
            raise DefinitionError(
                f"Cannot read that: no word follows {children[-1].value.text!r}. Add one."
            )
        units: list[Part] = []  # Those to the right of the child in hand.
        negator, article = "", False
        for kind, child in reversed(list(zip(kinds, children, strict=True))):
            if kind in ("ATOM", "GROUP"):
                units.insert(0, child if kind == "GROUP" else Part([child.value.atom]))
                negator = ""
            elif kind in ("NOT", "NON", "NO", "WITHOUT"):
                units = self._denied(units, kind, article, child.value.text)
                negator = "" if kind == "NON" else kind
            article = kind == "ARTICLE"
        plain = not {"NOT", "NO", "WITHOUT", "GROUP"} & set(kinds)
        return Part(
            _each(all_of, units),
            units=[unit.readings[0] for unit in units] if plain else (),
            opener=opener,
            negator=negator,
            article="ARTICLE" in kinds,
            noun=kinds[-1] == "NOUN",
            denied=self.run(children[1:]) if _denies_all(kinds) else None,
        )

    def _denied(self, units: list[Part], kind: str, article: bool, text: str) -> list[Part]:
        """What follows a negation: "not a red oval" denies it all, "non-red oval" one word."""
        if not units:
            raise DefinitionError(f"Cannot read that: no known word follows {text!r}. Add one.")
        narrow = [_negated(units[0]), *units[1:]]
        if kind == "NON" or len(units) == 1 or isinstance(units[1].readings[0], Not):
            return narrow
        wide = _negated(Part(_each(all_of, units)))
        if kind != "NOT" or article:
            return [wide]
        return [Part([*wide.readings, *_each(all_of, narrow)])]
