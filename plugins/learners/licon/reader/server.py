"""A language model behind an OpenAI-compatible server."""

import math
import re
from collections.abc import Sequence
from contextlib import closing
from functools import cached_property
from typing import Any

import attrs
from scipy.special import log_softmax, logsumexp

from core import Progress
from core.files import cache_folder
from core.types import Json
from plugins.learners.licon.reader.connection import Connection
from plugins.learners.licon.reader.language_model import Continuation, Prompt, Scored
from plugins.learners.licon.reader.settings import ReaderSettings
from plugins.support.cache import json_digest, read_checked, write_checked

TOP_TOKENS = 20
"""The most that OpenAI gives, and vLLM by default."""
UNSAID = -10.0
"""The log probability given to the replies that a text is not."""
IMPOSSIBLE = -9999.0
"""For a probability of zero, whose logarithm JSON cannot hold."""
CUT_OFF = ("length", "content_filter", "abort", "error")
"""The `finish_reason`s of a reply that the model did not end itself."""

USE_TEXT = "If it gives no log probabilities, or its model thinks first, set learner.logprobs=false"
USE_CHOICE = "If it cannot echo a prompt's log probabilities, set learner.method=choice"


@attrs.frozen(eq=False)
class ServedModel:
    settings: ReaderSettings
    progress: Progress

    @cached_property
    def identity(self) -> Json:
        own = self.settings
        named = {"server": str(own.server).rstrip("/"), "model": own.model}
        # A server that is down is taken to have the model that it last had.
        note = cache_folder("reader", (key := json_digest(named))[:2], key[2:32])
        if served := self._served():
            write_checked(note, json_digest(served).encode())
        return {**named, "logprobs": own.logprobs, "served": read_checked(note).hex()}

    def _served(self) -> list[Any]:
        """What it says is behind the name. With one model, some answer to any name."""
        with closing(Connection(self.settings, self.progress)) as connection:
            match connection.get("models"):
                case {"data": [*listed]} if all(isinstance(one, dict) for one in listed):
                    found = [one for one in listed if one.get("id") == self.settings.model]
                    found = listed if len(listed) == 1 else found
                    return [[one.get(key) for key in ("id", "root", "meta")] for one in found]
        return []

    def replies(self, prompts: Sequence[Prompt]) -> Scored:
        ask = self._from_first_token if self.settings.logprobs else self._from_text
        with closing(Connection(self.settings, self.progress)) as connection:
            for index, prompt in enumerate(prompts):
                scores = ask(connection, prompt)
                yield index, log_softmax(scores).tolist() if scores else []

    def likelihoods(self, groups: Sequence[Sequence[Continuation]]) -> Scored:
        # The whole less the context, because servers disagree on where in the text a token lies.
        totals: dict[str, float] = {}
        with closing(Connection(self.settings, self.progress)) as connection:
            for index, group in enumerate(groups):
                for text in (t for own in group for t in (own.context, own.context + own.text)):
                    if text not in totals:
                        totals[text] = self._total(connection, text)
                yield index, [totals[context + text] - totals[context] for context, text in group]

    def _chat(self, connection: Connection, prompt: Prompt, more: Json, advice: str) -> Any:
        body = {
            "model": self.settings.model,
            "messages": [{"role": "user", "content": prompt.text}],
        }
        match connection.post("chat/completions", {**body, **more}, advice):
            case {"choices": [{"message": dict()} as choice, *_]}:
                return choice
        raise connection.failure("gave no chat completion", "Check that it is OpenAI-compatible")

    def _from_first_token(self, connection: Connection, prompt: Prompt) -> list[float]:
        more = {"max_tokens": 1, "temperature": 0, "logprobs": True, "top_logprobs": TOP_TOKENS}
        choice = self._chat(connection, prompt, more, USE_TEXT)
        if choice.get("finish_reason") == "content_filter":
            return []
        try:
            top = choice["logprobs"]["content"][0]["top_logprobs"]
            listed = [(own["token"].strip(), _number(own["logprob"])) for own in top]
            unlisted = min(chance for _, chance in listed) - math.log(2)
        except (LookupError, TypeError, ValueError, AttributeError):
            advice = "Set learner.logprobs=false to read the text of its replies"
            raise connection.failure("gave no log probabilities", advice) from None
        found = [
            [chance for token, chance in listed if token in (reply, reply.title(), reply.upper())]
            for reply in prompt.replies
        ]
        return [float(logsumexp(own)) if own else unlisted for own in found] if any(found) else []

    def _from_text(self, connection: Connection, prompt: Prompt) -> list[float]:
        # Nothing more is sent: models that think first refuse a temperature and max_tokens.
        choice = self._chat(connection, prompt, {}, "Check learner.model")
        if choice.get("finish_reason") in CUT_OFF:  # What is there may be a thought, not an answer.
            return []
        said = reply_in(str(choice["message"].get("content") or ""), prompt.replies)
        return [0.0 if reply == said else UNSAID for reply in prompt.replies] if said else []

    def _total(self, connection: Connection, text: str) -> float:
        """The log probability of a text, but for its first token."""
        body = {"prompt": text, "echo": True, "logprobs": 1, "max_tokens": 1, "temperature": 0}
        match connection.post("completions", {"model": self.settings.model, **body}, USE_CHOICE):
            case {
                "choices": [{"logprobs": {"token_logprobs": [*chances]}}, *_],
                "usage": {"completion_tokens": int(written)},
            } if len(chances) > written:
                read = chances[1 : len(chances) - written]
                if all(isinstance(chance, int | float) for chance in read):
                    return sum(map(_number, read))
        advice = "The method likelihood needs them, so set learner.method=choice"
        raise connection.failure("gave no log probabilities for the prompt", advice)


def reply_in(text: str, replies: Sequence[str]) -> str | None:
    """The reply that a text gives: as its stated answer, at its start, or as its last line."""
    text = text.rpartition("</think>")[2].partition("<think>")[0]
    text = re.sub(r"[*_`$]", "", text).strip()
    spelled = {form: own for own in replies for form in (own, own.title(), own.upper())}
    reply = rf"[(\[\"']?({'|'.join(map(re.escape, spelled))})\b"
    # Punctuation has to follow, as "A" and "No" also begin ordinary sentences.
    alone = rf"{reply}[ \t]*(?:[^\w\s]|\n|$)"
    stated = rf"(?i:answer)(?: is|:)[:\s]*(?i:option )?(?:{alone}|{reply} (?:because|since|as)\b)"
    for pattern in (stated, rf"^{alone}", rf"\n\s*{reply}\W*$"):
        if found := list(re.finditer(pattern, text)):
            return spelled[next(filter(None, found[-1].groups()))]
    return None


def _number(chance: float | None) -> float:
    return float(chance) if chance is not None and chance > IMPOSSIBLE else IMPOSSIBLE
