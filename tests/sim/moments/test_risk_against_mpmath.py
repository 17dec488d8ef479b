"""The risk at sizes that no step-by-step recursion reaches, against mpmath.

Nothing here is shared with collocation but the rounding integrals and their mean x̄. Each term is the
difference that defines it, which the working precision can afford.
"""

from functools import cache

import mpmath
import numpy as np
import pytest
from mpmath import mpf

from sgdlaws import Experiment, PowerLaw, Training, risk
from sgdlaws.sim.moments import alpha, beta, cross_matrix
from sgdlaws.sim.moments.recursion import PARTS
from sgdlaws.sim.moments.scale.correlations import mean_product


def as_terms(excess):
    """From excess(noisy, forward, backward)."""
    bias, plain = excess(0, 0, 0), excess(1, 0, 0)
    forward, backward = excess(1, 1, 0) - plain, excess(1, 0, 1) - plain
    cross = excess(1, 1, 1) - plain - forward - backward
    return [float(term) for term in (bias, plain - bias, forward, backward, cross)]


def by_matrix_powers(experiment, digits=120):
    """A few features: the step is a matrix on (1, E e, E e², E eS, Σ μ E S²), where S sums the errors."""
    problem, training, spectrum = experiment.problem, experiment.training, experiment.problem.spectrum(digits)
    mu, target, M = spectrum.eigenvalues, spectrum.target, problem.features
    geometry, bits = problem.geometry(30), (training.forward_bits, training.backward_bits)
    shares, variances = geometry.eigenvectors**2, geometry.covariance.diagonal()
    (alpha_f, alpha_b), (beta_f, beta_b) = (
        [f(variances.astype(float), p) for p in bits] for f in (alpha, beta)
    )
    X = cross_matrix(geometry.covariance.astype(float), *bits).value
    e, c, s = (slice(1 + k * M, 1 + (k + 1) * M) for k in range(3))

    def step(rate, noisy, forward, backward, summing):
        gain, q = mpf(rate) ** 2 / training.batch, 1 - mu * rate
        by_loss = mu + backward * (alpha_b @ shares)
        of_V = forward * (np.outer(mu, alpha_f @ shares) + mu[:, None] ** 2 * (shares.T * beta_f @ shares))
        of_V = of_V + forward * backward * (shares.T @ X @ shares)
        of_C = np.outer(by_loss, mu) + (np.eye(M) + backward * (shares.T * beta_b @ shares)) * mu**2
        A = np.zeros((2 + 3 * M, 2 + 3 * M), dtype=object)
        A[0, 0] = A[-1, -1] = 1
        A[e, e] = A[s, s] = np.diag(q)
        A[c, 0] = (by_loss * (noisy * spectrum.effective_noise) + of_V @ target**2) * gain
        A[c, e], A[c, c] = of_V * target * (2 * gain), np.diag(q**2) + (of_C + of_V) * gain
        if summing:
            A[s, c], A[-1, c], A[-1, s] = np.diag(q), mu, 2 * mu
        return mpmath.matrix(A.tolist())

    def excess(*switches):
        state, half = mpmath.matrix([1, *-target, *target**2, *[0] * (M + 1)]), training.steps // 2
        for rate, summing in zip(training.lr.values, (training.output == "uniform", True), strict=True):
            state = step(rate, *switches, summing) ** half * state
        if training.output == "last":
            return mpmath.fdot(mu, list(state)[c])
        return state[len(state) - 1] / (training.steps - (training.tail_from or 0)) ** 2

    with mpmath.workdps(digits):
        return as_terms(excess)


@pytest.mark.parametrize(
    ("layer", "output"),
    [
        ("rotated", {"output": "uniform"}),
        ("aligned", {"output": "last"}),
        ("aligned", {"output": "tail", "tail_from": 5e39}),
    ],
)
def test_the_longest_run(layer, output):
    # The rates are so low that the modes are still learning at the end.
    lr = {"schedule": "piecewise", "values": [3e-38, 1e-39], "at": [0.5]}
    experiment = Experiment(
        problem=PowerLaw(a=3, b=1.5, features=2, layer=layer, noise=1),
        training=Training(steps=1e40, lr=lr, forward_bits=4, backward_bits=4, **output),
    )
    expected = by_matrix_powers(experiment)
    for method in ("collocation", "leap"):
        result = risk(experiment, method=method)
        assert [getattr(result, part) for part in PARTS] == pytest.approx(
            expected, rel=result.method.accuracy, abs=0
        )


def by_generating_function(experiment):
    """A rotated layer with a = b = 2, where the target is 1 and every sum over modes is a digamma function.

    Transformed in time, with w = z − 1, a mode's E e² is (1 + what it is fed) / D(μ), for a quadratic D.
    So each sum splits into simple fractions in μ = i^-2. Talbot's contour inverts the transform.
    """
    problem, training, psi = experiment.problem, experiment.training, mpmath.digamma
    M, T, rate = problem.features, training.steps, mpf(training.lr)
    gain, noise = rate**2 / training.batch, problem.noise + mpmath.zeta(2, M + 1)
    power_sums = [M, *(mpmath.zeta(k) - mpmath.zeta(k, M + 1) for k in (2, 4, 6))]
    bits, variance = (training.forward_bits, training.backward_bits), float(power_sums[1] / M)
    (alpha_f, alpha_b), (beta_f, beta_b) = ([mpf(f(variance, p)) for p in bits] for f in (alpha, beta))
    mean_X = mean_product(2, M, variance, *bits)[0]

    def simple(pole):
        """Σ μ^k / (μ − pole) for k = 0..4."""
        root = 1 / mpmath.sqrt(pole)
        sums = [
            -(M + root / 2 * (psi(M + 1 - root) - psi(1 - root) - psi(M + 1 + root) + psi(1 + root))) / pole
        ]
        for power_sum in power_sums:
            sums.append(power_sum + pole * sums[-1])
        return np.array(sums)

    @cache
    def fractions(s):
        """w, then Σ μ^k over each of D = w + 2ημ − (η² + gain) μ², w + ημ, and their product."""
        w, square = mpmath.expm1(s / T), rate**2 + gain
        far = (rate + mpmath.sqrt(rate**2 + square * w)) / square
        near, mean = -w / square / far, -w / rate
        F, N, E = simple(far), simple(near), simple(mean)
        product = ((F - E) / (far - mean) - (N - E) / (near - mean)) / (square * rate * (near - far))
        return w, (F - N) / (square * (near - far)), E / rate, product

    def excess(noisy, forward, backward):
        # What a mode is fed: rows for the powers of its μ, and columns for E‖v‖², the loss and Σ μ² E e².
        feeds = gain * mpmath.matrix(
            [
                [forward * backward * mean_X, backward * alpha_b, backward * beta_b / M],
                [forward * alpha_f, 1, 0],
                [forward * beta_f / M, 0, 0],
            ]
        )

        def transform(s):
            w, over_D, over_mean, over_both = fractions(s)
            reads = mpmath.matrix([over_D[k : k + 3].tolist() for k in range(3)])
            outside = mpmath.matrix([M / w - 2 * over_mean[0], noisy * noise / w, 0])
            fed = mpmath.inverse(mpmath.eye(3) - feeds * reads) * (mpmath.matrix([1, 0, 0]) + feeds * outside)
            if training.output == "last":
                return mpmath.fdot(fed, over_D[1:4]) * (1 + w) / T
            return mpmath.fdot(fed, over_both[1:4] * (w + 2) - over_both[2:5] * rate) * (1 + w) / (w * T**3)

        return mpmath.invertlaplace(transform, 1, method="talbot", degree=mpmath.mp.dps)

    return as_terms(excess)


@pytest.mark.parametrize(("features", "steps", "output"), [(2**30, 1e14, "last"), (2**60, 1e40, "uniform")])
def test_the_widest_layer(features, steps, output):
    experiment = Experiment(
        problem=PowerLaw(a=2, b=2, features=features, noise=1),
        training=Training(
            steps=steps, lr=0.1, forward_bits=4 if steps < 1e30 else 53, backward_bits=4, output=output
        ),
    )
    with mpmath.workdps(150):
        expected = by_generating_function(experiment)
    for method in ("collocation", "leap"):
        result = risk(experiment, method=method)
        assert [getattr(result, part) for part in PARTS] == pytest.approx(
            expected, rel=result.method.accuracy, abs=0
        )
