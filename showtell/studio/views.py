"""What the page shows of the library. The answers are the snapshot's, only arranged here."""

from collections.abc import Sequence
from itertools import compress, islice

import numpy as np

from core import ShowtellError, UsageError, unknown_name
from core.types import Flags, Floats, Ints
from showtell.studio import boxes, checks, heat, models
from showtell.studio.answers import Answers, Table
from showtell.studio.library import Contents
from showtell.studio.sample import Sample
from showtell.studio.wording import for_the_page
from showtell.studio.workspace import Workspace, learned
from showtell.words.answers import Answer
from showtell.words.inference import review, search
from showtell.words.inference.detection import proposed_boxes
from showtell.words.inference.predictions import Predictions
from showtell.words.inference.queries import Filter
from showtell.words.inference.snapshot import Snapshot
from showtell.words.storage.records import Family
from showtell.words.storage.words_file import WordsFile

GUESSES = 3
NEAREST = 4
QUEUE = 12
SAMPLE = 8 * QUEUE
PROPOSED = 150


def state(workspace: Workspace) -> models.State:
    # Asked first: a search that ends meanwhile must not be reported as done without its photos.
    listing_still = (loader := workspace.loader).listing
    answers, contents = workspace.answers()
    snapshot, table = answers.snapshot, answers.table(contents, quick=True)
    matches = dict(zip(answers.columns, table.present.sum(axis=0).tolist(), strict=True))

    def word(name: str, family: Family) -> models.Word:
        taught, learned = family.counts.get(name, 0), name in family.words
        return models.Word(word=name, taught=taught, learned=learned, matches=matches[name])

    objects, parts = loader.job == "objects", loader.job == "parts"
    undo, redo = (workspace.history.next(way, snapshot.steps) for way in ("undo", "redo"))
    return models.State(
        name=workspace.vocabulary.path.name,
        version=answers.version,
        photos=int((~contents.removed).sum()),
        waiting=int(contents.waiting.sum()),
        listing=listing_still,
        plan=loader.plan,
        activity=workspace.notes.last if loader.plan else None,
        notices=loader.notices,
        problem=for_the_page(workspace.file.problem or loader.problem or "") or None,
        reads_text=loader.reads_text and not parts,
        objects=objects,
        parts=parts,
        may_switch=workspace.may_switch,
        counted=not objects and (not parts or bool(table.known.any())),
        clips=len(loader.clips),
        families=[
            models.Family(
                name=name,
                choice=one.kind == "choice",
                normal=one.normal,
                false_alarms=one.false_alarms,
                taught=sum(one.counts.values()),
                words=[word(w, one) for w in one.named],
            )
            for name, one in snapshot.families.items()
        ],
        defined=[
            models.Defined(
                word=name, sentence=one.sentence, reading=str(one.expression), matches=matches[name]
            )
            for name, one in snapshot.definitions.items()
        ],
        counts={n: int(rows.sum()) for n, rows in _filters(snapshot, contents, table).items()},
        skipped=sorted(workspace.skipped),
        undo=undo.text if undo else None,
        redo=redo.text if redo else None,
    )


def listing(workspace: Workspace, view: models.View) -> models.Listing:
    try:
        return _listing(workspace, view)
    except ShowtellError as error:
        return models.Listing(error=for_the_page(str(error)))


def _listing(workspace: Workspace, view: models.View) -> models.Listing:
    if view.sets:
        return workspace.explorer.listing(view.sets)
    if view.like is not None:
        workspace.now(view.like)
        workspace.loader.perceive([view.like])
    answers, contents = workspace.answers()
    snapshot, reading = answers.snapshot, ""
    table = answers.table(contents, quick=not (view.word or snapshot.inspector))
    family = snapshot.families.get(view.family or "")
    kept = ~contents.removed
    rank: Floats | None = -table.sureness if view.show == "unsure" else None
    if view.show:
        kept &= _filters(snapshot, contents, table)[view.show]
    if view.label is not None:
        keys = checks.cell(workspace, answers, view.family or "", view.label, view.answer)
        kept &= contents.with_keys(keys)
    if view.word is not None:
        if (column := answers.columns.get(view.word)) is None:
            raise unknown_name("word", view.word, answers.columns)
        kept, rank = kept & table.present[:, column], table.scores[:, column]
    if view.where:
        fits, rank = _fitting(wanted := Filter.parse(learned(snapshot), view.where), contents)
        kept, reading = kept & fits, wanted.reading
    if view.like is not None or view.text:
        kept, rank = kept & contents.ready, _likeness(workspace, contents, view)
    rows = np.flatnonzero(kept)
    plain = contents.has_objects or view.order or view.label is not None
    if rank is None and family and family.words and not plain:
        return _grouped(answers, contents, family, rows)
    ids = rows if rank is None else _best_first(rows, rank)
    groups = [models.Group(title="", count=len(ids))]
    return models.Listing(ids=ids.tolist(), groups=groups, reading=reading)


def preview(workspace: Workspace, sentence: str) -> models.Preview:
    snapshot, contents = workspace.now()
    try:
        word, meaning, old = workspace.definition(sentence)
    except ShowtellError as error:
        return models.Preview(error=for_the_page(str(error)))
    fits, chances = _fitting(Filter(snapshot, meaning, str(meaning)), contents)
    ids = _best_first(np.flatnonzero(fits), chances)
    replaces = None if old is None else str(old)
    return models.Preview(word=word, reading=str(meaning), replaces=replaces, ids=ids.tolist())


def tiles(workspace: Workspace, ids: Sequence[int]) -> list[models.Tile]:
    snapshot, contents = workspace.now(*ids)
    answered, waiting = _answered(snapshot, contents, ids), contents.waiting

    def tile(row: int) -> models.Tile:
        key, (answer, guesses) = contents.keys[row] or "", answered.get(row, (Answer(row), {}))
        return models.Tile(
            id=row,
            name=contents.paths[row].name,
            waiting=bool(waiting[row]),
            added=bool(contents.added[row]),
            error=contents.errors.get(row),
            words=list(answer.words),
            unfamiliar=answer.unfamiliar and bool(snapshot.words),
            labels={n: one.strip() or None for n, one in snapshot.labels.of_photo(key).items()},
            guesses=guesses,
            scene=boxes.scene(snapshot, key, answer),
            heat=heat.heat(answer),
        )

    return [tile(row) for row in ids]


def detail(workspace: Workspace, row: int) -> models.Detail:
    workspace.now(row)
    if not workspace.loader.plan:  # The photo itself must not wait for a download.
        workspace.loader.perceive([row])
    snapshot, contents = workspace.now()
    nearest, proposed = [], []
    for _, (percept,) in contents.batches([row]):
        proposed = proposed_boxes(percept, PROPOSED) if contents.has_objects else []
        taught = np.flatnonzero(contents.with_keys(snapshot.taught) & contents.ready)
        if not proposed:
            likeness = _cosines(search.Sought(percept.pooled), contents, taught.tolist())
            nearest = _best_first(taught[taught != row], likeness)[:NEAREST].tolist()
    tile, *others = tiles(workspace, [row, *nearest])
    answer, _ = _answered(snapshot, contents, [row]).get(row, (Answer(row), {}))
    file = WordsFile(workspace.vocabulary.path)
    return models.Detail(
        tile=tile,
        path=str(contents.paths[row]),
        scores=dict(answer.scores),
        nearest=others,
        proposed=proposed,
        marks=heat.marks(file, contents.keys[row] or "") if tile.heat and tile.labels else [],
    )


def queue(workspace: Workspace, family: str) -> list[models.Tile]:
    answers, contents = workspace.answers()
    snapshot, table = learned(answers.snapshot), answers.table(contents, quick=contents.has_objects)
    words, unlabelled = snapshot.family(family).words, _unlabelled(snapshot, contents, family)
    rows = np.array([r for r in unlabelled if table.known[r] and r not in workspace.skipped], int)
    present = table.present[:, [answers.columns[word] for word in words]][rows]
    guesses = [list(compress(words, own)) for own in present.tolist()]
    turns = review.order(guesses, snapshot.families)
    return tiles(workspace, rows[list(islice(turns, QUEUE))].tolist())


def sampled(workspace: Workspace, family: str, seed: int) -> list[models.Tile]:
    """The next of a fair sample. A new `seed` draws one, once every photo can be drawn."""
    snapshot, contents = workspace.now()
    if (sample := workspace.sample(family)) is None or sample.seed != seed:
        if contents.has_objects or not snapshot.family(family).words:
            raise UsageError(f"“{family}” has no guesses of whole photos to measure.")
        if workspace.loader.listing or contents.waiting.any():
            return []
        rows = np.random.default_rng(seed).permutation(_unlabelled(snapshot, contents, family))
        drawn = [tile for tile in tiles(workspace, rows[:SAMPLE].tolist()) if tile.guesses]
        by_key = {contents.keys[tile.id] or "": tile for tile in drawn}
        workspace.samples[family] = sample = Sample(family, seed, by_key)
    unchecked = compress(sample.tiles.values(), [v is None for v in sample.verdicts(snapshot)])
    return [tile for tile in unchecked if tile.id not in workspace.skipped][:QUEUE]


def _unlabelled(snapshot: Snapshot, contents: Contents, family: str) -> list[int]:
    """Copies of a photo share one label, so only one of them is here."""
    done = {key for key in snapshot.taught if family in snapshot.labels.of_photo(key)}
    rows = np.flatnonzero(contents.ready & ~contents.with_keys(done)).tolist()
    return [*{contents.keys[row]: row for row in rows}.values()]


def _filters(snapshot: Snapshot, contents: Contents, table: Table) -> dict[models.Filter, Flags]:
    labelled = contents.with_keys(snapshot.taught)
    doubted = table.known & ~table.unfamiliar & (table.sureness < review.UNSURE)
    return {
        "unlabelled": ~labelled & ~contents.unreadable & ~contents.removed,
        "labelled": labelled,
        "unsure": doubted & ~labelled & bool(snapshot.words),
        "unfamiliar": table.unfamiliar & bool(snapshot.words),
        "added": contents.added,
        "unreadable": contents.unreadable,
    }


def _fitting(wanted: Filter, contents: Contents) -> tuple[Flags, Floats]:
    fits, chances = np.zeros(len(contents), bool), np.zeros(len(contents), np.float32)
    for rows, percepts in contents.batches(range(len(contents)), wanted.snapshot):
        for at, chance, _ in wanted.fitting(percepts):
            fits[rows[at]], chances[rows[at]] = True, chance
    return fits, chances


def _likeness(workspace: Workspace, contents: Contents, view: models.View) -> Floats:
    if view.like is None:
        extractor, space = workspace.vocabulary.extractor, workspace.loader.space()
        sought = search.by_text(extractor, space, view.text or "")
    elif contents.ready[view.like] and (percept := contents.percepts[view.like]):
        sought = search.Sought(percept.pooled)
    else:
        raise UsageError("That photo cannot be read, so nothing is like it. Choose another.")
    return _cosines(sought, contents, range(len(contents)))


def _cosines(sought: search.Sought, contents: Contents, wanted: Sequence[int]) -> Floats:
    """[photos], with 0 for those that are not wanted."""
    likeness = np.zeros(len(contents), np.float32)
    for rows, percepts in contents.batches(wanted, whole=not sought.anywhere):
        likeness[rows] = sought.likeness(percepts)
    return likeness


def _grouped(answers: Answers, contents: Contents, family: Family, rows: Ints) -> models.Listing:
    """By word, the model's surest first. Defects come before what is normal."""
    table, none = answers.table(contents), len(family.named)
    neither = "None of these" if family.kind == "choice" else f"not {family.name}"
    named = sorted(family.named, key=family.normal.__eq__)
    titles = [*named, neither, "Not looked at yet", "Unreadable"]
    group, scores = np.where(table.known, none, none + 1), np.zeros(len(contents), np.float32)
    for place, word in enumerate(named):
        own = table.present[:, column := answers.columns[word]]
        group[own], scores[own] = place, table.scores[own, column]
    group[contents.unreadable] = none + 2
    counts = np.bincount(group[rows], minlength=len(titles)).tolist()
    return models.Listing(
        ids=rows[np.lexsort((-scores[rows], group[rows]))].tolist(),
        groups=[models.Group(title=t, count=n) for t, n in zip(titles, counts, strict=True) if n],
    )


def _best_first(rows: Ints, scores: Floats) -> Ints:
    return rows[np.argsort(-scores[rows], kind="stable")]


def _answered(
    snapshot: Snapshot, contents: Contents, ids: Sequence[int]
) -> dict[int, tuple[Answer, dict[str, list[models.Guess]]]]:
    """Of those that are perceived."""
    answered = {}
    for rows, percepts in contents.batches(dict.fromkeys(ids), snapshot):
        said = snapshot.predictions(percepts)
        for at, (row, percept) in enumerate(zip(rows, percepts, strict=True)):
            answered[row] = said.answer(at, percept.photo), _guesses(snapshot, said.by_photo, at)
    return answered


def _guesses(snapshot: Snapshot, said: Predictions, place: int) -> dict[str, list[models.Guess]]:
    guesses = {}
    for name, verdict in said.verdicts.items():
        if name not in snapshot.head.families:
            continue
        words, chances = [*snapshot.labels.head.families[name].words, None], verdict.ungated[place]
        best = np.argsort(-(chances + verdict.chosen[place]), kind="stable")[:GUESSES]
        guesses[name] = [
            models.Guess(word=words[n], score=float(chances[n]))
            for n in best
            if words[n] in snapshot.head.families[name].words
            or (not words[n] and (chances[n] or verdict.chosen[place, n]))
        ]
        if not verdict.applies[place, 0]:  # Or accepting the guesses would teach it a stranger.
            others = [one for one in guesses[name] if one.word][: GUESSES - 1]
            guesses[name] = [models.Guess(word=None, score=None), *others]
    return guesses
