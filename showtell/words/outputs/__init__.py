"""Answers written for other programs: folders of photos, and XMP keywords.

May import `core` and `results`. A photo itself is never changed, moved or overwritten.
"""
