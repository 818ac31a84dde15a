"""`list`: the installed plugins, or one plugin's settings."""

import argparse
import ast
import inspect
import itertools
import json
import textwrap
from contextlib import suppress
from typing import Any

from benchmarks.commands.flags import add_profile_flag, installed_plugins
from benchmarks.job import full_settings
from core import Registry, unknown_name
from core.progress import ConsoleProgress
from core.specs import Spec
from core.types import Json, Profile
from showtell_lib.commandline import Commands, add_command


def declare(commands: Commands) -> None:
    parser = add_command(commands, "list", "name the installed plugins", _list)
    parser.add_argument("name", nargs="?", help="explain this plugin and its settings")
    add_profile_flag(parser)
    parser.add_argument("--json", action="store_true")


def _list(options: argparse.Namespace) -> None:
    registry = installed_plugins(ConsoleProgress())
    if options.name:
        specs = _named(registry, options.name)
        if options.json:
            settings = {k: v for spec in specs for k, v in _settings(spec, options.profile).items()}
            print(json.dumps(settings, indent=1))
        else:
            print("\n\n".join(_described(spec, options.profile) for spec in specs))
    elif options.json:
        listing = {
            kinds: [{"name": spec.name, "summary": spec.summary} for spec in catalog]
            for kinds, catalog in registry.catalogs.items()
        }
        print(json.dumps(listing, indent=1))
    else:
        for kinds, catalog in registry.catalogs.items():
            print(kinds)
            for spec in catalog:
                print(f"  {spec.name:<19} {spec.summary}")


def _named(registry: Registry, name: str) -> list[Spec[Any]]:
    specs = [spec for catalog in registry.catalogs.values() for spec in catalog]
    if not (named := [spec for spec in specs if spec.name == name]):
        raise unknown_name("plugin", name, (spec.name for spec in specs))
    return named


def _settings(spec: Spec[Any], profile: Profile) -> Json:
    """Each setting as `--set` names it, with its value under the profile."""
    return {f"{spec.kind}.{key}": own for key, own in full_settings(spec, profile, {}).items()}


def _described(spec: Spec[Any], profile: Profile) -> str:
    """The plugin's docstring or else its module's, and each setting with its own."""
    plugin = spec.load()
    about = inspect.cleandoc(plugin.__doc__ or inspect.getmodule(plugin).__doc__ or "")
    docstrings, lines = field_docstrings(plugin.settings_class()), []
    for name, value in _settings(spec, profile).items():
        lines.append(f"{name} = {json.dumps(value)}")
        if docstring := docstrings.get(name.partition(".")[2]):
            lines.append(textwrap.indent(docstring, "    "))
    parts = f"{spec.name}: {spec.summary}", about, "\n".join(lines) or "No settings."
    return "\n\n".join(filter(None, parts))


def field_docstrings(settings: type) -> dict[str, str]:
    """The string under each field. Python keeps none of them, so they are read from the source."""
    found = {}
    for own in reversed(settings.__mro__):
        with suppress(OSError, TypeError, SyntaxError):
            (definition,) = ast.parse(textwrap.dedent(inspect.getsource(own))).body
            for pair in itertools.pairwise(ast.iter_child_nodes(definition)):
                match pair:
                    case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                        found[name] = inspect.cleandoc(text)
    return found
