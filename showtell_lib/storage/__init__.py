"""The words file: its records, its history and its migrations.

May import `core`, `decisions` and `definitions`.
"""
