"""Rational bounds on numbers such as e and log 2, each proved from 1 + x ≤ exp x by repeated squaring."""

from collections.abc import Iterator
from functools import cache, partial

import sympy as sp

from sgdlaws.derivations import kernel
from sgdlaws.derivations.checker import library as lib
from sgdlaws.derivations.checker.library import Fact
from sgdlaws.derivations.checker.samples import Samples
from sgdlaws.derivations.kernel import Theorem, formula
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import Exp, Log, Power, Term
from sgdlaws.derivations.tactics import le
from sgdlaws.derivations.tactics.context import atoms

_HALVINGS = (8, 24)  # the relative error is about x²/2^halvings
_LARGEST = 40


def _enclosures(x: Term, halvings: int) -> list[tuple[Term, Term, Term]]:
    """(y, below, above) with below ≤ exp y ≤ above, as y doubles up to x."""
    y, grid = x / 2**halvings, 4 ** (halvings + 2 + int(max(0, -x)))
    found = [(y, 1 + y, 1 / (1 - y))]
    for _ in range(halvings):
        y, low, high = found[-1]
        found.append((2 * y, sp.floor(low**2 * grid) / grid, sp.ceiling(high**2 * grid) / grid))
    return found


@cache
def _enclosed(x: Term, halvings: int) -> Theorem:
    *steps, (_, low, high) = _enclosures(x, halvings)
    start = (lemma(steps[0][0]) for lemma in (lib.exp_above_line, lib.exp_below_hyperbola))
    facts = (*start, *(lib.exp_doubled(*step) for step in steps))
    return kernel.arith(le(low, Exp(x), high), *(fact.proof() for fact in facts))


def bounds(known: list[Term]) -> Iterator[Fact]:
    """Facts that pin down each atom without variables: its tangents at a rational point close by."""
    exponents = []
    for atom in sorted({y for x in known for y in atoms(x) if not tm.free(y)}, key=tm.ORDER):
        if not all(type(x) in (Exp, Log, Power, tm.Inv) for x in atoms(atom)):
            continue
        if isinstance(atom, Power):
            yield from (lib.as_exponential(*atom.args), lib.exp_log(atom.args[0]))
            exponents += [atom.args[1] * Log(atom.args[0]), Log(atom.args[0])]
        elif isinstance(atom, Log):
            yield lib.exp_log(*atom.args)
            exponents.append(atom)
        elif isinstance(atom, Exp):
            exponents.append(atom.args[0])
    for halvings in _HALVINGS:
        for exponent in exponents:
            if abs(value := Samples({}, 1).values(exponent)[0]) < _LARGEST:
                near = exponent if exponent.is_Rational else sp.Rational(round(value * 4096), 4096)
                _, low, high = _enclosures(near, halvings)[-1]
                yield Fact(formula(le(low, Exp(near), high)), partial(_enclosed, near, halvings))
                yield from (lib.exp_tangent(near, exponent), lib.exp_tangent(exponent, near))
