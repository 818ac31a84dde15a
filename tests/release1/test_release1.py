"""Today's code gives release 1's answers.

The scripts in program/ use only release 1's public names. Release 1 wrote stored/ from the sample
pictures, and answers/ is what it printed for each script: see program/record.py. If a test here
fails, mend the code, and leave those two folders alone.
"""

import functools
import json
import math
import re
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
RECORDED = {path.stem: json.loads(path.read_text()) for path in HERE.glob("answers/*.json")}
PARTS = [(script, part) for script in sorted(RECORDED) for part in RECORDED[script]]

ROUNDING = 1e-4
BFLOAT16 = 0.05
"""How far a probability may move when a real model perceives in lower precision."""


def breaks(old, new, tolerance=ROUNDING, at=""):
    """How `new` falls short of `old`. It may have more keys, but nothing more may be `required`."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old:
            if key not in new:
                yield f"{at}/{key} is gone"
            elif key == "required":
                yield from (
                    f"{at} now requires {name}" for name in new[key] if name not in old[key]
                )
            else:
                yield from breaks(old[key], new[key], tolerance, f"{at}/{key}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for index, pair in enumerate(zip(old, new, strict=True)):
            yield from breaks(*pair, tolerance, f"{at}/{index}")
    elif isinstance(old, float) and isinstance(new, int | float):
        if not math.isclose(old, new, rel_tol=ROUNDING, abs_tol=tolerance):
            yield f"{at} was {old}, and is {new}"
    elif old != new and all(isinstance(one, str) and one.startswith('{"') for one in (old, new)):
        yield from breaks(json.loads(old), json.loads(new), tolerance, at)
    elif old != new:
        yield f"{at} was {old!r:.300}, and is {new!r:.300}"


@functools.cache
def today(script):
    ran = subprocess.run(
        [sys.executable, HERE / "program" / f"{script}.py"], capture_output=True, text=True
    )
    return json.loads(ran.stdout) if ran.returncode == 0 else {}, ran.stderr


@pytest.mark.parametrize(("script", "part"), PARTS)
def test_a_program_written_against_release_1_gets_its_answers(script, part):
    answers, errors = today(script)
    answer = answers.get(part, "The script failed.")
    if isinstance(answer, str):
        pytest.fail(f"{errors[-2000:]}\n{answer}", pytrace=False)
    tolerance = BFLOAT16 if part == "from_photos" else ROUNDING
    if found := list(breaks(RECORDED[script][part], answer, tolerance)):
        pytest.fail("\n".join(found[:30]), pytrace=False)


def test_the_program_uses_every_public_name_command_and_flag():
    scripts = ("library", "own_plugins", "commands")
    text = "".join((HERE / "program" / f"{script}.py").read_text() for script in scripts)
    surface = RECORDED["surface"]
    public = {name for module in surface["names"].values() for name in module}
    commands = {
        name: own for name, own in surface["flags"]["showtell"].items() if name != "required"
    }
    flags = {flag for own in commands.values() for flag in own if flag.startswith("-")}
    assert (public | set(commands) | flags) - set(re.findall(r"[\w-]+", text)) == set()


@pytest.mark.parametrize(
    ("new", "found"),
    [
        ({"top": {"place": 0}, "more": {}, "score": [0.50001], "required": []}, []),
        ({"best": {"place": 0}, "score": [0.5], "required": []}, ["/top is gone"]),
        ({"top": {"place": 1}, "score": [0.5], "required": []}, ["/top/place was 0, and is 1"]),
        ({"top": {"place": 0}, "score": [0.6], "required": []}, ["/score/0 was 0.5, and is 0.6"]),
        ({"top": {"place": 0}, "score": [0.5], "required": ["more"]}, [" now requires more"]),
    ],
)
def test_an_addition_passes_and_any_other_change_is_named(new, found):
    assert list(breaks({"top": {"place": 0}, "score": [0.5], "required": ["top"]}, new)) == found
