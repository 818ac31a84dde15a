import numpy as np
import pytest

from exports import Model
from showtell import Vocabulary
from showtell.words.decisions.operators import InNumpy
from showtell.words.decisions.thresholds import Target, choose, decide

CHANCES = np.array([0.99, 0.9, 0.8, 0.7, 0.6, 0.4, 0.2, 0.1])
TRUE = np.array([1, 1, 1, 0, 1, 0, 1, 0], bool)


@pytest.mark.parametrize(
    ("target", "between", "promised"),
    [
        (Target("recall", 0.5), (0.7, 0.8), True),  # 3 of 5 + 1.
        (Target("recall", 0.6), (0.4, 0.6), True),
        (Target("recall", 0.8), (0.1, 0.2), True),
        (Target("recall", 0.9), (0.1, 0.2), False),
        (Target("precision", 0.75), (0.7, 0.8), True),  # 3 of 3 + 1.
        (Target("precision", 0.6), (0.1, 0.2), True),
        (Target("precision", 0.9), (0.7, 0.8), False),
    ],
)
def test_a_threshold_is_the_best_that_is_expected_to_meet_its_target(target, between, promised):
    threshold, enough = choose(target, CHANCES, TRUE)
    assert between[0] < threshold < between[1]
    assert enough == promised


def test_a_word_wins_from_its_threshold_and_never_below_it():
    chances = np.array([[0.2, 0.7, 0.1], [0.05, 0.7, 0.25], [0.0, 0.95, 0.05]])
    chosen = decide(InNumpy(), chances, ["a", "b"], {"a": 0.1, "b": 0.9})
    assert chosen.tolist() == [[1, 0, 0], [0, 0, 0], [0, 1, 0]]


def parts(seed, count):
    """Two words that overlap."""
    random = np.random.default_rng(seed)
    rows = random.normal(3, 1, (2, count, 4)).astype(np.float32)
    rows[0, :, 0] += 1.5
    return dict(zip(["cracked", "whole"], rows, strict=True))


def test_a_recall_is_reached_on_new_photos_and_in_the_export(showtell, tmp_path):
    words, exam = Vocabulary(tmp_path / "parts.words"), parts(1, 500)
    words.teach(parts(0, 100), family="state", strictness=0)
    before = words.check(exam).words["cracked"]
    ran = showtell("teach", words.path, "--recall", "Cracked=95%")
    assert "for a recall of 0.95. Precision" in ran.out
    after = words.check(exam).words["cracked"]
    assert before.recall < 0.85
    assert after.recall > 0.9
    assert after.precision < before.precision
    words.export(tmp_path / "parts.onnx")
    present = Model(tmp_path / "parts.onnx").run(exam["whole"])["present"]
    assert present[:, 0].tolist() == ["cracked" in one.words for one in words.tag(exam["whole"])]
    showtell("teach", words.path, "--recall", "cracked=")
    assert words.check(exam).words["cracked"] == before


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--recall", "red=0.95"], "that takes 19 photos or more, and it has 10"),
        (["--recall", "red=95"], "such as 0.95"),
        (["--recall", "red"], "WORD=0.95"),
        (["--recall", "rde=0.9"], "Did you mean"),
        (["--recall", "red=0.9", "--precision", "red=0.9"], "one threshold"),
    ],
)
def test_a_target_that_cannot_be_promised_or_read_is_named(showtell, words, flags, message):
    ran = showtell("teach", words.path, *flags)
    assert message in ran.out + ran.err


def test_a_promised_recall_is_not_lost_at_the_gate(tmp_path):
    words, worse = Vocabulary(tmp_path / "parts.words"), parts(1, 200)["cracked"]
    worse[:, 0] += 30
    words.teach({w: rows + 10 for w, rows in parts(0, 100).items()}, family="state")
    assert words.check({"cracked": worse}, family="state").unfamiliar > 0.9
    words.teach(recall={"cracked": 0.9})
    assert len(words.find("not whole", worse).matches) == 200
    words.export(tmp_path / "a.onnx")
    assert Model(tmp_path / "a.onnx").run(worse)["present"][:, 0].all()


def test_two_recalls_that_cannot_both_hold_are_not_both_promised(showtell, tmp_path):
    words = Vocabulary(tmp_path / "parts.words")
    words.teach(parts(0, 100), family="state", strictness=0)
    words.teach(recall={"cracked": 0.95})
    assert words.words()[0].threshold.promised
    ran = showtell("teach", words.path, "--recall", "whole=0.95")
    assert "Cannot promise a recall of 0.95 for cracked" in ran.out
    for known in words.words():
        assert known.threshold.promised == (known.quality.recall >= 0.95)
