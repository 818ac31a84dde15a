"""How far each "and" and "or" reaches, which English shows by commas, verbs and articles."""

import itertools
from collections.abc import Iterable, Sequence

import attrs

from showtell_lib.definitions.expressions import DefinitionError, Expression, Is
from showtell_lib.definitions.lexicon import Lexicon
from showtell_lib.definitions.plurals import singular
from showtell_lib.definitions.terminals import Terminal

_IN_A_RUN = ("ARTICLE", "NOT", "NON", "NO", "WITHOUT", "ATOM", "NOUN")
_OPENERS = ("EITHER", "NEITHER", "BOTH")
_VERBS = ("is", "are", "has", "have", "isn't", "aren't", "it", "they")
_ENDS = ("ATOM", "NOUN", "CLOSE")
_UNIVERSALS = ("all", "any", "every", "anything", "everything")
_CONDITIONS = ("if", "when", "whenever")
_CONTRASTS = ("BUT", "EXCEPT")


def are_kin(parts: Iterable[Expression | None], lexicon: Lexicon) -> bool:
    """Whether the parts are all words of one family, and so plainly alternatives."""
    families = {lexicon.family_of.get(p.word) if isinstance(p, Is) else None for p in parts}
    return len(families) == 1 and None not in families


def ranked(terminals: Sequence[Terminal], lexicon: Lexicon) -> list[Terminal]:
    """The terminals as the grammar takes them: each join ranked, and idle links and commas gone."""
    out: list[Terminal] = []
    listing, linked = [False], [False]  # For each open bracket: is a list, or a clause, under way?
    for at, terminal in enumerate(terminals):
        kind, later = terminal.kind, terminals[at + 1 :]
        last = out[-1].kind if out else ""
        if kind == "OPEN":
            listing.append(False)
            linked.append(False)
        elif kind == "CLOSE" and len(listing) > 1:
            del listing[-1], linked[-1]
        elif kind == "COMMA":
            if not later or later[0].kind in ("AND", "OR", "NOR", "BUT", "EXCEPT"):
                continue
            if later[0].kind == "LINK" and later[0].text.casefold() not in _VERBS:
                continue
            listing[-1] = True
        elif kind == "LINK":
            if terminal.text.casefold() in _CONDITIONS and not _only_narrows(out):
                raise DefinitionError(
                    f"'A {terminal.text} B' is ambiguous: it may ask for both, or "
                    "for the first only where the second holds. Say it with 'and', 'or' and 'not'."
                )
            linked[-1] = True
            if last in ("AND", "OR", "COMMA") and not _opened(out):
                out[-1] = attrs.evolve(out[-1], kind=f"CLAUSE_{last}")
            if last not in _ENDS:
                continue
            if last == "NOUN" and out[-2:-1] and out[-2].kind.startswith("CLAUSE"):
                out.pop()  # "... or whose shape is oval"
                continue
            listing[-1] = False
        elif kind in ("AND", "OR"):
            run = list(itertools.takewhile(lambda t: t.kind in _IN_A_RUN, later))
            alternative = bool(out and run) and are_kin([out[-1].atom, run[0].atom], lexicon)
            after_comma = at > 0 and terminals[at - 1].kind == "COMMA"
            if after_comma and not listing[-1] and not alternative:
                kind, linked[-1] = f"COMMA_{kind}", False
            elif kind == "OR" and out and linked[-1] and _starts_phrase(run, later, out, lexicon):
                kind = "PHRASE_OR"
            listing[-1] = False
        elif kind == "BUT" and terminal.text.casefold() == "but" and _excludes(out, later):
            kind = "EXCEPT"
        elif kind == "EXCEPT" and last in ("", "OPEN", "ARTICLE", "LINK"):  # "all except red"
            out.append(Terminal("NOUN", terminal.text))
        elif kind == "NOT" and last == "BUT":
            kind = "NO"
        elif kind in ("NOT", "NO") and last in _ENDS:  # "red not striped"
            out.append(Terminal("AND", terminal.text))
        elif kind in _OPENERS and last in (*_ENDS, "NOT", "NO", "WITHOUT", "ARTICLE"):
            if last == "ARTICLE":
                out.pop()
            elif last in _ENDS:
                out.append(Terminal("LINK", terminal.text))
            elif kind == "EITHER":  # "not either red or green"
                out.pop()
                kind = "NEITHER"
            else:  # "not both red and striped"
                out.pop()
                terminal = attrs.evolve(terminal, text="not both")
        out.append(attrs.evolve(terminal, kind=kind))
    return out


def _only_narrows(earlier: Sequence[Terminal]) -> bool:
    """Whether an "if" can only narrow: "red except if", "red but only if", "photos when"."""
    if not earlier:
        return False
    last = earlier[-1]
    if last.kind == "EXCEPT" or last.text.casefold() == "but only":
        return True
    return last.kind == "NOUN" and not any(terminal.atom for terminal in earlier)


def _excludes(earlier: Sequence[Terminal], later: Sequence[Terminal]) -> bool:
    """Whether a "but" means "except", as in "any colour but red", and not "and"."""
    run = list(itertools.takewhile(lambda t: t.kind in _IN_A_RUN, reversed(earlier)))
    if not run or not later or later[0].kind in ("NOT", "NO", "NEITHER"):
        return False
    kinds = {terminal.kind for terminal in run}
    # "any red card but with two ovals", "not red but green"
    if later[0].kind == "LINK" or not kinds <= {"ARTICLE", "ATOM", "NOUN"}:
        return False
    if "ATOM" not in kinds:
        return "NOUN" in kinds
    universal = any(t.kind != "ATOM" and t.text.casefold() in _UNIVERSALS for t in run)
    definite = later[0].text.casefold() in ("the", "those")
    if universal != definite:  # "all red but striped" may be either.
        raise DefinitionError(
            "That is ambiguous: here 'but' could mean 'except', or 'and'. Write one of those."
        )
    return universal


def loosened(terminals: Sequence[Terminal], lexicon: Lexicon) -> list[Terminal] | None:
    """Ranked terminals again, if a join after a "but" may start afresh instead of going on.

    An "or" may in "red but not striped or green", and wherever another "but" follows it. A clause
    may in "any colour but red that is striped", which is about the card and not about red.
    """
    for at, terminal in enumerate(terminals):
        if terminal.kind == "LINK" and _ends_a_family(terminals[:at]):
            return [*terminals[:at], attrs.evolve(terminal, kind="COMMA_AND"), *terminals[at + 1 :]]
        if terminal.kind not in ("OR", "PHRASE_OR", "CLAUSE_OR"):
            continue
        earlier, later = (
            _beside(terminals[:at][::-1], "CLOSE"),
            _beside(terminals[at + 1 :], "OPEN"),
        )
        contrast = next((i for i, t in enumerate(earlier) if t.kind in _CONTRASTS), None)
        if contrast is None or any(t.kind in _OPENERS for t in earlier[:contrast]):
            continue
        word = next((t.atom for t in later if t.atom), None)
        if are_kin([earlier[0].atom, word], lexicon):
            continue
        if any(t.kind in _CONTRASTS for t in later) or any(
            are_kin([t.atom, word], lexicon) for t in earlier[contrast:]
        ):
            return [*terminals[:at], attrs.evolve(terminal, kind="COMMA_OR"), *terminals[at + 1 :]]
    return None


def _ends_a_family(earlier: Sequence[Terminal]) -> bool:
    """Whether the terminals end as "any colour but red or green" does, with a family's name."""
    listing = ("ATOM", "OR", "AND", "COMMA")
    before = list(itertools.dropwhile(lambda t: t.kind in listing, reversed(earlier)))
    if len(before) == len(earlier) or [t.kind for t in before[:2]] != ["EXCEPT", "NOUN"]:
        return False
    return bool(before[1].family) or singular(before[1].text.casefold()) in ("colour", "color")


def _beside(terminals: Sequence[Terminal], inward: str) -> list[Terminal]:
    """Those outside further brackets, up to the end of this bracket or a join after a comma."""
    found, depth = [], 0
    for terminal in terminals:
        if terminal.kind in ("OPEN", "CLOSE"):
            depth += 1 if terminal.kind == inward else -1
        if depth < 0 or (not depth and terminal.kind.startswith("COMMA_")):
            break
        if not depth:
            found.append(terminal)
    return found


def _opened(terminals: Sequence[Terminal]) -> bool:
    """Whether the chain under way began with "either" or its like, which then sets the reach."""
    chain = itertools.takewhile(lambda t: t.kind in _IN_A_RUN, reversed(terminals[:-1]))
    before = len(terminals) - 2 - len(list(chain))
    return before >= 0 and terminals[before].kind in _OPENERS


def _starts_phrase(
    run: Sequence[Terminal],
    later: Sequence[Terminal],
    earlier: Sequence[Terminal],
    lexicon: Lexicon,
) -> bool:
    """Whether the run after an "or" leaves the clause that the "or" stands in."""
    kinds = [terminal.kind for terminal in run]
    has_clause = bool(run) and [t.kind for t in later[len(run) : len(run) + 1]] == ["LINK"]
    if kinds[:1] == ["ARTICLE"]:  # "or a green card", "or a diamond that is green"
        return has_clause or "NOUN" in kinds
    # "ovals that are red or diamonds that are green", but not "is red or green with two ovals"
    return has_clause and not are_kin([earlier[-1].atom, run[0].atom], lexicon)
