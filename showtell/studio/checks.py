"""A family's cross-validation, as the page shows it."""

from itertools import compress

import numpy as np

from core import unknown_name
from showtell.studio import models
from showtell.studio.answers import Answers
from showtell.studio.workspace import Workspace
from showtell.words.storage.records import Family

THRESHOLDS = np.arange(1, 100) / 100
SUSPECTS_SHOWN = 12


def check(workspace: Workspace, name: str) -> models.Check:
    answers, contents = workspace.answers()
    if not (family := (snapshot := answers.snapshot).family(name)).words or not family.counts:
        return models.Check()
    validation = workspace.validation(answers, name)
    photos = {key: row for row, key in enumerate(contents.keys[: len(contents)])}
    rows = {key: photos[one.hash] for key, one in snapshot.examples.items() if one.hash in photos}
    detector = snapshot.detector
    counts = {pair: len(keys) for pair, keys in validation.cells.items()}
    summary = validation.summary()
    return models.Check(
        whole=models.FamilyQuality(**summary["family"]),
        words=[
            models.Quality(word=word, **one | {"examples": family.counts.get(word, 0)})
            for word, one in summary["words"].items()
        ],
        cells=[
            models.Cell(label=_word(family, label), answer=_word(family, answer), count=count)
            for (label, answer), count in counts.items()
        ],
        suspects=[
            models.Suspect(
                id=rows[key],
                box=snapshot.examples[key].box,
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


def cell(workspace: Workspace, answers: Answers, name: str, label: str, answer: str) -> set[str]:
    """The content hashes in one cell of the confusion table. "" is none of the words."""
    family = (snapshot := answers.snapshot).family(name)
    cells = workspace.validation(answers, name).cells
    ids = cells.get((family.spoken(label), family.spoken(answer)), ())
    return {snapshot.examples[key].hash for key in ids if key in snapshot.examples}


def curve(workspace: Workspace, name: str, word: str) -> models.Curve:
    answers, contents = workspace.answers()
    validation = workspace.validation(answers, answers.snapshot.family(name).name)
    if word not in validation.family.words or word not in answers.columns:
        raise unknown_name("word", word, validation.family.words)
    table, column = answers.table(contents), answers.columns[word]
    steps = validation.curve(word)
    hits, claims = np.append(0, steps.hits), np.append(0, steps.claims)

    def point(threshold: float) -> models.Point:
        reached = int((steps.thresholds >= threshold).sum())
        return models.Point(
            threshold=threshold,
            hits=int(hits[reached]),
            false_alarms=int(claims[reached] - hits[reached]),
            matches=int((table.chances[:, column] >= threshold).sum()),
        )

    reviewed = set(compress(validation.keys, validation.reviewed))
    cells = {pair: set(keys) - reviewed for pair, keys in validation.cells.items()}
    threshold = validation.thresholds.get(word)
    found = len(cells.get((word, word), ()))
    return models.Curve(
        examples=sum(len(keys) for (label, _), keys in cells.items() if label == word),
        threshold=threshold,
        now=models.Point(
            threshold=threshold or 0.5,
            hits=found,
            false_alarms=sum(len(keys) for (_, said), keys in cells.items() if said == word)
            - found,
            matches=int(table.present[:, column].sum()),
        ),
        points=[point(one) for one in THRESHOLDS.tolist()],
    )


def _word(family: Family, spoken: str) -> str | None:
    return spoken if spoken in family.named else None
