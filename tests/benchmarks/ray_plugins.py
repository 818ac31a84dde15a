"""Plugins for the tests of Ray, which note where they run and die when told to."""

import json
import os
import signal
import time
from pathlib import Path

import attrs
import numpy as np

from core import LearnerSpec, Perceiver, PerceiverSpec
from core.images import read_image
from plugins.learners.ridge import Ridge

PIXELS = PerceiverSpec(name="pixels", summary="", target=f"{__name__}:PixelPerceiver")
MORTAL = LearnerSpec(name="mortal", summary="", target=f"{__name__}:Mortal")


def note(event, **facts):
    """Add a line to the log, and say how often this event has now happened."""
    line = {"event": event, "node": os.environ.get("TEST_NODE", "driver"), **facts}
    log = Path(os.environ["TEST_LOG"])
    with log.open("a") as file:
        file.write(json.dumps({**line, "gpus": os.environ.get("CUDA_VISIBLE_DEVICES")}) + "\n")
    return log.read_text().count(json.dumps(event))


class PixelPerceiver(Perceiver):
    batch_size = 1000

    @property
    def space(self):
        return {"model": "pixels"}

    def perceive(self, objects):
        note("perceive", count=len(objects))
        if Path(os.environ["TEST_LOG"]).with_name("deadly").exists() and note("deadly") == 3:
            os.kill(os.getpid(), signal.SIGKILL)
        return np.array([read_image(thing).ravel() / 255 for thing in objects], np.float32)


@attrs.frozen
class Fate:
    fate: str = "lives"
    alpha: float = 1.0


class Mortal(Ridge):
    settings: Fate

    def learn(self, lesson, context):
        fate = self.settings.fate
        first = note(fate) == 1
        if fate == "always dies" or (fate == "dies once" and first):
            os.kill(os.getpid(), signal.SIGKILL)
        if fate.startswith("hangs") and first:
            time.sleep(600)
        if fate == "raises":
            raise RuntimeError("out of luck")
        context.progress.warn("a word of warning")
        super().learn(lesson, context)
