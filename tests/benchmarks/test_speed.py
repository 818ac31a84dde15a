import attrs
import pytest

from benchmarks.speed.race import Race, time_race


def test_sides_take_turns_and_the_ratio_is_the_median_without_the_warm_up():
    now, order = [0.0], []

    def side(name, costs):
        def call():
            order.append(name)
            now[0] += costs.pop(0)

        return call

    ours, theirs = side("o", [50, 1, 1, 2]), side("t", [9, 3, 8, 4])
    race = Race(work="w", baseline="b", target=2, items=6, ours=ours, theirs=theirs)
    timing = attrs.asdict(time_race(race, 3, lambda: now[0]))
    assert "".join(order) == "ot" + "ot" + "to" + "ot"
    expected = {"ratio": 3, "lowest": 2, "highest": 8, "per_second": 6, "baseline_per_second": 1.5}
    assert {key: timing[key] for key in expected} == pytest.approx(expected)
