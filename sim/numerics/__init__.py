"""Arithmetic, quadrature, sequences and spectra that know nothing of SGD."""
