"""The warm start's lessons are right, and hold nothing that a task does."""

import pytest

from plugins.support.concept_generator.warm_start import EASIER_LESSONS, lesson
from tests.plugins.tasks.licon.test_synthetic import (
    CONDITION,
    answered,
    birds,
    cells_of,
    fits,
    objects,
    sentences_of,
)

LESSONS = [lesson(number) for number in range(0, 3 * EASIER_LESSONS, 20)]


def attributes_in(word, sentences):
    """The attributes in a word's definition, and in those of the words that it names."""
    named = set(sentences[word].replace(".", " ").split()) & sentences.keys() - {word}
    own = {attribute for attribute, _, _ in CONDITION.findall(sentences[word])}
    return own.union(*(attributes_in(other, sentences) for other in named))


def test_every_answer_about_an_object_follows_from_the_sentences():
    truths = []
    for definitions, practice in LESSONS:
        for question, right in answered(practice):
            if question.kind == "classify":
                truths.append(fits(question.words[0], question.subject.row, definitions.sentences))
                assert truths[-1] == (right.text == "yes")
    assert sum(truths) == len(truths) / 2


@pytest.mark.parametrize("seed", [0, 1, 2, None], ids=["a0", "a1", "a2", "i"])
def test_no_name_rule_or_object_is_a_tasks(seed):
    stages = objects() if seed is None else birds(seed, definitions="both")
    told = sentences_of(stages)
    pieces = [piece for stage in stages for piece in (*stage.lessons, *stage.exams)]
    questions = [question for piece in pieces for question in getattr(piece, "questions", ())]
    shown = {a for q in questions if q.kind == "classify" for a in cells_of(q.subject)}
    assert {a for text in told.values() for a, _, _ in CONDITION.findall(text)} <= shown
    for definitions, practice in LESSONS:
        sentences = definitions.sentences
        # The endings differ, so this holds for every name that either could ever draw.
        assert not {word[-1] for word in sentences} & {word[-1] for word in told}
        assert all(attributes_in(word, sentences) - shown for word in sentences)
        rows = [q.subject.row for q in practice.questions if q.kind == "classify"]
        assert all(row.keys() - shown for row in rows)


def test_a_lesson_depends_on_its_number_alone():
    assert lesson(40)[0].sentences == LESSONS[2][0].sentences != LESSONS[3][0].sentences
    assert [q.subject and q.subject.text for q in lesson(40)[1].questions] == [
        q.subject and q.subject.text for q in LESSONS[2][1].questions
    ]
