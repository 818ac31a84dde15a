"""Today's code gives the answers of each release.

The scripts in a release's program/ use only its public names. The release itself wrote stored/,
and answers/ is what it printed for each script: see program/record.py. If a test here fails, mend
the code, and leave those two folders alone.
"""

import ast
import functools
import json
import math
import os
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
RECORDED = {
    (path.parents[1].name, path.stem): json.loads(path.read_text())
    for path in sorted(HERE.glob("*/answers/*.json"))
}
PARTS = [(*script, part) for script, parts in RECORDED.items() for part in parts]
RELEASES = ["release1", "release2"]

# The answers that have changed on purpose. The program labels a red card green, and then tags it.
RECORDED["release1", "library"]["vocabulary"]["tagged"][0][0] = ["green", "cool card"]
# A photo's first keywords go to a.png.xmp as well as to a.xmp.
RECORDED["release2", "library"]["using_words"]["written"][1][0].insert(0, "new/red-plain-0.png.xmp")
# A new sidecar has no digiKam:TagsList, which would hide the keywords that other programs add.
del RECORDED["release2", "commands"]["sorting_and_keywords"]["keywords"]["colour/red"]
# Our additions to `enc` are now the learner `enc-rules`.
_LEARNERS = RECORDED["release1", "surface"]["plugins"]["learners"]
_LEARNERS["enc-rules"] = {name: _LEARNERS["enc"].pop(name) for name in ("dimensions", "geometry")}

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
def today(release, script):
    """The script's `answers`, the commands and flags that were `parsed`, and its `errors`."""
    path = filter(None, [str(HERE / "shared"), os.environ.get("PYTHONPATH")])
    ran = subprocess.run(
        [sys.executable, HERE / release / "program" / f"{script}.py"],
        env={**os.environ, "PYTHONPATH": os.pathsep.join(path)},
        capture_output=True,
        text=True,
    )
    printed = json.loads(ran.stdout) if ran.returncode == 0 else {"answers": {}, "parsed": []}
    return {**printed, "errors": ran.stderr}


@pytest.mark.parametrize(("release", "script", "part"), PARTS)
def test_a_program_written_against_a_release_gets_its_answers(release, script, part):
    ran = today(release, script)
    answer = ran["answers"].get(part, "The script failed.")
    if isinstance(answer, str):
        pytest.fail(f"{ran['errors'][-2000:]}\n{answer}", pytrace=False)
    tolerance = BFLOAT16 if part == "from_photos" else ROUNDING
    if found := list(breaks(RECORDED[release, script][part], answer, tolerance)):
        pytest.fail("\n".join(found[:30]), pytrace=False)


@pytest.mark.parametrize("release", RELEASES)
def test_each_command_is_given_each_of_its_flags_and_takes_it(release):
    commands = RECORDED[release, "surface"]["flags"]["showtell"]
    expected = {
        f"{name} {flag}" if flag.startswith("-") else name
        for name in commands.keys() - {"required"}
        for flag in commands[name]
    }
    unused = sorted(expected - set(today(release, "commands")["parsed"]))
    assert not unused, "\n".join(unused)


def names_used(source):
    """Each name that the code imports from a module or reads from one, as in "boxes.inside"."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.ImportFrom):
            yield from (qualified(node.module, alias.name) for alias in node.names)
        elif isinstance(node, ast.Attribute):
            yield qualified(ast.unparse(node.value), node.attr)


def qualified(module, name):
    return f"{module.rpartition('.')[2]}.{name}"


@pytest.mark.parametrize("release", RELEASES)
def test_the_programs_use_every_public_name(release):
    modules = RECORDED[release, "surface"]["names"]
    public = {qualified(module, name) for module, names in modules.items() for name in names}
    scripts = HERE.glob("*/program/*.py")
    used = {name for script in scripts for name in names_used(script.read_text())}
    unused = sorted(public - used)
    assert not unused, "\n".join(unused)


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
