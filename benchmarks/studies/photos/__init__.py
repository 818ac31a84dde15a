"""`teach` on anybody's photos, from names alone to all the photos, against two stock baselines."""

from benchmarks.studies.photos.page import write_up
from benchmarks.studies.photos.plan import trials

__all__ = ["trials", "write_up"]
