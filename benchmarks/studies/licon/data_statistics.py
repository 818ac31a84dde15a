"""What the data is like: the paper's table 1 and figure 5."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from benchmarks.results import Result
from benchmarks.studies.charts import chart
from benchmarks.studies.licon.experiments import NAMES, Runs, sentences_of
from benchmarks.studies.tables import grid
from core import ChoiceExam, Definitions, Practice, Question, Stage

_TOKEN = re.compile(r"[\u3400-\u9fff]|[^\W\u3400-\u9fff]+|[^\w\s]")
_VOWELS = re.compile(r"(?<![cgst])i(?=[aou])|(?<![gq])u(?=a)|[aeiouy](?=ing)|[aeiouy]+")
_SILENT_E = re.compile(
    r"(?<=[^aeiouy])(?<![^aeiouyl]l)(e|(?<![cgsxz])(?<![cs]h)es|(?<![dt])ed)(?=(ly|ments?|ful)?$)"
)


def section(runs: Runs, folder: Path) -> Iterator[str]:
    firsts: dict[str, Result] = {}
    for result in (result for task in NAMES for result in runs.main(task)):
        language = result.settings["task"].get("language")
        firsts.setdefault(NAMES[result.task] + (f", {language}" if language else ""), result)
    if data := {name: runs.stages(result) for name, result in firsts.items()}:
        draw(data, folder / "data.png")
        yield f"## The data (table 1 and figure 5)\n\n{table(data)}"
        yield "![Reading ease and topics](data.png)"


def statistics(stages: Sequence[Stage]) -> dict[str, float]:
    """The rows of table 1. A token is a word, a mark or a Chinese character."""
    stages = _papers(stages)
    lessons = [lesson for stage in stages for lesson in stage.lessons]
    told = [lesson for lesson in lessons if isinstance(lesson, Definitions)]
    sentences = [sentence for lesson in told for sentence in lesson.sentences.values()]
    questions = _questions(stages)
    texts = [
        " ".join([q.text, *(thing.text for thing in (q.subject, *q.options) if thing)])
        for q in questions
    ]
    kinds = Counter(question.kind for question in questions if question.kind != "prose")
    ease = {} if _is_chinese(sentences) else {"reading ease": np.median(_eases(stages))}
    return {
        "training concepts": sum(map(len, told[::2])),
        "test concepts": sum(map(len, told[1::2])),
        "questions a concept": len(questions) / len(sentences),
        **{kind: count / len(sentences) for kind, count in sorted(kinds.items())},
        "vocabulary": len(set(_TOKEN.findall(" ".join(texts + sentences).lower()))),
        "tokens a question": _mean_tokens([question.text for question in questions]),
        "with its object and options": _mean_tokens(texts),
        "tokens a definition": _mean_tokens(sentences),
        **{name: float(value) for name, value in ease.items()},
    }


def reading_ease(text: str) -> float:
    """Flesch's score for English: 100 is very easy."""
    words = re.findall(r"[\w'’]+", text)
    sentences = max(1, len(re.findall(r"[.!?](?:\s|$)", text)))
    return 206.835 - 1.015 * len(words) / sentences - 84.6 * sum(map(syllables, words)) / len(words)


def syllables(word: str) -> int:
    """Estimated from the spelling: its runs of vowels, less a silent e."""
    return max(1, len(_VOWELS.findall(_SILENT_E.sub("", word.lower()))))


def table(data: Mapping[str, Sequence[Stage]]) -> str:
    columns = [statistics(stages) for stages in data.values()]
    rows = [
        [name, *(f"{round(own[name], 1):,}" if name in own else "" for own in columns)]
        for name in dict.fromkeys(name for column in columns for name in column)
    ]
    return grid(["", *data], rows)


def draw(data: Mapping[str, Sequence[Stage]], path: Path) -> None:
    english = {name: s for name, s in data.items() if not _is_chinese(sentences_of(s).values())}
    prose = (q for stages in english.values() for q in _questions(stages) if q.kind == "prose")
    topics = Counter(question.words[1] for question in prose).most_common()[::-1]
    with chart(path) as figure:
        left, *right = figure.subplots(1, 2 if topics else 1, squeeze=False)[0]
        left.violinplot([_eases(stages) for stages in english.values()], showmedians=True)
        left.set_xticks(range(1, len(english) + 1), list(english))
        left.set(title="Reading ease of the definitions", ylabel="Flesch score; higher is easier")
        for axes in right:
            axes.barh(*zip(*topics, strict=True))
            axes.set(title="Licon-T's topics, model-labelled", xlabel="questions in English")


def _papers(stages: Sequence[Stage]) -> list[Stage]:
    """Without this project's own exams."""
    return [stage for stage in stages if not stage.exams[0].name.startswith("paired")]


def _questions(stages: Sequence[Stage]) -> list[Question]:
    asked = [piece for stage in stages for piece in (*stage.lessons, *stage.exams)]
    return [q for p in asked if isinstance(p, Practice | ChoiceExam) for q in p.questions]


def _eases(stages: Sequence[Stage]) -> list[float]:
    return [reading_ease(sentence) for sentence in sentences_of(_papers(stages)).values()]


def _is_chinese(sentences: Iterable[str]) -> bool:
    return bool(np.mean([bool(re.search(r"[\u3400-\u9fff]", text)) for text in sentences]) > 0.5)


def _mean_tokens(texts: Sequence[str]) -> float:
    return float(np.mean([len(_TOKEN.findall(text)) for text in texts]))
