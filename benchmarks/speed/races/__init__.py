"""The rows of `speed`. To add some, yield `Race`s from a function, and name it in its `GROUPS`."""
