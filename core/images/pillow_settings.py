"""Pillow's process-wide settings, changed only while some thread is decoding."""

import re
import threading
import warnings
from contextlib import suppress
from typing import Any, cast

from PIL import Image

from core.images.formats import MAX_PIXELS

# Pillow warns of damaged metadata, which doesn't touch the pixels. `warnings.catch_warnings` would
# do, but it is not safe in threads.
_QUIET = ("ignore", None, Warning, re.compile(r"PIL\."), 0)

_BLOCKS: Any = Image.core  # type: ignore[attr-defined]
_BLOCK_BYTES = 2**26
"""glibc keeps freed blocks of up to 32 MB, Pillow's usual ones among them, for each thread."""


class _Settings:
    """The first thread in changes them, and the last one out puts them back."""

    def __init__(self) -> None:
        self._counting = threading.Lock()
        self._inside = 0
        self._limit: int | None = None

    def __enter__(self) -> None:
        with self._counting:
            if not self._inside:
                # Pillow's own limit is lower than ours.
                self._limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, MAX_PIXELS
                self._block_bytes = _BLOCKS.get_block_size()
                _BLOCKS.set_block_size(_BLOCK_BYTES)
                self._filters = cast("list[Any]", warnings.filters)
                self._filters.insert(0, _QUIET)
            self._inside += 1

    def __exit__(self, *_: object) -> None:
        with self._counting:
            self._inside -= 1
            if not self._inside:
                Image.MAX_IMAGE_PIXELS = self._limit
                _BLOCKS.set_block_size(self._block_bytes)
                with suppress(ValueError):  # Another thread has reset the filters.
                    self._filters.remove(_QUIET)


PILLOW_SETTINGS = _Settings()
