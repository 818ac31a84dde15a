"""Running learners on tasks. The names here are public; the submodules are not."""

from benchmarks.job import Job
from benchmarks.results import Result, load_results
from benchmarks.runner import run

__all__ = ["Job", "Result", "load_results", "run"]
