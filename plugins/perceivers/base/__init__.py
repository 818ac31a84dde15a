"""The base classes of the image perceivers. Nothing here is a plugin."""
