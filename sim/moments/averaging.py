"""The risk of the output at every horizon, in the same pass as the iterates' moments.

Every output is a running average u_t = keep·u_{t−1} + take·v_t. The gradient noise of a step is
uncorrelated with the past, so Cov(u_t, v_{t+1}) = (I − η_t K) Cov(u_t, v_t), and in the eigenbasis only
diagonals are needed.
"""

from sgdlaws.sim.experiments.training import Training
from sgdlaws.sim.moments.forms import Form
from sgdlaws.sim.moments.recursion import BIAS, State
from sgdlaws.sim.numerics.arithmetic import Arithmetic, Array, Real


class RunningOutput:
    """The moments of u_t. Show it the states of v_0, v_1, ... in turn."""

    def __init__(self, form: Form, training: Training, rates: Array, numbers: Arithmetic) -> None:
        self._form, self._training, self._rates, self._numbers = form, training, rates, numbers
        # A run of T steps ends on v_T, but its plain means stop at v_{T−1}.
        self.lag = 1 if training.output in ("uniform", "tail") else 0

    def include(self, t: int, state: State) -> None:
        variances = self._form.diagonal(state.parts)
        keep, take = self._shares(t)
        if keep == 0:
            self._error, self._variances, self._with_iterate = state.error, variances, variances
            return
        past = self._with_iterate * ((1 - self._form.eigenvalues * self._rates[t - 1]) * keep)
        self._error = self._error * keep + state.error * take
        self._with_iterate = past + variances * take
        self._variances = self._variances * (keep * keep) + (past + self._with_iterate) * take

    def terms(self) -> Array:
        """E‖u − v*‖²_K, split as in PARTS."""
        terms: Array = self._variances @ self._form.eigenvalues
        terms[BIAS] += self._error**2 @ self._form.eigenvalues
        return terms

    def _shares(self, t: int) -> tuple[Real, Real]:
        number, training = self._numbers.number, self._training
        earlier = t - (training.tail_from or 0)
        if training.output == "last" or earlier <= 0:
            return 0, 1
        if training.output == "ema":
            return number(training.decay), 1 - number(training.decay)
        return number(earlier) / (earlier + 1), number(1) / (earlier + 1)
