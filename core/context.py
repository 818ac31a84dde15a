"""What a learner is given to work with."""

import hashlib

import attrs
import numpy as np

from core.errors import ShowtellError
from core.learner import ConceptLearner
from core.memory import Memory
from core.perceiver import Perceiver, TextTower, space_difference
from core.progress import Progress
from core.registry import Registry
from core.settings import Choice, unstructure
from core.types import Arrays, Device, Json, Profile, Request, Space
from core.words import Word


@attrs.frozen(eq=False, kw_only=True)
class Context:
    """A learner's memory and circumstances. `start_learner` pairs one with a learner."""

    memory: Memory
    perceiver: Choice
    space: Space
    learner: Choice = attrs.field(default=Choice(""))
    seed: int = 0
    device: Device = "auto"
    profile: Profile = "standard"
    progress: Progress = attrs.field(factory=Progress)
    asks: tuple[Request, ...] = ("score",)
    """What will be asked later, so that `learn` trains decoders only where they are needed."""
    registry: Registry = attrs.field(factory=lambda: Registry.installed())
    _text: TextTower | None = None

    @classmethod
    def of(cls, name: str, perceiver: Perceiver, memory: Memory, **fields: object) -> "Context":
        """A context for learning in the space of `perceiver`, which is registered as `name`."""
        return cls(
            memory=memory,
            perceiver=Choice(name, unstructure(perceiver.settings)),
            space=dict(perceiver.space),
            device=perceiver.device,
            progress=perceiver.progress,
            text=perceiver if isinstance(perceiver, TextTower) and perceiver.embeds_text else None,
            **fields,  # type: ignore[arg-type]
        )

    @property
    def has_text(self) -> bool:
        """Whether there is a text tower, for a learner that can do without one."""
        return self._text is not None

    @property
    def text(self) -> TextTower:
        """The perceiver's text tower, for a learner whose spec needs it."""
        if self._text is None:
            raise ShowtellError(
                f"{self.learner.name} needs a perceiver that embeds text, which "
                f"{self.perceiver.name} does not. Choose a CLIP-like one."
            )
        return self._text

    def start_learner(
        self, name: str, settings: Json | None = None, *, nested: str | None = None
    ) -> tuple[ConceptLearner, "Context"]:
        """A learner by name, with its own context. `nested` gives it a memory inside this one."""
        learner = self.registry.learners[name].create(settings, self.profile)
        memory = self.memory if nested is None else self.memory.nested(nested)
        choice = Choice(name, unstructure(learner.settings))
        return learner, attrs.evolve(self, learner=choice, memory=memory)

    def random(self, *purpose: str) -> np.random.Generator:
        """A generator that depends only on the seed and `purpose`, such as a word."""
        digest = hashlib.sha256(repr((self.seed, purpose)).encode()).digest()
        return np.random.default_rng(int.from_bytes(digest))

    def knows(self, word: str) -> bool:
        return word in self.memory.words

    def keep(
        self, word: str, arrays: Arrays, family: str | None = None, notes: Json | None = None
    ) -> None:
        """Store what was learned of `word`, stamped with the learner, settings and space."""
        self.memory.words[word] = Word(
            learner=self.learner,
            perceiver=self.perceiver,
            space=self.space,
            family=family,
            arrays=arrays,
            notes=notes or {},
        ).to_entry()

    def recall(self, word: str) -> Word:
        """The stored word, if this learner learned it in this space."""
        stored = Word.read(self.memory, word)
        if difference := space_difference(stored.space, self.space):
            raise ShowtellError(
                f"{word!r} was learned in another feature space "
                f"({difference}). Use the perceiver and settings "
                "that it was learned with, or another words file."
            )
        if stored.learner.name != self.learner.name:
            raise ShowtellError(
                f"{word!r} was learned by {stored.learner.name}, so {self.learner.name} cannot "
                "use it. Use that learner, or another words file."
            )
        return stored
