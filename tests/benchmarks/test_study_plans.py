import pytest

from benchmarks.commands.study import cells_of
from benchmarks.job import resolve
from core import Progress, Registry

PROFILES = pytest.mark.parametrize("profile", ["quick", "standard", "paper"])


def resolved_jobs(study, profile):
    return [
        resolve(cell.job, Registry.installed(), Progress()) for cell in cells_of(study, profile)
    ]


@PROFILES
def test_every_cell_of_the_sola_study_fits_under_each_profile(profile):
    found = resolved_jobs("sola", profile)
    assert {(each.job.learner, each.fit.bridge) for each in found if each.fit.bridge} == {
        ("ridge", "pick")
    }
    assert {each.perceiver_name for each in found} == {"clip"}


@PROFILES
def test_every_cell_of_the_licon_study_is_native_and_only_the_papers_is_full(profile):
    found = resolved_jobs("licon", profile)
    assert {each.fit.fit for each in found} == {"native"}
    ablated = [each for each in found if each.settings["learner"].get("gnn") is False]
    assert [each.job.seed for each in ablated] == [0, 1, 2]
    subsets = {each.settings["task"]["subset"] for each in ablated}
    assert subsets == {1 if profile == "quick" else None}


def test_a_studys_data_goes_only_to_the_tasks_that_read_any(tmp_path):
    given = {cell.job.task: cell.job.data for cell in cells_of("licon", "standard", tmp_path)}
    assert given == {"licon-a": None, "licon-i": None, "licon-t": tmp_path}
