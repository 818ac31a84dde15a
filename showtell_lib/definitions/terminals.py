"""From tokens of text to terminals: known words, comparisons, general nouns and small words."""

import math
from collections.abc import Collection, Sequence

import attrs

from showtell_lib.definitions.expressions import Compare, DefinitionError, Expression, Is
from showtell_lib.definitions.family_clauses import family_clause
from showtell_lib.definitions.keywords import (
    COMPARISONS,
    EMPTY_NOUNS,
    GENERAL_NOUNS,
    HEDGES,
    KEYWORDS,
    SUBJECT_NOUNS,
    leading_phrase,
)
from showtell_lib.definitions.lexicon import Lexicon, Range
from showtell_lib.definitions.name_matching import Names
from showtell_lib.definitions.plurals import singular
from showtell_lib.definitions.tokenizer import Token, key_of, text_of, tokenize

MOST_SCANS = 64
MISSPELLING = 0.75
"""How like a known word a noun must be, from 0 to 1, to be taken for a slip."""

_EMPTY, _SUBJECT = Names(EMPTY_NOUNS), Names(SUBJECT_NOUNS)


@attrs.frozen
class Terminal:
    kind: str
    text: str
    atom: Expression | None = None
    family: str = ""
    """The family that a noun or a clause names."""
    exact: bool = False
    """Whether a word is quoted or has its family beside it, so that it can mean no other."""


Step = tuple[list[Terminal], int]
"""Terminals, and how many tokens they take."""


class Scanner:
    def __init__(self, lexicon: Lexicon, defining: str = "", nouns: Collection[str] = ()) -> None:
        self.lexicon = lexicon
        # The word being defined is found too, so that its use is reported as a cycle.
        new = defining and defining not in lexicon.known
        self.words = Names([*lexicon.known, defining]) if new else lexicon.names
        self.attributes = Names(lexicon.attributes or ())
        heads = [key[-1] for key in map(key_of, lexicon.definitions) if len(key) > 1]
        self.nouns = Names(map(singular, [*map(str.casefold, [*nouns, *lexicon.nouns]), *heads]))
        self.short_names = _short_names(lexicon.definitions)

    def scans(self, tokens: Sequence[Token]) -> list[list[Terminal]]:
        """Each way to read the tokens. There are several if a known word is also plain English."""
        finished, failures = [], []
        pending: list[tuple[list[Terminal], int]] = [([], 0)]
        while pending:
            terminals, at = pending.pop()
            if at == len(tokens):
                finished.append(terminals)
                continue
            try:
                steps = self._steps(tokens, at, terminals)
            except DefinitionError as error:
                failures.append(error)
                continue
            pending += [([*terminals, *more], at + length) for more, length in reversed(steps)]
            if len(pending) + len(finished) > MOST_SCANS:
                raise DefinitionError(
                    "Too many of these words are also plain English. Put them in double quotes."
                )
            if len(failures) > MOST_SCANS * len(tokens):
                break
        if not finished:
            raise failures[0]
        for terminals in finished:
            _check_shared_spellings(terminals, self.lexicon)
        return finished

    def _steps(self, tokens: Sequence[Token], at: int, earlier: list[Terminal]) -> list[Step]:
        rest = tokens[at:]
        keyword = leading_phrase(KEYWORDS, rest)
        word = self.words.starting(rest)
        if not keyword and (comparison := self._comparison(rest, after_word=word is not None)):
            return [comparison]
        if clause := self._family_clause(rest, earlier, word[1] if word else 0):
            return [clause]
        plain: list[Step] = []
        if keyword:
            text = text_of(rest[: keyword[1]])
            plain = [([Terminal(kind, text) for kind in keyword[0].split()], keyword[1])]
        if word is None:
            return plain or [self._noun(tokens, at)]
        name, length = word
        atom = Terminal("ATOM", text_of(rest[:length]), Is(name), exact=rest[0].quoted)
        taken: Step = ([atom], length)
        if length > 1:
            # "black and white" may be one word or two. "light blue" is always the longer one.
            if not any(leading_phrase(KEYWORDS, rest[i:length]) for i in range(length)):
                return [taken]
            if first := self.words.starting(rest[: length - 1]):
                plain = [([Terminal("ATOM", first[0], Is(first[0]))], first[1])]
            return [taken, *plain]
        if keyword and not self.words.named(rest[:1], inflected=False):
            return plain
        if keyword and keyword[0] == "ARTICLE":
            return plain if rest[1:] and not leading_phrase(KEYWORDS, rest[1:]) else [taken]
        if rest[0].folded in ("one", "ones"):
            return _number_or_noun(rest, earlier, taken)
        return [taken, *plain]

    def _family_clause(
        self, rest: Sequence[Token], earlier: list[Terminal], word_length: int
    ) -> Step | None:
        """`word_length` is that of a known word which starts here, such as "fruit:orange"."""
        indefinite = bool(earlier) and earlier[-1].kind == "ARTICLE"
        indefinite = indefinite and earlier[-1].text.casefold() != "the"
        try:
            clause = family_clause(rest, self.lexicon, None if indefinite else self.nouns)
        except DefinitionError:
            if word_length > 1:
                return None
            raise
        if clause is None or clause.length < word_length:
            return None
        atom = Terminal("ATOM", text_of(rest[: clause.length]), clause.meaning, exact=True)
        if clause.is_name:
            return [atom], clause.length
        return [Terminal("LINK", "is"), attrs.evolve(atom, family=clause.family)], clause.length

    def _noun(self, tokens: Sequence[Token], at: int) -> Step:
        """A general noun, which is passed over, or a short name. Anything else is unknown."""
        rest = tokens[at:]
        if found := self.lexicon.family_names.starting(rest):
            family = self.lexicon.family_spellings[found[0]]
            return [Terminal("NOUN", text_of(rest[: found[1]]), family=family)], found[1]
        if found := _EMPTY.starting(rest):
            return [Terminal("NOUN", text_of(rest[: found[1]]))], found[1]
        subject, own = _SUBJECT.starting(rest), self.nouns.starting(rest)
        slip = self.lexicon.names.nearest([rest[0].folded], MISSPELLING)
        if (found := subject or own) and (not slip or (subject and own)):
            return [Terminal("NOUN", text_of(rest[: found[1]]))], found[1]
        if word := self.short_names.get(rest[0].folded):
            return [Terminal("ATOM", rest[0].text, Is(word))], 1
        owner = tokenize(rest[0].folded[:-2]) if rest[0].folded.endswith("'s") else []
        if any(nouns.named(owner) for nouns in (_EMPTY, _SUBJECT, self.nouns)):
            return [Terminal("NOUN", owner[0].text)], 1
        raise self._unknown(tokens, at)

    def _unknown(self, tokens: Sequence[Token], at: int) -> DefinitionError:
        end = at + 1
        while end < len(tokens) and not tokens[end].before and tokens[end].text.isalpha():
            end += 1
        written = text_of(tokens[at:end])
        if written.casefold() in HEDGES:
            return DefinitionError(
                f"{written!r} is a hedge, and a word holds or not. Leave it out."
            )
        spans = [tokens[i:j] for i in (at, max(at - 1, 0)) for j in (end, end + 1, end + 2)]
        near = self.lexicon.names.nearest([written.casefold()], MISSPELLING)
        phrases = Names(word for word in self.lexicon.known if len(key_of(word)) > 1)
        near = near or phrases.nearest([text_of(span).casefold() for span in spans], 0.8)
        holding = (word for word in self.lexicon.known if written.casefold() in key_of(word))
        near = near or next(holding, None) or _SUBJECT.nearest([written.casefold()], 0.9)
        if near := near or self.lexicon.names.nearest([written.casefold()], 0.6):
            return DefinitionError(f"Unknown word {written!r}. Did you mean {near!r}?")
        return DefinitionError(
            f"Unknown word {written!r}. Teach or define it first; if it is only a general noun, "
            f"write 'thing'. The known words are: {_listed(self.lexicon.known)}."
        )

    def _comparison(self, rest: Sequence[Token], *, after_word: bool) -> Step | None:
        """ATTRIBUTE [is] OPERATOR VALUE. A known attribute also takes "is [not] VALUE"."""
        if self.lexicon.attributes is not None and not self.lexicon.attributes:
            return None
        known = self.attributes.starting(rest)
        if known and known[1] < _name_length(rest):
            known = None
        if after_word and not known:
            return None
        end = known[1] if known else _name_length(rest)
        at = end + (end < len(rest) and rest[end].folded in ("is", "are"))
        sign = leading_phrase(COMPARISONS, rest[at:])
        if not sign and known and at > end:
            sign = ("!=", 1) if [p.folded for p in rest[at : at + 1]] == ["not"] else ("==", 0)
        if not sign or not end:
            return None
        name = known[0] if known else text_of(rest[:end]).casefold()
        at += sign[1]
        # A value may be a small word, as in "wings equal to no".
        length = 1 + _name_length(rest[at + 1 :]) if at < len(rest) else 0
        atom = self._checked(name, sign[0], rest[at : at + length])
        return [Terminal("ATOM", text_of(rest[: at + length]), atom)], at + length

    def _checked(self, attribute: str, sign: str, written: Sequence[Token]) -> Compare:
        if not written:
            raise DefinitionError(f"{attribute!r} is compared with nothing. Add a value.")
        text = text_of(written)
        value = _number(text)
        domains = self.lexicon.attributes
        if domains is not None and attribute not in domains:
            near = self.attributes.nearest([attribute], 0.6)
            fix = f"Did you mean {near!r}?" if near else f"Choose from: {_listed(domains)}."
            raise DefinitionError(f"Unknown attribute {attribute!r}. {fix}")
        domain = domains[attribute] if domains else None
        if domain is not None and not isinstance(domain, Range):
            if not (value := Names(domain).named(written) or ""):
                raise DefinitionError(
                    f"{attribute!r} is never {text!r}. Choose from: {_listed(domain)}."
                )
        elif domain is not None and isinstance(value, str):
            raise DefinitionError(f"{attribute!r} is a number, and {text!r} is not. Write digits.")
        if isinstance(value, str) and sign not in ("==", "!="):
            raise DefinitionError(
                f"{attribute!r} cannot be greater or less than {text!r}. Write 'equal to'."
            )
        return Compare(attribute, sign, value)


def _check_shared_spellings(terminals: Sequence[Terminal], lexicon: Lexicon) -> None:
    """A bare "orange" is the plain word, but in "any fruit but orange" it may be "fruit:orange"."""
    nouns = [terminal.family for terminal in terminals if terminal.kind == "NOUN"]
    clause = ""
    for terminal in terminals:
        if terminal.kind == "LINK" or (terminal.atom and terminal.family):
            clause = terminal.family
        elif isinstance(terminal.atom, Is) and not terminal.exact:
            word = terminal.atom.word
            for twin in (f"{family}:{word}" for family in (*nouns, clause) if family):
                if twin in lexicon.family_of:
                    raise DefinitionError(
                        f"That is ambiguous: beside its family, {word!r} could be {twin!r}. Write "
                        f'{twin}, or "{word}" in double quotes for the other word.'
                    )


def _short_names(defined: Collection[str]) -> dict[str, str]:
    """So that "lucky" stands for "lucky card", unless a "lucky tile" is defined too."""
    meanings: dict[str, list[str]] = {}
    for word in defined:
        if len(key := key_of(word)) == 2:
            meanings.setdefault(key[0], []).append(word)
    return {
        short: word
        for short, (word, *others) in meanings.items()
        if not others and key_of(word)[1] in GENERAL_NOUNS
    }


def _number_or_noun(rest: Sequence[Token], earlier: list[Terminal], number: Step) -> list[Step]:
    """Where "one" is a known word, "the red ones" and "one that is red" still don't count."""
    noun: Step = ([Terminal("NOUN", rest[0].text)], 1)
    if rest[0].folded == "ones" or [p.folded for p in rest[1:2]] in (["that"], ["which"]):
        return [noun]
    kinds = [terminal.kind for terminal in earlier]
    while kinds[-2:] == ["ATOM", "ATOM"]:
        kinds.pop()
    return [number, noun] if kinds[-2:] == ["ARTICLE", "ATOM"] else [number]


def _name_length(tokens: Sequence[Token]) -> int:
    """How many tokens make a name such as "number of faces" or "size (number)"."""
    at = 0
    while at < len(tokens):
        if at and [token.folded for token in tokens[at : at + 3 : 2]] == ["(", ")"]:
            at += 3
        elif tokens[at].folded == "of" or not (
            leading_phrase(KEYWORDS, tokens[at:]) or leading_phrase(COMPARISONS, tokens[at:])
        ):
            at += 1
        else:
            break
    return at


def _number(text: str) -> str | int | float:
    try:
        number = float(text)
    except ValueError:
        return text.casefold()
    if not math.isfinite(number):
        return text.casefold()
    return int(number) if number.is_integer() else number


def _listed(names: Collection[str]) -> str:
    more = f" and {len(names) - 20} more" if len(names) > 20 else ""
    return ", ".join(list(names)[:20]) + more if names else "none"
