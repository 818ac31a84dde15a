"""Taking the work away. The page names no path: all goes into one folder, under new names."""

import threading
from pathlib import Path

from core import UsageError
from showtell.studio import models
from showtell.studio.workspace import Workspace, learned
from showtell.words.results import Written
from showtell_lib.commandline import count


class Exporter:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._lock = workspace, threading.Lock()
        self.files: list[Path] = []
        """Those that may be downloaded, by their number."""

    def export(self, asked: models.Export) -> models.Exported:
        workspace = self._workspace
        vocabulary, new = workspace.vocabulary, workspace.folders.new_export
        snapshot, contents = workspace.now()
        photos = [contents.paths[row] for row in range(len(contents)) if row not in contents.errors]
        with self._lock:
            if asked.kind == "labels":
                if not snapshot.examples:
                    raise UsageError("No photo has a label yet, so the sheet would be empty.")
                vocabulary.write_labels(path := new("labels", ".csv"))
                return self._file(path, f"Wrote {count(len(snapshot.examples), 'row')} to")
            learned(snapshot)
            if asked.kind == "model":
                vocabulary.export(path := new("model", ".onnx"), input="images")
                return self._file(
                    path, f"Checked, and wrote {path.stat().st_size / 1e6:,.1f} MB to"
                )
            if asked.kind == "folders":
                written = vocabulary.sort(photos, path := new("sorted"), family=asked.family)
                message = f"{_skipped(written)}Copied {count(written.photos, 'photo')} into"
                return models.Exported(message=message, path=str(path))
            written = vocabulary.write_xmp(photos)
            message = f"{_skipped(written)}Wrote {count(len(written.files), 'XMP file')}."
            return models.Exported(message=message)

    def _file(self, path: Path, message: str) -> models.Exported:
        self.files.append(path)
        download = f"exports/{len(self.files) - 1}"
        return models.Exported(message=message, path=str(path), download=download)


def _skipped(written: Written) -> str:
    first, *others = written.skipped or [""]
    more = f" The terminal names {len(others):,} more." if others else ""
    return f"{first}{more} ".lstrip()
