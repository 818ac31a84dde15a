"""What a plugin says of itself before it is loaded.

A spec answers its own hook, so an entry point may name one spec, or a module with hooks.
"""

import pkgutil
from collections.abc import Mapping
from typing import Any, ClassVar, Generic, Self, TypeVar

import attrs
import pluggy

from core.errors import ShowtellError, UsageError, first_line
from core.learner import ConceptLearner
from core.memory import Memory
from core.perceiver import Perceiver
from core.settings import Configurable, structure
from core.task import Task
from core.types import Json, LessonKind, Modality, Profile, Request, Space

PROJECT = "showtell"
"""The pluggy project, and the entry-point group."""

hookimpl = pluggy.HookimplMarker(PROJECT)

P = TypeVar("P", bound=Configurable)


@attrs.frozen(eq=False, kw_only=True)
class Spec(Generic[P]):
    kind: ClassVar[str]
    contract: ClassVar[type]

    name: str
    summary: str
    target: str
    """The class, as `"module:Class"`."""
    profiles: Mapping[Profile, Json] = attrs.field(factory=dict)
    """The settings that differ from the class's defaults under each profile."""

    @classmethod
    def of(cls, name: str, target: object) -> Self:
        """The spec of what `name`, a `"module:Class"`, gave: a plugin's class, or its spec."""
        if isinstance(target, cls):
            return attrs.evolve(target, name=name)
        if not (isinstance(target, type) and issubclass(target, cls.contract)):
            raise UsageError(
                f"{name} is not a subclass of core.{cls.contract.__name__}, so it cannot be a "
                f"{cls.kind}."
            )
        if missing := sorted(getattr(target, "__abstractmethods__", ())):
            raise UsageError(f"The {cls.kind} {name} has no {' or '.join(missing)}. Define it.")
        summary = (target.__doc__ or name).strip().partition("\n")[0]
        return cls(name=name, summary=summary, target=name, **cls._abilities(target))

    @classmethod
    def _abilities(cls, target: Any) -> Json:
        """The fields that can be told from a class."""
        return {}

    def load(self) -> type[P]:
        """Import the class."""
        try:
            loaded: type[P] = pkgutil.resolve_name(self.target)
        except Exception as error:
            raise ShowtellError(
                f"The {self.kind} {self.name} could not be loaded from {self.target} "
                f"({first_line(error)}). Install its package again, with its dependencies."
            ) from error
        if not (isinstance(loaded, type) and issubclass(loaded, self.contract)):
            raise ShowtellError(
                f"The {self.kind} {self.name} names {self.target}, which is not a subclass of "
                f"core.{self.contract.__name__}. Report this to its author."
            )
        return loaded

    def create(
        self, settings: Json | None = None, profile: Profile = "standard", **arguments: Any
    ) -> P:
        """An instance, with `settings` laid over the profile's."""
        cls = self.load()
        values = self.values(settings or {}, profile)
        return cls(structure(cls.settings_class(), values, self.name), **arguments)

    def values(self, settings: Json, profile: Profile) -> Json:
        """The settings that are not left to the class's defaults."""
        return {**self.profiles.get(profile, {}), **settings}


@attrs.frozen(eq=False, kw_only=True)
class PerceiverSpec(Spec[Perceiver]):
    kind = "perceiver"
    contract = Perceiver

    takes: Modality = "image"
    embeds_text: bool = False
    """Whether it has `embed_text`. With some models, it may still have no text tower."""

    def restore(
        self, settings: Json, space: Space, changes: Json | None = None, **arguments: Any
    ) -> Perceiver:
        """The perceiver of words that were stored with `settings` and `space`.

        `changes` are laid over the settings. The caller checks that the space is still the same.
        """
        values = {**settings, **(changes or {})}
        perceiver = self.create(values, **arguments)
        moved = values.get("model") != settings.get("model")  # A revision is one repository's.
        perceiver.stored_space = {k: v for k, v in space.items() if not (moved and k == "revision")}
        return perceiver

    @classmethod
    def _abilities(cls, target: Any) -> Json:
        return {"embeds_text": hasattr(target, "embed_text")}

    @hookimpl
    def showtell_perceivers(self) -> list[Self]:
        return [self]


@attrs.frozen(kw_only=True)
class Wraps:
    """What a bridge needs of the learner inside it."""

    takes: tuple[LessonKind, ...] = ("examples",)
    answers: tuple[Request, ...] = ("score",)


@attrs.frozen(eq=False, kw_only=True)
class LearnerSpec(Spec[ConceptLearner]):
    kind = "learner"
    contract = ConceptLearner

    takes: tuple[LessonKind, ...] = ("examples",)
    answers: tuple[Request, ...] = ("score",)
    """The kinds of exam that it can sit."""
    modalities: tuple[Modality, ...] = ("image", "text", "table")
    needs_text: bool = False
    """Whether it uses `context.text`, the perceiver's text tower."""
    reads_text: bool = False
    """Whether it learns from words' texts where there is a tower, and so needs no example."""
    one_class: bool = False
    """Whether it learns a lesson's `normal` word from its examples alone. That word's score then
    says how normal a patch is, and another's is the log odds that a departure is of that kind."""
    with_text: str | None = None
    """This learner with `reads_text`, by name. A family changes to it when a word is told."""
    object_settings: Json = attrs.field(factory=dict)
    """The settings that differ where its examples are objects in photos."""
    wraps: Wraps | None = None
    """Set on a bridge, whose settings then include `base` (a name) and `base_settings`."""

    @classmethod
    def _abilities(cls, target: Any) -> Json:
        requests = ("score", "answer", "imagine", "edit")
        own = (r for r in requests if getattr(target, r, None) != getattr(ConceptLearner, r, None))
        return {"answers": tuple(own)}

    @hookimpl
    def showtell_learners(self) -> list[Self]:
        return [self]


@attrs.frozen(eq=False, kw_only=True)
class MemorySpec(Spec[Memory]):
    kind = "memory"
    contract = Memory

    persistent: bool = False
    """Whether it keeps its entries at a path."""

    @hookimpl
    def showtell_memories(self) -> list[Self]:
        return [self]


@attrs.frozen(eq=False, kw_only=True)
class TaskSpec(Spec[Task]):
    kind = "task"
    contract = Task

    perceiver: str
    """The default perceiver."""
    perceiver_by_profile: Mapping[Profile, str] = attrs.field(factory=dict)
    modality: Modality = "image"
    gives: tuple[LessonKind, ...] = ("examples",)
    asks: tuple[Request, ...] = ("score",)
    reads_data: bool = False
    """Whether it takes `--data`."""
    regions: bool = False
    """Whether a photo's percept is all of its regions, which `Regions.unpack` reads."""
    small_pictures: bool = False
    """Whether it is known to bear a profile's reduced `size`. If not, a model sees its own."""

    one_class: bool = False
    """Whether its lessons have a `normal` word."""

    def default_perceiver(self, profile: Profile) -> str:
        return self.perceiver_by_profile.get(profile, self.perceiver)

    @hookimpl
    def showtell_tasks(self) -> list[Self]:
        return [self]
