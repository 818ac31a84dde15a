"""Tasks: lessons and exams.

They may import the public API, `plugins.rendering`, `plugins.concept_generator`, `plugins.devices`
and `plugins.learners`.
"""
