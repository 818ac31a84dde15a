import numpy as np
import pytest

from showtell_lib.decisions.gate import LEAST_SPACING, MARGIN, Gate, directions, unit_length
from showtell_lib.decisions.operators import InNumpy


def at(degrees):
    return 3 * np.float32([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])


FEATURES = {str(degrees): at(degrees) for degrees in (0, 10, 15, 20, 40, 80)}
MEMBERS = ("0", "10", "20")


def passes(gate, degrees):
    stacked = {keys: directions(keys, FEATURES) for keys in (gate.members, gate.strangers) if keys}
    unit = unit_length(InNumpy(), at(degrees)[None])
    return gate.passes(InNumpy(), unit, stacked).item()


@pytest.mark.parametrize(("strictness", "margin"), [(0.25, 3 * MARGIN), (0.5, MARGIN), (1, 0)])
def test_a_gate_reaches_a_margin_beyond_the_photos_own_spacing(strictness, margin):
    spread_out = (("0", "40", "80"), 1 - np.cos(np.radians(40)))
    for members, spacing in (spread_out, (MEMBERS, LEAST_SPACING)):
        gate = Gate.fit(members, [], FEATURES, strictness)
        edge = -np.degrees(np.arccos(1 - spacing - margin))
        assert passes(gate, edge + 0.1)
        assert not passes(gate, edge - 0.1)


def test_no_strictness_passes_even_the_opposite():
    assert passes(Gate.fit(MEMBERS, ["40"], FEATURES, 0), 190)


def test_a_stranger_claims_what_is_nearer_to_it_but_a_lookalike_claims_nothing():
    gate = Gate.fit(MEMBERS, ["15", "40"], FEATURES, 0.5)
    assert [passes(gate, degrees) for degrees in (15, 29, 31)] == [True, True, False]
