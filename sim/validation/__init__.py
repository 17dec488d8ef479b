"""Refusing bad input, and work that is too large, with a message that names the cause."""
