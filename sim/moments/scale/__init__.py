"""The risk at a cost that grows with log T and log M. docs/reference/exact-risk.md describes the method."""
