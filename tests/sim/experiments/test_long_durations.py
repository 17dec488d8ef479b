"""A count of steps keeps every digit, though float64 holds only sixteen."""

import pytest

import sgdlaws

T = 10**18


def run(steps, **training):
    problem = {"a": 2, "b": 1.5, "features": 2, "noise": 1}
    return sgdlaws.Experiment(problem=problem, training={"steps": steps, "lr": 0.1} | training)


def test_a_late_change_of_precision_is_made():
    short, long = (
        sgdlaws.risk(run(n, forward_bits={"schedule": "piecewise", "values": [4, 8], "at": [n - 50]}))
        for n in (10**4, T)
    )
    assert long.forward == pytest.approx(short.forward, rel=1e-6)


@pytest.mark.parametrize(
    ("lr", "lengths"),
    [
        ({"schedule": "constant", "warmup": T - 50}, [T - 50, 50]),
        ({"schedule": "step", "every": T - 50}, [T - 50, 50]),
        ({"schedule": "wsd", "decay": str(T - 50)}, [50, T - 50]),
        ({"schedule": "step", "every": 7e17}, [7 * 10**17, 3 * 10**17]),
    ],
)
def test_a_duration_is_kept_in_a_file_too(lr, lengths, tmp_path):
    sgdlaws.save(run(T, lr=lr | {"peak": 0.1}), tmp_path / "run.toml")
    assert [span.length for span in sgdlaws.load(tmp_path / "run.toml").training.rate_spans()] == lengths
