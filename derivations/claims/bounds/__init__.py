"""Upper and lower bounds on each term, for any spectrum."""

from sgdlaws.derivations.claims.bounds import (
    batches,
    closed_form,
    compared,
    growth,
    interaction,
    last_bias,
    matched,
    noise,
    outputs,
    published,
    ratios,
    steady,
    steady_rounding,
)

CLAIMS = (
    *noise.CLAIMS,
    *matched.CLAIMS,
    *ratios.CLAIMS,
    *compared.CLAIMS,
    *steady.CLAIMS,
    *steady_rounding.CLAIMS,
    *outputs.CLAIMS,
    *closed_form.CLAIMS,
    *published.CLAIMS,
    *batches.CLAIMS,
    *interaction.CLAIMS,
    *last_bias.CLAIMS,
    *growth.CLAIMS,
)
