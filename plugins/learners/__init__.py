"""Learners of examples and of definitions, and the bridges between them."""
