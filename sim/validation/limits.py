"""The sizes that are refused before any work starts.

An experiment of any size can be described. A limit applies where its numbers are laid out or run.
"""

from collections.abc import Callable

from sgdlaws.sim.validation.errors import InputError
from sgdlaws.sim.validation.fields import readable

MAX_BITS = 237  # binary256; 4^-p for both passes together is still within float64's range
MAX_DIGITS = 300
MAX_STEPS = 10**7
MAX_FEATURES = 2**20
MAX_SCALE_STEPS = 10**40  # these three are for the risk at scale, which lays out no steps or features
MAX_SCALE_FEATURES = 2**60
MAX_SPANS = 10**4
MAX_MATRIX_FEATURES = 4096
MAX_LAYER_ENTRIES = 2**25
MAX_RUNS = 5 * 10**6
MAX_MINUTES = 30
MAX_GIGABYTES = 4

Progress = Callable[[float], None]
"""Long work calls this now and then with the fraction that is done."""


def require_at_most(field: str, value: int, limit: int, scope: str = "") -> None:
    if value > limit:
        raise InputError(field, f"{readable(value)} is past the limit of {readable(limit)} {scope}".rstrip())


def require_affordable(field: str, advice: str, *, seconds: float, size: float = 0) -> None:
    """Refuse work by its estimated time on one core and its size in bytes.

    The estimates depend on the input alone, so every machine refuses the same experiments.
    """
    if size > MAX_GIGABYTES * 1e9:
        need, limit = f"need about {size / 1e9:.3g} GB", f"{MAX_GIGABYTES} GB"
    elif seconds > MAX_MINUTES * 60:
        need, limit = f"take about {seconds / 3600:.3g} hours", f"{MAX_MINUTES} minutes"
    else:
        return
    raise InputError(field, f"this would {need}, and the limit is {limit}; {advice}")
