"""Teach words from your own photos."""
