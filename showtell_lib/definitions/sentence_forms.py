"""The forms of a definition: which part of the sentence is the new word, and which its meaning."""

import re

import attrs

from showtell_lib.definitions.expressions import DefinitionError
from showtell_lib.definitions.keywords import GENERAL_NOUNS, SUBJECT_NOUNS
from showtell_lib.definitions.lexicon import Lexicon
from showtell_lib.definitions.new_words import new_word
from showtell_lib.definitions.terminals import Scanner
from showtell_lib.definitions.tokenizer import Token, text_of, tokenize

# Each form is matched against the sentence's folded tokens, with a space after every one.
_ARTICLES = r"(?:an?|the|any|every|each)"
_NAME = rf"(?:(?P<article>{_ARTICLES}) )?(?P<name>(?:\S+ )+?)"
_NOUNS = "|".join(GENERAL_NOUNS)
_VERBS = "is defined as|are defined as|refers to|stands for|means|mean|is|are|: =|:|= =|==|="
_IS = (
    r"(?:is|(?P<plural>are)|will be|must be|counts? as) (?:always )?"
    r"(?:(?:called|considered|labell?ed|known as) )?"
)
_CALL = r"(?:we |i )?(?:call|label|tag|mark) "
_IT_IS = (
    rf"(?:(?:it's|that's|(?P<they>they're)) (?:called )?|{_CALL}(?:(?:it|them) (?:as )?|as )"
    rf"|(?:it|they|this|that|(?:this|that|the) (?P<subject>\S+)) {_IS})"
)
_IF = r"(?:if|when|whenever) "
_CONDITION = (
    r"(?:, )?(?:if and only if|iff|(?:only |exactly )?(?:if|when|whenever)|(?:as|so) long as"
    r"|provided(?: that)?) (?P<body>.+)"
)
# Words that end no subject and no name before a condition, as the sentence then has another form.
_PLAIN = (
    r"(?:(?!(?:if|when|whenever|is|are|means?|refers to|stands for|that|which|but|except|=) )\S+ )"
)
_SAID = rf"(?:(?P<article>{_ARTICLES}) )?(?P<name>(?:(?!: ){_PLAIN})+?)"

_CONDITION_FIRST = [
    re.compile(form)
    for form in (
        rf"{_IF}(?P<body>.+?)(?:, )?then (?:{_IT_IS})?{_NAME}",
        rf"{_IF}(?P<body>.+), {_IT_IS}{_NAME}",
        rf"{_IF}(?P<body>.+ )(?<!and )(?<!or )(?<!but )(?=it |it's ){_IT_IS}{_NAME}",
        rf"{_IF}(?P<body>[^,]+), {_NAME}",
    )
]
_CONDITION_LAST = [
    re.compile(form)
    for form in (
        rf"(?:(?:it's|(?P<they>they're)) |{_CALL}(?:it|them) (?:as )?){_SAID}{_CONDITION}",
        rf"{_CALL}(?P<determiner>{_ARTICLES} )(?P<subject>\S+ )(?:as )?{_SAID}{_CONDITION}",
        rf"(?P<determiner>{_ARTICLES} )?(?P<subject>{_PLAIN}+?){_IS}{_SAID}{_CONDITION}",
        rf"(?P<article>{_ARTICLES}) (?P<name>{_PLAIN}(?:{_PLAIN}?(?:{_NOUNS}) )?){_CONDITION}",
        rf"(?!{_ARTICLES} )(?:define )?(?P<name>(?:(?!: |as ){_PLAIN})+?){_CONDITION}",
    )
]
_NAME_FIRST = [
    re.compile(form)
    for form in (
        rf"let {_NAME}(?P<verb>be|=) (?P<body>.+)",
        r"all (?P<name>(?:(?!is |means )\S+ )+?)(?P<verb>are) (?P<body>.+)",
        rf"(?:define )?(?:the (?:word|term) )?{_NAME}(?P<verb>{_VERBS}) (?:{_IF})?(?P<body>.+)",
        rf"define {_NAME}(?P<verb>as) (?P<body>.+)",
    )
]
_PRONOUNS = ("it", "its", "it's", "they", "their", "they're", "this", "that")


@attrs.frozen
class _Match:
    tokens: list[Token]
    found: re.Match[str]

    def text(self, group: str) -> str:
        return (self.found.groupdict().get(group) or "").strip()

    def part(self, group: str) -> list[Token]:
        if not self.text(group):
            return []
        start = self.found.string.count(" ", 0, self.found.start(group))
        return self.tokens[start : start + len(self.text(group).split(" "))]


def split_definition(sentence: str, lexicon: Lexicon) -> tuple[str, list[Token], list[str]]:
    """The word, the tokens that define it, and the nouns that the sentence shows to be general."""
    match = _matched(sentence, lexicon)
    name, body, subject = match.part("name"), match.part("body"), match.part("subject")
    verb = match.text("verb")
    plural = verb in ("are", "are defined as", "mean") or bool(
        match.text("plural") or match.text("they")
    )
    word = new_word(name, lexicon, verb=verb, article=match.text("article"), plural=plural)
    if verb in ("is", "are") and word in SUBJECT_NOUNS and "unless" in match.text("body").split():
        raise DefinitionError(  # "a card is lucky unless it is red"
            f"That says when something is not so, and would define {word!r}. Write 'X if not ...'."
        )
    nouns = [name[-1].folded] if len(name) > 1 else []
    if not subject or (len(subject) == 1 and subject[0].folded in _PRONOUNS):
        return word, body, nouns
    if match.found.re in _CONDITION_LAST:
        _check_subject(match, lexicon)
    if len(subject) > 1 or lexicon.names.named(subject):  # "an oval is lucky if it is red"
        return word, [*tokenize("("), *subject, *tokenize(") ("), *body, *tokenize(")")], nouns
    return word, [*subject, *tokenize(" that"), *body], [*nouns, subject[0].folded]


def _matched(sentence: str, lexicon: Lexicon) -> _Match:
    tokens = tokenize(sentence)
    line = "".join(f"{_shape(tokens, at)} " for at in range(len(tokens)))
    forms = _CONDITION_FIRST if re.match(_IF, line) else [*_CONDITION_LAST, *_NAME_FIRST]
    for form in forms:
        if found := form.fullmatch(line):
            match = _Match(tokens, found)
            subject = match.part("subject")
            # In "lucky: the colour is red if ...", what stands before the verb is no subject.
            if ":" not in match.text("subject") or _is_known(subject, lexicon):
                return match
    raise DefinitionError(
        f"Cannot tell which word {sentence!r:.80} defines. Write 'an X is ...', 'X means ...', "
        "'X if ...' or 'if ... then X'."
    )


def _shape(tokens: list[Token], at: int) -> str:
    """A token as the forms see it. Part of a quotation, or of "what-if", is no word of theirs."""
    if tokens[at].quoted:
        return '"'
    joined = any(token.before in ("-", "_") for token in tokens[at : at + 2])
    return f"-{tokens[at].folded}" if joined else tokens[at].folded


def _check_subject(match: _Match, lexicon: Lexicon) -> None:
    """Refuse "A is B if C" where the new word could be A as well as B."""
    subject, name = match.part("subject"), match.part("name")
    if subject[0].folded == "some":
        raise DefinitionError("'some' is a hedge, and a definition always holds. Leave it out.")
    if _is_known(subject, lexicon):
        unclear = lexicon.names.named(subject) in lexicon.definitions and _is_known(name, lexicon)
    else:
        is_noun = bool(match.text("determiner") or match.text("plural"))
        is_noun = is_noun or match.part("body")[0].folded in _PRONOUNS
        unclear = not is_noun or _is_known(name, lexicon)
    if unclear:
        first, second = text_of(subject).lower(), text_of(name).lower()
        raise DefinitionError(
            f"That is ambiguous: it could define {first!r} or {second!r}. Write 'X if ...' or "
            "'X means ...' with the new word for X, and join the rest with 'and', 'or' and 'not'."
        )


def _is_known(tokens: list[Token], lexicon: Lexicon) -> bool:
    """Whether the tokens are all known words, general nouns and small words."""
    try:
        Scanner(lexicon).scans(tokens)
    except DefinitionError:
        return False
    return True
