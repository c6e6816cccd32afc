"""Derivatives of a network, by jets."""
