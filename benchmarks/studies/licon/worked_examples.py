"""A few questions with each learner's answer: the paper's figure 17."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from benchmarks.studies.licon.experiments import Runs, sentences_of
from benchmarks.studies.tables import grid
from core.types import Json


def cases(runs: Runs, learners: Sequence[str]) -> Iterator[str]:
    """The exam's first question of each kind, whoever got it right."""
    if not (results := [run for name in learners if (run := runs.first("licon-a", name))]):
        return
    answers = [result.predictions() for result in results]
    part = runs.stages(results[0])[:1]
    sentences = sentences_of(part)
    firsts: dict[str, Sequence[Json]] = {}
    for records in zip(*answers, strict=True):
        if records[0]["exam"] == part[0].exams[0].name:
            firsts.setdefault(records[0]["kind"], records)
    rows = []
    for asked, *others in firsts.values():
        told = " ".join(_with_parents(asked["words"], sentences))
        row = "; ".join(f"{name}: {value}" for name, value in (asked["object"] or {}).items())
        question = f"{row}. {asked['question']}" if row else asked["question"]
        rows.append([told, question, asked["truth"], *map(_reply, (asked, *others))])
    yield "## Worked cases (figure 17)\n\nThe exam's first question of each kind."
    yield grid(["definitions", "question", "truth", *(r.learner for r in results)], rows)


def _with_parents(words: Iterable[str], sentences: Mapping[str, str]) -> list[str]:
    needed = list(words)
    for word in needed:
        named = sentences[word].replace(".", " ").split()
        needed += [name for name in named if name in sentences and name not in needed]
    return [sentences[word] for word in reversed(needed)]


def _reply(record: Json) -> str:
    scores = np.array(record["scores"])
    return f"{record['predicted']} ({1 / np.exp(scores - scores.max()).sum():.2f})"
