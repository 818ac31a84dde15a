"""A server in a thread, with small limits."""

import threading
from contextlib import contextmanager

import httpx

from showtell import Vocabulary
from showtell.server import served
from showtell.server.app import Limits, create_app
from showtell.words.answers import Answer
from showtell.words.storage.reloading import Reloader
from tests.showtell.hosts import in_thread

LIMITS = {"bytes": 20_000, "files": 4, "pixels_at_once": 10**7, "queue": 4, "batch": 3}


@contextmanager
def serving(path, load=None, limits=None, token=None):
    """Yield a client."""
    vocabulary = Vocabulary(path)
    (reloader := Reloader(path, load or (lambda: served.load(vocabulary)))).current()
    app = create_app(reloader, Limits(**{**LIMITS, **(limits or {})}), token)
    with (
        in_thread(app) as address,
        httpx.Client(base_url=address, trust_env=False, timeout=30) as client,
    ):
        yield client


class Held:
    """A Predictor that answers with each file's text, once it is let go."""

    finds_objects = False

    def __init__(self):
        self.batches, self.go = [], threading.Event()

    def answer(self, photos, _extractor):
        self.batches.append(len(photos))
        self.go.wait(30)
        return [Answer(photo.given, [photo.content.read_text()]) for photo in photos]
