"""The public names, signatures, flags, plugins and settings that release 2 has."""

from harness import report
from introspection import flags, pairs, plugins, public_names

CORE = ("core", "core.types", "core.boxes", "core.files")
SHARED = ("showtell_lib.definitions", "showtell_lib.sources", "showtell_lib.features")


def names():
    return public_names(*CORE, *SHARED, "benchmarks", "exports", "showtell")


if __name__ == "__main__":
    report(names, flags, plugins, pairs)
