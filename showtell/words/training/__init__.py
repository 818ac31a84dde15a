"""Changing a words file: labels in, fitted families out."""
