"""The built-in plugins. They get no privileges: hosts reach them only through the registry.

They may import each other and the names in docs/reference/api.md, and nothing else of ours.
"""
