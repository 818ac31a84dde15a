"""`showtell tag` from the start of its process, against a script of one's own."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.speed.inputs import make_new, write_photos
from benchmarks.speed.processes import python
from benchmarks.speed.timing import Race, Track
from core import Registry

PHOTOS = 100
SCRIPT = Path(__file__).with_name("tag_baseline.py")


def cold_races(track: Track) -> Iterator[Race]:
    yield _race(track, 1, target=5.0)


def races(track: Track) -> Iterator[Race]:
    yield _race(track, PHOTOS, target=3.0)


def _race(track: Track, count: int, target: float) -> Race:
    taught, words, head = (track.folder / name for name in ("taught", "a.words", "a.joblib"))
    for seed, word in enumerate(("this", "that"), 1):
        write_photos(taught / word, 5, seed)
    space = ["--set=perceiver.size=224", "--set=perceiver.fit=squash", "--set=perceiver.layers="]
    python("-m", "showtell", "teach", words, taught, *space)
    siglip: Any = Registry.installed().perceivers["siglip"].create()
    python(SCRIPT, "teach", siglip.folder, head, taught)
    photos = write_photos(folder := track.folder / "new", count)

    def tag() -> None:
        make_new(photos)
        python("-m", "showtell", "tag", words, folder)

    return Race(
        work=f"photos to tags, {count} from process start",
        baseline="transformers and scikit-learn",
        target=target,
        items=count,
        ours=tag,
        theirs=partial(python, SCRIPT, "tag", siglip.folder, head, folder),
    )
