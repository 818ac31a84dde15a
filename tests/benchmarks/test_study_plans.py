import pytest

from benchmarks.commands.study import PLANS
from benchmarks.job import cast
from benchmarks.plan import read_plan
from core import Progress, Registry


@pytest.mark.parametrize("profile", ["quick", "standard", "paper"])
def test_every_cell_of_the_sola_study_fits_under_each_profile(profile):
    cells = read_plan(PLANS["sola"], profile=profile)
    casts = [cast(cell.job, Registry.installed(), Progress()) for cell in cells]
    assert {(each.job.learner, each.fit.bridge) for each in casts if each.fit.bridge} == {
        ("ridge", "pick")
    }
    assert {each.perceiver_name for each in casts} == {"clip" if profile == "paper" else "siglip"}
