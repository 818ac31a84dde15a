"""Learners of examples and of definitions, and the bridges between them.

They may import the public API, `plugins.hub`, `plugins.devices`, `plugins.perceivers` and
`plugins.concept_generator.warm_start`.
"""
