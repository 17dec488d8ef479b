"""Your own data as an experiment."""

from sgdlaws.data.columns import Dropped
from sgdlaws.data.exponents import Exponent
from sgdlaws.data.fitting import Fit, fit, read_rows
from sgdlaws.sim.simulators.estimates import simulate_rows
from sgdlaws.sim.simulators.rows import Rows

__all__ = ["Dropped", "Exponent", "Fit", "Rows", "fit", "read_rows", "simulate_rows"]
