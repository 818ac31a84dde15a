"""A `Progress` for tests of what the user is told."""

from core import Progress


class Listener(Progress):
    """Keeps every note and warning, in order."""

    def __init__(self):
        self.said = []

    def note(self, message):
        self.said.append(message)
