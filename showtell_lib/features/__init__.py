"""From photos to features, and the cache that keeps them.

May import `core` and `sources`.
"""
