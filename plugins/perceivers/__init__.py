"""Perceivers: objects to features."""
