"""Answering from one revision of a words file: tagging, finding, checking and reviewing.

May import `core` and any folder here but `training`.
"""
