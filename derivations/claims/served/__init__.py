"""Served weights: the master stays exact, and a rounded copy is served and differentiated."""

from sgdlaws.derivations.claims.served import drift, error_feedback, export, nearest

CLAIMS = (*nearest.CLAIMS, *drift.CLAIMS, *export.CLAIMS, *error_feedback.CLAIMS)
