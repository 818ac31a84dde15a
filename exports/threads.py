"""Holding the libraries' threads to a container's CPU limit, which they don't read themselves."""

import os

from exports.loader import cpu_quotas, usable_cores


def keep_to_quota() -> None:
    """For a command to call as it starts. It changes the whole process, so no library code does."""
    if cpu_quotas():
        from threadpoolctl import threadpool_limits

        cores = usable_cores()
        threadpool_limits(cores)  # For the libraries that are loaded. The rest read the variable.
        os.environ["OMP_NUM_THREADS"] = str(cores)
