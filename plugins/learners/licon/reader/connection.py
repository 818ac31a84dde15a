"""Posting JSON to a server: its key, timeouts, retries, and one message for each failure."""

import os
import time
from typing import Any

import httpx

from core import Progress, ShowtellError, first_line
from core.types import Json
from plugins.learners.licon.reader.settings import KEY_VARIABLE, ReaderSettings

PASSING = (408, 409, 429, 500, 502, 503, 504, 529)
"""The statuses after which the same request may succeed."""
LONGEST_WAIT = 60.0
LOOPBACK = ("localhost", "127.0.0.1", "::1")


class Connection:
    def __init__(self, settings: ReaderSettings, progress: Progress) -> None:
        self.settings, self.progress = settings, progress
        self.address = str(settings.server).rstrip("/")
        self._key = os.environ.get(KEY_VARIABLE, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise ShowtellError(f"{KEY_VARIABLE} holds characters that no key has. Set it again.")
        try:
            # Redirects are not followed: questions go only to the address that the user gave.
            self._client = httpx.Client(
                headers={"Authorization": f"Bearer {self._key}"} if self._key else {},
                timeout=settings.timeout,
                trust_env=httpx.URL(self.address).host not in LOOPBACK,
            )
        except (httpx.InvalidURL, ValueError, ImportError, OSError) as error:
            advice = "Check learner.server, and the environment's proxy and certificates"
            raise self.failure(f"cannot be used ({first_line(error)})", advice) from None

    def close(self) -> None:
        self._client.close()

    def get(self, path: str) -> Any:
        """The reply's JSON, or None if there is none. It is asked for once."""
        try:
            return self._client.get(f"{self.address}/{path}").raise_for_status().json()
        except (httpx.HTTPError, ValueError):
            return None

    def post(self, path: str, body: Json, if_refused: str) -> Any:
        """The reply's JSON. `if_refused` is the advice for a request that the server won't take."""
        url, tries = f"{self.address}/{path}", 0
        while True:
            tries, wait = tries + 1, 2.0 ** min(tries, 6)
            try:
                response = self._client.post(url, json=body)
            except httpx.TimeoutException:
                problem = f"did not answer in {self.settings.timeout:g} s"
                advice = "Raise learner.timeout"
            except httpx.RequestError as error:
                problem = f"cannot be reached ({first_line(error)})"
                advice = "Check learner.server, and that the server is running"
            else:
                if response.is_success:
                    return self._json(response)
                problem = f"answered HTTP {response.status_code} ({self._reason(response)})"
                if response.status_code not in PASSING:
                    raise self.failure(problem, _advice(response.status_code, path) or if_refused)
                advice = "Try again later, or raise learner.retries"
                if (asked := response.headers.get("Retry-After", "")).isdecimal():
                    wait = float(asked)
            if tries > self.settings.retries:
                times = f", after {tries} tries" if tries > 1 else ""
                raise self.failure(problem + times, f"{advice}. Its answers so far are kept")
            wait = min(wait, LONGEST_WAIT)
            self.progress.note(self._hidden(f"The server {problem}. Trying again in {wait:g} s."))
            time.sleep(wait)

    def failure(self, problem: str, advice: str) -> ShowtellError:
        return ShowtellError(f"The server {self.address} {self._hidden(problem)}. {advice}.")

    def _json(self, response: httpx.Response) -> Any:
        try:
            return response.json()
        except ValueError:
            advice = "Check learner.server, which usually ends in /v1"
            raise self.failure("did not answer in JSON", advice) from None

    def _reason(self, response: httpx.Response) -> str:
        try:
            said = response.json()
        except ValueError:
            said = None
        match said:
            case (
                {"error": {"message": str(reason)}}
                | {"error": str(reason)}
                | {"message": str(reason)}
                | {"detail": str(reason)}
            ):
                return " ".join(self._hidden(reason).split())[:200]
        return response.reason_phrase

    def _hidden(self, text: str) -> str:
        """Some servers repeat the key that they refuse."""
        return text.replace(self._key, "[the key]") if self._key else text


def _advice(status: int, path: str) -> str | None:
    if status in (401, 403):
        return f"Set the environment variable {KEY_VARIABLE} to a key that it takes"
    if status in (404, 405):
        return f"Check learner.model, and that learner.server is what comes before /{path}"
    if status < 400:
        return "Set learner.server to the address that it has moved to"
    return None
