"""Search for a counterexample to a bound on the risk, written as a claim about it would be."""

from sgdlaws.conjectures.cases import Case
from sgdlaws.conjectures.conjecture import Conjecture
from sgdlaws.conjectures.outcomes import Outcome
from sgdlaws.conjectures.searching import search

__all__ = ["Case", "Conjecture", "Outcome", "search"]
