"""What Undo and Redo would do: the words file's steps, with the skips and added photos between."""

import re
from collections.abc import Sequence

import attrs

from showtell.words.storage.history import Direction, Steps

_FOLDERS_AND_IDS = re.compile(r"\S*[/\\]|\b[0-9a-f]{64}\S*")


@attrs.frozen
class Action:
    """One thing that the user did."""

    text: str
    """Such as "labelled 3 photos “red”"."""
    in_file: bool = False
    """Whether it is also a step of the words file."""
    photos: Sequence[int] = ()
    """Those that it labelled or skipped."""
    skipped: bool = False
    added: Sequence[int] = ()
    removed: Sequence[int] = ()


class History:
    """Each action is kept with the file's step that was next once it was done.

    So a step that a command or an earlier studio made is undone in its turn.
    """

    def __init__(self) -> None:
        self._stacks: dict[Direction, list[tuple[int, Action]]] = {"undo": [], "redo": []}

    def next(self, direction: Direction, steps: Steps) -> Action | None:
        number, description = _next_step(direction, steps)
        if own := [action for step, action in self._stacks[direction] if step == number]:
            return own[-1]
        plain = _FOLDERS_AND_IDS.sub(lambda found: "a photo" * found[0][-1].isalnum(), description)
        return Action(f"“{plain}”", in_file=True) if number else None

    def push(self, direction: Direction, action: Action, steps: Steps) -> None:
        self._stacks[direction].append((_next_step(direction, steps)[0], action))

    def drop(self, action: Action) -> None:
        self._stacks = {
            direction: [one for one in stack if one[1] is not action]
            for direction, stack in self._stacks.items()
        }

    def record(self, action: Action, steps: Steps) -> None:
        self._stacks["redo"] = []
        self.push("undo", action, steps)


def _next_step(direction: Direction, steps: Steps) -> tuple[int, str]:
    stack = steps.undo if direction == "undo" else steps.redo
    return stack[-1] if stack else (0, "")
