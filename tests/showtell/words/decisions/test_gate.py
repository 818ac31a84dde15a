import numpy as np
import pytest

from core.prompts import unit_rows
from showtell.words.decisions.gate import Comparisons, Gate, Gaussian, Nouns, References
from showtell.words.decisions.operators import InNumpy
from showtell.words.training.gate_fitting import MOST_OUTLIERS, MOST_PHOTOS, Names, fit_gate

DIM = 200
AXES = np.eye(DIM, dtype=np.float32)


def subject(axis, count, spread, seed=0):
    noise = np.random.default_rng([seed, axis]).normal(size=(count, DIM)) / DIM**0.5
    return np.float32(AXES[axis] + spread * noise)


def fitted(photos, others=(), names=None, strictness=0.5, labels=None):
    """A function from photos to the share that passes, and the gate."""
    features = {f"{row:05}": one for row, one in enumerate([*photos, *others])}
    keys = list(features)
    members = dict(zip(keys, labels or ["a"] * len(photos), strict=False))
    gate = fit_gate(members, keys[len(photos) :], features, names, strictness)
    references = References(features, names and names.nouns)
    return lambda new: gate.passes(InNumpy(), Comparisons(InNumpy(), new, references)).mean(), gate


def test_a_gate_of_release_1_has_its_radius_and_its_strangers():
    def at(*degrees):
        return 3 * np.float32([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))]).T

    gate = Gate(members=["0", "20"], strangers=["40"], radius=1 - np.cos(np.radians(25)))
    references = References(dict(zip(gate.examples, at(0, 20, 40), strict=True)))
    passes = gate.passes(InNumpy(), Comparisons(InNumpy(), at(-26, -24, 29, 31), references))
    assert passes.ravel().tolist() == [False, True, True, False]


@pytest.mark.parametrize("count", [20, 300])
def test_the_distance_is_mahalanobiss(count):
    """The features vary unequally and together, so that no plainer distance comes near it."""
    random = np.random.default_rng(0)
    mixing = random.normal(size=(4, DIM)) * np.geomspace(0.003, 0.3, DIM)
    rows = subject(0, count + 20, 0.1) + random.normal(size=(count + 20, 4)) @ mixing
    unit, new = np.split(unit_rows(np.float32(rows)), [count])

    variance = unit.var(axis=0, dtype=float)
    spread = np.sqrt(variance + variance.mean() * (0.03 + 2 / count))
    z, others = ((own - unit.mean(axis=0)) / spread for own in (unit, new))
    covariance = z.T @ z / count
    sphere = np.trace(covariance) / DIM
    inverse = np.linalg.inv(np.eye(DIM) + covariance / sphere) * variance.mean() / sphere
    expected = np.sqrt((others @ inverse * others).sum(axis=1))
    found = Gaussian.fit(unit).distance(InNumpy(), new)[:, 0]
    np.testing.assert_allclose(found, expected, rtol=1e-3)


@pytest.mark.parametrize("spread", [0.1, 0.5, 1])
def test_a_tight_or_a_varied_subject_passes_and_another_does_not(spread):
    share, _ = fitted(subject(0, 30, spread))
    assert share(subject(0, 200, spread, seed=1)) > 0.97
    assert share(subject(1, 200, spread)) < 0.1


def test_bursts_of_near_copies_do_not_close_the_gate_on_new_photos():
    bursts = subject(0, 10, 1).repeat(8, axis=0) + subject(1, 80, 0.05) - AXES[1]
    assert fitted(bursts)[0](subject(0, 200, 1, seed=1)) > 0.97


def test_strictness_runs_from_passing_all_to_passing_half_of_a_subject():
    new = subject(0, 200, 1, seed=1)
    assert fitted(subject(0, 30, 1), subject(1, 3, 1), strictness=0)[0](-new) == 1
    assert 0.3 < fitted(subject(0, 60, 1), strictness=1)[0](new) < 0.8


def test_strangers_claim_what_is_nearer_to_them_but_a_lookalike_claims_nothing():
    photos, beside = subject(0, 20, 0.1), subject(0, 4, 0.1, seed=1) + 0.3 * AXES[1]
    assert fitted(photos)[0](beside) == 1
    share, gate = fitted(photos, [*beside[:3], photos[0] + 1e-3])
    assert (share(beside), share(photos), len(gate.strangers)) == (0, 1, 3)


def test_a_told_words_name_still_passes_photos_after_a_few_odd_ones_of_its_own():
    nouns, odd = Nouns(AXES[2:12], np.arange(DIM)), subject(100, 4, 0.1)
    shown, told = (Names(["a", "b"], AXES[:2], nouns, told) for told in ((), ["a", "b"]))
    assert [
        fitted(odd, names=one)[0](subject(0, 50, 0.3) + AXES[5] * 0.3) for one in (shown, told)
    ] == [0, 1]


def test_a_gate_keeps_few_of_many_photos_and_still_passes_a_rare_kind_of_them():
    photos = np.vstack([subject(0, 1500, 0.3), subject(1, 3, 0.3)])
    share, gate = fitted(photos, subject(2, 600, 0.3))
    assert len(gate.examples) <= 2 * MOST_PHOTOS + MOST_OUTLIERS
    assert share(photos) == 1
    assert share(subject(3, 50, 0.3)) == 0


def test_a_word_passes_photos_by_its_name_until_it_has_enough_of_its_own():
    names = Names(["a", "b"], AXES[:2], Nouns(AXES[2:12], np.arange(DIM)))
    like_b, like_a_noun = subject(1, 50, 0.3), subject(5, 50, 0.3)
    for photos in (subject(0, 0, 0.3), subject(0, 1, 0.3), subject(0, 9, 0.3)):
        share, _ = fitted(photos, names=names)
        assert (share(like_b), share(subject(0, 50, 0.3, seed=1))) == (1, 1)
    assert fitted(subject(0, 0, 0.3), names=names)[0](like_a_noun) == 0
    assert share(like_a_noun) == 0
    share, _ = fitted(subject(0, 9, 0.3), names=names, labels=["a", "b"] * 4 + ["a"])
    assert share(0.3 * like_b + subject(100, 50, 0.3)) == 0


def test_a_photo_that_two_subjects_would_take_goes_to_the_nearer():
    sets = {"a": subject(0, 30, 1), "more a": subject(0, 30, 1, seed=2), "b": subject(1, 30, 1)}
    features = {f"{name}{row}": x for name, rows in sets.items() for row, x in enumerate(rows)}
    references, between = References(features), subject(1, 100, 0.5, seed=1) + 0.6 * AXES[0]
    gates = [
        fit_gate({f"{name}{row}": "x" for row in range(30)}, [], features, None, 0.5)
        for name in sets
    ]

    def shares(gates, photos):
        return [
            g.passes(InNumpy(), Comparisons(InNumpy(), photos, references)).mean() for g in gates
        ]

    together = [gate.beside(gates, references) for gate in gates]
    assert min(shares(gates, between)) > 0.4
    assert shares(together, between) == pytest.approx([0, 0, 1], abs=0.02)
    assert min(shares(together[:2], subject(0, 100, 1, seed=1))) > 0.97


def test_a_subject_whose_photos_vary_unevenly_keeps_its_odd_ones():
    def uneven(count, seed):
        return np.vstack([subject(0, 4 * count, 0.4, seed), subject(0, count, 1.2, seed + 1)])

    share, _ = fitted(uneven(20, 0))
    assert share(uneven(50, 2)) > 0.97
    assert share(subject(1, 200, 0.4)) < 0.1


def test_one_burst_of_each_word_does_not_open_the_gate_to_everything():
    bursts = np.vstack([subject(axis, 10, 0.1) for axis in range(3)])
    share, _ = fitted(bursts, labels=sorted("abc" * 10))
    assert (share(subject(0, 50, 0.1, seed=1)), share(subject(4, 50, 0.1))) == (1, 0)
