from benchmarks.speed.races import licon
from benchmarks.speed.timing import Track
from core import Progress, Registry


def test_both_sides_of_the_licon_race_train_one_model_from_its_checkpoint(tmp_path):
    (race,) = licon.races(Track(folder=tmp_path, threads=1, instructions=[], progress=Progress()))
    learner, settings, *_ = race.ours.args
    ours = Registry.installed().learners[learner].create(settings).settings
    assert (ours.model, ours.warm_start) == (race.theirs.args[0], False)
