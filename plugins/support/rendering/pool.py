"""Rendering many files on every core.

Workers are fresh interpreters, not `multiprocessing` children: those either run the caller's
script again or inherit its threads. Each writes its own files, so a finished one is never lost.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from queue import SimpleQueue

import cattrs

from core import Progress, ShowtellError, UsageError, first_line
from exports import usable_cores
from plugins.support.rendering.png import is_intact
from plugins.support.rendering.requests import Batch, Pass, Picture, Pose

RESOLUTIONS = range(16, 2049)

# With the caller's own search path, a worker finds the same modules as the caller does.
_START = (
    "import sys; sys.path[:] = sys.argv[1:]; "
    "from plugins.support.rendering import worker; worker.serve()"
)
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}


def check_resolution(resolution: int) -> None:
    if resolution not in RESOLUTIONS:
        raise UsageError(
            f"Cannot render at a resolution of {resolution}. "
            f"Choose from {RESOLUTIONS[0]} to {RESOLUTIONS[-1]} pixels."
        )


def missing(requests: Iterable[Picture], resolution: int) -> list[Picture]:
    """Those whose files are absent or damaged."""
    return [own for own in dict.fromkeys(requests) if not is_intact(own.path, resolution)]


def plan(requests: Iterable[Picture | Pass], resolution: int) -> list[Batch]:
    """Group the files by the trace that they come from."""
    check_resolution(resolution)
    pictures: defaultdict[tuple[Pose, str], list[Picture]] = defaultdict(list)
    passes: defaultdict[Pose, list[Pass]] = defaultdict(list)
    for request in dict.fromkeys(requests):
        if isinstance(request, Picture):
            pictures[request.pose, request.material].append(request)
        else:
            passes[request.pose].append(request)
    batches = [Batch(resolution, pictures=tuple(group)) for group in pictures.values()]
    return batches + [Batch(resolution, passes=tuple(group)) for group in passes.values()]


def estimated_seconds(requests: Iterable[Picture | Pass], resolution: int) -> float:
    """Roughly how long `render` takes on this machine's cores, if they are recent ones."""
    batches = plan(requests, resolution)
    if not batches:
        return 0.0
    work = 0.0
    for batch in batches:
        work += 0.05 + 0.003 * batch.files
        if batch.pictures:
            pose = batch.pictures[0].pose
            work += 0.2 + 0.55 * (pose.size * sum(pose.stretch) / 3) ** 2
    return 2 + work * (resolution / 128) ** 2 / min(usable_cores(), len(batches))


def render(
    requests: Iterable[Picture | Pass],
    resolution: int,
    progress: Progress,
    label: str = "Rendering",
    workers: int | None = None,
    finished: Callable[[Sequence[Path]], object] = lambda _files: None,
) -> None:
    """Write every file. Its bytes depend only on its own request and the resolution.

    `finished` gets each batch's files, in the caller's thread, while the workers go on.
    """
    batches = plan(requests, resolution)
    if not batches:
        return
    count = min(workers or usable_cores(), len(batches))
    idle: SimpleQueue[_Worker] = SimpleQueue()

    def take(batch: Batch) -> list[Path]:
        worker = idle.get()
        try:
            worker.take(batch)
        finally:
            idle.put(worker)
        return [own.path for own in batch.pictures] + [own.path for own in batch.passes]

    with ExitStack() as stack:
        advance = stack.enter_context(progress.bar(label, sum(s.files for s in batches), "images"))
        try:
            for _ in range(count):
                idle.put(stack.enter_context(closing(_Worker())))
        except OSError as error:
            raise ShowtellError(
                f"Cannot start a rendering process ({first_line(error)}). "
                "Free some memory or disk space, and run the command again."
            ) from error
        threads = ThreadPoolExecutor(count)
        # On an error or Ctrl-C, the batches under way are finished and the rest are dropped.
        stack.callback(threads.shutdown, cancel_futures=True)
        for done in as_completed([threads.submit(take, batch) for batch in batches]):
            finished(files := done.result())
            advance(len(files))


class _Worker:
    def __init__(self) -> None:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 (it lives until `close`)
        # In its own group it never gets the terminal's Ctrl-C, on which Mitsuba would hand back
        # half an image. It ends when its input does, so it cannot outlive the caller.
        self._process = subprocess.Popen(
            [sys.executable, "-c", _START, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=os.environ | _ONE_THREAD,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )

    def take(self, batch: Batch) -> None:
        """Return once the batch's files are written."""
        requests, answers = self._process.stdin, self._process.stdout
        assert requests is not None
        assert answers is not None
        with suppress(OSError):  # A dead worker shows below, as a missing answer.
            requests.write(f"{json.dumps(cattrs.unstructure(batch))}\n".encode())
            requests.flush()
        answer = answers.readline()
        if not answer:
            raise self._death()
        if (problem := json.loads(answer)) is not None:
            raise ShowtellError(problem)

    def _death(self) -> ShowtellError:
        status = self._process.wait()
        self._log.seek(0)
        said = self._log.read().decode(errors="replace").strip().splitlines()
        if status < 0:
            cause = f"was ended by signal {-status}, perhaps for lack of memory"
        else:
            cause = f"failed ({said[-1] if said else f'exit status {status}'})"
        return ShowtellError(
            f"A rendering process {cause}. Run the command again; finished images are kept."
        )

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        for stream in (self._process.stdin, self._process.stdout, self._log):
            if stream is not None:
                with suppress(OSError):
                    stream.close()
