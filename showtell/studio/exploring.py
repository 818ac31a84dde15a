"""The library's groups and duplicates, which are found again only when its photos change."""

import os
import threading

from more_itertools import unique_everseen

from showtell.exploring.duplicates import find_duplicates
from showtell.exploring.groups import find_groups
from showtell.studio import models
from showtell.studio.loader import Loader

TYPICAL = 12
"""Of each group. So many can be looked at before they are given a name."""


class Explorer:
    def __init__(self, loader: Loader) -> None:
        self._loader, self._lock = loader, threading.Lock()
        self._found: dict[models.Sets, tuple[object, models.Listing]] = {}

    def listing(self, sets: models.Sets) -> models.Listing:
        """It is empty until every photo is perceived."""
        with self._lock:
            contents = self._loader.library.contents()
            if self._loader.listing or contents.waiting.any() or not contents.ready.any():
                return models.Listing()
            which = contents.generation, contents.ready.tobytes()
            if sets not in self._found or self._found[sets][0] != which:
                self._found[sets] = which, self._find(sets)
            return self._found[sets][1]

    def _find(self, sets: models.Sets) -> models.Listing:
        loader, found = self._loader, models.Listing()
        contents = loader.library.contents()
        # A file that is reached twice, as through a link, is no copy of itself.
        once = unique_everseen(contents.rows, lambda row: os.path.realpath(contents.paths[row]))
        percepts = {row: one for row in once if (one := contents.percepts[row])}
        rows = {one.photo: row for row, one in percepts.items()}
        if sets == "duplicates":
            for photos in find_duplicates(percepts.values(), contents.extractor.progress):
                title = f"Copies of {contents.paths[rows[photos[0]]].name}"
                found.ids += [rows[photo] for photo in photos]
                found.groups.append(models.Group(title=title, count=len(photos)))
            return found
        with loader.text_side:
            groups = find_groups(percepts.values(), contents.extractor.perceiver(loader.space()))
        for name, photos in groups:
            found.ids += (shown := [rows[photo] for photo in photos[:TYPICAL]])
            found.groups.append(models.Group(title=name, count=len(shown), of=len(photos)))
        return found
