"""The built-in plugins. They get no privileges: hosts reach them only through the registry.

They may import `support`, others of their own kind, and the names in docs/reference/api.md.
"""
