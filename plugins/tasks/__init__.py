"""Tasks: lessons and exams.

They may import the public API, `plugins.rendering`, `plugins.devices` and `plugins.learners`.
"""
