"""Deriving by hand: what is random, its expectation, and the moves that follow. See `sgdlaws.symbolic`."""
