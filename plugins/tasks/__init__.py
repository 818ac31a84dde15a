"""Tasks: lessons and exams.

They may import the public API, `plugins.support.rendering`, `plugins.support.concept_generator`,
`plugins.support.devices` and `plugins.learners`.
"""
