"""Deriving by hand."""
