"""A family's cross-validation, as the page shows it."""

import attrs
import numpy as np

from core import unknown_name
from showtell.studio import models
from showtell.studio.answers import Answers
from showtell.studio.workspace import Workspace
from showtell.words.decisions.operators import InNumpy
from showtell.words.decisions.thresholds import Target, decide
from showtell.words.inference.estimate import inspection
from showtell.words.storage.records import Family
from showtell.words.training.quality import OutOfFold

THRESHOLDS = np.arange(1, 100) / 100
SUSPECTS_SHOWN = 12


def check(workspace: Workspace, name: str) -> models.Check:
    answers, contents = workspace.answers()
    if not (family := (snapshot := answers.snapshot).family(name)).words or not family.counts:
        return models.Check()
    detector = snapshot.detector
    finding = models.Quality(word="", **detector.quality) if detector and detector.quality else None
    if family.objects and len(family.words) == 1:  # It has no other word to be taken for.
        return models.Check(finding=finding)
    validation = workspace.validation(answers, name)
    photos = {contents.keys[row]: row for row in contents.rows}
    rows = {key: photos[one.hash] for key, one in snapshot.examples.items() if one.hash in photos}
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
        finding=finding,
        mistakes=_mistakes(validation) if family.normal else {},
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
    family, table = validation.family, answers.table(contents)
    chances = table.chances[:, [answers.columns[one] for one in family.words]]
    chances = np.c_[chances, 1 - chances.sum(axis=1)]
    column, fair = family.words.index(word), ~validation.reviewed
    truth = validation.truth[fair, None] == np.arange(len(family.words) + 1)

    def point(judged: OutOfFold) -> models.Point:
        """Words compete for a photo, so the whole family is decided again."""
        said = decide(InNumpy(), judged.chances[fair], family.words, judged.thresholds) > 0
        hits, examples = (said & truth).sum(axis=0), truth.sum(axis=0)
        matches = decide(InNumpy(), chances, family.words, judged.thresholds)[:, column]
        if judged is validation:
            matches = table.present[:, answers.columns[word]]
        return models.Point(
            threshold=judged.thresholds.get(word, 0.5),
            hits=int(hits[column]),
            false_alarms=int(said[:, column].sum() - hits[column]),
            matches=int(matches.sum()),
            recalls={
                other: hits[at] / examples[at]
                for at, other in enumerate(family.words)
                if other != word and other in family.targets and examples[at]
            },
        )

    def with_threshold(threshold: float) -> OutOfFold:
        targets = {**family.targets, word: Target("threshold", threshold)}
        return attrs.evolve(validation, family=attrs.evolve(family, targets=targets))

    target = family.targets.get(word)
    return models.Curve(
        examples=int(truth[:, column].sum()),
        threshold=validation.thresholds.get(word),
        recall=target.value if target and target.measure == "recall" else None,
        now=point(validation),
        points=[point(with_threshold(one)) for one in THRESHOLDS.tolist()],
    )


def _mistakes(validation: OutOfFold) -> dict[str, str]:
    """The good parts that were rejected, and the defects that were missed."""
    normal, fair = validation.family.normal, ~validation.reviewed
    passed = [key for (_, said), keys in validation.cells.items() if said == normal for key in keys]
    good = validation.truth == (column := validation.family.words.index(normal))
    anomalies = -validation.chances[:, column]
    found = inspection(good[fair], np.isin(validation.keys, passed)[fair], anomalies[fair])
    rates = {"rejected": found.rejected, "missed": found.missed}
    return {name: str(rate) for name, rate in rates.items() if rate.of}


def _word(family: Family, spoken: str) -> str | None:
    return spoken if spoken in family.named else None
