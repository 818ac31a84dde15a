"""The rules for every kind of plugin: it is found quickly, and its settings can be recorded."""

import json
import sys
from collections.abc import Iterable
from importlib.metadata import EntryPoint, entry_points
from typing import Any, get_args

from core import Registry
from core.settings import structure, unstructure
from core.specs import PROJECT
from core.testing.check import PluginUnderTest, Violation, require
from core.types import Profile

HEAVY = frozenset({
    "cv2", "jax", "matplotlib", "mitsuba", "onnx", "onnxruntime", "open_clip", "pandas", "ray",
    "scipy", "skimage", "sklearn", "tensorflow", "timm", "torch", "transformers",
})  # fmt: skip

_imports_by_module: dict[str, list[str]] = {}


def an_entry_point_offers_it_under_a_name_of_its_own(plugin: PluginUnderTest) -> None:
    _entry_point(plugin)
    for catalog in _registry(entry_points(group=PROJECT)).catalogs.values():
        if isinstance(plugin.spec, catalog.spec_class):
            catalog[plugin.spec.name]  # It refuses a name that two plugins claim.


def listing_it_imports_nothing_heavy(plugin: PluginUnderTest) -> None:
    module = _entry_point(plugin).module
    if module not in _imports_by_module:
        _imports_by_module[module] = plugin.in_new_process(_heavy_imports, module)
    require(
        not _imports_by_module[module],
        f"Listing {module} imports {', '.join(_imports_by_module[module])}, which every command "
        "would wait for. Keep the spec in a light module, or import inside the methods.",
    )


def its_settings_survive_json_under_every_profile(plugin: PluginUnderTest) -> None:
    spec = plugin.spec
    unknown = set(spec.profiles) - set(get_args(Profile))
    require(not unknown, f"{unknown} is no profile. Choose from {', '.join(get_args(Profile))}.")
    cls = spec.load().settings_class()
    for profile in get_args(Profile):
        settings: Any = structure(
            cls, {**spec.profiles.get(profile, {}), **plugin.settings}, spec.name
        )
        fix = "Use numbers, text, booleans and tuples, so that a result can record them."
        try:
            stored = json.loads(json.dumps(unstructure(settings), allow_nan=False))
        except (TypeError, ValueError) as error:
            raise Violation(f"They are not JSON ({error}). {fix}") from None
        require(structure(cls, stored, spec.name) == settings, f"They came back changed. {fix}")


def _entry_point(plugin: PluginUnderTest) -> EntryPoint:
    spec = plugin.spec
    for point in entry_points(group=PROJECT):
        offered = (own for catalog in _registry([point]).catalogs.values() for own in catalog)
        if any((own.name, own.target) == (spec.name, spec.target) for own in offered):
            return point
    raise Violation(
        f"No installed package offers it. Name its spec under [project.entry-points.{PROJECT}] in "
        "pyproject.toml, and install the package again."
    )


def _registry(points: Iterable[EntryPoint]) -> Registry:
    return Registry((point.value, point.load) for point in points)


def _heavy_imports(module: str) -> list[str]:
    _registry(point for point in entry_points(group=PROJECT) if point.module == module)
    return sorted(HEAVY & sys.modules.keys())
