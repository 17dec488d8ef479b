"""The only way into the kernel: `formal` admits a sympy object or says why it will not."""

from functools import reduce

import sympy as sp
from sympy.core.function import AppliedUndef, UndefinedFunction
from sympy.logic.boolalg import Boolean, BooleanAtom

from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import KernelError, Term

_SORTS = [sp.Symbol("x", real=True).assumptions0, sp.Symbol("n", integer=True).assumptions0]
_FUNCTION_SORTS = [sp.Function("f", **sort) for sort in ({}, {"real": True}, {"integer": True})]
_RENAMED = {sp.exp: tm.Exp, sp.log: tm.Log, sp.floor: tm.Floor, sp.Abs: tm.Abs, sp.KroneckerDelta: tm.Delta}
_RENAMED[sp.gamma] = tm.GammaFunction
_CONNECTIVES = {sp.And: tm.Conj, sp.Or: tm.Disj, sp.Implies: tm.Imp} | {
    own: own for own in (tm.Conj, tm.Disj, tm.Imp)
}


def formal(value: object) -> Term:
    """A number-valued term, in the kernel's own nodes."""
    return tm.canonical(_number(_node(value)))


def formula(value: object) -> Term:
    """A formula, in the kernel's own nodes."""
    return tm.canonical(_formula(_node(value)))


def variable(symbol: Term) -> Term:
    """`symbol`, if it may be bound."""
    if type(symbol) not in (sp.Symbol, sp.Dummy):
        raise KernelError(f"{symbol} is not a variable, so it cannot be bound or generalised")
    return _number(symbol)


def _node(value: object) -> Term:
    tm.require_evaluation()
    if isinstance(value, (bool, BooleanAtom)):
        raise KernelError(
            f"got a bare {value}: sympy or Python decided the relation before the checker saw it. Write Eq "
            "and Ne for == and !=, give signs as hypotheses, and mind that sympy cancels x/x at once"
        )
    if not isinstance(value, (sp.Basic, int, float)):
        raise KernelError(f"expected a sympy expression, got {type(value).__name__}")
    return sp.S(value)


@tm.remembered
def _formula(term: Term) -> Term:
    head, args = type(_node(term)), term.args
    if head in (sp.Eq, sp.Ne, sp.Le, sp.Lt):
        return tm.relation(head, *map(_number, args))
    if head in (sp.Ge, sp.Gt):
        return tm.relation(sp.Le if head is sp.Ge else sp.Lt, _number(args[1]), _number(args[0]))
    if head is sp.Not:
        return tm.Imp(_formula(args[0]), tm.FALSE)
    if head in _CONNECTIVES and (len(args) == 2 or head is not tm.Imp):
        return _CONNECTIVES[head](*map(_formula, args))
    if head is tm.ForAll and len(args) == 2:
        return tm.ForAll(variable(args[0]), _formula(args[1]))
    raise KernelError(f"{term} is not a relation, nor made of relations by And, Or, Not, Implies or ForAll")


@tm.remembered
def _number(term: Term) -> Term:
    head, args = type(term), term.args
    if isinstance(term, sp.Rational):
        if tm.height(term) > tm.LARGEST_HEIGHT:
            raise KernelError(f"a number of more than {tm.LARGEST_HEIGHT} bits is too large for the kernel")
        return term
    if head in (sp.Symbol, sp.Dummy, tm.Parameter):
        if term.assumptions0 not in _SORTS:
            raise KernelError(f"declare {term} with real=True or integer=True alone; a sign is a hypothesis")
        return term
    if head is sp.Float:
        raise KernelError(f"{term} is a float, which is already rounded: write it as a Rational")
    if head is sp.Sum and all(len(limits) == 3 for limits in term.limits):
        return _number(tm.total(reversed(term.limits), term.function))
    if head is tm.Total and len(args) == 4:
        index, first, last = variable(args[1]), _number(args[2]), _number(args[3])
        if not all(tm.is_integer(x) and not tm.is_random(x) for x in (index, first, last)):
            raise KernelError(f"the index and the limits of the sum over {index} must be integers")
        return tm.Total(_number(args[0]), index, first, last)
    if head in (sp.Add, sp.Mul) or (head is tm.Mean and len(args) == 1):
        return head(*map(_number, args))
    if head is sp.Pow and args[1].is_Integer and abs(args[1]) <= tm.LARGEST_DEGREE:
        return (_number(args[0]) if args[1] >= 0 else _number(tm.Inv(args[0]))) ** abs(args[1])
    if head is sp.Pow or term is sp.E:
        return _number(tm.Power(*args) if args else tm.Exp(1))
    if head in (sp.Min, sp.Max):
        return _number(reduce(tm.Min if head is sp.Min else tm.Max, args))
    if head in _RENAMED and len(args) == (2 if head is sp.KroneckerDelta else 1):
        return _number(_RENAMED[head](*args))
    if head in tm.BUILT_IN or tm.role(head) or type(head) is UndefinedFunction:
        return _application(head, [_number(arg) for arg in args])
    what = "a formula" if isinstance(term, Boolean) else head.__name__
    raise KernelError(f"{what} is not a number that the checker knows: {term}")


def _is_plain(function: Term) -> bool:
    """Whether an undefined function carries nothing by which sympy could simplify it."""
    own = {name for name in vars(function) if not name.startswith("__")}
    sorts = (sort for sort in _FUNCTION_SORTS if sort._kwargs == function._kwargs)
    return function.__bases__ == (AppliedUndef,) and any(own <= vars(sort).keys() for sort in sorts)


def _application(head: Term, args: list[Term]) -> Term:
    if issubclass(head, AppliedUndef) and not _is_plain(head):
        raise KernelError(f"declare {head} with real=True or integer=True alone; a sign is a hypothesis")
    role = tm.role(head)
    for declared, arg in zip(role.variables if role else (), args, strict=False):
        if tm.is_integer(declared) and not tm.is_integer(arg):
            raise KernelError(f"{head} takes an integer where it was given {arg}")
    # Polynomials in the draws and their variances have every moment, so each Mean exists.
    tame = role is not None and role.kind == "variance" and tm.kind(args[-1]) == "gaussian"
    if any(map(tm.is_random, args[:-1] if tame else args)):
        raise KernelError(f"{head} of a random quantity may have no expectation")
    return head(*args)
