"""Theorems about the sawtooth's integrals. This folder is trusted, but only by the proofs that use one."""
