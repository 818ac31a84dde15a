"""Learners of examples and of definitions, and the bridges between them.

They may import the public API, `plugins.hub`, `plugins.devices` and `plugins.perceivers`.
"""
