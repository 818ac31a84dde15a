"""A family's cross-validation, as the page shows it."""

import numpy as np

from core import unknown_name
from showtell.studio import models
from showtell.studio.revision import Revision
from showtell.studio.workspace import Workspace
from showtell.words.storage.records import Family

THRESHOLDS = np.arange(1, 100) / 100
SUSPECTS_SHOWN = 12


def check(workspace: Workspace, name: str) -> models.Check:
    revision, contents = workspace.now()
    if not (family := revision.family(name)).words or not family.counts:
        return models.Check()
    validation = workspace.validation(revision, name)
    photos = {contents.keys[row]: int(row) for row in revision.taught_rows(contents, name)}
    rows = {key: photos[one.hash] for key, one in revision.examples.items() if one.hash in photos}
    detector = revision.learned().detector
    counts = {pair: len(keys) for pair, keys in validation.cells.items()}
    return models.Check(
        words=[
            models.Quality(word=word, **quality)
            for word, quality in validation.summary()["words"].items()
        ],
        cells=[
            models.Cell(label=_word(family, label), answer=_word(family, answer), count=count)
            for (label, answer), count in counts.items()
        ],
        suspects=[
            models.Suspect(
                id=rows[key],
                box=revision.examples[key].box,
                label=_word(family, label),
                likelier=_word(family, other),
                score=score,
            )
            for key, label, other, score in validation.suspects
            if key in rows
        ][:SUSPECTS_SHOWN],
        finding=models.Quality(word="", **detector.quality)
        if detector and detector.quality
        else None,
        elsewhere=0 if contents.waiting.any() else len(set(validation.keys) - rows.keys()),
    )


def cell(workspace: Workspace, revision: Revision, name: str, label: str, answer: str) -> set[str]:
    """The content hashes in one cell of the confusion table. "" is none of the words."""
    family = revision.family(name)
    cells = workspace.validation(revision, name).cells
    ids = cells.get((family.spoken(label), family.spoken(answer)), ())
    return {revision.examples[key].hash for key in ids if key in revision.examples}


def curve(workspace: Workspace, name: str, word: str) -> models.Curve:
    revision, contents = workspace.now()
    validation = workspace.validation(revision, revision.family(name).name)
    if word not in validation.family.words or word not in revision.columns:
        raise unknown_name("word", word, validation.family.words)
    answers, column = revision.answers(contents), revision.columns[word]
    steps = validation.curve(word)
    hits, claims = np.append(0, steps.hits), np.append(0, steps.claims)

    def point(threshold: float) -> models.Point:
        reached = int((steps.thresholds >= threshold).sum())
        return models.Point(
            threshold=threshold,
            hits=int(hits[reached]),
            false_alarms=int(claims[reached] - hits[reached]),
            matches=int((answers.scores[:, column] >= threshold).sum()),
        )

    cells, threshold = validation.cells, validation.thresholds.get(word)
    found = len(cells.get((word, word), ()))
    return models.Curve(
        examples=sum(len(keys) for (label, _), keys in cells.items() if label == word),
        threshold=threshold,
        now=models.Point(
            threshold=threshold or 0.5,
            hits=found,
            false_alarms=sum(len(keys) for (_, said), keys in cells.items() if said == word)
            - found,
            matches=int(answers.present[:, column].sum()),
        ),
        points=[point(one) for one in THRESHOLDS.tolist()],
    )


def _word(family: Family, spoken: str) -> str | None:
    return spoken if spoken in family.named else None
