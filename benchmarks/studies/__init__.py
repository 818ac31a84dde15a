"""A study is a folder here: cells for a sweep, and a `write_up(sweep, folder, progress)` that
draws its figures into `folder` and yields the sections of its page, in Markdown.

A study of learners lists its cells in a `plan.toml`. A study of the product has `trials(request)`.

It may import the modules at the top of `benchmarks`, and `drawing`.
"""
