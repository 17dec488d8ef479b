"""The checker: a rigorous evaluator, and the statuses that rest on it and on the kernel."""

from sgdlaws.derivations.checker.answers import Answer
from sgdlaws.derivations.checker.evaluator import Evaluator
from sgdlaws.derivations.checker.points import PointError, Table
from sgdlaws.derivations.checker.statements import prove
from sgdlaws.derivations.checker.verdicts import Status, Verdict, check
from sgdlaws.derivations.evaluation import NoValueError, UndefinedError

__all__ = [
    "Answer",
    "Evaluator",
    "NoValueError",
    "PointError",
    "Status",
    "Table",
    "UndefinedError",
    "Verdict",
    "check",
    "prove",
]
