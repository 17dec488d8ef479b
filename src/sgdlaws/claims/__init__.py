"""State claims of your own in plain sympy, for `sgdlaws verify FILE.py` or for a notebook.

`sgdlaws.claims.model` names the quantities of SGD and the usual assumptions about them.
"""

from sgdlaws.claims.calculating import calc
from sgdlaws.claims.chains import Chain
from sgdlaws.claims.notation import (
    constants,
    define,
    evaluate,
    for_all,
    integers,
    reals,
    recurrence,
    sequence,
)
from sgdlaws.claims.stating import StatedClaim, claim
from sgdlaws.derivations.display import derive, show
from sgdlaws.derivations.lemma import lemma
from sgdlaws.derivations.tactics import Proof

__all__ = [
    "Chain", "Proof", "StatedClaim", "calc", "claim", "constants", "define", "derive", "evaluate", "for_all",
    "integers", "lemma", "reals", "recurrence", "sequence", "show",
]  # fmt: skip
