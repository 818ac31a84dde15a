"""Perceivers: objects to features. Each entry is a plugin, but for `base` and `engines`."""
