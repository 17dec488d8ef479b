"""The proof kernel. A `proved` status trusts this folder, sympy's ring arithmetic and z3's `unsat`."""

from sgdlaws.derivations.kernel.axioms import AXIOMS, power_law
from sgdlaws.derivations.kernel.calculus import increasing
from sgdlaws.derivations.kernel.clock import time_limit
from sgdlaws.derivations.kernel.definitions import define, definition, initial_value, recursion
from sgdlaws.derivations.kernel.domain import obligations
from sgdlaws.derivations.kernel.logic import (
    apply,
    assume,
    compare_means,
    compare_sums,
    congruence,
    discharge,
    generalise,
    induction,
    instantiate,
    split_sum,
)
from sgdlaws.derivations.kernel.probability import (
    expect,
    fair_law,
    gaussian_vectors,
    identical_samples,
    same_law,
    standard_normals,
    two_point_noise,
)
from sgdlaws.derivations.kernel.procedures import algebra, arith
from sgdlaws.derivations.kernel.terms import ForAll, KernelError, Mean, Parameter
from sgdlaws.derivations.kernel.theorem import Theorem
from sgdlaws.derivations.kernel.whitelist import formal, formula

__all__ = [
    "AXIOMS", "ForAll", "KernelError", "Mean", "Parameter", "Theorem", "algebra", "apply", "arith", "assume",
    "compare_means", "compare_sums", "congruence", "define", "definition", "discharge", "expect", "fair_law",
    "formal", "formula", "gaussian_vectors", "generalise", "identical_samples", "increasing", "induction",
    "initial_value", "instantiate", "obligations", "power_law", "recursion", "same_law", "split_sum",
    "standard_normals", "time_limit", "two_point_noise",
]  # fmt: skip
