"""The built-in plugins. They get no privileges: hosts reach them only through the registry."""
