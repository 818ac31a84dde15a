import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from PIL import Image

from core.errors import ShowtellError, UsageError
from core.progress import Progress
from plugins.support.rendering import pool
from plugins.support.rendering.png import is_intact
from plugins.support.rendering.requests import Picture, Pose

UNGUARDED_SCRIPT = """
import sys
from pathlib import Path
from core.progress import Progress
from plugins.support.rendering import requests, pool

print("started")
poses = [requests.Pose("sponge", (1, 1, 1 + n)) for n in range(2000)]
pictures = [requests.Picture(Path(f"{p.view[2]}.png"), p, "metal", (1, 0, 0)) for p in poses]
try:
    pool.render(pictures, 24, Progress(), workers=2)
except KeyboardInterrupt:
    sys.exit(130)
"""


def sponge(path, material="glass", color=(1.0, 0.2, 0.2), size=1.0):
    return Picture(path, Pose("sponge", (1.0, 2.0, 2.0), size), material, color)


def test_an_image_is_the_same_whatever_else_is_rendered_and_by_however_many_workers(tmp_path):
    others = [sponge(tmp_path / "a.png", "metal"), sponge(tmp_path / "b.png", color=(0, 0, 1))]
    pool.render([*others, sponge(tmp_path / "among.png")], 40, Progress(), workers=2)
    pool.render([sponge(tmp_path / "alone.png")], 40, Progress(), workers=1)
    assert (tmp_path / "among.png").read_bytes() == (tmp_path / "alone.png").read_bytes()
    assert (tmp_path / "b.png").read_bytes() != (tmp_path / "alone.png").read_bytes()


def test_each_batch_of_files_is_handed_over_whole_as_it_is_finished(tmp_path):
    glass = [sponge(tmp_path / "a.png"), sponge(tmp_path / "b.png", color=(0, 0, 1))]
    handed = []

    def finished(files):
        handed.append([(file.name, is_intact(file, 24)) for file in files])

    pool.render([*glass, sponge(tmp_path / "c.png", "metal")], 24, Progress(), finished=finished)
    assert sorted(handed) == [[("a.png", True), ("b.png", True)], [("c.png", True)]]


@pytest.mark.skipif(os.name != "posix", reason="sends Ctrl-C to a process group")
def test_ctrl_c_in_a_script_without_a_main_guard_keeps_whole_files_and_is_quiet(tmp_path):
    (tmp_path / "script.py").write_text(UNGUARDED_SCRIPT)
    with subprocess.Popen(
        [sys.executable, "script.py"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": str(Path(pool.__file__).parents[3])},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    ) as script:
        while script.poll() is None and not any(tmp_path.glob("[!.]*.png")):
            time.sleep(0.02)
        os.killpg(script.pid, signal.SIGINT)
        output, _ = script.communicate(timeout=60)
    assert (script.returncode, output) == (130, "started\n")
    written = list(tmp_path.glob("*.png"))
    assert 0 < len(written) < 2000
    assert all(is_intact(path, 24) for path in written)


def test_a_worker_that_dies_gives_one_message_and_its_finished_files_stay(tmp_path, monkeypatch):
    started = []

    class Recorded(subprocess.Popen):
        def __init__(self, *args, **kwargs):
            super().__init__(*args, **kwargs)
            started.append(self)

    class KillsAfterTheFirst(Progress):
        @contextmanager
        def bar(self, label, total, unit):
            yield lambda _count: started[0].kill()

    monkeypatch.setattr(subprocess, "Popen", Recorded)
    pictures = [sponge(tmp_path / f"{n}.png", size=1 - n / 200) for n in range(100)]
    with pytest.raises(ShowtellError, match=r"A rendering process .* finished images are kept"):
        pool.render(pictures, 24, KillsAfterTheFirst(), workers=1)
    assert is_intact(tmp_path / "0.png", 24)


def test_a_file_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(ShowtellError, match=r"Cannot write .*a\.png"):
        pool.render([sponge(tmp_path / "file" / "a.png")], 16, Progress())


def test_an_absurd_resolution_is_refused(tmp_path):
    with pytest.raises(UsageError, match="16 to 2048"):
        pool.render([sponge(tmp_path / "a.png")], 0, Progress())


def test_any_cut_or_changed_byte_in_a_png_is_noticed(tmp_path):
    path = tmp_path / "a.png"
    assert not is_intact(path, 16)
    Image.new("RGBA", (16, 16), "red").save(path)
    whole = path.read_bytes()
    assert is_intact(path, 16)
    assert not is_intact(path, 32)
    for at in range(len(whole)):
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]):
            path.write_bytes(damaged)
            assert not is_intact(path, 16)
