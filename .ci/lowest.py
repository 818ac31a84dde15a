"""Print pip constraints that hold each dependency at its lower bound, but for those named."""

import re
import sys
import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
for requirement in project["dependencies"]:
    if not (bound := re.match(r"([\w.-]+)>=([\w.]+)", requirement)):
        sys.exit(f"{requirement} has no lower bound. Give it one.")
    if bound[1] not in sys.argv[1:]:
        print(f"{bound[1]}=={bound[2]}")
