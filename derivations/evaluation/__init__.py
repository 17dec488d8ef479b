"""The one evaluator of terms, and the arithmetics that it takes.

`floats` has float64 and mpmath, and `balls` has those with an estimate of the error. The exact arithmetic is
the checker's, since a refutation rests on it.
"""

from sgdlaws.derivations.evaluation.evaluator import (
    Arithmetic,
    Evaluation,
    NoValueError,
    UndefinedError,
    reachable,
)

__all__ = ["Arithmetic", "Evaluation", "NoValueError", "UndefinedError", "reachable"]
