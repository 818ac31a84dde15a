"""How long work tells the user what it is doing."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Advance = Callable[[int], object]

SECONDS_BETWEEN_LINES = 30


class Progress:
    """Receives news of the work, and says nothing. Hosts pass a subclass that shows it."""

    def note(self, message: str) -> None:
        """Tell the user something."""

    def warn(self, message: str) -> None:
        """Tell the user something that may need their attention."""
        self.note(f"Warning: {message}")

    @contextmanager
    def bar(self, label: str, total: int, unit: str) -> Iterator[Advance]:
        """Yield a function to call with each number of units finished."""
        yield lambda _count: None


class ConsoleProgress(Progress):
    """Bars on a terminal's stderr; anywhere else, a plain line now and then."""

    def note(self, message: str) -> None:
        print(message, file=sys.stderr, flush=True)

    @contextmanager
    def bar(self, label: str, total: int, unit: str) -> Iterator[Advance]:
        if sys.stderr.isatty():
            from tqdm import tqdm

            layout = "{desc} {bar} {n:,}/{total:,} {unit}, {remaining} left"
            with tqdm(
                desc=label, total=total, unit=unit, bar_format=layout, leave=False, delay=0.5
            ) as shown:
                yield shown.update
        else:
            yield self._lines(label, total, unit)

    def _lines(self, label: str, total: int, unit: str) -> Advance:
        last_line = time.monotonic()
        first: tuple[float, int] | None = None
        done = 0

        def advance(count: int) -> None:
            nonlocal done, first, last_line
            done += count
            now = time.monotonic()
            # The pace is measured from the first units on, since they also pay to load a model.
            first = first or (now, done)
            if first[1] < done < total and now - last_line >= SECONDS_BETWEEN_LINES:
                last_line = now
                pace = (now - first[0]) / (done - first[1])
                minutes, seconds = divmod(round(pace * (total - done)), 60)
                self.note(f"{label}: {done:,} of {total:,} {unit}, {minutes}:{seconds:02} left")

        return advance
