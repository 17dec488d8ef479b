"""The parts of the fast engine, each against a plain way to do the same."""

import math
import subprocess
import sys
import tracemalloc
from functools import reduce
from operator import add

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from sgdlaws import Experiment, InputError, PowerLaw, Training, simulate
from sgdlaws.sim.compiled.gaussians import fill_gaussians
from sgdlaws.sim.compiled.streams import LANES, fill_words, key_of, new_stream, open_stream
from sgdlaws.sim.simulators import PreciseSimulator, timetable
from sgdlaws.sim.simulators.coupling import squared_errors
from sgdlaws.sim.simulators.fast import Batches, FastSimulator
from sgdlaws.sim.simulators.tally import Tally

BASE = Experiment(
    problem=PowerLaw(a=1.5, b=1.5, features=8, noise=0.3),
    training=Training(steps=40, batch=3, lr=0.1, forward_bits=2, backward_bits=3, output="uniform"),
)
LAYERS = [
    *({"features": M} for M in (1, 2, 4, 32, 128)),
    {"layer": "aligned", "features": 7},
    {"layer": "gaussian", "features": 11, "dimension": 30},
]


def words(count):
    open_stream(key_of(0), 0, 0, stream := new_stream())
    start = stream.copy()
    fill_words(stream, drawn := np.empty(count, np.uint64))
    return start, drawn


def test_each_lane_is_numpys_sfc64():
    start, drawn = words(100 * LANES + 5)
    for lane in range(LANES):
        generator, state = np.random.SFC64(), np.append(start[lane : 3 * LANES : LANES], start[-1])
        generator.state = generator.state | {"state": {"state": state}}
        assert np.array_equal(drawn[lane::LANES], generator.random_raw(len(drawn[lane::LANES])))


def test_the_series_give_box_muller_to_roundoff():
    drawn = words(200_000)[1]
    drawn[:2] = drawn[-2:] = 0, 2**64 - 1
    fill_gaussians(drawn, normals := np.empty(len(drawn)))
    u, turn = ((drawn >> np.uint64(12)) * 2.0**-52).reshape(2, -1)
    radius, angle = np.sqrt(-2 * np.log(1 - 2.0**-53 - u)), (turn - 0.5 + 2.0**-53) * np.pi / 2
    expected = radius * np.abs([np.sin(angle), np.cos(angle)])
    np.testing.assert_allclose(np.sort(np.abs(normals.reshape(2, -1)), axis=0), expected, rtol=2e-15)


def test_the_gaussians_have_their_law_and_their_tails():
    fill_gaussians(words(2 * 10**6)[1], normals := np.empty(2 * 10**6))
    first, second = normals.reshape(2, -1)
    for sample in (first, second, (first + second) / math.sqrt(2)):
        assert stats.kstest(sample, "norm").pvalue > 1e-4
    assert stats.binomtest(int(np.sum(np.abs(normals) > 4)), len(normals), 2 * stats.norm.sf(4)).pvalue > 1e-4


@pytest.mark.parametrize("layer", LAYERS, ids=str)
def test_the_draws_have_the_problems_covariance_and_are_otherwise_independent(layer):
    simulator = FastSimulator(BASE.with_(steps=1, batch=10_000, **layer))
    (batch,) = simulator.draw(0, range(2))
    whitened = np.linalg.inv(simulator.geometry.factor) @ batch.features.transpose(0, 2, 1)
    uniforms = np.concatenate([batch.forward_uniforms, batch.backward_uniforms], axis=2).transpose(0, 2, 1)
    residuals = batch.residuals[:, None] / math.sqrt(simulator.geometry.effective_noise)
    rows = np.concatenate([whitened, (uniforms - 0.5) * math.sqrt(12), residuals], axis=1).reshape(-1, 10_000)
    # In standard errors. Six of them allow for the 300,000 pairs of the largest case.
    gaps = (rows @ rows.T / 10_000 - np.eye(len(rows))) * 100 / np.sqrt(1 + np.eye(len(rows)))
    assert np.abs(gaps).max() < 6
    assert len(np.unique(batch.residuals)) == batch.residuals.size


@pytest.mark.parametrize("layer", LAYERS, ids=str)
def test_the_fused_loop_is_the_step_on_its_own_draws(layer):
    # 20,003 samples cross a call of the kernel, and many chunks, in the middle of a batch.
    bits = [2, None, 5, 3] * 20 + [1] * 3
    experiment = BASE.with_(steps=83, batch=241, forward_bits=bits, lr={"schedule": "linear", "peak": 0.05})
    simulator, runs = FastSimulator(experiment.with_(**layer), split=True), range(3, 5)
    outputs, geometry = simulator.run(simulator.draw(1, runs), len(runs)), simulator.geometry
    measured = simulator.measure(1, runs)
    for term, expected in squared_errors(outputs, geometry.optimum, geometry.factor).items():
        np.testing.assert_allclose(measured[term], expected, rtol=1e-12)
    assert simulator.measure(1, range(4, 5))["cross"][0] == measured["cross"][1]


def test_a_row_long_enough_for_simd_follows_mpmath():
    experiment = BASE.with_(features=32, steps=6)
    reference = PreciseSimulator(experiment, split=True)
    draws = list(reference.draw(0, 0))
    batches = (Batches(*(np.array([field], dtype=float) for field in step)) for step in draws)
    outputs = FastSimulator(experiment, split=True).run(batches, 1)
    for process, expected in reference.run(draws).outputs.items():
        np.testing.assert_allclose(outputs[process][0], np.array(expected, dtype=float), rtol=0, atol=1e-14)


def test_batches_of_the_wrong_shape_never_reach_the_kernel():
    with pytest.raises(InputError, match="batches: their fields must have the shapes"):
        FastSimulator(BASE).run(FastSimulator(BASE.with_(features=4)).draw(0, range(2)), 2)


@given(
    st.integers(10, 60),
    st.sampled_from([0, 3, 0.25]).flatmap(
        lambda warmup: st.sampled_from(
            [
                {"peak": 0.3, "warmup": warmup} | shape
                for shape in (
                    {"schedule": "constant"},
                    {"schedule": "linear", "final": 0.1},
                    {"schedule": "cosine"},
                    {"schedule": "power", "exponent": 2.5},
                    {"schedule": "wsd", "decay": 0.35},
                    {"schedule": "wsd", "decay": 0},
                    {"schedule": "step", "every": 0.15, "factor": 0.7},
                )
            ]
        )
    )
    | st.sampled_from([0.2, {"schedule": "piecewise", "values": [0.3, 0.2, 0.1], "at": [1, 0.45]}]),
    st.sampled_from([{}, {"output": "uniform"}, {"output": "tail", "tail_from": 4}])
    | st.sampled_from([0, 0.9]).map(lambda decay: {"output": "ema", "decay": decay}),
    st.integers(1, 25),
)
def test_windows_of_the_schedules_join_into_the_whole(steps, lr, output, width):
    forward = {"schedule": "piecewise", "values": [None, 3, 8], "at": [0, 0.5]}
    backward = [1 + t % 5 for t in range(steps)]
    training = Training(steps=steps, lr=lr, forward_bits=forward, backward_bits=backward, **output)

    def joined(lay_out):
        return np.hstack([lay_out(training, range(steps)[t : t + width]) for t in range(0, steps, width)])

    np.testing.assert_allclose(joined(timetable.rates), training.rates(), rtol=1e-13)
    np.testing.assert_allclose(joined(timetable.weights), training.weights()[1:], rtol=1e-14)
    spacings = [[timetable.spacing(bits) for bits in step] for step in training.precisions()]
    assert joined(timetable.spacings).T.tolist() == spacings


@given(
    st.lists(st.lists(st.integers(0, 1000), min_size=1, max_size=5), min_size=2, max_size=6),
    st.sampled_from([1e-250, 1, 1e250]),
)
def test_tallies_add_up_to_the_mean_and_variance_of_all(parts, unit):
    total, samples = reduce(add, (Tally.of(np.array(part) * unit) for part in parts)), np.concatenate(parts)
    scale = total.largest / unit
    assert (total.count, scale) == pytest.approx((len(samples), samples.max()))
    assert total.mean * scale == pytest.approx(samples.mean(), rel=1e-13)
    assert total.scatter * scale**2 / total.count == pytest.approx(samples.var(), rel=1e-9, abs=1e-20)


def test_memory_grows_with_neither_steps_nor_runs():
    def peak(runs, **changes):
        experiment = BASE.with_(features=2, batch=1, lr={"schedule": "cosine", "peak": 0.1}, **changes)
        tracemalloc.start()
        try:
            simulate(experiment, runs=runs)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    simulate(BASE, runs=2)  # compiles
    assert peak(2, steps=10**6) < 1.2 * peak(2, steps=50_000)
    assert peak(500_000, steps=2) < 1.2 * peak(25_000, steps=2)


def fresh_python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout


def test_numba_is_loaded_only_to_run_a_kernel():
    loaded = "print({'numba', 'sympy'} & set(sys.modules))"
    code = f"""
import contextlib, io, sys, sgdlaws, sgdlaws.cli
with contextlib.suppress(SystemExit), contextlib.redirect_stdout(io.StringIO()):
    sgdlaws.cli.main(["--help"])
sgdlaws.simulate, sgdlaws.sweep
{loaded}
sgdlaws.round_to
{loaded}
"""
    assert fresh_python(code).splitlines() == ["set()", "{'numba'}"]


def test_a_second_process_compiles_nothing():
    code = """
import sgdlaws
from numba.core.event import install_recorder
problem = dict(a=2, b=2, features=4, noise=1)
with install_recorder("numba:compile") as compilations:
    sgdlaws.simulate(sgdlaws.Experiment(problem=problem, training=dict(steps=3, lr=0.1)))
    sgdlaws.round_to([0.1], 4)
print(len(compilations.buffer))
"""
    fresh_python(code)
    assert fresh_python(code).strip() == "0"
