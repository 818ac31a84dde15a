"""The warm start's lessons are right, and hold nothing that a task does."""

import pytest

from plugins.support.concept_generator.attribute_concepts import KINDS, MEASURES, TRAITS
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
OF_TASKS = {one.name for one in MEASURES + KINDS + TRAITS} | {"size", "color", "shape", "material"}
"""Every attribute that a task may draw, whatever its seed."""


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


@pytest.mark.parametrize("seed", [0, None], ids=["a", "i"])
def test_a_task_has_only_those_attributes_and_no_name_that_ends_in_a(seed):
    stages = objects() if seed is None else birds(seed, definitions="both")
    told = sentences_of(stages)
    pieces = [piece for stage in stages for piece in (*stage.lessons, *stage.exams)]
    questions = [question for piece in pieces for question in getattr(piece, "questions", ())]
    shown = {a for q in questions if q.kind == "classify" for a in cells_of(q.subject)}
    tested = {a for text in told.values() for a, _, _ in CONDITION.findall(text)}
    assert set() < tested <= shown <= OF_TASKS
    assert "a" not in {word[-1] for word in told}


def test_no_name_rule_or_object_could_be_a_tasks():
    found = set()
    for definitions, practice in LESSONS:
        sentences = definitions.sentences
        assert {word[-1] for word in sentences} == {"a"}
        rules = [attributes_in(word, sentences) - OF_TASKS for word in sentences]
        rows = [q.subject.row.keys() - OF_TASKS for q in practice.questions if q.kind == "classify"]
        assert rows
        assert all(rules + rows)
        found = found.union(*rules, *rows)
    assert found == {"food", "home", "pattern", "voice"}  # So no misread sentence passed above.


def test_a_lesson_depends_on_its_number_alone():
    assert lesson(40)[0].sentences == LESSONS[2][0].sentences != LESSONS[3][0].sentences
    assert [q.subject and q.subject.text for q in lesson(40)[1].questions] == [
        q.subject and q.subject.text for q in LESSONS[2][1].questions
    ]


def test_without_inherited_nearly_every_miss_is_on_an_attribute_of_the_concepts_own_sentence():
    def share(inherited):
        own = []
        for number in range(EASIER_LESSONS, EASIER_LESSONS + 10):
            definitions, practice = lesson(number, inherited)
            asked = [question for question in practice.questions if question.kind == "classify"]
            for member, miss in zip(asked[::2], asked[1::2], strict=True):
                ((changed, _),) = member.subject.row.items() - miss.subject.row.items()
                own.append(changed in definitions.sentences[member.words[0]])
        return sum(own) / len(own)

    assert share(inherited=False) > 0.95 > 0.8 > share(inherited=True)
