"""The exact moments of SGD under true stochastic rounding. Nothing here is random."""

from sgdlaws.sim.moments.exact import learning_curve, moment_path, risk
from sgdlaws.sim.moments.results import TERMS, LearningCurve, Method, MomentPath, Risk
from sgdlaws.sim.moments.sawtooth import alpha, beta, cross_matrix, product_mean, square_mean

__all__ = [
    "TERMS",
    "LearningCurve",
    "Method",
    "MomentPath",
    "Risk",
    "alpha",
    "beta",
    "cross_matrix",
    "learning_curve",
    "moment_path",
    "product_mean",
    "risk",
    "square_mean",
]
