"""A study is a folder here, with a `plan.toml` and a `write_up(sweep, folder, progress)` that
draws its figures into `folder` and yields the sections of its page, in Markdown. `photos` runs
trials of its own in place of a plan.

It may import the modules at the top of `benchmarks`, and none of the folders beside it.
"""
