import itertools
from pathlib import Path

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.metrics import interval, mean
from core import ShowtellError, TaskContext, WordText
from plugins.tasks.czsl import CZSL
from plugins.tasks.czsl.exam import PairExam
from tests.czsl_data import METADATA, write_czsl
from tests.listening import Listener


def exam_of(answers, size, seen_pairs):
    """Every pair of `size` attributes and objects is a candidate."""
    pairs = np.array(list(itertools.product(range(size), range(size, 2 * size))))
    seen_pairs = np.isin(range(len(pairs)), seen_pairs)
    return PairExam(
        words=list(map(str, range(2 * size))),
        objects=["photo"] * len(answers),
        truth=np.array([np.isin(range(2 * size), pairs[answer]) for answer in answers]),
        pairs=pairs,
        seen_pairs=seen_pairs,
        seen=seen_pairs[answers],
    )


def figures(exam, scores):
    return {name: mean(marks) for name, marks in exam.mark(np.float32(scores)).items()}


def test_the_four_figures_are_those_worked_by_hand():
    # Seen: red cube (0) and blue ball (3). Unseen: red ball (1) and blue cube (2).
    exam = exam_of([0, 3, 0, 0, 1, 2], 2, [0, 3])
    scores = [  # red, blue, cube, ball
        [5, 0, 4, 0],  # right while the bias is under 9 − 5 = 4
        [0, 1, 0, 3],  # right under 4 − 3 = 1
        [3, 0, 5, 0],  # right under 8 − 5 = 3
        [0, 2, 0, 2],  # never right
        [6, 0, 2, 0],  # right over 8 − 6 = 2
        [0, 1, 1, 0],  # right over 1 − 2 = −1
    ]
    # (unseen, seen) goes (0, ¾), (½, ¾), (½, ½), (1, ½), (1, ¼), (1, 0).
    area = 1 / 2 * 3 / 4 + 1 / 2 * 1 / 2
    expected = {"seen": 3 / 4, "unseen": 1, "hm": 2 / 3, "auc": area, "all": area}
    assert figures(exam, scores) == pytest.approx(expected)
    assert [r["right"] for r in exam.records(np.float32(scores))] == [1, 1, 1, 0, 0, 1]


@given(st.integers(0, 2**16), st.integers(0, 3))
def test_the_figures_are_those_of_trying_every_bias_even_with_ties(seed, skill):
    random = np.random.default_rng(seed)
    answers = np.array([0, 1, *random.integers(9, size=20)])
    exam = exam_of(answers, 3, [0, 2, 4, 5, 6])
    scores = random.integers(4, size=exam.truth.shape) + skill * exam.truth
    curve = []
    for bias in np.arange(-20.5, 21):
        named = (scores[:, exam.pairs].sum(axis=2) + bias * ~exam.seen_pairs).argmax(axis=1)
        curve.append([(named == answers)[side].mean() for side in (exam.seen, ~exam.seen)])
    seen, unseen = np.array(curve).T
    hm, auc = max(2 * s * u / (s + u or 1) for s, u in curve), np.trapezoid(seen, unseen)
    expected = {"seen": seen.max(), "unseen": unseen.max(), "hm": hm, "auc": auc, "all": auc}
    assert figures(exam, scores) == pytest.approx(expected, abs=1e-9)


def test_noise_gets_an_area_near_zero_and_an_interval_is_as_wide_as_exams_vary():
    random = np.random.default_rng(0)
    exam = exam_of(random.integers(25, size=400), 5, range(0, 25, 2))
    noises = random.normal(size=(100, *exam.truth.shape))
    assert figures(exam, noises[0])["auc"] < 0.02
    for name in ("auc", "hm"):
        marks = [exam.mark(np.float32(noise + 2 * exam.truth))[name] for noise in noises]
        low, high = interval(marks[0])
        assert high - low == pytest.approx(2 * 1.96 * np.std([*map(mean, marks)]), rel=0.3)


@pytest.fixture
def data(tmp_path):
    write_czsl(tmp_path)
    return tmp_path


def stage(folder, progress=None, **settings):
    [made] = CZSL.create(settings).stages(TaskContext(data=folder, progress=progress or Listener()))
    return made.lessons[0], made.exams[0]


def candidates(exam):
    return {" ".join(exam.words[at] for at in pair) for pair in exam.pairs}


def test_an_exam_offers_the_training_pairs_and_its_own_splits(data):
    lesson, test = stage(data)
    assert lesson.families == {
        "attribute": ["Faux.Fur", "old", "orange"],
        "object": ["car", "hat", "object:orange"],
    }
    assert lesson.texts["Faux.Fur"] == WordText("faux fur")
    assert lesson.texts["object:orange"] == WordText("orange")
    val = stage(data, split="val")[1]
    assert candidates(test) - candidates(val) == {"old object:orange", "orange car"}
    assert candidates(val) - candidates(test) == {"Faux.Fur hat"}
    assert (len(lesson), len(test), test.seen.sum()) == (12, 6, 2)
    assert [len(part) for part in stage(data, shots=1)] == [6, 3]


@pytest.mark.parametrize(
    ("root", "place"),
    [
        ("release_dataset/images", "{attr} {obj}/{file}"),
        ("images", "{attr} {obj}/{file}"),
        ("ut-zap50k-images", "Shoes/{obj}/A Maker/{file}"),
        ("_images", "Shoes/{obj}/A Maker/{file}"),
    ],
)
def test_photos_are_found_where_their_own_archives_put_them(data, root, place):
    wanted = [[path.name for path in part.objects] for part in stage(data)]
    records = torch.load(data / METADATA)
    for record in records[3:]:
        photo = data / "images" / record["image"]
        (moved := data / root / place.format(file=photo.name, **record)).parent.mkdir(
            parents=True, exist_ok=True
        )
        photo.rename(moved)
        if "Shoes" in place:
            record["_image"] = moved.relative_to(data / root).as_posix()
    torch.save(records, data / METADATA, _use_new_zipfile_serialization=False)
    assert [[path.name for path in part.objects] for part in stage(data)] == wanted


def test_photos_of_a_word_never_taught_count_as_wrong(tmp_path):
    write_czsl(tmp_path, test=["old car", "orange car", "wet car"])
    exam = stage(tmp_path, listener := Listener())[1]
    assert figures(exam, exam.truth)["unseen"] == 0.5
    assert [record["right"] for record in exam.records(np.float32(exam.truth))][-2:] == [0, 0]
    assert "count as wrong" in listener.said[0]


class Touches:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda d: (d / METADATA).unlink(), "has no metadata"),
        (lambda d: (d / METADATA).write_bytes(b"PK"), "damaged"),
        (lambda d: torch.save([{"image": "a.png"}], d / METADATA), "attr, obj and set"),
        (lambda d: torch.save([Touches(d / "ran")], d / METADATA), "never run"),
        (lambda d: next(d.glob("*/train_pairs.txt")).write_text("a b\nc"), "Line 2 of"),
        (lambda d: next(d.glob("*/test_pairs.txt")).write_text("old car"), "other pairs"),
        (lambda d: next(d.glob("images/*/train*")).unlink(), "1 of the photos"),
    ],
)
def test_a_spoiled_folder_is_refused_with_its_cause(data, spoil, message):
    spoil(data)
    with pytest.raises(ShowtellError, match=message):
        stage(data)
    assert not (data / "ran").exists()
