"""The only word of a family of objects. With nothing to tell it from, every object has it."""

import attrs
import numpy as np

from core import Memory
from core.boxes import inside
from showtell.words.decisions import FamilyHead
from showtell.words.decisions.calibration import IMPOSSIBLE, Calibration
from showtell.words.decisions.gate import Gate
from showtell.words.results import Quality
from showtell.words.storage.records import FOREIGN, SCENES, Example, Family, read_all, read_examples
from showtell.words.storage.scenes import Scene
from showtell_lib.sources import NONE

SCENES_READ, BACKGROUNDS = 5, 4


def is_lone(family: Family) -> bool:
    """A told word is not, as its name tells it from other things."""
    counter_examples = family.counts.get(NONE, 0) >= family.fewest_photos
    alone = len(family.words) == 1 and not counter_examples and not family.descriptions
    return family.objects and alone


def lone_head(family: Family) -> FamilyHead:
    (word,) = family.words
    certain = Calibration(np.zeros(2, np.float32), np.array([0, IMPOSSIBLE], np.float32))
    unmeasured = attrs.asdict(Quality(family.counts[word], None, None, None))
    quality = {"words": {word: unmeasured}, "suspects": []}
    return FamilyHead(words=(word,), calibration=certain, gate=Gate((), ()), quality=quality)


def background(memory: Memory, family: Family) -> list[Example]:
    """Regions outside the taught boxes, since a learner keeps no word without counter-examples."""
    found, taught = [], read_examples(memory).values()
    for key, entry in read_all(memory, SCENES, sorted(memory.names(SCENES))[:SCENES_READ]).items():
        regions = Scene.from_entry(entry).regions
        boxes = np.array([one.box for one in taught if one.hash == key and one.box]).reshape(-1, 4)
        free = regions.features[~inside(regions.boxes, boxes)]
        rows = (free if len(free) else regions.features)[:: len(free) // BACKGROUNDS + 1]
        found += [Example(hash=key, features=row, labels={family.name: FOREIGN}) for row in rows]
    return found
