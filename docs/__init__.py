"""A package, so that conftest.py here does not replace the module of that name at the root."""
