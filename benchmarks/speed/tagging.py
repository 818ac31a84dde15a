"""`showtell tag` from the start of its process, against a script of one's own."""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.speed.processes import python
from benchmarks.speed.race import Race, Track
from benchmarks.speed.stock import write_photos
from core import Registry

SIZE = 112
TARGETS = {1: 5.0, 300: 2.0}
"""By the number of photos."""
SCRIPT = Path(__file__).with_name("tagging_script.py")


def races(track: Track) -> Iterator[Race]:
    taught, words, head = (track.folder / name for name in ("taught", "a.words", "a.joblib"))
    for seed, word in enumerate(("this", "that"), 1):
        write_photos(taught / word, 10, seed)
    model = Registry.installed().perceivers["siglip"].create().settings.model
    space = [f"--set=perceiver.{own}" for own in (f"size={SIZE}", "fit=squash", "layers=")]
    python("-m", "showtell", "teach", words, taught, *space)
    python(SCRIPT, "teach", model, SIZE, head, taught)
    for count, target in TARGETS.items():
        write_photos(folder := track.folder / str(count), count)
        yield Race(
            work=f"photos to tags, {count} from process start",
            baseline="transformers and scikit-learn",
            target=target,
            items=count,
            ours=partial(_tag, words, folder),
            theirs=partial(python, SCRIPT, "tag", model, SIZE, head, folder),
        )


def _tag(words: Path, folder: Path) -> None:
    """A few bytes after each picture's end keep the feature cache from knowing it."""
    for path in folder.iterdir():
        with path.open("ab") as photo:
            photo.write(os.urandom(8))
    python("-m", "showtell", "tag", words, folder)
