"""What the page shows of the library. The answers are the snapshot's, only arranged here."""

from collections.abc import Sequence

import numpy as np
from more_itertools import chunked

from core import ShowtellError, UsageError, unknown_name
from core.types import Flags, Floats, Ints
from showtell.studio import boxes, checks, models
from showtell.studio.library import Contents
from showtell.studio.revision import ROWS_AT_ONCE, Revision
from showtell.studio.workspace import Workspace
from showtell.words.inference import review, search
from showtell.words.inference.snapshot import Predictions, Snapshot
from showtell.words.storage.records import Family

GUESSES = 3
NEAREST = 4
QUEUE = 12


def state(workspace: Workspace) -> models.State:
    (revision, contents), loader = workspace.now(), workspace.loader
    totals = _shown(revision, contents).sum(axis=0).tolist()
    matches = dict(zip(revision.columns, totals, strict=True))

    def word(name: str, family: Family) -> models.Word:
        taught, learned = family.counts.get(name, 0), name in matches
        return models.Word(word=name, taught=taught, learned=learned, matches=matches.get(name, 0))

    return models.State(
        name=workspace.vocabulary.path.name,
        version=revision.version,
        photos=len(contents),
        waiting=int(contents.waiting.sum()),
        listing=loader.listing,
        plan=loader.plan,
        activity=workspace.notes.last if loader.plan else None,
        notices=loader.notices,
        problem=workspace.problem or loader.problem,
        reads_text=loader.reads_text,
        objects=contents.objects if contents.space else loader.expects_objects,
        families=[
            models.Family(
                name=name,
                choice=one.kind == "choice",
                taught=sum(one.counts.values()),
                words=[word(w, one) for w in one.named],
            )
            for name, one in revision.families.items()
        ],
        defined=[
            models.Defined(
                word=name, sentence=one.sentence, reading=str(one.expression), matches=matches[name]
            )
            for name, one in revision.definitions.items()
        ],
        counts={name: int(rows.sum()) for name, rows in _filters(revision, contents).items()},
        undo=revision.steps.undo[-1][1] if revision.steps.undo else None,
        redo=revision.steps.redo[-1][1] if revision.steps.redo else None,
    )


def listing(workspace: Workspace, view: models.View) -> models.Listing:
    try:
        return _listing(workspace, view)
    except ShowtellError as error:
        return models.Listing(error=str(error))


def _listing(workspace: Workspace, view: models.View) -> models.Listing:
    if view.like is not None:
        workspace.now(view.like)
        workspace.loader.perceive([view.like])
    revision, contents = workspace.now()
    answers, reading = revision.answers(contents), ""
    family = revision.families.get(view.family or "")
    kept = _filters(revision, contents)[view.show] if view.show else np.ones(len(contents), bool)
    rank: Floats | None = -answers.sureness if view.show == "unsure" else None
    if view.label is not None:
        keys = checks.cell(workspace, revision, view.family or "", view.label, view.answer)
        kept = kept & np.array([key in keys for key in contents.keys[: len(contents)]], bool)
    if view.word is not None:
        fits, rank = _with_word(workspace, revision, contents, view.word)
        kept = kept & fits
    if view.where and contents.objects:
        fits, rank, reading = boxes.with_query(workspace, revision, contents, view.where)
        kept = kept & fits
    elif view.where:
        snapshot, reading = revision.learned().with_query(view.where)
        fits, rank = _with_query(snapshot, contents)
        kept = kept & fits
    if view.like is not None or view.text:
        kept, rank = kept & contents.ready, _likeness(workspace, contents, view)
    rows = np.flatnonzero(kept)
    plain = contents.objects or view.order or view.label is not None
    if rank is None and family and family.words and not plain:
        return _grouped(revision, contents, family, rows)
    ids = rows if rank is None else _best_first(rows, rank)
    groups = [models.Group(title="", count=len(ids))]
    return models.Listing(ids=ids.tolist(), groups=groups, reading=reading)


def preview(workspace: Workspace, sentence: str) -> models.Preview:
    revision, contents = workspace.now()
    try:
        snapshot, word, reading = revision.learned().with_definition(sentence)
    except ShowtellError as error:
        return models.Preview(error=str(error))
    if contents.objects:
        fits, scores = boxes.with_definition(workspace, snapshot, contents)
    else:
        fits, scores = _with_query(snapshot, contents)
    ids = _best_first(np.flatnonzero(fits), scores)
    return models.Preview(word=word, reading=reading, ids=ids.tolist())


def tiles(workspace: Workspace, ids: Sequence[int]) -> list[models.Tile]:
    revision, contents = workspace.now(*ids)
    said, places = _predicted(revision, contents, ids)
    scenes = boxes.scenes(workspace, revision, contents, ids)

    def tile(row: int) -> models.Tile:
        tagged = said.tagged(places[row], row) if said and row in places else None
        return models.Tile(
            id=row,
            name=contents.paths[row].name,
            waiting=not contents.ready[row] and row not in contents.errors,
            error=contents.errors.get(row),
            words=list(tagged.words) if tagged else [],
            unfamiliar=bool(tagged and tagged.unfamiliar),
            labels=revision.labels(contents.keys[row]),
            guesses=_guesses(said, places[row]) if said and tagged else {},
            scene=scenes.get(row),
        )

    return [tile(row) for row in ids]


def detail(workspace: Workspace, row: int) -> models.Detail:
    workspace.now(row)
    if not workspace.loader.plan:  # The photo itself must not wait for a download.
        workspace.loader.perceive([row])
    revision, contents = workspace.now()
    said, _ = _predicted(revision, contents, [row])
    taught = revision.taught_rows(contents)
    taught, nearest = taught[contents.ready[taught] & (taught != row)], []
    if contents.ready[row] and len(taught) and not contents.objects:
        likeness = search.similarities(contents.features[taught], contents.features[row])
        nearest = taught[np.argsort(-likeness)[:NEAREST]].tolist()
    tile, *others = tiles(workspace, [row, *nearest])
    scores = dict(said.tagged(0, row).scores) if said else {}
    path, proposed = str(contents.paths[row]), boxes.proposed(workspace, contents, row)
    return models.Detail(tile=tile, path=path, scores=scores, nearest=others, proposed=proposed)


def queue(workspace: Workspace, family: str, skip: list[int]) -> list[models.Tile]:
    revision, contents = workspace.now(*skip)
    snapshot, answers = revision.learned(), revision.answers(contents)
    wanted = answers.known.copy()
    wanted[revision.taught_rows(contents, revision.family(family).name)] = False
    wanted[skip] = False
    # Copies of a photo share one label, so only one is offered.
    once = {contents.keys[row]: row for row in np.flatnonzero(wanted).tolist()}
    rows = np.array([*once.values()], np.int64)
    rows = rows[review.compared(answers.sureness[rows])]
    first = rows[review.order(snapshot, contents.features[rows], QUEUE)]
    return tiles(workspace, first.tolist())


def _filters(revision: Revision, contents: Contents) -> dict[models.Filter, Flags]:
    answers, labelled = revision.answers(contents), np.zeros(len(contents), bool)
    labelled[revision.taught_rows(contents)] = True
    doubted = answers.known & ~answers.unfamiliar & (answers.sureness < review.UNSURE)
    return {
        "unlabelled": ~labelled & ~contents.unreadable,
        "labelled": labelled,
        "unsure": doubted & ~labelled,
        "unfamiliar": answers.unfamiliar,
        "added": contents.added,
        "unreadable": contents.unreadable,
    }


def _shown(revision: Revision, contents: Contents) -> Flags:
    """[photos, words] which words each photo is listed under. A label comes before an answer."""
    shown, columns = revision.answers(contents).present.copy(), revision.columns
    rows = revision.taught_rows(contents)
    labels = [revision.labels(contents.keys[row]) for row in rows]
    for name, family in revision.families.items():
        given = np.array([name in one for one in labels], bool)
        said = np.array([one.get(name) for one in labels], object)[given]
        for word in family.words:
            shown[rows[given], columns[word]] = said == word
    return shown


def _with_word(
    workspace: Workspace, revision: Revision, contents: Contents, word: str
) -> tuple[Flags, Floats]:
    """The photos that are listed under the word, and their scores."""
    named = [one for family in revision.families.values() for one in family.named]
    if word not in (known := dict.fromkeys([*named, *revision.columns])):
        raise unknown_name("word", word, known)
    if contents.objects:
        return boxes.with_word(workspace, revision, contents, word)
    if (column := revision.columns.get(word)) is not None:
        return _shown(revision, contents)[:, column], revision.answers(contents).scores[:, column]
    fits = [word in revision.labels(key).values() for key in contents.keys[: len(contents)]]
    return np.array(fits, bool), np.zeros(len(contents), np.float32)


def _with_query(snapshot: Snapshot, contents: Contents) -> tuple[Flags, Floats]:
    fits, scores = np.zeros(len(contents), bool), np.zeros(len(contents), np.float32)
    ready = (
        np.flatnonzero(contents.ready).tolist() if contents.has_photos_of(snapshot.space) else []
    )
    for rows in chunked(ready, ROWS_AT_ONCE):
        for place, score, _ in snapshot.matches(contents.features[rows], rows):
            fits[rows[place]], scores[rows[place]] = True, score
    return fits, scores


def _likeness(workspace: Workspace, contents: Contents, view: models.View) -> Floats:
    likeness = np.zeros(len(contents), np.float32)
    if view.like is None:
        extractor, space = workspace.vocabulary.extractor, workspace.loader.space()
        query = search.text_query(extractor, space, view.text or "")
    elif contents.ready[view.like]:
        query = contents.features[view.like]
    else:
        raise UsageError("That photo cannot be read, so nothing is like it. Choose another.")
    if len(features := contents.features[: len(contents)]):
        likeness[: len(features)] = search.similarities(features, query)
    return likeness


def _grouped(revision: Revision, contents: Contents, family: Family, rows: Ints) -> models.Listing:
    """By label or else by answer, the surest first."""
    answers, words = revision.answers(contents), family.words
    none = "None of these" if family.kind == "choice" else f"not {family.name}"
    titles = [*family.named, none, "Not looked at yet", "Unreadable"]
    places = {word: place for place, word in enumerate([*family.named, None])}
    group = np.where(answers.known, places[None], len(titles) - 2)
    scores = np.zeros(len(contents), np.float32)
    for word in words:
        group[answers.present[:, revision.columns[word]]] = places[word]
    for row in revision.taught_rows(contents, family.name):
        group[row] = places.get(revision.labels(contents.keys[row]).get(family.name), group[row])
    group[contents.unreadable] = len(titles) - 1
    for word in words:
        own = group == places[word]
        scores[own] = answers.scores[own, revision.columns[word]]
    counts = np.bincount(group[rows], minlength=len(titles)).tolist()
    return models.Listing(
        ids=rows[np.lexsort((-scores[rows], group[rows]))].tolist(),
        groups=[models.Group(title=t, count=n) for t, n in zip(titles, counts, strict=True) if n],
    )


def _best_first(rows: Ints, scores: Floats) -> Ints:
    return rows[np.argsort(-scores[rows], kind="stable")]


def _predicted(
    revision: Revision, contents: Contents, ids: Sequence[int]
) -> tuple[Predictions | None, dict[int, int]]:
    """Of those that are perceived, with each one's place in it."""
    rows = [row for row in dict.fromkeys(ids) if contents.ready[row]]
    if not (rows and (snapshot := revision.snapshot) and contents.has_photos_of(snapshot.space)):
        return None, {}
    return snapshot.predict(contents.features[rows]), {row: n for n, row in enumerate(rows)}


def _guesses(said: Predictions, place: int) -> dict[str, list[models.Guess]]:
    guesses = {}
    for name, verdict in said.verdicts.items():
        words, chances = [*said.families[name].words, None], verdict.ungated[place]
        best = np.argsort(-(chances + verdict.chosen[place]), kind="stable")[:GUESSES]
        guesses[name] = [
            models.Guess(word=words[n], score=float(chances[n]))
            for n in best
            if words[n] or chances[n] or verdict.chosen[place, n]
        ]
        if not verdict.applies[place, 0]:  # Or accepting the guesses would teach it a stranger.
            others = [one for one in guesses[name] if one.word][: GUESSES - 1]
            guesses[name] = [models.Guess(word=None, score=None), *others]
    return guesses
