"""A conjecture is written in the quantities of the claims, and they mean the same in both."""

import pytest

from sgdlaws import Experiment, InputError
from sgdlaws.bounding import evaluate
from sgdlaws.claims import model
from sgdlaws.conjectures import Conjecture, search, symbols
from sgdlaws.conjectures.readings import read
from sgdlaws.derivations.model import published
from sgdlaws.derivations.model.closed_forms import W
from sgdlaws.derivations.tactics import over

EXPERIMENT = Experiment(
    problem={"covariance": [[2, 1, 0], [1, 3, 0.5], [0, 0.5, 1]], "optimum": [3, -1, 2], "noise": 0.3},
    training={"steps": 40, "lr": 0.02, "batch": 2, "output": "tail", "tail_from": 15, "forward_bits": 3},
)


@pytest.mark.parametrize(
    "term",
    [
        model.trace(),
        model.dimension(model.T) * model.sigma**2 / model.B,
        over(model.m, model.mu(model.m) * model.theta(model.m) ** 2 / model.trace()),
        over(model.i, model.dimension(model.i)),  # the inner sum must not capture i
        published.published_upper(W),
        4 ** -model.forward_bits(0),
    ],
    ids=str,
)
def test_a_quantity_has_the_value_that_the_bounds_give_it(term):
    value, _ = read(EXPERIMENT).value(symbols.expression("term", term))
    assert value == pytest.approx(evaluate(term, EXPERIMENT), rel=1e-12)


def test_both_notations_state_the_same_conjecture():
    size = model.eta * model.trace()
    long = Conjecture("draft", model.variance() <= size * model.sigma**2 / 2, given=[3 * size <= 1])
    size = symbols.eta * symbols.trace
    short = Conjecture("draft", symbols.variance <= size * symbols.sigma2 / 2, given=[3 * size <= 1])
    assert (long.statement, long.given) == (short.statement, short.given)
    assert search(long).status == "refuted"


@pytest.mark.parametrize(
    ("statement", "given", "words"),
    [
        (model.excess() <= model.c(1, 1), (), "statement: cannot evaluate c"),
        (model.excess() <= model.decay(2, 1, 1), (), "cannot evaluate decay"),
        (model.excess() <= model.rate(0), (), "cannot evaluate rate"),
        (model.excess() <= 1, model.LAST, "given: cannot evaluate ForAll"),
    ],
)
def test_what_an_experiment_does_not_give_is_refused(statement, given, words):
    with pytest.raises(InputError, match=words):
        Conjecture("bad", statement, given)
