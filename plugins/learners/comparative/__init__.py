"""Comparative learning: one independent module for each word."""
