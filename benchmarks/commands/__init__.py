"""The subcommands of `python -m benchmarks`. Each module declares its own, and imports lazily.

They may import all the rest of `benchmarks`. Only `benchmarks.cli` imports them.
"""
