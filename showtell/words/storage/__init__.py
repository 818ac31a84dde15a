"""The words file: its records, its history and its migration.

May import `core`, and any folder here but `training` and `inference`.
"""
