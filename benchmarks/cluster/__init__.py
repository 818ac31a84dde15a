"""A sweep's cells as Ray tasks, on nodes that share no disk with the machine that starts it.

The driver reads or makes a task's data. The nodes perceive what the driver's cache lacks, and each
cell goes to a node with its stages and their features. Results and words come back to the driver.

It may import the modules at the top of `benchmarks`, and none of the folders beside it.
"""

from benchmarks.cluster.scheduler import on_ray

__all__ = ["on_ray"]
