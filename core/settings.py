"""Turning what a user wrote, in a flag or a file, into a plugin's settings class."""

import math
import types
from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

import attrs

from core.errors import UsageError, unknown_name
from core.types import Json

if TYPE_CHECKING:
    from cattrs import Converter

T = TypeVar("T")

TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


@attrs.frozen
class NoSettings:
    """The settings of a plugin that has none."""


@attrs.frozen
class Choice:
    """A plugin's name with its settings: enough to make it again."""

    name: str
    settings: Json = attrs.field(factory=dict)


class Configurable:
    """A plugin's class. It declares its settings as `settings: SomeAttrsClass`."""

    settings: Any

    def __init__(self, settings: Any = None) -> None:
        self.settings = self.settings_class()() if settings is None else settings

    @classmethod
    def settings_class(cls) -> type:
        declared: Any = get_type_hints(cls)["settings"]
        return NoSettings if declared is Any else declared


def parse_assignments(assignments: Iterable[str], owners: Iterable[str]) -> dict[str, Json]:
    """Sort `owner.key=value` flags by owner."""
    values = {}
    for assignment in assignments:
        name, equals, value = assignment.partition("=")
        if not equals:
            raise UsageError(f"The setting {assignment!r} has no value. Write {name}=VALUE.")
        values[name] = value.strip()
    return nest(values, owners)


def nest(values: Json, owners: Iterable[str]) -> dict[str, Json]:
    """Sort values named `owner.key` by owner. Further dots in a key make nested tables."""
    found: dict[str, Any] = {owner: {} for owner in owners}
    for name, value in values.items():
        owner, *keys = (part.strip() for part in name.split("."))
        if not keys or not all(keys):
            key = owner if owner and owner not in found else "KEY"
            forms = " or ".join(f"{known}.{key}" for known in found)
            raise UsageError(f"Whose setting is {name!r}? Write {forms}.")
        if owner not in found:
            raise unknown_name("kind of setting", owner, found)
        table = found[owner]
        for key in keys[:-1]:
            if not isinstance(table.get(key), dict):
                table[key] = {}
            table = table[key]
        table[keys[-1]] = value
    return found


def structure(cls: type[T], values: Json, owner: str) -> T:
    """Build settings from text or JSON values, refusing unknown keys and unfit values."""
    hints = get_type_hints(cls)
    fields = attrs.fields_dict(cls)  # type: ignore[arg-type]
    typed = {}
    for written, value in values.items():
        key = written.replace("-", "_")
        if key not in fields:
            raise unknown_name(f"{owner} setting", written, fields)
        try:
            typed[key] = _converter().structure(value, hints[key])
        except (ValueError, TypeError) as error:
            raise UsageError(f"The {owner} setting {key} cannot be {value!r}: {error}.") from error
    try:
        return cls(**typed)
    except (ValueError, TypeError) as error:
        raise UsageError(f"A {owner} setting is wrong: {error.args[0]}.") from error


def unstructure(settings: object) -> Json:
    """Settings as JSON values, which `structure` reads back."""
    plain: Json = _converter().unstructure(settings)
    return plain


@cache
def _converter() -> "Converter":
    from cattrs import Converter

    converter = Converter(
        detailed_validation=False,
        forbid_extra_keys=True,
        unstruct_collection_overrides={tuple: list},
    )

    def optional(value: Any, kind: Any) -> Any:
        if value is None or (isinstance(value, str) and value.lower() in ("", "none")):
            return None
        return converter.structure(value, get_args(kind)[0])

    def several(value: Any, kind: Any) -> tuple[Any, ...]:
        if isinstance(value, str):
            value = [part.strip() for part in value.split(",") if part.strip()]
        parts = value if isinstance(value, list | tuple) else [value]
        return tuple(converter.structure(part, get_args(kind)[0]) for part in parts)

    converter.register_structure_hook(bool, _truth)
    converter.register_structure_hook(int, _whole_number)
    converter.register_structure_hook(float, _number)
    converter.register_structure_hook(str, _text)
    converter.register_structure_hook_func(_made_from(Literal), _one_of)
    converter.register_structure_hook_func(_made_from(dict), _table)
    converter.register_structure_hook_func(_is_optional, optional)
    converter.register_structure_hook_func(lambda kind: get_args(kind)[1:] == (...,), several)
    return converter


def _made_from(origin: object) -> Callable[[object], bool]:
    return lambda kind: get_origin(kind) is origin


def _is_optional(kind: Any) -> bool:
    return get_origin(kind) in (Union, types.UnionType) and get_args(kind)[1:] == (type(None),)


def _truth(value: Any, _kind: Any) -> bool:
    if str(value).lower() not in TRUTHS:
        raise ValueError("write true or false")
    return TRUTHS[str(value).lower()]


def _whole_number(value: Any, _kind: Any) -> int:
    try:
        return int(str(value))
    except ValueError:
        raise ValueError("write a whole number") from None


def _number(value: Any, _kind: Any) -> float:
    try:
        number = float(str(value))
    except ValueError:
        raise ValueError("write a number") from None
    if not math.isfinite(number):
        raise ValueError("write a finite number")
    return number


def _text(value: Any, _kind: Any) -> str:
    if isinstance(value, Mapping | list) or value is None:
        raise ValueError("write one value")
    return str(value)


def _table(value: Any, _kind: Any) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise ValueError("it is a table, so add .KEY to its name")
    return dict(value)


def _one_of(value: Any, kind: Any) -> Any:
    options = {str(option): option for option in get_args(kind)}
    if str(value) not in options:
        raise ValueError(f"choose from {', '.join(options)}")
    return options[str(value)]
