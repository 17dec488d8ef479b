"""Arithmetic and quadrature that know nothing of SGD."""
