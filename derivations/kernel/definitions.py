"""Definitions. Each makes a new function, so it can add nothing to what is provable about the old."""

from collections.abc import Sequence

import sympy as sp
from sympy.core.function import UndefinedFunction

from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import KernelError, Role, Term
from sgdlaws.derivations.kernel.theorem import Theorem, _derive
from sgdlaws.derivations.kernel.whitelist import formal, variable


def _declare(name: str, role: Role, base: Term = tm.Operation) -> Term:
    function = tm.operation(name, len(role.variables), base)
    tm._ROLES[function] = role
    return function


def _closed(variables: Sequence[Term], *bodies: Term) -> tuple[Term, ...]:
    variables = tuple(map(variable, variables))
    if len(set(variables)) < len(variables):
        raise KernelError("the arguments of a definition must be distinct variables")
    # The checks on a definition compare arguments by name, so no sum inside it may bind the same one.
    if any(map(tm.is_bound_name, variables)):
        raise KernelError("the name of a bound variable cannot be an argument of a definition")
    for symbol in frozenset().union(*map(tm.free, bodies)):
        if symbol not in variables and not isinstance(symbol, tm.Parameter):
            raise KernelError(f"the definition depends on {symbol}: make it an argument or a Parameter")
    return variables


def _known_at(time: Term, body: Term) -> bool:
    """Whether `body` depends only on draws made before `time`."""
    lags = [(tm.kind(atom), time - atom.args[0]) for atom in tm.random_atoms(body) if atom.args]
    return (
        tm.is_integer(time)
        and not any(tm.kind(atom) == "random" for atom in tm.random_atoms(body))
        and all(lag.is_Integer and lag >= (0 if kind == "adapted" else 1) for kind, lag in lags)
    )


def define(name: str, variables: Sequence[Term], body: Term) -> Term:
    """A new function f with f(variables) = body."""
    body = formal(body)
    role = Role("fixed", _closed(variables, body), body)
    if tm.is_random(body):
        adapted = bool(variables) and _known_at(role.variables[0], body)
        role = role._replace(kind="adapted" if adapted else "random")
    return _declare(name, role)


def recursion(call: Term, start: Term, base: Term, step: Term) -> Term:
    """A new function f with f(start, x) = base and f(t + 1, x) = step from there on.

    `call` is g(t, x) for an undefined function g, which lends f its name and stands for it in `step`.
    """
    stand_in, (start, base, step) = type(call), map(formal, (start, base, step))
    variables = _closed(call.args, start, base, step)
    if not isinstance(stand_in, UndefinedFunction) or not variables or tm.is_integer(call):
        raise KernelError(f"{call} must apply an undefined real function to the variables")
    time = variables[0]
    if not (tm.is_integer(time) and tm.is_integer(start)) or time in tm.free(start) | tm.free(base):
        raise KernelError(f"a recursion runs over an integer {time}, from a start that does not mention it")
    if start.has(stand_in) or base.has(stand_in):
        raise KernelError("the start of a recursion cannot refer to the recursion")
    kept = [place for place, x in enumerate(variables) if x == time or x in tm.free(start)]
    for inner in step.atoms(stand_in):
        if len(inner.args) != len(variables) or any(inner.args[n] != variables[n] for n in kept):
            raise KernelError(f"the step may use the value at {time} from the same start, not {inner}")
    role = Role("fixed", variables, None, start, base)
    if tm.is_random(base) or tm.is_random(step):
        adapted = _known_at(start, base) and _known_at(time + 1, step)
        role = role._replace(kind="adapted" if adapted else "random")
    function = _declare(stand_in.__name__, role)
    tm._ROLES[function] = role._replace(body=formal(step.replace(stand_in, function)))
    return function


def definition(function: Term) -> Theorem:
    """⊢ f(x) = body; for a recursion, start ≤ t ⊢ f(t + 1, x) = step."""
    if (role := tm.role(function)) is None or role.body is None:
        raise KernelError(f"{function} has no definition")
    if role.start is None:
        return _derive("definition", tm.relation(sp.Eq, function(*role.variables), role.body))
    time, *others = role.variables
    equation = tm.relation(sp.Eq, function(time + 1, *others), role.body)
    return _derive("definition", equation, needs=[tm.relation(sp.Le, role.start, time)])


def initial_value(function: Term) -> Theorem:
    """⊢ f(start, x) = base."""
    if (role := tm.role(function)) is None or role.start is None or role.body is None:
        raise KernelError(f"{function} is not a recursion")
    return _derive("definition", tm.relation(sp.Eq, function(role.start, *role.variables[1:]), role.base))
