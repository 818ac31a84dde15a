"""Starting or joining a Ray cluster, and calling functions on it."""

import importlib
import logging
import os
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

from core import Progress, ShowtellError, UsageError, first_line
from core.types import Device

RETRIES = 2
"""How often a task is started again after its worker or its node dies."""

SECONDS_TO_CONNECT = 10


class Cluster:
    def __init__(self, ray: Any) -> None:
        self.ray = ray

    def slots(self, device: Device) -> int:
        """How many tasks can run at once."""
        return max(1, int(self._total("GPU" if self.gives_gpu(device) else "CPU")))

    def gives_gpu(self, device: Device) -> bool:
        if device == "cuda" and not self._total("GPU"):
            # Ray would hold the task for ever, waiting for such a node.
            raise ShowtellError("The Ray cluster has no GPU. Add one, or leave the device at auto.")
        return device != "cpu" and self._total("GPU") > 0

    def submit(self, device: Device, function: Callable[..., object], *arguments: object) -> Any:
        gpus = int(self.gives_gpu(device))
        task = self.ray.remote(num_cpus=1, num_gpus=gpus, max_retries=RETRIES)(_guarded)
        return task.options(name=function.__name__).remote(function, *arguments)

    def finished(self, running: list[Any], *, wait: bool) -> list[Any]:
        """Those of `running` that have ended: with `wait`, at least one."""
        count, timeout = (1, None) if wait else (len(running), 0)
        return list(self.ray.wait(running, num_returns=count, timeout=timeout)[0])

    def outcome(self, reference: Any) -> Any:
        """What a task returned. Its failure, or its worker's, is a ShowtellError."""
        errors = self.ray.exceptions
        try:
            outcome = self.ray.get(reference)
        except (errors.WorkerCrashedError, errors.NodeDiedError, errors.OutOfMemoryError) as error:
            raise ShowtellError(
                f"Its Ray worker died {RETRIES + 1} times. Check the node's memory, or run it "
                "without --ray to see why."
            ) from error
        except errors.RayError as error:
            cause = str(error).strip().splitlines()[-1]
            raise ShowtellError(
                f"Ray could not run it ({cause}). Each node needs the same showtell and plugins."
            ) from error
        if isinstance(outcome, ShowtellError):
            raise outcome
        return outcome

    def _total(self, resource: str) -> float:
        return float(self.ray.cluster_resources().get(resource, 0))


def _guarded(function: Callable[..., object], *arguments: object) -> object:
    """A failure is returned, since Ray would bury its message under a traceback."""
    try:
        return function(*arguments)
    except ShowtellError as error:
        return ShowtellError(str(error))
    except Exception as error:
        return ShowtellError(first_line(error))


@contextmanager
def connect(address: str, progress: Progress) -> Iterator[Cluster]:
    """`local` starts a cluster of this machine alone, and stops it afterwards."""
    options: dict[str, Any] = {}
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    if address == "local":
        # Ray reads this as it is imported, and then gives itself a loopback address.
        os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
        options["include_dashboard"] = False
    else:
        _check_reachable(address)
    try:
        ray = importlib.import_module("ray")
    except ImportError as error:
        raise ShowtellError("--ray needs Ray. Install it: pip install ray") from error
    # Whatever it is told, Ray would print the news of a lost worker among the results.
    importlib.import_module("ray._private.worker")._worker_logs_enabled = False  # type: ignore[attr-defined]
    try:
        ray.init(address, log_to_driver=False, logging_level=logging.ERROR, **options)
    except Exception as error:
        raise ShowtellError(
            f"Cannot use Ray at {address} ({first_line(error)}). Check that `ray status` works "
            "here, with the cluster's versions of Ray and Python."
        ) from error
    try:
        total = ray.cluster_resources()
        progress.note(
            f"Ray's nodes: {sum(node['Alive'] for node in ray.nodes())}; "
            f"CPUs: {total.get('CPU', 0):g}; GPUs: {total.get('GPU', 0):g}."
        )
        yield Cluster(ray)
    finally:
        ray.shutdown()


def _check_reachable(address: str) -> None:
    """Ray itself would retry for minutes."""
    try:
        parts = urlsplit(f"//{address}")
        host, port = parts.hostname, parts.port
    except ValueError:
        host = port = None
    if not (host and port):
        raise UsageError(f"--ray takes `local` or the head node's HOST:PORT, not {address!r}.")
    try:
        socket.create_connection((host, port), SECONDS_TO_CONNECT).close()
    except OSError as error:
        raise ShowtellError(
            f"No Ray cluster answers at {address} ({error.strerror or error}). Start one with "
            "`ray start --head`, or use --ray local."
        ) from error
