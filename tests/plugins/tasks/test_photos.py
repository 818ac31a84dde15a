import itertools

import numpy as np
import pytest

from core import UNLABELLED, Registry, ShowtellError, TaskContext, WordText


def sheet(folder, header, rows):
    """The task never decodes a photo, so any distinct bytes will do."""
    lines = [f"image,{header}"]
    for number, row in enumerate(rows):
        name = f"{'-'.join(row)}-{number}.jpg"
        (folder / name).write_text(name)
        lines.append(",".join([name, *row]))
    (folder / "labels.csv").write_text("\n".join(lines))
    return folder / "labels.csv"


@pytest.fixture
def cards(tmp_path):
    combinations = list(itertools.product(["red", "green", "blue"], ["oval", "star", "ring"]))
    return sheet(tmp_path, "colour,shape", combinations * 4)


def stage(data, seed=0, **settings):
    task = Registry.installed().tasks["photos"].create(settings)
    (only,) = task.stages(TaskContext(data=data, seed=seed))
    return only.lessons[0], only.exams[0]


def combinations(part):
    return {tuple(path.name.split("-")[:2]) for path in part.objects}


@pytest.mark.parametrize("seed", range(5))
def test_a_third_of_the_combinations_are_examined_and_every_word_is_taught(cards, seed):
    lesson, exam = stage(cards, seed, taught=20)
    assert (len(lesson), len(exam), len(combinations(exam))) == (20, 12, 3)
    assert not combinations(lesson) & combinations(exam)
    assert len(lesson.teachable()) == 6
    for path, row in zip(lesson.objects, lesson.labels, strict=True):
        assert np.compress(row, lesson.words).tolist() == path.name.split("-")[:2]


def test_the_seed_decides_the_split(cards):
    assert stage(cards, 1)[1].objects == stage(cards, 1)[1].objects != stage(cards, 2)[1].objects


def test_with_one_family_photos_are_held_out_and_a_copy_counts_once(tmp_path):
    data = sheet(tmp_path, "pet", [["cat"], ["dog"]] * 6 + [["cat"]])
    (tmp_path / "cat-12.jpg").write_text("cat-0.jpg")
    lesson, exam = stage(data)
    assert (len(lesson), len(exam)) == (8, 4)
    assert not set(lesson.objects) & set(exam.objects)


def test_each_family_answers_with_its_own_best_word(cards):
    exam = stage(cards)[1]
    scores = np.float32(exam.truth + 10 * np.isin(exam.words, exam.families["colour"]))
    scores[0, 3:] *= -1
    marks = {name: mark.values.mean() for name, mark in exam.mark(scores).items()}
    assert marks == {"colour": 1, "shape": 11 / 12, "all": 11 / 12}


def test_unlabelled_cells_are_not_marked_and_a_yes_no_word_is_ranked(tmp_path):
    rows = list(itertools.product(["cat", "dog", ""], ["yes", "no", ""]))
    lesson, exam = stage(sheet(tmp_path, "pet,asleep", rows * 4), held_out=0.5)
    assert (lesson.labels == UNLABELLED).any()
    scores = np.float32(np.where(exam.labelled, exam.truth, 9) - 5)
    assert exam.mark(scores)["all"].values.all()
    assert not exam.mark(-scores)["all"].values.all()


def test_no_data_too_little_or_a_missing_photo_is_explained(cards, tmp_path):
    with pytest.raises(ShowtellError, match="--data"):
        stage(None)
    with pytest.raises(ShowtellError, match=r"Raise task\.taught"):
        stage(cards, taught=5)
    (tmp_path / "red-oval-0.jpg").unlink()
    with pytest.raises(ShowtellError, match="row 2"):
        stage(cards)
    with pytest.raises(ShowtellError, match="too few photos"):
        stage(sheet(tmp_path, "pet", [["cat"], ["dog"]] * 3))


@pytest.fixture
def fixed(tmp_path):
    header, *rows = sheet(tmp_path, "pet", [["cat"], ["dog"]] * 6).read_text().splitlines()
    (tmp_path / "train.csv").write_text("\n".join([header, *rows[:8]]))
    (tmp_path / "test.csv").write_text("\n".join([header, *rows[8:]]))
    return tmp_path


def numbers(part):
    return {int(path.stem.split("-")[1]) for path in part.objects}


@pytest.mark.parametrize(("shots", "taught"), [(0, 0), (1, 1), (3, 3), (9, 4), (None, 4)])
def test_shots_are_drawn_from_train_and_all_of_test_is_examined(fixed, shots, taught):
    lesson, exam = stage(fixed, seed=3, shots=shots)
    assert lesson.labels.sum(axis=0).tolist() == [taught, taught]
    assert numbers(lesson) <= set(range(8))
    assert numbers(exam) == {8, 9, 10, 11}
    assert lesson.texts == {"cat": WordText("cat", "pet"), "dog": WordText("dog", "pet")}


def test_a_copy_of_a_training_photo_is_not_examined(fixed):
    (fixed / "cat-8.jpg").write_text("cat-0.jpg")
    assert numbers(stage(fixed)[1]) == {9, 10, 11}


def test_with_two_families_every_word_gets_its_shots(cards):
    lesson = stage(cards, shots=2)[0]
    assert lesson.labels.sum(axis=0).min() >= 2
    assert len(lesson) <= 12


def test_every_draw_names_its_source_and_another_label_is_another_source(fixed):
    def source(seed, **settings):
        task = Registry.installed().tasks["photos"].create(settings)
        return task.provenance(TaskContext(data=fixed, seed=seed))["draws_from"]

    first = source(0)
    assert source(1, shots=2) == first
    (fixed / "test.csv").write_text((fixed / "test.csv").read_text().replace(",cat", ",dog", 1))
    assert source(0) != first
