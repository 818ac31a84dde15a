import subprocess
import sys
from pathlib import Path

import attrs
import pytest

from benchmarks.speed.processes import python
from benchmarks.speed.timing import Race, time_race
from core import ShowtellError

ROOT = Path(__file__).parents[2]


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


def hoard(megabytes, folder):
    return lambda: len(b"x" * (megabytes * 10**6))


def hoard_elsewhere(megabytes, folder):
    return lambda: python("-c", f"b'x' * {megabytes} * 10**6")


@pytest.mark.skipif(sys.platform != "linux", reason="peak memory is counted differently")
@pytest.mark.parametrize("prepare", ["hoard", "hoard_elsewhere"])
def test_growth_reports_each_sizes_own_peak_memory(prepare):
    # A process's peak starts from its parent's, so the tests' own must not be that parent.
    script = (
        "from benchmarks.speed.growth import *; from tests.benchmarks.test_speed import *; "
        f"g = measure('w', 60, {prepare}, Progress()); "
        "print(*g['sizes'], g['megabytes'][1] - g['megabytes'][0])"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT)
    assert [float(word) for word in printed.split()] == [60, 600, pytest.approx(540, abs=70)]


def test_a_failed_command_is_reported_with_what_it_said():
    with pytest.raises(ShowtellError, match="failed: no luck"):
        python("-c", "raise SystemExit('no luck')")
