import operator
import re
import subprocess
import sys
from collections import Counter, defaultdict
from functools import cache

import numpy as np
import pytest

from benchmarks import Job, metrics, run
from benchmarks.studies.licon.data_statistics import statistics
from core import Marks, TaskContext, UsageError
from plugins.tasks.licon.metrics import mean_over
from plugins.tasks.licon.specs import ATTRIBUTES, IMAGES

# The longer wordings come first, as the shorter are parts of them.
OPERATORS = {
    "greater than or equal to": operator.ge,
    "lesser than or equal to": operator.le,
    "not greater than": operator.le,
    "not lesser than": operator.ge,
    "not equal to": operator.ne,
    "greater than": operator.gt,
    "lesser than": operator.lt,
    "equal to": operator.eq,
}
CONDITION = re.compile(rf"(?:If |with |and |or )(.+?) (?:is )?({'|'.join(OPERATORS)}) (\w+)")


@cache
def birds(seed=0, **settings):
    return ATTRIBUTES.create({"pairs": 8, **settings}).stages(TaskContext(seed=seed))


@cache
def objects(**settings):
    return IMAGES.create(settings).unrendered_stages(TaskContext())


def sentences_of(stages):
    lessons = (lesson for stage in stages for lesson in stage.lessons)
    return {w: s for lesson in lessons for w, s in getattr(lesson, "sentences", {}).items()}


def answered(*pieces):
    return [
        (question, question.options[answer])
        for piece in pieces
        for question, answer in zip(piece.questions, piece.answers, strict=True)
    ]


def everything(stages):
    return answered(stages[0].lessons[1], *(stage.exams[0] for stage in stages))


def cells_of(thing):
    if thing.row:
        return thing.row
    values = thing.source.stem.split("_")
    return dict(zip(("size", "color", "shape", "material"), values, strict=False))


def fits(word, cells, sentences):
    """A reading of the sentences that shares nothing with the generator or the parser."""
    sentence = sentences[word]
    parents = re.findall(
        r"(?:is the (?!combination)|combination of | and (?=\w+\.$))(\w+)", sentence
    )
    found = CONDITION.findall(sentence)
    tests = [OPERATORS[op](cells[a], int(v) if v.isdigit() else v) for a, op, v in found]
    either = " or " in sentence.replace(" or equal", "")
    return all(fits(p, cells, sentences) for p in parents) and (any if either else all)(tests)


SUBSETS = [(birds, {"subset": n}) for n in range(1, 7)] + [(objects, {"subset": 1})]
SUBSETS.append((objects, {"subset": 2, "scale": 0.3, "practice": 0.2}))


@pytest.mark.parametrize(("make", "settings"), SUBSETS)
def test_the_key_agrees_with_the_sentences_and_half_of_each_concepts_objects_fit(make, settings):
    stages = make(**settings)
    sentences, balance = sentences_of(stages), Counter()
    for question, right in everything(stages):
        word = question.words[0]
        if question.kind == "classify":
            assert fits(word, cells_of(question.subject), sentences) == (right.text == "yes")
            balance[word] += 1 if right.text == "yes" else -1
        elif question.kind == "attribute" and make is objects:
            assert [o for o in question.options if fits(word, cells_of(o), sentences)] == [right]
    assert set(balance.values()) == {0}


def test_an_object_that_does_not_fit_misses_by_one_attribute():
    stages = objects(subset=2, scale=0.3, practice=0.2)
    sentences = sentences_of(stages)

    def wanted(word):
        if found := CONDITION.findall(sentences[word]):
            return {(found[0][0], found[0][2])}
        return set().union(*map(wanted, re.search(r"of (\w+) and (\w+)", sentences[word]).groups()))

    misses = {
        len(wanted(question.words[0]) - set(cells_of(question.subject).items()))
        for question, right in answered(stages[0].exams[0])
        if right.text == "no"
    }
    assert misses == {1}


@pytest.mark.parametrize(("make", "settings"), SUBSETS)
def test_paired_asks_each_object_of_two_held_out_siblings_with_opposite_answers(make, settings):
    stages = make(**settings)
    practised = {word for question in stages[0].lessons[1].questions for word in question.words}
    exam = stages[1].exams[0]
    asked = defaultdict(Counter)
    for (question, right), group in zip(answered(exam), exam.groups, strict=True):
        assert question.words[0] not in practised
        asked[group, question.subject, question.options][right.text] += 1
    assert all(answers["yes"] == answers["no"] for answers in asked.values())


def test_the_default_sizes_are_those_of_table_1():
    found = statistics(ATTRIBUTES.create({"pairs": 0}).stages(TaskContext()))
    assert (found["training concepts"], found["test concepts"]) == (90, 18)
    assert (found["classify"], found["attribute"], found["relation"]) == (28, 2, 6)
    for subset, total, attributes in ((1, 84, 1.81), (2, 250, 2.53)):
        whole = IMAGES.create().curriculum(subset, 0)
        concepts = [*whole.train, *whole.validation, *whole.exam]
        assert len(concepts) == total
        assert np.mean([len(c.rule) for c in concepts]) == pytest.approx(attributes, abs=0.005)


def test_all_eight_operators_occur_in_about_the_papers_shares():
    task = ATTRIBUTES.create()
    concepts = [c for subset in (2, 4, 6) for p in task.curriculum(subset, 0).siblings for c in p]
    found = [condition for concept in concepts for condition in CONDITION.findall(concept.sentence)]
    assert {sign for _, sign, _ in found} == set(OPERATORS)
    assert np.mean([sign.startswith("not") for _, sign, _ in found]) == pytest.approx(0.2, abs=0.05)
    assert np.mean([value.isdigit() for *_, value in found]) == pytest.approx(0.4, abs=0.07)


@pytest.mark.parametrize("share", [0, 1])
def test_negation_can_be_turned_off_or_made_universal(share):
    found = CONDITION.findall(" ".join(sentences_of(birds(subset=3, negation=share)).values()))
    assert {sign.startswith("not") for _, sign, _ in found} == {bool(share)}


def test_every_position_is_right_equally_often():
    places = Counter(
        (len(question.options), question.options.index(right))
        for question, right in answered(birds(subset=4)[0].lessons[1])
    )
    assert places == {(2, 0): 225, (2, 1): 225, (3, 0): 30, (3, 1): 30, (3, 2): 30}


def wording(piece):
    return [(q.text, q.subject and q.subject.text, right.text) for q, right in answered(piece)]


def test_a_seed_repeats_and_another_differs():
    again = ATTRIBUTES.create({"subset": 1, "pairs": 8}).stages(TaskContext())
    assert wording(again[0].exams[0]) == wording(birds(subset=1)[0].exams[0])
    assert wording(again[0].exams[0]) != wording(birds(1, subset=1)[0].exams[0])


def test_shots_add_practice_on_the_exams_concepts_and_leave_the_exam_alone():
    usual, few = birds(subset=1)[0], birds(subset=1, shots=5)[0]
    assert wording(few.exams[0]) == wording(usual.exams[0])
    extra = Counter(wording(few.lessons[1])) - Counter(wording(usual.lessons[1]))
    assert Counter(text for text, *_ in extra.elements()) == {
        f"Is this bird a {word}?": 5 for word in usual.lessons[2].sentences
    }
    assert not set(extra) & set(wording(few.exams[0]))


@pytest.mark.parametrize(("make", "settings"), [SUBSETS[0], SUBSETS[-1]])
def test_validation_never_shows_a_concept_of_the_exam(make, settings):
    usual, validating = make(**settings), make(**settings, validation=True)
    examined = {question.words[0] for stage in usual for question in stage.exams[0].questions}
    assert not examined & sentences_of(validating).keys()
    practised = {word for q in validating[0].lessons[1].questions for word in q.words}
    assert not practised & {q.words[0] for stage in validating for q in stage.exams[0].questions}
    assert validating[0].lessons[1].validation.any()


def test_withholding_blanks_only_the_held_out_definitions():
    usual, withheld = birds(subset=1), birds(subset=1, definitions="withheld")
    kept = {word: sentence for word, sentence in sentences_of(withheld).items() if sentence}
    assert kept == usual[0].lessons[0].sentences
    assert wording(withheld[1].exams[0]) == wording(usual[1].exams[0])


def test_exam_images_are_never_practised_or_validated_on():
    usual, validating = objects(subset=1), objects(subset=1, validation=True)
    examined, validated = (
        {p for s in run for p in s.exams[0].objects} for run in (usual, validating)
    )
    assert not examined & {*usual[0].lessons[1].objects, *validated}
    assert not validated & set(validating[0].lessons[1].objects)


def test_the_generator_does_not_import_the_parser():
    program = (
        "import sys, plugins.tasks.licon.attributes, plugins.tasks.licon.images;"
        "sys.exit('showtell_lib.definitions' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0


def test_the_mean_counts_each_subset_once_whatever_its_size():
    small = Marks(np.array([True, False]), np.array([0, 1]))
    large = Marks(np.array([True] * 7 + [False]), np.arange(8) // 2)
    both = mean_over([small, large])
    assert metrics.mean(both) == pytest.approx((1 / 2 + 7 / 8) / 2)
    assert len(set(both.groups)) == 6


@pytest.mark.parametrize(
    ("spec", "settings"),
    [(ATTRIBUTES, {"subset": 7}), (ATTRIBUTES, {"negation": 2}), (IMAGES, {"scale": 2})],
)
def test_a_setting_out_of_range_is_refused_by_name(spec, settings):
    with pytest.raises(UsageError, match=next(iter(settings))):
        spec.create(settings)


def test_a_rendered_image_has_its_colour_and_size():
    from PIL import Image

    from plugins.support.rendering import pool
    from plugins.tasks.licon.images import _picture

    folder = IMAGES.create()._folder()
    paths = [folder / "large_red_cube_rubber_0.png", folder / "small_blue_cube_rubber_0.png"]
    pool.render(map(_picture, paths), 24, TaskContext().progress, workers=1)
    red, blue = (np.asarray(Image.open(path).convert("RGB"), int) for path in paths)
    reddish, bluish = (red[..., 0] > red[..., 2] + 40), (blue[..., 2] > blue[..., 0] + 40)
    assert reddish.sum() > 3 * bluish.sum() > 0


def test_the_unpractised_exams_are_new_in_form_leave_the_rest_alone_and_can_be_read():
    stages = birds(unpractised=True)
    kinds = ("paired_reworded", "paired_reshaped")
    usual = [stage for stage in stages if not stage.exams[0].name.startswith(kinds)]
    assert sentences_of(usual) == sentences_of(birds())
    assert max(len(CONDITION.findall(own)) for own in sentences_of(usual).values()) == 2
    reworded, reshaped = (
        sentences_of(s for s in stages if s.exams[0].name.startswith(kind)) for kind in kinds
    )
    assert {len(CONDITION.findall(sentence)) for sentence in reshaped.values()} == {3}
    assert {" whose " in sentence for sentence in reworded.values()} == {True}
    settings = {"task": {"unpractised": True, "pairs": 4, "subset": 3}}
    found = run(Job(learner="compose", task="licon-a", settings=settings)).metrics
    assert [found[kind] for kind in kinds] == [1, 1]
