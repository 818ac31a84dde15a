"""The forms of a definition: which part of the sentence is the new word, and which its meaning."""

import re
from collections.abc import Sequence

from showtell_lib.definitions.expressions import DefinitionError
from showtell_lib.definitions.keywords import EMPTY_NOUNS, KEYWORDS
from showtell_lib.definitions.lexicon import Lexicon
from showtell_lib.definitions.plurals import singular
from showtell_lib.definitions.tokenizer import Token, text_of, tokenize

_ARTICLE = r"(?:(?:an?|the|any|every) )?"
_NAME = rf"{_ARTICLE}(?P<name>(?:\S+ )+?)"
_QUOTING = r"(?:the (?:word|term) )?"
_CALLED = (
    r"(?:it is|it's|(?:this|that|the) (?P<subject>\S+ )?is|(?P<plural>they are|they're)"
    r"|(?:we |i )?call it) (?:called )?"
)
_VERBS = r"is defined as|refers to|stands for|means|is|(?P<plural>are defined as|are|mean)|: =|:|="
_CLAUSE_WORDS = frozenset({"is", "are", "has", "have", "that", "which", "who", ",", ";"})
# Each is matched against the sentence's folded tokens, with a space after every one.
_FORMS = [
    re.compile(form)
    for form in (
        rf"if (?P<body>.+?)(?:, )?then (?:{_CALLED})?{_NAME}",
        rf"if (?P<body>.+), {_CALLED}{_NAME}",
        rf"{_ARTICLE}(?P<subject>\S+ )(?:is|are) (?:called )?{_ARTICLE}"
        r"(?P<name>(?:(?!that |which |except |but )\S+ )+?)"
        r"(?:if and only if|(?:only )?(?:if|when)) (?P<body>.+)",
        rf"(?:define )?{_QUOTING}{_NAME}(?:{_VERBS}) (?P<body>.+)",
        rf"define {_NAME}as (?P<body>.+)",
    )
]


def split_definition(sentence: str, lexicon: Lexicon) -> tuple[str, list[Token], list[str]]:
    """The word, the tokens that define it, and the nouns that the sentence shows to be general."""
    tokens = tokenize(sentence)
    line = "".join('" ' if token.quoted else f"{token.folded} " for token in tokens)
    found = next(filter(None, (form.fullmatch(line) for form in _FORMS)), None)
    if found is None or (line.startswith("if ") and found.re not in _FORMS[:2]):
        raise DefinitionError(
            f"Cannot tell which word {sentence!r:.80} defines. Write 'an X is ...', "
            "'X means ...' or 'if ... then X'."
        )

    def part(group: str) -> list[Token]:
        start, end = found.span(group) if found.groupdict().get(group) else (0, 0)
        return tokens[line.count(" ", 0, start) : line.count(" ", 0, end)]

    name, body, subject = part("name"), part("body"), part("subject")
    word = _word(name, lexicon, plural=bool(found.groupdict().get("plural")))
    nouns = [name[-1].folded] if len(name) > 1 else []
    if subject and lexicon.names.named(subject):  # "an oval is lucky if it is red"
        body = [*subject, *tokenize("that is ("), *body, *tokenize(")")]
    elif subject:
        nouns.append(subject[0].folded)
        body = [*subject, *tokenize("that"), *body] if subject[0].folded != "it" else body
    return word, body, nouns


def _word(name: Sequence[Token], lexicon: Lexicon, *, plural: bool) -> str:
    """A known word's own spelling; or else the name in lower case and singular, unless quoted."""
    if known := lexicon.names.named(name):
        return known
    if len(name) == 1 and name[0].quoted and name[0].text:
        return text_of(name)
    word = text_of(name).lower()
    if name[0].folded in ("not", "no", "never") and len(name) > 1 and name[1].before == " ":
        raise DefinitionError(
            f"{word!r} says what something is not. Define what it is, or put the name in double "
            "quotes."
        )
    if len(name) > 1 and any(token.folded in _CLAUSE_WORDS for token in name):
        raise DefinitionError(
            f"Cannot tell which word this defines, as {word!r} reads as a clause. Write "
            "'an X is ...' with the new word first, or put its name in double quotes."
        )
    is_english = all((token.folded,) in KEYWORDS for token in name) or word in EMPTY_NOUNS
    if is_english or not word.isprintable() or not word:
        raise DefinitionError(
            f"{word!r} cannot be a new word as it stands. Choose another name, or put it in "
            "double quotes."
        )
    return singular(word) if plural else word
