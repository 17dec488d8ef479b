"""The exact recursions for the mean and the second moment, and the split of the risk into five terms."""

from sgdlaws.derivations.claims.moments import (
    averaging,
    coupling,
    diagonal,
    mean,
    second_moment,
    split,
    stability,
)

CLAIMS = (
    *mean.CLAIMS,
    *second_moment.CLAIMS,
    *diagonal.CLAIMS,
    *averaging.CLAIMS,
    *coupling.CLAIMS,
    *split.CLAIMS,
    *stability.CLAIMS,
)
