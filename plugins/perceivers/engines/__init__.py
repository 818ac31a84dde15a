"""Framing photos, and running an image network on them. Nothing here is a plugin."""
