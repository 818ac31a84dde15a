"""`teach` on anybody's photos, from names alone to all the photos, against two stock baselines.

It has no plan. A run measures a learner's raw scores, and this study measures the whole product:
the choice of features, calibration and the gate.
"""

from benchmarks.studies.photos.measures import MEASURES
from benchmarks.studies.photos.page import write_up
from benchmarks.studies.photos.study import Study, run_study

__all__ = ["MEASURES", "Study", "run_study", "write_up"]
