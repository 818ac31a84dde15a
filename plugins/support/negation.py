"""Turning "which is NOT an X?" into "which is an X?", in English and Chinese.

A model that was never trained on such questions overlooks the "not". Asked the positive question,
it can still answer: the option that it likes least is the exception.
"""

import re
from typing import NamedTuple

OPPOSITES = {
    r"\b(?:does|do|did)(?: not|n['’]t) ": "does ",
    r"\b(?:cannot|can['’]t)\b": "can",
    r"\b(is|are|was|were|has|have|could|would|should|will|can|need|may)(?: not|n['’]t)\b": r"\1",
    r"\b(?:is|are) (?:wrong|false|incorrect|untrue|inaccurate)\b": "is correct",
    r"\b(is|are) in(consistent|appropriate)\b": r"\1 \2",
    r"\b(is|are) (?:un(related|reasonable)|ir(relevant))\b": r"\1 \2\3",
    r"\bleast likely\b": "most likely",
    r",? except\b(?=\W*$)": "",
    # 不 also begins many terms, as in 不正当竞争, so only these verbs count.
    "不(?=属|是|符合|能|构成|涉及|存在|需要|会|称|包[括含]|具有|适用|体现|正确)": "",
    "没有": "",
    "无关": "有关",
    "错误(?=的[是一])": "正确",
}


class Unnegated(NamedTuple):
    text: str
    sign: int
    """−1 if the question asked for the exception, so that scores for `text` must be reversed."""


def without_negation(question: str) -> Unnegated:
    """The question without its first negation. A later one belongs to the term that it asks of."""
    found = (re.search(pattern, question, re.IGNORECASE) for pattern in OPPOSITES)
    first = min(filter(None, found), key=lambda match: match.start(), default=None)
    if first is None:
        return Unnegated(question, 1)
    opposite = first.expand(OPPOSITES[first.re.pattern])
    return Unnegated(question[: first.start()] + opposite + question[first.end() :], -1)
