"""A term's value on simulated runs.

A value is a number, or an array of one of two lengths. A random quantity has an entry for each run. A `Mean`,
and whatever is computed from one, has one more: see `statistics.leave_one_out`.
"""

from collections.abc import Callable, Mapping
from typing import Any

from sgdlaws.derivations.evaluation import Evaluation, reachable
from sgdlaws.derivations.evaluation.floats import floats, is_array
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.evidence.errors import NotSimulableError
from sgdlaws.evidence.statistics import leave_one_out

Value = Any
Scope = Mapping[Term, Value]
Reading = Callable[..., Value]
"""A function's value at some arguments, or None to leave it to the function's definition."""


class Interpreter(Evaluation[Value]):
    """Evaluates in float64, or if `precise` in mpmath at its working precision."""

    undefined = NotSimulableError

    def __init__(self, symbols: Scope, readings: Mapping[Term, Reading], precise: bool) -> None:
        super().__init__(floats(precise, NotSimulableError), self._symbol)
        self._symbols, self._readings = symbols, readings

    def _symbol(self, symbol: Term) -> Value:
        if symbol not in self._symbols:
            raise NotSimulableError(f"nothing gives {symbol} a value")
        return self._symbols[symbol]

    def read(self, function: Term, arguments: tuple[Value, ...]) -> Value:
        return self._readings[function](*arguments) if function in self._readings else None

    def mean(self, body: Term, scope: Scope) -> Value:
        if not tm.is_random(body):
            return self.value(body, scope)
        if any(isinstance(part, tm.Mean) for part in reachable(body, frozenset(self._readings))):
            raise NotSimulableError("a mean inside a mean has no sample in a single run")
        samples = self.value(body, scope)
        return leave_one_out(samples) if is_array(samples) else samples
