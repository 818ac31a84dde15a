"""Running a command as its user would, and finding how much memory it took."""

import math
import os
import subprocess
import sys
import tempfile
from typing import TYPE_CHECKING

import attrs

from core import ShowtellError

if TYPE_CHECKING:
    from resource import struct_rusage


@attrs.frozen
class Peak:
    megabytes: float

    @classmethod
    def of(cls, usage: "struct_rusage") -> "Peak":
        return cls(usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6)


def python(*arguments: object) -> Peak:
    """On the CPU, with its output thrown away."""
    command = [sys.executable, *map(str, arguments)]
    environment = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}
    with (
        tempfile.TemporaryFile("w+") as said,
        subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=said) as child,
    ):
        if hasattr(os, "wait4"):
            _, status, usage = os.wait4(child.pid, 0)
            peak = Peak.of(usage)
        else:  # Windows
            status, peak = child.wait(), Peak(math.nan)
        if status:
            said.seek(0)
            raise ShowtellError(f"`{' '.join(command)}` failed: {said.read().strip()[-500:]}")
    return peak
