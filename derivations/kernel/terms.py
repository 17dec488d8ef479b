"""The language of the kernel: which sympy nodes are terms, and what their variables are.

Every operation here is total: `Inv(0)` is 0 and a `Total` that runs backwards is empty. So no rule
can make an undefined term, and sympy, which knows none of these nodes, can only apply the laws of a
commutative ring to them. `domain.py` keeps those two conventions out of any statement.
"""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache, cmp_to_key, lru_cache
from itertools import count
from typing import Any, Literal, NamedTuple

import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.core.parameters import global_parameters
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean

Term = Any  # a sympy node: a number-valued expression or a formula
Range = tuple[Term, Term, Term]  # index, first value, last value
remembered = lru_cache(maxsize=1 << 17)
LARGEST_DEGREE = 256  # a higher power is an opaque `Power`, and is never multiplied out
LARGEST_HEIGHT = 12_000  # bits in a numerator or a denominator; Python will print few more
ORDER = cmp_to_key(sp.Basic.compare)  # a sort key for terms that is the same in every run


class KernelError(ValueError):
    """A term is outside the language, or a rule does not apply."""

    def __str__(self) -> str:  # searches discard most refusals, so terms are printed only on demand
        return " ".join(map(str, self.args))


def require_evaluation() -> None:
    """The kernel reads sympy's sums and products as flattened and collected."""
    if not global_parameters.evaluate:
        raise KernelError("the kernel cannot work inside `with sympy.evaluate(False)`")


class Parameter(sp.Symbol):
    """A symbol that is never bound or generalised, so that definitions may mention it."""


class Total(sp.Expr):
    """`Total(body, index, first, last)`: a finite sum."""

    is_commutative, is_number = True, False


class Mean(sp.Expr):
    """`Mean(body)`: the expectation over every draw."""

    is_commutative, is_number = True, False


class ForAll(Boolean):
    """`ForAll(variable, body)`, over the integers or the reals as the variable is declared."""


class Imp(Boolean):
    """`Imp(premise, conclusion)`."""


class Conj(Boolean):
    """All of the arguments; true if there is none."""


class Disj(Boolean):
    """Any of the arguments; false if there is none."""


class Operation(sp.Function):
    """A function that sympy must leave alone."""

    is_commutative, is_number = True, False

    def _eval_evalf(self, prec: int) -> None:
        return None

    def _sympystr(self, printer: Any) -> str:  # or one named Lambda would be printed as sympy's own
        return f"{type(self).__name__}({printer.stringify(self.args, ', ')})"


class Symmetric(Operation):
    """A function of two arguments whose order does not matter."""

    @classmethod
    def eval(cls, a: Term, b: Term) -> Term:
        return cls(b, a) if a.compare(b) > 0 else None


def operation(name: str, arity: int, base: type = Operation) -> Term:
    """A new function, unequal to every other whatever its name."""
    return type(name, (base,), {"nargs": arity})


Inv, Exp, Log, Floor, Abs = (operation(name, 1) for name in ("Inv", "Exp", "Log", "Floor", "Abs"))
Delta, Min, Max = (operation(name, 2, Symmetric) for name in ("Delta", "Min", "Max"))
Power = operation("Power", 2)
GammaFunction = operation("GammaFunction", 1)  # Euler's. No axiom speaks of it, so it can only be evaluated.
BUILT_IN = (Inv, Exp, Log, Floor, Abs, Delta, Min, Max, Power, GammaFunction)
FALSE = Disj()


class Role(NamedTuple):
    """What a function made by the kernel means. Time is the first argument of whatever is random."""

    kind: Literal[
        "fixed", "random", "adapted", "gaussian", "covariance", "noise", "variance", "iid", "series"
    ]
    variables: tuple[Term, ...]
    body: Term = None  # the value; for a recursion, the value one step later
    start: Term = None  # where a recursion starts,
    base: Term = None  # and its value there; or the summand of a series
    covariance: Term = None  # of a Gaussian family; None for independent standard normals
    parent: Term = None  # the Gaussian family that a noise is attached to,
    variance: Term = None  # the function that gives its variance,
    law: tuple[Term, ...] = ()  # its (chance of up, down, up), in that function's variables,
    axioms: frozenset[str] = frozenset()  # and the axioms that showed this law to be fair


_ROLES: dict[Term, Role] = {}
_RESERVED: dict[tuple[str, int, bool], Term] = {}


def role(function: Term) -> Role | None:
    """The meaning of a function that the kernel made."""
    return _ROLES.get(function)


def kind(term: Term) -> str | None:
    """The kind of the function that `term` applies, if the kernel made it."""
    return found.kind if (found := role(type(term))) else None


def relation(name: Term, left: Term, right: Term) -> Term:
    """A relation that sympy does not try to decide."""
    return name(left, right, evaluate=False)


def within(index: Term, first: Term, last: Term) -> Term:
    return Conj(relation(sp.Le, first, index), relation(sp.Le, index, last))


def for_each(ranges: Iterable[Range], formula: Term) -> Term:
    for index, first, last in reversed(list(ranges)):
        formula = ForAll(index, Imp(within(index, first, last), formula))
    return formula


def total(ranges: Iterable[Range], body: Term) -> Term:
    for limits in reversed(list(ranges)):
        body = Total(*map(sp.S, (body, *limits)))
    return body


def rebuild(term: Term, args: Iterable[Term]) -> Term:
    return relation(type(term), *args) if isinstance(term, Relational) else term.func(*args)


def binder(term: Term) -> tuple[Term, Term] | None:
    """The variable that `term` binds, and its scope."""
    if isinstance(term, Total):
        return term.args[1], term.args[0]
    return term.args if isinstance(term, ForAll) else None


def rebind(term: Term, variable: Term, body: Term, limits: Iterable[Term]) -> Term:
    return Total(body, variable, *limits) if isinstance(term, Total) else ForAll(variable, body)


@remembered
def free(term: Term) -> frozenset[Term]:
    """The symbols that occur free in `term`."""
    if term.is_Symbol:
        return frozenset({term})
    if bound := binder(term):
        return (free(bound[1]) - {bound[0]}).union(*map(free, term.args[2:]))
    return frozenset().union(*map(free, term.args))


@cache
def reserved(family: str, number: int, integer: bool) -> Term:
    symbol = sp.Dummy(f"{family}{number}", **{"integer" if integer else "real": True})
    return _RESERVED.setdefault((family, number, integer), symbol)  # two threads may both miss the cache


def is_bound_name(symbol: Term) -> bool:
    """Whether `canonical` may give this name to a bound variable."""
    return isinstance(symbol, sp.Dummy) and symbol.name[:1] == "b" and symbol.name[1:].isdigit()


def fresh(like: Term, taken: frozenset[Term]) -> Term:
    """A variable of the same sort as `like` that is not among `taken`."""
    return next(x for n in count() if (x := reserved("f", n, is_integer(like))) not in taken)


def substitute(term: Term, values: Mapping[Term, Term]) -> Term:
    """Put all of `values` for free symbols at once, renaming any binder that would capture one."""
    present = free(term)
    values = {x: value for x, value in values.items() if x in present and x is not value}
    if not values or term.is_Symbol:
        return values.get(term, term)
    if not (bound := binder(term)):
        return rebuild(term, [substitute(arg, values) for arg in term.args])
    old, body = bound
    incoming = frozenset().union(*map(free, values.values()))
    new = fresh(old, incoming | free(body)) if old in incoming else old
    limits = [substitute(limit, values) for limit in term.args[2:]]
    return rebind(term, new, substitute(body, {**values, old: new}), limits)


@remembered
def depth(term: Term) -> int:
    """How deeply binders nest in `term`."""
    return max(map(depth, term.args), default=0) + (binder(term) is not None)


@remembered
def canonical(term: Term) -> Term:
    """Name each bound variable by its depth, so that `==` ignores how the names were chosen."""
    if not depth(term):
        return term
    if not (bound := binder(term)):
        return rebuild(term, map(canonical, term.args))
    old, body = bound
    new = reserved("b", depth(term), is_integer(old))
    if new in free(term):
        raise KernelError("a bound variable has escaped from its binder")
    return rebind(term, new, canonical(substitute(body, {old: new})), map(canonical, term.args[2:]))


@remembered
def is_integer(term: Term) -> bool:
    if term.is_Add or term.is_Mul or term.is_Pow or isinstance(term, (Abs, Min, Max)):
        return all(map(is_integer, term.args))
    if isinstance(term, AppliedUndef):
        return bool(type(term)._kwargs.get("integer"))
    return isinstance(term, (sp.Integer, Floor, Delta)) or (term.is_Symbol and bool(term.is_integer))


def random_atoms(term: Term) -> Iterator[Term]:
    """The draws and processes in `term` that no expectation encloses."""
    if kind(term) in ("random", "adapted", "gaussian", "noise", "iid"):
        yield term
    elif not isinstance(term, Mean):
        for arg in filter(is_random, term.args):
            yield from random_atoms(arg)


@remembered
def is_random(term: Term) -> bool:
    return any(True for _ in random_atoms(term))


def height(number: Term) -> int:
    return int(max(abs(number.p), number.q).bit_length())


def factors(product: Term) -> list[Term]:
    """The factors of a product, each as often as its power."""
    powers = [f.args if f.is_Pow else (f, 1) for f in sp.Mul.make_args(product)]
    return [base for base, exponent in powers for _ in range(exponent)]
