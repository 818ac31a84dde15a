"""The public names, signatures, flags, plugins and settings that release 1 has."""

from harness import report
from introspection import flags, pairs, plugins, public_names


def names():
    return public_names("core", "core.testing", "benchmarks", "exports", "showtell")


if __name__ == "__main__":
    report(names, flags, plugins, pairs)
