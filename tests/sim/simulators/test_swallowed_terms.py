"""A term that comes out as exactly zero gets a note, unless it is zero."""

import pytest

import sgdlaws


def simulated(**training):
    problem = {"a": 2, "b": 1.5, "features": 4, "noise": 1}
    return sgdlaws.simulate(sgdlaws.Experiment(problem=problem, training=training), runs=20)


@pytest.mark.parametrize("lr", [1e-13, 1e-20])
def test_roundoff_that_swallows_the_rounding_is_noted(lr):
    result = simulated(steps=10, lr=lr, forward_bits=32)
    assert result.rounding.mean == 0
    assert any("roundoff" in note and "rounding" in note for note in result.notes)


def test_forward_rounding_has_no_effect_on_one_step():
    result = simulated(steps=1, lr=0.1, forward_bits=3)
    assert result.rounding.mean == 0
    assert not any("roundoff" in note for note in result.notes)
