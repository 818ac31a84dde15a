"""Teach words from your own photos, define others in a sentence, and tag or search the rest."""

from typing import TYPE_CHECKING, Any

from showtell_lib.startup import NEEDED, public_name

if TYPE_CHECKING:
    from core import ShowtellError
    from showtell.classifier import Classifier
    from showtell.searching import duplicates, groups, search
    from showtell.vocabulary import Vocabulary
    from showtell_lib.sources import ReadOptions

__all__ = [
    "Classifier",
    "ReadOptions",
    "ShowtellError",
    "Vocabulary",
    "duplicates",
    "groups",
    "search",
]

_HOMES = {
    "Classifier": "showtell.classifier",
    "ReadOptions": "showtell_lib.sources",
    "ShowtellError": "core",
    "Vocabulary": "showtell.vocabulary",
    **dict.fromkeys(["duplicates", "groups", "search"], "showtell.searching"),
}


def __getattr__(name: str) -> Any:
    return public_name(__name__, name, _HOMES, NEEDED)
