import numpy as np
import pytest
from scipy.special import expit, softmax

from showtell.words.decisions.calibration import Calibration
from showtell.words.decisions.operators import InNumpy


def chances(calibration, raw):
    return calibration.probabilities(InNumpy(), np.float32(raw), list(range(np.shape(raw)[1])))


def test_the_probabilities_that_made_the_labels_are_recovered():
    random = np.random.default_rng(0)
    logits = random.normal(0, 2, (6000, 3))
    truth = (logits + random.gumbel(size=logits.shape)).argmax(axis=1)
    raw = np.float32(logits / 50 - 7 + [0.02, 0, -0.01])
    found = chances(Calibration.fit(raw, truth, balanced=True), raw)
    np.testing.assert_allclose(found[:, :3], softmax(logits, axis=1), atol=0.04)
    assert not found[:, 3].any()


def test_one_word_gets_a_threshold_of_its_own():
    random = np.random.default_rng(0)
    raw = np.float32(random.normal(0, 1, (6000, 1)))
    expected = expit(3 * raw[:, 0] - 2)
    calibration = Calibration.fit(raw, np.int64(random.random(6000) > expected), balanced=False)
    np.testing.assert_allclose(chances(calibration, raw)[:, 0], expected, atol=0.03)


def test_a_few_photos_with_no_mistake_do_not_give_certainty():
    raw = np.float32([[1, 0]] * 3 + [[0, 1]] * 3)
    found = chances(Calibration.fit(raw, np.repeat([0, 1], 3), balanced=True), raw)
    assert 0.8 < found[0, 0] < 0.99


@pytest.mark.parametrize(("balanced", "expected"), [(True, 0.5), (False, 0.1)])
def test_scores_that_say_nothing_give_the_prior(balanced, expected):
    raw, truth = np.ones((400, 1), np.float32), np.repeat([0, 1], [40, 360])
    found = chances(Calibration.fit(raw, truth, balanced=balanced), raw)
    assert found[0, 0] == pytest.approx(expected, abs=0.01)


def test_logits_stay_as_they_are_without_photos():
    nothing = np.empty((0, 2), np.float32), np.empty(0, np.int64)
    for none, expected in ((False, [0.75, 0.25, 0]), (True, [0.6, 0.2, 0.2])):
        calibration = Calibration.of_logits(*nothing, none=none, balanced=True)
        np.testing.assert_allclose(chances(calibration, np.log([[3, 1]]))[0], expected, atol=1e-6)


def test_many_photos_correct_the_scale_of_logits_and_the_odds_of_none():
    random = np.random.default_rng(0)
    logits = np.column_stack([random.normal(0, 2, (6000, 2)), np.ones(6000)])
    truth = (logits + random.gumbel(size=logits.shape)).argmax(axis=1)
    raw = np.float32(3 * logits[:, :2])
    found = chances(Calibration.of_logits(raw, truth, none=True, balanced=False), raw)
    np.testing.assert_allclose(found, softmax(logits, axis=1), atol=0.04)
