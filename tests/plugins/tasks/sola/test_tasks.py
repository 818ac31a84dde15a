"""The tasks' lessons and exams. File names stand in for images, as no pixel is looked at."""

from pathlib import Path

import attrs
import numpy as np
import pytest

from core import Marks, Registry, ShowtellError, TaskContext
from core.progress import ConsoleProgress
from plugins.tasks.sola import catalog, replica, retouching
from plugins.tasks.sola.published_layout import FOLDERS, parse_stem

HELD_OUT = [
    {"yellow", "cone"}, {"green", "metal"}, {"plastic", "cube"}, {"purple", "teapot"},
    {"red", "metal"}, {"glass", "torus_knot"}, {"white", "cylinder"}, {"aqua", "rubber"},
    {"glass", "sphere"},
]  # fmt: skip
NEW = {"yellow", "glass", "torus_knot"}


@pytest.fixture(autouse=True)
def rendered(monkeypatch):
    """The items that the task asked the renderer for."""
    asked = []

    def name(items, *_):
        asked.extend(items)
        return [Path(item.stem) for item in items]

    monkeypatch.setattr(replica, "image_paths", name)
    return asked


def stages(name, data=None, **settings):
    task = Registry.installed().tasks[name].create(settings)
    return list(task.stages(TaskContext(data=data, progress=ConsoleProgress())))


def item(path):
    return parse_stem(path.name.removesuffix("_rgba.png"))


def words(path):
    return set(item(path).words)


@pytest.mark.parametrize(("name", "size"), [("sola-nc", 1242), ("sola-var", 989)])
def test_recognition_has_the_papers_sizes_and_renders_no_more(name, size, rendered):
    [stage] = stages(name)
    [lesson], [exam] = stage.lessons, stage.exams
    assert (len(lesson), len(exam), len(rendered), len(exam.words)) == (5094, size, 5094 + size, 23)
    assert not any(pair <= words(path) for path in lesson.objects for pair in HELD_OUT)
    assert not set(lesson.objects) & set(exam.objects)
    for piece, table in ((lesson, lesson.labels == 1), (exam, exam.truth)):
        assert [set(np.array(piece.words)[row]) for row in table] == list(map(words, piece.objects))
    settings = {
        (n, item(p).light, item(p).view)
        for n, p in zip(lesson.setting, lesson.objects, strict=True)
    }
    assert len(settings) == len(set(lesson.setting)) == 18


@pytest.mark.parametrize("fold", [1, 2, 3])
def test_a_validation_fold_lies_wholly_inside_the_training_split(fold, rendered):
    [stage] = stages("sola-nc", validation=fold)
    taught, asked = (
        {item(p).words for p in piece.objects} for piece in (*stage.lessons, *stage.exams)
    )
    assert {each.split for each in rendered} == {"train"}
    assert asked
    assert not taught & asked
    assert len(stage.lessons[0].teachable()) == 23


@pytest.mark.parametrize(("name", "place"), [("sola-var", -1), ("sola-continual", -2)])
def test_a_validation_fold_retouches_training_images_for_its_variations(
    name, place, rendered, monkeypatch
):
    monkeypatch.setattr(retouching, "read_image", square)
    asked = stages(name, validation=1, views=1, lights=1)[-1].exams[place]
    assert {each.split for each in rendered} == {"train"}
    assert len(asked) > 20
    assert {image.shape for image in asked.objects} == {(32, 32, 3)}


def square(path):
    """A square of 16 px on a floor of 32. It is at level 200 if it is white, and otherwise 100."""
    return np.pad(
        np.full((16, 16, 3), 200 if str(path).startswith("white") else 100, np.uint8),
        [(8, 8), (8, 8), (0, 0)],
        constant_values=50,
    )


def test_a_stand_in_is_resized_about_its_middle_or_shaded_on_the_same_floor(monkeypatch):
    monkeypatch.setattr(retouching, "read_image", square)
    train = {each: Path(each.stem) for each in catalog.items("train") if each.shape == "torus"}
    found = retouching.retouched(train)

    def first(**fields):
        return next(
            image[..., 0]
            for each, image in found.items()
            if each.color != "white" and fields.items() <= attrs.asdict(each).items()
        )

    def sides(image):
        return (image[16] > 75).sum(), (image[:, 16] > 75).sum()

    assert sides(first(scale="small")) == (8, 8)
    assert sides(first(stretch="x")) == (18, 12)
    assert (first(shade="light")[16, 16], first(shade="light")[0, 0]) == (128, 50)


def test_shuffled_labels_are_the_same_labels_on_other_images():
    true, shuffled = (
        stages("sola-nc", shuffle_labels=flag)[0].lessons[0] for flag in (False, True)
    )
    assert sorted(true.labels.tolist()) == sorted(shuffled.labels.tolist())
    assert (true.labels == shuffled.labels).all(axis=1).mean() < 0.02


def test_round_two_labels_every_word_and_replays_nothing():
    first, second = stages("sola-continual")
    [known], [unknown] = first.lessons, second.lessons
    assert (len(known), len(known.words), len(unknown), len(unknown.teachable())) == (
        3006,
        20,
        2088,
        23,
    )
    assert all(words(path) & NEW for path in unknown.objects)
    assert [(len(exam), len(exam.words)) for exam in first.exams] == [(774, 20), (580, 20)]
    assert [(len(exam), len(exam.words)) for exam in second.exams] == [
        (774, 23),
        (468, 23),
        (580, 23),
        (409, 23),
    ]
    assert len(stages("sola-continual", round2="everything")[1].lessons[0]) == 5094


def test_forgetting_is_before_less_after_and_all_is_the_whole_exam():
    right = {"nc_known_before": [1, 1, 1, 0], "nc_known_after": [1, 0, 0, 0], "nc_new": [1]}
    right |= {"var_known_before": [1], "var_known_after": [1], "var_new": [0]}
    marks = {k: {"all": Marks(np.array(v, bool), np.arange(len(v)))} for k, v in right.items()}
    metrics = Registry.installed().tasks["sola-continual"].create().metrics(marks)
    assert (metrics["forgetting"].values.mean(), metrics["all"].values.mean()) == (0.5, 0.4)
    assert (metrics["var_forgetting"].values.mean(), metrics["var"].values.mean()) == (0, 0.5)
    assert len(set(metrics["all"].groups)) == 5


def test_each_distractor_has_just_one_of_the_two_words_and_none_was_trained_on():
    exam = stages("sola-compose")[0].exams[1]
    assert np.bincount(exam.runs).tolist() == [100] * 15
    assert [int(part.sum()) for part in exam.parts.values()] == [500] * 3
    assert np.bincount(exam.answers).min() > 440
    for question, answer in zip(exam.questions, exam.answers, strict=True):
        shared = [words(option.source) & set(question.words) for option in question.options]
        assert shared.pop(answer) == set(question.words)
        assert sorted(map(tuple, shared)) == sorted((word,) for word in question.words)
        assert {item(option.source).split for option in question.options} == {"novel"}


def test_an_edit_asks_for_the_same_picture_with_one_word_exchanged():
    exam = stages("sola-compose")[0].exams[0]
    for question, answer in zip(exam.questions, exam.answers, strict=True):
        (minus, plus), start, end = (
            question.words,
            question.subject.source,
            question.options[answer].source,
        )
        assert words(end) == words(start) - {minus} | {plus} != words(start)
        assert (item(end).view, item(end).light) == (item(start).view, item(start).light)
        assert len(question.options) == 352


def test_a_users_copy_is_read_in_place_of_the_replica(tmp_path, rendered, capsys):
    for split in ("train", "novel"):
        (tmp_path / FOLDERS[split]).mkdir()
        for each in catalog.items(split)[::18]:
            (tmp_path / FOLDERS[split] / f"{each.stem}_rgba.png").touch()
    [stage] = stages("sola-nc", data=tmp_path)
    assert (len(stage.lessons[0]), len(stage.exams[0]), rendered) == (283, 69, [])
    assert "novel_train has 283 of the 5,094 images" in capsys.readouterr().err
    leaked = tmp_path / "novel_test" / stage.lessons[0].objects[0].name
    leaked.touch()
    with pytest.raises(ShowtellError, match="Move it to novel_train"):
        stages("sola-nc", data=tmp_path)
    leaked.unlink()
    for path in (tmp_path / "novel_train").glob("*_gear_*"):
        path.unlink()
    with pytest.raises(ShowtellError, match=r"No training image .* shows gear"):
        stages("sola-nc", data=tmp_path)
