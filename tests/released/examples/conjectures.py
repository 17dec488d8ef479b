"""Four bounds to test: run `python examples/conjectures.py`."""

from sgdlaws.conjectures import Conjecture, search
from sgdlaws.conjectures.symbols import (
    C,
    T,
    cutoff,
    effective_dimension,
    eta,
    excess,
    head,
    i,
    lam,
    lam_max,
    sigma2,
    tail,
    trace,
    variance,
    w,
)

# Theorem 2.1 of Zou, Wu, Braverman, Gu and Kakade (JMLR 24, 2023), for Gaussian data. Their risk has a ½.
k = cutoff(1 / (eta * T))
D = k / T + T * eta**2 * tail(lam[i] ** 2, k)
start = head(w[i] ** 2 / lam[i], k) / (eta * T) ** 2 + tail(lam[i] * w[i] ** 2, k)
J = head(w[i] ** 2, k) + T * eta * tail(lam[i] * w[i] ** 2, k)
c = 1 - 3 * eta * trace
zou = excess <= 2 * start + 2 * (6 * J / (T * eta * c) + sigma2 / c) * D

learned = sigma2 * effective_dimension() / T

CLAIMS = [
    Conjecture("zou-upper", zou, given=[eta < 1 / (3 * trace)], output="uniform", half=True),
    Conjecture("draft", variance <= learned, given=[eta < 1 / lam_max], output="uniform"),
    Conjecture("repaired", variance <= learned / c, given=[eta < 1 / (3 * trace)], output="uniform"),
    Conjecture("best-constant", variance <= C * eta * sigma2 * trace, given=[eta <= 1 / (3 * trace)]),
]

if __name__ == "__main__":
    for conjecture in CLAIMS:
        print(search(conjecture), end="\n\n")
