"""With its model on this computer, no command tries the network, and no library does for it."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from tests.tiny_models import tiny_siglip

ISOLATED = ["unshare", "--map-root-user", "--net"]
TRACE = ["strace", "--follow-forks", "--seccomp-bpf", "--trace=socket,connect"]
COMMANDS = """
import json, sys
from showtell.cli import main
for command in json.loads(sys.argv[1]):
    assert main(command.split()) == 0, command
"""


def internet_sockets(folder, script, *arguments):
    """Those that `script` connects, with none of the libraries' switches set for it."""
    if not (shutil.which("unshare") and shutil.which("strace")):
        pytest.skip("unshare and strace are needed")
    if subprocess.run([*ISOLATED, *TRACE, "true"], capture_output=True).returncode:
        pytest.skip("no process can be isolated and traced here")
    switch = re.compile("HF_|ORT_|TRANSFORMERS_|CI$|DO_NOT_TRACK")
    environment = {name: value for name, value in os.environ.items() if not switch.match(name)}
    environment |= {"HOME": str(folder), "HF_HUB_CACHE": str(folder / "hub")}
    command = [*ISOLATED, *TRACE, "--output=trace", sys.executable, "-c", script, *arguments]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return re.findall(r"connect\(.*AF_INET.*", (folder / "trace").read_text())


def test_the_trace_sees_an_attempt_to_connect(tmp_path):
    script = "import socket; s = socket.socket(); s.bind(('', 0)); s.connect_ex(s.getsockname())"
    assert len(internet_sockets(tmp_path, script)) == 1


def test_commands_on_a_cached_model_never_try_to_connect(tmp_path):
    repository = tmp_path / "hub" / "models--acme--tiny"
    tiny_siglip(repository / "snapshots" / ("a" * 40))
    (repository / "refs").mkdir()
    (repository / "refs" / "main").write_text("a" * 40)
    commands = [
        "samples cards",
        "teach w cards/labels.csv --perceiver hf --set perceiver.model=acme/tiny",
        "tag w cards/new --set perceiver.engine=openvino",
        "export w -o w.onnx --input images",
        "score w.onnx cards/new/01.jpg",
    ]
    assert internet_sockets(tmp_path, COMMANDS, json.dumps(commands)) == []
