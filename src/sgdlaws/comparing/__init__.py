"""Several number formats on one experiment, in paired runs, beside the theory."""

from sgdlaws.comparing.formats import compare
from sgdlaws.comparing.results import Cause, Comparison, Outcome

__all__ = ["Cause", "Comparison", "Outcome", "compare"]
