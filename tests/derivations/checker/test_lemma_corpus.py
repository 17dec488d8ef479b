"""One lemma for each method of the search, from the corpus that the benchmark runs whole."""

import runpy
from pathlib import Path

import pytest

from sgdlaws import prove

CORPUS = runpy.run_path(str(Path(__file__).parents[3] / "benchmarks" / "corpora" / "appendices.py"))
LEMMAS = {name: rest for name, *rest in (*CORPUS["TRUE"], *CORPUS["FALSE"])}


@pytest.mark.parametrize(
    "name",
    [
        "peak-of-contraction", "learned-share", "log-pade", "geometric-infinite", "inverse-roots", "chung",
        "jensen-exp", "weierstrass", "product-telescopes", "adagrad-log", "trace-cauchy-schwarz", "gronwall",
    ],
)  # fmt: skip
def test_a_true_lemma_is_proved(name):
    assert prove(*LEMMAS[name], seconds=120).status == "proved"


@pytest.mark.parametrize("name", [name for name, *_ in CORPUS["FALSE"] if "too-sharp" not in name])
def test_a_false_lemma_is_refuted(name):
    assert prove(*LEMMAS[name], seconds=120).status == "refuted"


@pytest.mark.parametrize("statement", ["sum(1/i, i=1..oo) >= 1", "sum(x^i, i=0..oo) = 1/(1 - x)"])
def test_nothing_is_proved_of_a_series_that_may_diverge(statement):
    with pytest.raises(ValueError, match="undefined"):
        prove(statement, "x > 1", seconds=120)
