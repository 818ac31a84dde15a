"""A photo's heat map as the page draws it, and the boxes that mark its defect."""

import base64
import io

from showtell.studio import models
from showtell.words.answers import Answer
from showtell.words.outputs.heat_maps import heat_layer
from showtell.words.storage.patches import PatchSummary
from showtell.words.storage.records import SCENES
from showtell.words.storage.words_file import WordsFile
from showtell_lib.sources import Box

SIDE = 128
"""The least of the picture, which the page stretches over the photo."""


def heat(answer: Answer) -> models.Heat | None:
    if answer.map is None or answer.size is None or answer.anomaly is None:
        return None
    rows, columns = (max(side, SIDE) for side in answer.map.shape)
    heat_layer(answer.map, (columns, rows)).save(png := io.BytesIO(), "PNG")
    return models.Heat(
        size=answer.size,
        png=base64.b64encode(png.getvalue()).decode(),
        anomaly=answer.anomaly,
        spots=[spot.box for spot in answer.spots],
    )


def marks(file: WordsFile, key: str) -> list[Box]:
    with file.reading(missing_ok=True) as memory:
        entry = memory.read(SCENES, key)
    return list(PatchSummary.from_entry(entry).boxes) if entry else []
