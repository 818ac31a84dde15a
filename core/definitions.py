"""The definition language under the name that release 1 gave it: see `showtell_lib.definitions`."""

import importlib
from typing import Any


def __getattr__(name: str) -> Any:
    if name.startswith("__") and name != "__all__":
        raise AttributeError(name)
    return getattr(importlib.import_module("showtell_lib.definitions"), name)
