"""Typed mathematics, read safely."""
