"""`algebra` and `arith`: the two procedures that settle what needs no idea."""

import operator
import time
from functools import reduce
from typing import Any, Literal, get_args

import sympy as sp
import z3

from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.clock import check_time
from sgdlaws.derivations.kernel.normal import Needs, normal
from sgdlaws.derivations.kernel.terms import KernelError, Term
from sgdlaws.derivations.kernel.theorem import Theorem, _derive, conclusion_of
from sgdlaws.derivations.kernel.whitelist import formal, formula
from sgdlaws.turns import TURN, interruptibly

Theory = Literal["linear", "real", "integer"]
LARGEST_PRODUCT = 32  # factors; a longer one is opaque, since z3 would overrun its time limit on it
COMPARISONS = {sp.Eq: operator.eq, sp.Ne: operator.ne, sp.Le: operator.le, sp.Lt: operator.lt}
CONNECTIVES = {tm.Conj: z3.And, tm.Disj: z3.Or, tm.Imp: z3.Implies}
_BRIEF = 0.1  # seconds; a longer query starts again where Ctrl-C can stop it, which costs a thread


def new_context() -> Any:
    """A context of z3, whose terms the garbage collector may free from any thread."""
    context = z3.Context()
    z3.Z3_enable_concurrent_dec_ref(context.ref())
    return context


CONTEXT = new_context()  # not z3's default, which the rest of the program may be using


def decide(solver: Any, seconds: float) -> Any:
    """z3's answer. Left to itself, it would take Ctrl-C for its own and just say "unknown"."""
    seconds, question, started = min(seconds, check_time(), 1e6), solver.assertions(), time.monotonic()
    solver.set(timeout=int(1000 * _BRIEF), ctrl_c=False)  # never less: z3 forgets a stop that comes too soon
    answer, spent = solver.check(), time.monotonic() - started
    if answer != z3.unknown or not 0.8 * _BRIEF < spent < seconds - _BRIEF:
        return answer
    solver.reset()  # a search that was cut short does not go on as it would have
    solver.add(question)
    solver.set(timeout=int(1000 * (seconds - spent)))
    try:
        return interruptibly(solver.check, solver.ctx.interrupt)  # `solver.interrupt` acts only once
    finally:
        z3.SimpleSolver(solver.ctx).check()  # uses up a stop that came too late


def algebra(left: Term, right: Term = None) -> Theorem:
    """⊢ left = right, if their normal forms agree. With one argument, ⊢ left = its normal form."""
    left, needs = formal(left), set[Term]()
    if right is None:
        right = normal(left, needs)
    elif (gap := normal(left, needs) - normal(formal(right), needs)) != 0:
        raise KernelError(f"the two sides differ by {gap}")
    return _derive("algebra", tm.relation(sp.Eq, left, right), needs=needs)


def arith(goal: Term, *facts: Theorem, theory: Theory = "linear", seconds: float = 30) -> Theorem:
    """⊢ goal, if z3 finds the facts and its negation unsatisfiable. Any other answer is a refusal.

    Atoms and quantified formulas are opaque. So is each product of atoms in the "linear" theory;
    the "real" theory multiplies, and forgets which atoms are integers; the "integer" one keeps both.
    """
    if theory not in get_args(Theory):
        raise KernelError(f"the theory must be one of {get_args(Theory)}, not {theory!r}")
    goal, encoding = formula(goal), _Encoding(theory)
    with TURN:
        solver = z3.Tactic("qfnra-nlsat", CONTEXT).solver() if theory == "real" else z3.SimpleSolver(CONTEXT)
        solver.add(z3.Not(encoding.truth(goal)), *(encoding.truth(conclusion_of(fact)) for fact in facts))
        solver.add(*encoding.meanings)
        if decide(solver, seconds) != z3.unsat:
            raise KernelError("arithmetic does not establish", goal)
    return _derive("arith", goal, facts, needs=encoding.needs)


class _Encoding:
    """One z3 unknown for each distinct atom, keyed by the term and never by its name."""

    def __init__(self, theory: Theory) -> None:
        self.theory = theory
        self.unknowns: dict[Term, Any] = {}
        self.meanings: list[Any] = []
        self.needs: Needs = set()

    def truth(self, claim: Term) -> Any:
        if type(claim) in COMPARISONS:
            gap = normal(claim.args[0], self.needs) - normal(claim.args[1], self.needs)
            value = self.value(gap)
            if tm.is_integer(gap):  # z3 can search for ever for an integer strictly between 0 and 1
                self.meanings.append(z3.Or(value <= -1, value == 0, value >= 1))
            return COMPARISONS[type(claim)](value, 0)
        if type(claim) in CONNECTIVES:
            return CONNECTIVES[type(claim)](*map(self.truth, claim.args), CONTEXT)
        return self.unknowns.setdefault(tm.canonical(claim), z3.FreshBool(ctx=CONTEXT))

    def value(self, term: Term) -> Any:
        check_time()
        if term.is_Rational:
            return z3.RealVal(f"{formal(term).p}/{term.q}", CONTEXT)
        if term.is_Add:
            return z3.Sum([self.value(arg) for arg in term.args])
        if (split := term.as_coeff_Mul())[0] != 1:
            return self.value(split[0]) * self.value(split[1])
        if self.theory != "linear" and 1 < len(tm.factors(term)) <= LARGEST_PRODUCT:
            return reduce(operator.mul, map(self.value, tm.factors(term)))
        if term not in self.unknowns:
            whole = tm.is_integer(term) and self.theory != "real"
            self.unknowns[term] = z3.ToReal(z3.FreshInt(ctx=CONTEXT)) if whole else z3.FreshReal(ctx=CONTEXT)
            if type(term) in tm.BUILT_IN:
                self.meanings.append(
                    self.meaning(type(term), self.unknowns[term], *map(self.value, term.args))
                )
        return self.unknowns[term]

    def meaning(self, head: Term, result: Any, a: Any, b: Any = None) -> Any:
        if head is tm.Inv:
            signs = z3.And((a > 0) == (result > 0), (a < 0) == (result < 0))
            return signs if self.theory == "linear" else z3.If(a == 0, result == 0, a * result == 1)
        if head is tm.Floor:
            return z3.And(result <= a, a < result + 1)
        if head is tm.Abs:
            return result == z3.If(a < 0, -a, a)
        if head is tm.Delta:
            return z3.If(a == b, result == 1, result == 0)
        if head in (tm.Min, tm.Max):
            return result == z3.If(a < b if head is tm.Min else a > b, a, b)
        return z3.BoolVal(True, CONTEXT)
