"""`expect`: the mean of a polynomial in the draws, computed by the kernel's own rules."""

from collections import Counter
from collections.abc import Iterable

import sympy as sp

from sgdlaws.derivations import kernel
from sgdlaws.derivations.kernel import KernelError, Mean, Theorem, time_limit
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.matrices.entries import ONE, Entries, new_index
from sgdlaws.derivations.matrices.symbols import is_matrix
from sgdlaws.derivations.model.expectation import OVER_DATA, OVER_ROUNDING
from sgdlaws.derivations.symbolic.batches import BatchMean
from sgdlaws.derivations.symbolic.computing import Computation, as_expression
from sgdlaws.derivations.symbolic.draws import DRAWS, draws_in
from sgdlaws.derivations.symbolic.rounding import Rounded, RoundingMoment, joint_laws
from sgdlaws.derivations.tactics import Conversion
from sgdlaws.derivations.tactics.writing import ranged
from sgdlaws.turns import TURN


class _RandomEntries(Entries):
    """Reads each of the `random` symbols as its draw, and all other symbols as fixed."""

    def __init__(self, expression: Term, random: list[Term]) -> None:
        batches = [x for x in sp.preorder_traversal(expression) if isinstance(x, BatchMean)]
        super().__init__(expression, *(sp.Identity(batch.args[1]) for batch in batches))
        if len({batch.args[1] for batch in batches}) > 1:
            raise KernelError("the batch means in one expression share a batch, so they need one size")
        self.random, self._sample = random, ONE
        self.symmetric = {matrix for x in random for matrix in DRAWS[x].symmetric}

    def _batch_mean(self, batch: Term, *indices: Term) -> Term:
        def sample(i: Term) -> Term:
            self._sample = i
            value = self.entry(batch.args[0], *indices) if indices else self.number(batch.args[0])
            self._sample = ONE
            return value

        return self.over(batch.args[1], sample) * self.number(1 / batch.args[1])

    def number(self, value: Term) -> Term:
        value = sp.S(value)
        is_polynomial = value.is_Pow and value.exp.is_Integer and value.exp >= 0
        if (value.is_Function or value.is_Pow or isinstance(value, sp.Min | sp.Max)) and not is_polynomial:
            self._require_fixed(value)
        return super().number(value)

    def _require_fixed(self, part: Term) -> None:
        if isinstance(part, sp.Basic) and (inside := [x for x in draws_in(part) if x in self.random]):
            raise KernelError(
                f"expect takes polynomials in what is random, and {part} is none in {inside[0]}"
            )

    def leaf(self, source: Term, *indices: Term) -> Term:
        if isinstance(source, BatchMean):
            return self._batch_mean(source, *indices)
        if source in self.random:
            return DRAWS[source].entry(self._sample, indices[0] if indices else ONE)
        self._require_fixed(source)
        return super().leaf(source, *indices)


def _one_sample_at_a_time(mean: Term) -> Theorem | None:
    parts = tm.factors(mean.args[0])
    if "iid" not in map(tm.kind, parts) or None in map(tm.kind, parts):
        return None
    is_moment = len(set(map(type, parts))) == 1 and all(part.args[:2] == (0, 1) for part in parts)
    return None if is_moment else kernel.expect(mean)


def _random_in(expression: Term, given: list[Term]) -> list[Term]:
    """The draws that the mean is over, with those that they are made from and their rounding variances."""
    found = draws_in(expression)
    found += [x.variance for x in found if isinstance(x, Rounded)]
    found = list(dict.fromkeys([*found, *(DRAWS[x].parent for x in found if DRAWS[x].parent is not None)]))
    names = [x.name for x in (*found, *(expression.atoms(sp.MatrixSymbol, sp.Symbol) - {*found}))]
    for x in found:
        if names.count(x.name) > 1 + is_matrix(x):  # a vector holds a symbol of its own name
            raise KernelError(
                f"two different symbols are named {x.name}. If a cell made it again, rerun the rest"
            )
    return [x for x in found if x not in given and DRAWS[x].parent not in given]


def _conditioned(expression: Term, given: list[Term]) -> Term:
    """With each rounded copy of a given vector written as that vector plus its error."""
    present = draws_in(expression)
    for x in given:
        if x not in DRAWS or DRAWS[x].parent is not None:
            raise KernelError(f"given= takes what gaussian, noise or past made, not {x}")
        if not DRAWS[x].is_past and any(isinstance(y, BatchMean) for y in sp.preorder_traversal(expression)):
            raise KernelError(f"each sample of a batch has its own {x}, so only the past can be given")
        if DRAWS[x].is_past and (others := [y for y in present if DRAWS[y].is_past and y not in given]):
            raise KernelError(f"{others[0]} may depend on {x}, so give both or neither")
    copies = [x for x in present if isinstance(x, Rounded) and DRAWS[x].parent in given]
    return expression.xreplace({x: DRAWS[x].parent + x.error_given_parent() for x in copies})


def _refuse_varying_laws(expression: Term) -> None:
    """A draw is one quantity, so its law cannot change from one term of a sum to the next."""
    for whole in expression.atoms(sp.Sum, sp.Product):
        for draw in draws_in(whole):
            list(DRAWS[draw].laws(entries := Entries()))
            if indices := {*whole.variables} & {*entries.sources.values()}:
                raise KernelError(f"the law of {draw} depends on {indices.pop()}, which a sum runs over")


def _described(mean: Term, random: list[Term]) -> str:
    """A mean that no law gave a value, in the reader's names."""
    row, names = new_index(), []
    for part in tm.factors(mean.args[0]):
        for x in random:
            own = sp.Add.make_args(DRAWS[x].entry(ONE, row))
            own = [y for y in own if tm.kind(y) == "noise"] or own
            marks = slice(0, 1) if tm.kind(part) == "variance" else slice(3, 4)
            if type(own[0]) is type(part) and own[0].args[marks] == part.args[marks]:
                name = f"({x} - {DRAWS[x].parent})" if tm.kind(part) == "noise" else str(x)
                names.append(name + "[·]" * is_matrix(x))
    return "E[" + " ".join(x if n == 1 else f"{x}^{n}" for x, n in Counter(names).items()) + "]"


@TURN
def expect(expression: Term, given: Iterable[Term] = (), *, seconds: float = 120) -> Term:
    """The mean of a number or a matrix, as a plain sympy expression that the kernel has confirmed.

    What was not declared random is held fixed, and so is what is `given`.
    """
    expression, given = as_expression(expression), [given] if isinstance(given, sp.Basic) else list(given)
    if any(isinstance(x, sp.MatrixBase) and draws_in(x) for x in sp.preorder_traversal(expression)):
        if is_matrix(expression):
            return expression.as_explicit().applyfunc(lambda entry: expect(entry, given, seconds=seconds))
        expression = expression.replace(sp.Trace, lambda matrix: matrix.as_explicit().trace())
    _refuse_varying_laws(expression := _conditioned(expression, given))
    random = _random_in(expression, given)
    entries = _RandomEntries(expression, random)

    def over_rounding(mean: Term) -> Theorem | None:
        try:
            return OVER_ROUNDING.convert(mean)
        except KernelError:  # a higher moment of the error, which is named below if it does not cancel
            return None

    with time_limit(seconds):
        work = Computation(entries, expression)
        laws = [*(x for draw in random for x in DRAWS[draw].laws(entries)), *joint_laws(entries, random)]
        values = [x for x in laws if isinstance(_body(x), sp.Eq)]
        moments = [x for x in values if isinstance(_body(x).lhs, Mean)]
        axioms = [Conversion(Mean, _one_sample_at_a_time), Conversion(Mean, over_rounding), OVER_DATA]
        result = work.simplified(Mean(work.term), laws, [*moments, *axioms], values)
        if unknown := sorted({_described(mean, random) for mean in result.atoms(Mean)}):
            raise KernelError(f"this mean needs {' and '.join(unknown)}, which no declaration gives")
        unnamed = (x for x in result.atoms(sp.Function) if x.func not in entries.sources)
        if "covariance" in map(tm.kind, unnamed):
            raise KernelError("an entry may lie outside its vector: sympy counts entries from 0")
        mean = work.in_matrices(result)
    for moment in mean.atoms(RoundingMoment):
        if any(x.name == moment.name and x != moment for x in mean.atoms(sp.MatrixSymbol)):
            raise KernelError(
                f"{moment} is the name of a moment of the rounding, so rename your own {moment}"
            )
    return mean


def _body(law: Term) -> Term:
    return _body(found[1]) if (found := ranged(law)) else law
