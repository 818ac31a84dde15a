"""Starting `serve` and the studio on loopback, and a perceiver that can be told and exported."""

import subprocess
import sys
import threading
import time
from contextlib import contextmanager

import numpy as np

from core.images import read_image
from showtell.server import listening
from tests.showtell.swatches import Captioned

EXPORTABLE = f"{__name__}:Exportable"


class Exportable(Captioned):
    """The means of 4 by 4 blocks, from 16 by 16 sampled pixels."""

    def perceive(self, objects):
        rows = []
        for pixels in map(read_image, objects):
            down, across = (np.arange(16) * side // 16 for side in pixels.shape[:2])
            rows.append(pixels[down][:, across].reshape(4, 4, 4, 4, 3).mean(axis=(1, 3)).ravel())
        return (np.array(rows) / 255 - 0.5).astype(np.float32)

    def to_onnx(self, graph, images):
        op, shape = graph.op, graph.op("Shape", images)
        for axis in (1, 2):
            side = op("Gather", shape, np.array([axis]))
            places = op("Div", op("Mul", np.arange(16), side), np.array(16))
            images = op("Gather", images, places, axis=axis)
        blocks = op("Reshape", op("Cast", images, to=1), np.array([-1, 4, 4, 4, 4, 3]))
        means = op("Reshape", op("ReduceMean", blocks, np.array([2, 4])), np.array([-1, 48]))
        return op("Sub", op("Div", means, np.array(255, "f")), np.array(0.5, "f"))


def until(condition):
    """Its first true value."""
    for _ in range(3000):
        if value := condition():
            return value
        time.sleep(0.01)
    raise AssertionError("It never became true.")


@contextmanager
def in_thread(app):
    """Yield the address."""
    with listening.listen("127.0.0.1", 0) as listener:
        server = listening.server_for(app)
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            until(lambda: server.started)
            yield listening.address_of(listener)
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def in_process(*arguments, before=""):
    """Yield the process, and the first line that it printed."""
    code = f"import sys; {before}\nfrom showtell.cli import main; sys.exit(main())"
    command = [sys.executable, "-c", code, *map(str, arguments), "--port", "0"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as process:
        try:
            address = process.stdout.readline().strip()
            assert address, process.stderr.read()
            yield process, address
        finally:
            process.kill()
