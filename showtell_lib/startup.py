"""What comes before the slow imports: finding a user's module in place of ours, and Ctrl-C.

It imports only the standard library, so that it works when `core` is not ours.
"""

import importlib.util
import pkgutil
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

NEEDED = ("core", "exports", "plugins")
"""The packages with common names that teaching, tagging and running all import."""


def refuse_shadows(packages: Iterable[str]) -> None:
    """Raise ImportError if Python would import something else for one of our `packages`."""
    ours = Path(__file__).resolve().parents[1]
    shadows = {}
    for name in packages:
        spec = importlib.util.find_spec(name)
        found = Path(spec.origin).resolve() if spec and spec.origin else None
        if found and found != ours / name / "__init__.py":
            shadows[name] = found.parent if found.stem == "__init__" else found
    if shadows:
        raise ImportError(
            " ".join(f"{path} hides showtell's own `{name}`." for name, path in shadows.items())
            + f" Rename or move {'it' if len(shadows) == 1 else 'them'}, or start Python with -P, "
            "which keeps the script's folder and the working folder off the import path."
        )


def public_name(package: str, name: str, homes: Mapping[str, str], needs: Iterable[str]) -> Any:
    """A package's `__getattr__`. `homes` gives each name's module, imported on first use."""
    if name not in homes:
        raise AttributeError(f"module {package!r} has no attribute {name!r}")
    refuse_shadows(needs)
    return pkgutil.resolve_name(f"{homes[name]}:{name}")


def launch(main: str, *arguments: object, needs: Iterable[str] = NEEDED) -> int:
    """Import a command's `module:function`, call it, and give its exit code."""
    try:
        try:
            refuse_shadows(needs)
        except ImportError as error:
            print(f"Error: {error}", file=sys.stderr)
            return 1
        code: int = pkgutil.resolve_name(main)(*arguments)
    except KeyboardInterrupt as interrupt:
        return interrupted(interrupt)
    return code


def interrupted(interrupt: KeyboardInterrupt) -> int:
    """Report a Ctrl-C, in its own words if it has any, and give its exit code."""
    usual = "Interrupted. Finished work is kept: run it again to go on."
    print(f"\n{interrupt.args[0] if interrupt.args else usual}", file=sys.stderr)
    return 130
