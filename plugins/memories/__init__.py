"""Memories: where learned words are kept."""
