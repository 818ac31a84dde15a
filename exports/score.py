"""`python -m exports.score MODEL PATH...`."""

from showtell_lib.startup import launch

if __name__ == "__main__":
    raise SystemExit(launch("showtell.commands.export:score_main", needs=["core"]))
