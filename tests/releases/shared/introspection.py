"""Describes the public names, signatures, flags, plugins and settings of the showtell in use."""

import argparse
import importlib
import inspect
import json
import typing
from unittest import mock

import attrs
from harness import command

from core import Registry

OURS = ("core", "benchmarks", "exports", "showtell", "showtell_lib")
PROGRAMS = ("showtell", "benchmarks", "exports", "exports.score")
PROTOCOL = ("__call__", "__enter__", "__exit__", "__getitem__", "__iter__", "__len__")


def public_names(*modules):
    modules = map(importlib.import_module, modules)
    return {m.__name__: {name: value(getattr(m, name)) for name in m.__all__} for m in modules}


def value(thing):
    if inspect.isfunction(thing):
        return signature(thing)
    if not inspect.isclass(thing) or not ours(thing):
        return {"value": thing} if isinstance(thing, int) else {}
    if issubclass(thing, Exception):
        return {"is": {base.__name__: True for base in thing.__mro__}}
    members = {name for base in thing.__mro__ if ours(base) for name in vars(base)}
    members |= set(attrs.fields_dict(thing)) if attrs.has(thing) else set()
    described = {
        name: signature(member) if is_method(member := getattr(thing, name, None)) else {}
        for name in sorted(members)
        if not name.startswith("_") or name in PROTOCOL
    }
    if not getattr(thing, "_is_protocol", False):
        described["()"] = signature(thing)
    return {**described, "required": sorted(getattr(thing, "__abstractmethods__", ()))}


def is_method(member):
    return inspect.isroutine(member) and callable(member)  # A cached property is not callable.


def ours(cls):
    return cls.__module__.partition(".")[0] in OURS


def signature(function):
    """For each argument, the ways in which it can be given, and any plain default."""
    described, required = {}, []
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    for place, p in enumerate(parameters):
        if p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD):
            described["*" if p.kind == p.VAR_POSITIONAL else "**"] = {}
            continue
        described[p.name] = ways = {}
        if p.kind != p.KEYWORD_ONLY:
            ways["place"] = place
        if p.kind != p.POSITIONAL_ONLY:
            ways["keyword"] = True
        if p.default is p.empty:
            required.append(p.name)
        elif type(p.default) in (bool, int, float, str):
            ways["default"] = p.default
    return {**described, "required": required}


class Caught(BaseException):
    """Carries a program's parser out of it."""


def parser_of(program):
    def catch(parser, *_arguments, **_options):
        raise Caught(parser)

    try:
        with mock.patch.object(argparse.ArgumentParser, "parse_args", catch):
            command(program)
    except Caught as caught:
        return caught.args[0]


def flags():
    return {program: arguments(parser_of(program)) for program in PROGRAMS}


def arguments(parser):
    described, required, place = {}, [], 0
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            described |= {name: arguments(own) for name, own in action.choices.items()}
        elif not isinstance(action, argparse._HelpAction):
            counts = {None: [1], "?": [0, 1], "+": [1, 2], "*": [0, 1, 2]}.get(action.nargs)
            ways = {f"takes {count}": True for count in counts or [action.nargs]}
            ways |= {f"accepts {choice}": True for choice in action.choices or ()}
            if isinstance(action, argparse._AppendAction):
                ways["repeats"] = True
            place += not action.option_strings
            spellings = action.option_strings or [f"argument {place}"]
            described |= dict.fromkeys(spellings, ways)
            if action.required and action.nargs != "*":
                required.append(spellings[0])
    return {**described, "required": required}


def plugins():
    """The settings' defaults are left out: a better default is no break."""
    listed = json.loads(command("benchmarks list --json"))
    return {
        kinds: {
            plugin["name"]: settings(catalog[plugin["name"]].load().settings_class())
            for plugin in listed[kinds]
            if not plugin["name"].startswith("own-")
        }
        for kinds, catalog in Registry.installed().catalogs.items()
    }


def settings(cls):
    hints = typing.get_type_hints(cls)
    described = {f.name: dict.fromkeys(choices(hints[f.name]), True) for f in attrs.fields(cls)}
    required = [f.name for f in attrs.fields(cls) if f.default is attrs.NOTHING]
    return {**described, "required": required}


def choices(hint):
    if typing.get_origin(hint) is typing.Literal:
        return [f"accepts {choice}" for choice in typing.get_args(hint)]
    return [choice for inner in typing.get_args(hint) for choice in choices(inner)]


def pairs():
    """The learners that can take each task."""
    fitting = {}
    for row in json.loads(command("benchmarks matrix --json")):
        if row["fit"] != "n/a" and "own-" not in row["task"] + row["learner"]:
            fitting.setdefault(row["task"], {})[row["learner"]] = True
    return fitting
