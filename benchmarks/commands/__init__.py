"""The subcommands of `python -m benchmarks`. Each module declares its own, and imports lazily."""
