"""Teach words from your own photos, define others in a sentence, and tag or search the rest."""

from typing import TYPE_CHECKING, Any

from showtell_lib.startup import NEEDED, public_name

if TYPE_CHECKING:
    from core import ShowtellError
    from showtell.vocabulary import Vocabulary
    from showtell_lib.sources import ReadOptions

__all__ = ["ReadOptions", "ShowtellError", "Vocabulary"]

_HOMES = {
    "ReadOptions": "showtell_lib.sources",
    "ShowtellError": "core",
    "Vocabulary": "showtell.vocabulary",
}


def __getattr__(name: str) -> Any:
    return public_name(__name__, name, _HOMES, NEEDED)
