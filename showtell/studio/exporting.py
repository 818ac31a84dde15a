"""Taking the work away. The page names no path: all goes into one folder, under new names."""

import random
import shutil
import threading
from collections.abc import Sequence
from pathlib import Path

from core import UsageError
from core.files import replacing
from showtell.studio import models
from showtell.studio.workspace import NotFound, Workspace, learned
from showtell.words.answers import Answer
from showtell.words.inference.exported import ExportedModel
from showtell.words.inference.snapshot import Snapshot
from showtell.words.results import Written
from showtell_lib.commandline import count
from showtell_lib.features.photos import PhotoRef

PHOTOS_CHECKED = 100
SCENES_CHECKED = 10
"""A model of objects or patches takes seconds for each."""


class Exporter:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._lock = workspace, threading.Lock()
        self.made: list[models.Exported] = []
        self._zipped: dict[int, Path] = {}

    def export(self, asked: models.Export) -> models.Exported:
        with self._lock:
            version = self._workspace.answers()[0].version
            message, path = self._write(asked)
            made = models.Exported(kind=asked.kind, version=version, message=message)
            if path:
                made.path, made.download = str(path), f"exports/{len(self.made)}"
            self.made.append(made)
            return made

    def file(self, number: int) -> Path:
        """What is downloaded. A folder is zipped the first time."""
        if number >= len(self.made) or not self.made[number].download:
            raise NotFound("There is no such export.")
        if not (path := Path(self.made[number].path)).exists():
            raise NotFound("That export is not there. Make it again.")
        if path.is_file():
            return path
        with self._lock:
            if number not in self._zipped or not self._zipped[number].exists():
                zipped = self._workspace.folders.new_export(path.name, ".zip")
                with replacing(zipped) as scratch:
                    shutil.make_archive(str(scratch.with_suffix("")), "zip", path)
                self._zipped[number] = zipped
            return self._zipped[number]

    def _write(self, asked: models.Export) -> tuple[str, Path | None]:
        workspace = self._workspace
        vocabulary, new = workspace.vocabulary, workspace.folders.new_export
        snapshot, contents = workspace.now()
        photos = [contents.paths[row] for row in contents.rows if row not in contents.errors]
        if asked.kind == "labels":
            if not snapshot.examples:
                raise UsageError("No photo has a label yet, so the sheet would be empty.")
            vocabulary.write_labels(path := new("labels", ".csv"))
            return f"Wrote {count(len(snapshot.examples), 'row')} to", path
        learned(snapshot)
        if asked.kind == "model":
            vocabulary.export(path := new("model", ".onnx"), input="images")
            size = path.stat().st_size / 1e6
            return f"{self._compared(path, snapshot, photos)} Wrote {size:,.1f} MB to", path
        if asked.kind == "folders":
            written = vocabulary.sort(photos, path := new("sorted"), family=asked.family)
            return f"{_skipped(written)}Copied {count(written.photos, 'photo')} into", path
        written = vocabulary.write_xmp(photos)
        return f"{_skipped(written)}Wrote {count(len(written.files), 'XMP file')}.", None

    def _compared(self, model: Path, snapshot: Snapshot, photos: Sequence[Path]) -> str:
        """How an exported model's words compare with the studio's guesses, on some photos."""
        most = SCENES_CHECKED if snapshot.gives_boxes else PHOTOS_CHECKED
        sample = [*map(PhotoRef, random.Random(0).sample(photos, min(most, len(photos))))]
        extractor = self._workspace.vocabulary.extractor
        guesses = snapshot.without_labels().answer(sample, extractor)
        exported = ExportedModel(model, "cpu").answer(sample, extractor)
        pairs = [pair for pair in zip(guesses, exported, strict=True) if not pair[0].error]
        if not pairs:
            return "There is no photo here to check it on."
        checked = f"Checked on {len(pairs):,} of your photos, it"
        if not (differing := [ours for ours, its in pairs if _words(ours) != _words(its)]):
            return f"{checked} agrees with the studio’s guesses on all."
        name = Path(differing[0].photo).name
        return f"{checked} differs from the studio’s guesses on {len(differing)}, such as {name}."


def _words(answer: Answer) -> list[list[str]]:
    return sorted([sorted(answer.words), *(sorted(one.words) for one in answer.objects)])


def _skipped(written: Written) -> str:
    first, *others = written.skipped or [""]
    more = f" The terminal names {len(others):,} more." if others else ""
    return f"{first}{more} ".lstrip()
