"""`speed`: each kind of work, timed beside what people would use instead.

To add rows, write a function that yields `Race`s, and name it in `command.GROUPS`.
"""

from benchmarks.speed.command import declare

__all__ = ["declare"]
