"""`list`: the installed plugins, or one plugin's settings."""

import argparse
import json

from benchmarks.commands.flags import add_profile_flag, installed_plugins
from benchmarks.job import full_settings
from core import Registry, unknown_name
from core.progress import ConsoleProgress
from core.types import Json, Profile
from showtell_lib.commandline import Commands, add_command


def declare(commands: Commands) -> None:
    parser = add_command(commands, "list", "name the installed plugins", _list)
    parser.add_argument("name", nargs="?", help="show this plugin's settings")
    add_profile_flag(parser)
    parser.add_argument("--json", action="store_true")


def _list(options: argparse.Namespace) -> None:
    registry = installed_plugins(ConsoleProgress())
    if options.name:
        settings = _settings(registry, options.name, options.profile)
        lines = [f"{key} = {json.dumps(value)}" for key, value in settings.items()]
        print(
            json.dumps(settings, indent=1) if options.json else "\n".join(lines) or "No settings."
        )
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


def _settings(registry: Registry, name: str, profile: Profile) -> Json:
    """Each setting as `--set` names it, with its value under the profile."""
    specs = [spec for catalog in registry.catalogs.values() for spec in catalog]
    if not (named := [spec for spec in specs if spec.name == name]):
        raise unknown_name("plugin", name, (spec.name for spec in specs))
    return {
        f"{spec.kind}.{key}": value
        for spec in named
        for key, value in full_settings(spec, profile, {}).items()
    }
