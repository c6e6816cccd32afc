"""Ranking, significance, and studies across tables."""
