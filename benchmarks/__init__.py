"""Running learners on tasks. The names here are public; the submodules are not.

It may import every other package, but reaches plugins only through the registry.
"""

from typing import TYPE_CHECKING, Any

from showtell_lib.startup import NEEDED, public_name

if TYPE_CHECKING:
    from benchmarks.job import Job
    from benchmarks.results import Result, load_results
    from benchmarks.runner import run

__all__ = ["Job", "Result", "load_results", "run"]

_HOMES = {
    "Job": "benchmarks.job",
    "Result": "benchmarks.results",
    "load_results": "benchmarks.results",
    "run": "benchmarks.runner",
}


def __getattr__(name: str) -> Any:
    return public_name(__name__, name, _HOMES, NEEDED)
