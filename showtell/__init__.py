"""Teach words from your own photos, define others in a sentence, and tag or search the rest."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from core import ShowtellError
    from showtell.vocabulary import Vocabulary

__all__ = ["ShowtellError", "Vocabulary"]

_HOMES = {"ShowtellError": "core", "Vocabulary": "showtell.vocabulary"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'showtell' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
