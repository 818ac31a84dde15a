"""A user's module in place of ours, and Ctrl-C before a command has begun."""

import os
import subprocess
import sys

import pytest

from showtell_lib.commandline import Parser, execute

PROGRAMS = ("showtell", "benchmarks", "exports", "exports.score")
CTRL_C_AT_NUMPY = """
import signal, sys

def hear(event, arguments):
    if event == "import" and arguments[0] == "numpy":
        signal.raise_signal(signal.SIGINT)

sys.addaudithook(hear)
"""


def python(folder, *arguments, **environment):
    return subprocess.run(
        [sys.executable, *arguments],
        cwd=folder,
        env={**os.environ, **environment},
        capture_output=True,
        text=True,
    )


def own(folder, name):
    """A module or package of the user's, which must not be run."""
    path = folder.resolve() / name
    file = path if path.suffix else path / "__init__.py"
    file.parent.mkdir(exist_ok=True)
    file.write_text("raise SystemExit('The wrong module ran.')")
    return path


@pytest.mark.parametrize(
    ("program", "name"),
    [
        *((program, "core.py") for program in PROGRAMS),
        ("showtell", "plugins"),
        ("showtell", "benchmarks.py"),
        ("showtell", "exports"),
        ("benchmarks", "plugins.py"),
    ],
)
def test_a_command_names_the_file_that_hides_ours_and_its_fix_works(tmp_path, program, name):
    path = own(tmp_path, name)
    ran = python(tmp_path, "-m", program, "--help")
    [message] = ran.stderr.splitlines()
    assert ran.returncode == 1
    assert message.startswith(f"Error: {path} hides showtell's own `{path.stem}`. Rename")
    assert python(tmp_path, "-P", "-m", program, "--help").returncode == 0


@pytest.mark.parametrize("line", ["from showtell import Vocabulary", "from benchmarks import Job"])
def test_a_script_is_told_of_every_file_that_hides_ours(tmp_path, line):
    paths = [own(tmp_path, "core.py"), own(tmp_path, "plugins")]
    (tmp_path / "script.py").write_text(line)
    message = python(tmp_path, "script.py").stderr.splitlines()[-1]
    assert message.startswith("ImportError")
    assert all(f"{path} hides" in message for path in paths)


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("benchmarks.py", "from showtell import Vocabulary"),
        ("core.py", "from exports import Model"),
    ],
)
def test_a_file_that_hides_nothing_in_use_is_left_alone(tmp_path, name, line):
    own(tmp_path, name)
    assert python(tmp_path, "-c", line).returncode == 0


def test_a_plain_folder_with_one_of_our_names_hides_nothing(tmp_path):
    (tmp_path / "exports").mkdir()
    assert python(tmp_path, "-m", "showtell", "--help").returncode == 0


@pytest.mark.parametrize("program", PROGRAMS)
def test_ctrl_c_during_imports_is_one_line(tmp_path, program):
    (tmp_path / "sitecustomize.py").write_text(CTRL_C_AT_NUMPY)
    ran = python(tmp_path, "-m", program, "--help", PYTHONPATH=str(tmp_path))
    assert ran.stderr.strip() == "Interrupted. Finished work is kept: run it again to go on."
    assert ran.returncode == 130


def test_an_interrupt_with_a_message_prints_that_instead(capsys):
    def handler(_options):
        raise KeyboardInterrupt("Interrupted, but the change was saved.")

    parser = Parser()
    parser.set_defaults(handler=handler)
    assert execute(parser, []) == 130
    assert capsys.readouterr().err.strip() == "Interrupted, but the change was saved."
