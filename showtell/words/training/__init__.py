"""Changing a words file: labels in, fitted families out.

May import `core` and any folder here but `inference`.
"""
