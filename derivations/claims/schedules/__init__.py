"""When bits and learning rates matter: the best schedule of each."""

from sgdlaws.derivations.claims.schedules import bit_schedules, different_decays, rate_schedules

CLAIMS = (*bit_schedules.CLAIMS, *rate_schedules.CLAIMS, *different_decays.CLAIMS)
