"""What is in a library that has no labels: its copies, and its kinds of photo.

Each function takes percepts, so a host that already holds them perceives nothing again.
"""
