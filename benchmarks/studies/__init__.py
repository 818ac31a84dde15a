"""A study is a folder here, with a `plan.toml` and a `write_up(results, folder, progress)` that
draws its figures into `folder` and yields the sections of its page, in Markdown."""
