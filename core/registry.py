"""Finding the installed plugins, without loading their classes."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from importlib.metadata import entry_points
from typing import Any, Generic, TypeVar

import pluggy

from core import hooks
from core.errors import ShowtellError, first_line, unknown_name
from core.importing import import_target, record_consent, require_consent
from core.specs import PROJECT, LearnerSpec, MemorySpec, PerceiverSpec, Spec, TaskSpec

S = TypeVar("S", bound=Spec[Any])


class Catalog(Generic[S]):
    """The specs of one kind. Index it by name; iterate for those that can be used."""

    def __init__(self, spec_class: type[S], problems: list[str]) -> None:
        self.spec_class = spec_class
        self._problems = problems
        self._claims: dict[str, list[tuple[str, S]]] = {}
        self._imported: dict[str, S] = {}

    def add(self, spec: S, origin: str) -> None:
        claims = self._claims.setdefault(spec.name, [])
        claims.append((origin, spec))
        if len(claims) > 1:
            self._problems.append(self._clash(spec.name))

    def requested(self, name: str) -> S:
        """The spec of a name that the user gave, which may be `module:Class`.

        This imports it, and lets indexing do so from now on. Index for a name from a stored file.
        """
        if ":" in name and name not in self._claims:
            self._import(name)
            record_consent(name)
        return self[name]

    def __getitem__(self, name: str) -> S:
        if ":" in name and name not in self._claims:
            if name not in self._imported:
                require_consent(name, self.spec_class.kind)
                self._import(name)
            return self._imported[name]
        if name not in self._claims:
            raise unknown_name(self.spec_class.kind, name, self._claims)
        if len(self._claims[name]) > 1:
            raise ShowtellError(self._clash(name))
        return self._claims[name][0][1]

    def __iter__(self) -> Iterator[S]:
        return (claims[0][1] for _, claims in sorted(self._claims.items()) if len(claims) == 1)

    def _import(self, name: str) -> None:
        self._imported[name] = self.spec_class.of(name, import_target(name, self.spec_class.kind))

    def _clash(self, name: str) -> str:
        origins = " and by ".join(origin for origin, _ in self._claims[name])
        return (
            f"The {self.spec_class.kind} name {name!r} is claimed by {origins}. "
            "Uninstall or rename one of them."
        )


class Registry:
    """Every plugin's specs. A plugin that fails is noted in `problems`, and the rest still work."""

    def __init__(self, plugins: Iterable[tuple[str, Callable[[], object]]]) -> None:
        """`plugins` pairs each plugin's origin, for messages, with a function that imports it."""
        self.problems: list[str] = []
        self.perceivers = Catalog(PerceiverSpec, self.problems)
        self.learners = Catalog(LearnerSpec, self.problems)
        self.memories = Catalog(MemorySpec, self.problems)
        self.tasks = Catalog(TaskSpec, self.problems)
        for origin, load in plugins:
            try:
                offered = self._specs_of(load())
            except (Exception, SystemExit) as error:
                self.problems.append(
                    f"The plugin {origin} is broken and was skipped ({first_line(error)})."
                )
            else:
                for catalog, spec in offered:
                    catalog.add(spec, origin)

    @staticmethod
    @cache
    def installed() -> "Registry":
        """The plugins in the `showtell` entry-point group."""
        # Each entry point is loaded here because pluggy's own loader stops at the first failure,
        # and skips a repeated name without a word.
        return Registry(
            (f"{point.value} (from {point.dist.name if point.dist else point.name})", point.load)
            for point in entry_points(group=PROJECT)
        )

    @property
    def catalogs(self) -> dict[str, Catalog[Any]]:
        return {
            "perceivers": self.perceivers,
            "learners": self.learners,
            "memories": self.memories,
            "tasks": self.tasks,
        }

    def _specs_of(self, plugin: object) -> list[tuple[Catalog[Any], Spec[Any]]]:
        # A manager for each plugin keeps one plugin's fault from touching another.
        manager = pluggy.PluginManager(PROJECT)
        manager.add_hookspecs(hooks)
        manager.register(plugin)
        manager.check_pending()
        offered = []
        for kinds, catalog in self.catalogs.items():
            for specs in getattr(manager.hook, f"showtell_{kinds}")():
                for spec in specs:
                    if not isinstance(spec, catalog.spec_class):
                        wanted = catalog.spec_class.__name__
                        raise TypeError(f"showtell_{kinds} must return {wanted}s, not {spec!r}")
                    offered.append((catalog, spec))
        if not offered:
            raise ValueError("it offers nothing; mark its hooks with @core.hookimpl")
        return offered
