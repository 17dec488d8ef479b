"""The power-law rates and their leading constants, measured in the exact risk."""

from sgdlaws.laws.edges import cross_growth, logarithms, powers_against_b, saturated_powers
from sgdlaws.laws.layers import backward_shares, gaussian_runs, gaussian_spectra
from sgdlaws.laws.predictions import experiment_at, leading_terms, modes_learned
from sgdlaws.laws.proved_rates import rate_curves
from sgdlaws.laws.runs import along_run, exponents, local_slopes, slopes_along
from sgdlaws.laws.surfaces import error_surface
from sgdlaws.laws.tables import constants_table, law_table, lin_table, slope_table

__all__ = [
    "along_run",
    "backward_shares",
    "constants_table",
    "cross_growth",
    "error_surface",
    "experiment_at",
    "exponents",
    "gaussian_runs",
    "gaussian_spectra",
    "law_table",
    "leading_terms",
    "lin_table",
    "local_slopes",
    "logarithms",
    "modes_learned",
    "powers_against_b",
    "rate_curves",
    "saturated_powers",
    "slope_table",
    "slopes_along",
]
