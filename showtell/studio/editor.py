"""The changes that the page makes. Each says what it really did, and can be undone."""

import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import wraps
from pathlib import Path
from typing import Concatenate, NamedTuple, ParamSpec

import attrs

from core import UnreadableObject, UsageError
from showtell.studio import boxes, models
from showtell.studio.history import Action
from showtell.studio.workspace import Workspace
from showtell.words.inference.snapshot import Snapshot
from showtell.words.storage.history import Direction
from showtell.words.storage.records import LIBRARY
from showtell.words.storage.words_file import WordsFile
from showtell.words.training.spelling import slips
from showtell_lib.commandline import count
from showtell_lib.features.photos import PhotoRef
from showtell_lib.sources import tidy
from showtell_lib.sources.clips.sampling import named

GROWTH = 1.25
NORMAL = "normal"

P = ParamSpec("P")


class Done(NamedTuple):
    action: Action | None
    """None if nothing changed."""
    notes: list[str]


def _change(
    method: Callable[Concatenate["Editor", P], Action],
) -> Callable[Concatenate["Editor", P], Done]:
    """One at a time, with what was said meanwhile, and kept for Undo if anything changed."""

    @wraps(method)
    def recorded(self: "Editor", /, *args: P.args, **kwargs: P.kwargs) -> Done:
        workspace = self._workspace
        with self._writing, workspace.notes.kept() as notes:
            if workspace.loader.switching:
                raise UsageError("The studio is still changing its model. Try again in a moment.")
            before = workspace.now()[0].revision
            action = method(self, *args, **kwargs)
            steps = workspace.now()[0].steps
            action = attrs.evolve(action, in_file=action.in_file and steps.revision != before)
            if not (action.in_file or action.skipped or action.added or action.removed):
                return Done(None, notes)
            workspace.history.record(action, steps)
            return Done(action, notes)

    return recorded


class Editor:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._words = workspace, workspace.vocabulary
        self._writing = threading.Lock()
        self._shown = 0
        """How many photos the words were last given as their library."""

    def switch(self, job: models.Job) -> None:
        with self._writing:
            if not self._workspace.may_switch:
                raise UsageError("This file has its model. Start the studio on a new file.")
            self._workspace.loader.switch(job)

    def travel(self, direction: Direction) -> Action:
        workspace, undoing = self._workspace, direction == "undo"
        with self._writing:
            if not (action := workspace.history.next(direction, workspace.now()[0].steps)):
                raise UsageError(f"There is nothing to {direction}.")
            self._put_back(action.removed if undoing else action.added)
            if action.in_file:
                (self._words.undo if undoing else self._words.redo)()
            self._take_out(action.added if undoing else action.removed)
            if action.skipped:
                skipped, own = workspace.skipped, set(action.photos)
                workspace.skipped = skipped - own if undoing else skipped | own
            workspace.history.drop(action)
            workspace.history.push("redo" if undoing else "undo", action, workspace.now()[0].steps)
        return action

    @_change
    def tell(self, asked: models.Tell) -> Action:
        """A new family's name is also what its words are kinds of."""
        before = self._workspace.now()[0]
        noun = None if tidy(asked.family or "") in before.families else asked.family
        if (loader := self._workspace.loader).job == "objects":  # Names alone would not say so.
            self._words.extractor.kept_space = loader.space()
        with loader.text_side:
            self._words.tell(*asked.words, family=asked.family, of=noun, library=self._library())
        new = {*self._workspace.now()[0].labels.words} - {*before.labels.words}
        text = f"added {count(len(new), 'word')}" if new else "updated words that were there"
        return Action(text, in_file=True)

    @_change
    def rename(self, asked: models.Rename) -> Action:
        before = self._workspace.now()[0]
        new = self._words.rename(asked.old, asked.new)
        if new not in before.labels.words:
            return Action(f"renamed “{asked.old}” to “{new}”", in_file=True)
        for word, one in self._workspace.now()[0].definitions.items():
            if (old := before.definitions.get(word)) and old.expression != one.expression:
                self._workspace.notes.note(f"So “{word}” now means {one.expression}.")
        return Action(f"merged “{asked.old}” into “{new}”", in_file=True)

    @_change
    def forget(self, word: str) -> Action:
        self._words.forget(word)
        return Action(f"forgot “{word}”", in_file=True)

    @_change
    def define(self, asked: models.Define) -> Action:
        word, _, old = self._workspace.definition(asked.sentence)
        if old and word != asked.replaces:
            raise UsageError(f"“{word}” already means {old}. Press Replace to change that.")
        self._words.define(asked.sentence)
        return Action(f"{'redefined' if old else 'defined'} “{word}”", in_file=True)

    @_change
    def set_threshold(self, asked: models.SetThreshold) -> Action:
        word = asked.word
        if (share := asked.false_alarms) is not None:
            self._words.teach(false_alarms=share)
            return Action(f"allowed {100 * share:g}% of false alarms", in_file=True)
        if asked.recall:
            self._words.teach(recall={word: asked.recall})
            return Action(f"asked for a recall of {asked.recall:.0%} of “{word}”", in_file=True)
        self._words.teach(threshold={word: asked.threshold})
        verb = "set" if asked.threshold else "removed"
        return Action(f"{verb} the threshold of “{word}”", in_file=True)

    @_change
    def label(self, asked: models.Labels) -> Action:
        return self._label(asked)

    @_change
    def teach_normal(self, ids: Sequence[int]) -> Action:
        snapshot, contents = self._workspace.now(*ids)
        if snapshot.families or self._workspace.loader.job != "parts":
            raise UsageError("Only a new file for parts can begin from its normal photos.")
        rows = [row for row in ids if row not in contents.errors]
        self._words.teach({NORMAL: [contents.paths[row] for row in rows]}, normal=NORMAL)
        return Action(f"labelled {self._named(rows)} “{NORMAL}”", in_file=True, photos=rows)

    @_change
    def label_span(self, asked: models.SpanLabel) -> Action:
        snapshot, clip = self._workspace.now()[0], self._workspace.clip(asked.clip)
        said = f"{asked.family}=" if asked.remove else _said(snapshot, asked.family, asked.word)
        with self._workspace.notes.kept():
            taught = self._words.label(named(clip, asked.start, asked.end), said)
        for note in taught.skipped:
            self._workspace.notes.note(note)
        span = f"{asked.start:g} to {asked.end:g} s of {clip.name}"
        text = f"unlabelled {span}" if asked.remove else f"labelled {span} “{self._spoken(asked)}”"
        return Action(text, in_file=True)

    @_change
    def skip(self, ids: Sequence[int]) -> Action:
        self._workspace.now(*ids)
        new = sorted({*ids} - self._workspace.skipped)
        self._workspace.skipped |= {*new}
        return Action(f"skipped {self._named(new)}", photos=new, skipped=bool(new))

    @_change
    def unlabel(self, asked: models.Unlabel) -> Action:
        snapshot, contents = self._workspace.now(*asked.photos)
        keys = {row: contents.keys[row] or "" for row in asked.photos}
        family = asked.family
        rows = [
            row
            for row, key in keys.items()
            if (family in snapshot.labels.of_photo(key) if family else key in snapshot.taught)
        ]
        if not rows:
            raise UsageError(
                f"None of those photos has a label{f' for “{family}”' * bool(family)}."
            )
        with self._workspace.notes.kept():
            if family:
                self._words.label({f"{family}=": [contents.paths[row] for row in rows]})
            else:
                self._words.unlabel(*sorted({keys[row] for row in rows}))
        which = f" for “{family}”" if family and len(snapshot.families) > 1 else ""
        return Action(f"unlabelled {self._named(rows)}{which}", in_file=True, photos=rows)

    @_change
    def label_boxes(self, asked: models.BoxLabels) -> Action:
        snapshot, contents = self._workspace.now(asked.photo)
        if not contents.has_regions:
            raise UsageError("These words are of whole photos, so a label has no box.")
        path = contents.paths[asked.photo]
        taught = snapshot.taught.get(contents.keys[asked.photo] or "", ())
        if not asked.labels:
            if any(one.box for one in taught):
                raise UsageError("This photo has labelled boxes. Unlabel those first.")
            self._words.label(path, "none")
            return Action(f"labelled {path.name} as having no object", in_file=True)
        said = defaultdict(list)
        for one in asked.labels:
            if not (asked.keep and boxes.is_decided(one, taught)):
                said[one.box].append(_said(snapshot, one.family, one.word))
        if said:
            self._words.label(path, box=said)
        which = "a box" if len(said) == 1 else f"{len(said)} boxes"
        return Action(f"labelled {which} in {path.name}", in_file=True)

    @_change
    def unlabel_box(self, asked: models.Place) -> Action:
        snapshot, contents = self._workspace.now(asked.photo)
        path = contents.paths[asked.photo]
        taught = snapshot.taught.get(contents.keys[asked.photo] or "", ())
        if not (own := next((one for one in taught if one.box == asked.box), None)):
            raise UsageError("That box has no label.")
        with self._workspace.notes.kept():
            if asked.family and own.said.keys() - {asked.family}:
                self._words.label(path, f"{asked.family}=", box=own.box)
            else:
                self._words.unlabel(own.id)
        return Action(f"unlabelled a box in {path.name}", in_file=True)

    @_change
    def add(self, uploads: Sequence[PhotoRef], asked: models.Adding) -> Action:
        workspace = self._workspace
        contents = workspace.now()[1]
        known, kept = {contents.paths[row] for row in contents.rows}, []
        for photo in uploads:
            try:
                photo.open()
            except UnreadableObject as error:
                workspace.notes.note(f"Skipped {photo}: {error.reason}.")
                continue
            kept.append(path := workspace.folders.keep(photo))
            if path in known:
                workspace.notes.note(f"{photo} was added before.")
        ids = workspace.loader.library.extend(kept)
        new = list({row: None for row, path in zip(ids, kept, strict=True) if path not in known})
        try:
            workspace.loader.perceive(ids)
            if asked.family and ids:
                label = models.Label(photos=ids, family=asked.family, word=asked.word)
                self._label(models.Labels(labels=[label]))
                text = f"kept a picture as “{self._spoken(label)}”"
                return Action(text, in_file=True, added=new)
        except BaseException:
            self._take_out(new)
            raise
        last = workspace.history.next("undo", workspace.now()[0].steps)
        if new and last and asked.after in last.added:
            workspace.history.drop(last)
            new = [*last.added, *new]
        return Action(f"added {count(len(new), 'photo')}", photos=new, added=new)

    @_change
    def remove(self, ids: Sequence[int]) -> Action:
        """Delete the studio's own copies, and the labels that no other photo shares."""
        snapshot, contents = self._workspace.now(*ids)
        if not all(contents.added[row] for row in ids):
            raise UsageError("Only photos that were added here can be removed.")
        staying = {contents.keys[row] for row in {*contents.rows} - {*ids}}
        if keys := snapshot.taught.keys() & ({contents.keys[row] for row in ids} - staying):
            with self._workspace.notes.kept():
                self._words.unlabel(*sorted(keys))
        self._take_out(rows := list(dict.fromkeys(ids)))
        return Action(f"removed {self._named(rows)}", in_file=True, removed=rows)

    def _label(self, asked: models.Labels) -> Action:
        workspace = self._workspace
        workspace.now(*(ids := [row for label in asked.labels for row in label.photos]))
        workspace.loader.perceive(ids)
        snapshot, contents = workspace.now()
        groups, rows, words = defaultdict(list), [], set()
        for one in asked.labels:
            for row in one.photos:
                labelled = one.family in snapshot.labels.of_photo(contents.keys[row])
                if not (asked.keep and (labelled or row in workspace.skipped)):
                    groups[_said(snapshot, one.family, one.word)].append(contents.paths[row])
                    rows += [row] * (row not in contents.errors)
                    words.add(self._spoken(one))
        if groups:
            library = self._library() if snapshot.words else None
            with workspace.notes.kept():  # Warnings of too few photos would come with every click.
                taught = self._words.label(groups, reviewed=asked.reviewed, library=library)
            for note in (*taught.skipped, *slips(snapshot.families, self._words.families())):
                workspace.notes.note(note)
        word = f" “{words.pop()}”" if len(words) == 1 else ""
        return Action(f"labelled {self._named(rows)}{word}", in_file=True, photos=rows)

    def _library(self) -> list[Path] | None:
        """The perceived photos, for a change to learn from, once they are a good many more.

        Opening the studio changes no file, so they go with the first change that can use them.
        """
        with WordsFile(self._words.path).reading(missing_ok=True) as memory:
            self._shown *= bool(memory.names(LIBRARY))  # The change that gave them may be undone.
        loader = self._workspace.loader
        contents = loader.library.contents()
        ready = [path for path, ready in zip(contents.paths, contents.ready, strict=False) if ready]
        if contents.has_regions or not loader.reads_text or len(ready) <= GROWTH * self._shown:
            return None
        self._shown = len(ready)
        return ready

    def _take_out(self, rows: Sequence[int]) -> None:
        library = self._workspace.loader.library
        for row in rows:
            self._workspace.folders.take_out(library.contents().paths[row])
            library.remove(row)

    def _put_back(self, rows: Sequence[int]) -> None:
        if rows:
            loader = self._workspace.loader
            for path in (paths := [loader.library.contents().paths[row] for row in rows]):
                self._workspace.folders.put_back(path)
            loader.perceive(loader.library.extend(paths))

    def _named(self, rows: Sequence[int]) -> str:
        paths = self._workspace.now()[1].paths
        return paths[rows[0]].name if len(rows) == 1 else count(len(rows), "photo")

    def _spoken(self, label: models.Label | models.SpanLabel) -> str:
        family = self._workspace.now()[0].families.get(label.family)
        alone = family and family.kind != "choice"
        return label.word or (f"not {label.family}" if alone else "none of these")


def _said(snapshot: Snapshot, family: str | None, word: str | None) -> str:
    """A label as `showtell label` takes it."""
    if family is None:
        return "none"
    if (known := snapshot.families.get(family)) and known.kind != "choice":
        return f"{family}={'yes' if word else 'no'}"
    return f"{family}={word or 'none'}"
