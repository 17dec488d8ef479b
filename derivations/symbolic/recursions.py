"""Unrolling a linear recursion and summing a geometric series. sympy computes, and the kernel confirms."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain

import sympy as sp
from sympy.core.function import AppliedUndef

from sgdlaws.derivations import kernel
from sgdlaws.derivations.checker.alignment import Alignment, at
from sgdlaws.derivations.checker.automatic import Automatic
from sgdlaws.derivations.checker.soundness import duties, mismatch
from sgdlaws.derivations.checker.telescoping import exact_step, geometric_primitive, telescoped, vanishes
from sgdlaws.derivations.kernel import KernelError, Theorem, formula, time_limit
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.matrices.symbols import is_matrix
from sgdlaws.derivations.reading import read
from sgdlaws.derivations.reading.indices import arguments
from sgdlaws.derivations.tactics import Proof, eq, le, ne
from sgdlaws.turns import TURN

_SECONDS = 120


def _confirm(
    statement: Term,
    given: Sequence[Term],
    tactic: Callable[..., Theorem],
    *terms: Term,
    defined: bool = False,
) -> None:
    """Raise unless `tactic(context, statement, *terms)` proves it; if `defined`, wherever it is defined."""
    found = read(statement, given, [eq(x, 0) for x in terms])
    goal, parts = found.goal, [x.args[0] for x in found.others]
    assumed = [*found.given, *(duties(goal) if defined else ())]
    # The tactics give some letters a range of their own accord.
    symbols = sorted(tm.free(tm.Conj(goal, *assumed, *found.others)), key=tm.ORDER)
    hidden = {x: sp.Dummy(x.name, **x.assumptions0) for x in symbols if not isinstance(x, tm.Parameter)}
    goal, *assumed = (formula(tm.substitute(x, hidden)) for x in (goal, *assumed))
    with time_limit(_SECONDS):
        theorem = tactic(Automatic(*assumed), goal, *(tm.substitute(x, hidden) for x in parts))
    if problem := mismatch(theorem, goal, assumed):
        raise KernelError(problem)


def _new_indices(*expressions: Term) -> list[Term]:
    """Two letters that the expressions do not use."""
    taken = {x.name for each in expressions for x in each.atoms(sp.Symbol)}
    names = chain("surkl", (f"s_{number}" for number in range(len(taken) + 2)))
    return [sp.Symbol(name, integer=True) for name in names if name not in taken][:2]


def _parts(recursion: Term) -> tuple[Term, Term, Term, Term]:
    """The time t, the entry x[t], and a and b, of x[t + 1] = a·x[t] + b."""
    if not isinstance(recursion, sp.Eq) or not isinstance(recursion.lhs, (sp.Indexed, AppliedUndef)):
        raise ValueError(f"unroll takes Eq(x[t + 1], a*x[t] + b), not {recursion}")
    following, step = recursion.args
    places = following.indices if isinstance(following, sp.Indexed) else following.args
    times = [x - 1 for x in places if (x - 1).is_Symbol]
    if len(times) != 1:
        raise ValueError(f"exactly one index of {following} must be a symbol plus 1, such as t + 1")
    time, letter = times[0], sp.Dummy()
    if sum(x.has(time) for x in places) > 1:
        raise ValueError(f"{time} can stand in only one index of {following}")
    entry = following.xreplace({time + 1: time})
    sums = {x: sp.Dummy() for x in step.atoms(sp.Sum) if not entry.free_symbols.isdisjoint(x.variables)}
    step = step.xreplace({entry: letter, **sums})  # a sum that binds m does not speak of this x[t, m]
    step = step.replace(
        lambda x: isinstance(x, sp.Sum) and x.has(letter), lambda x: _linear_sum(x, letter, recursion)
    )
    if (line := _line(step, letter)) is None or step.has(following):
        raise ValueError(f"{recursion.rhs} is not of the form a*{entry} + b")
    back = {name: whole for whole, name in sums.items()}
    return time, entry, line[0].xreplace(back), line[1].xreplace(back)


def _line(term: Term, letter: Term) -> tuple[Term, Term] | None:
    """a and b, if `term` is a·letter + b. A constant derivative is not enough: a step function has one."""
    if not term.is_polynomial(letter) or (ratio := term.diff(letter)).has(letter):
        return None
    return ratio, term.xreplace({letter: 0})


def _linear_sum(whole: Term, letter: Term, recursion: Term) -> Term:
    if (line := _line(whole.function, letter)) is None:
        raise ValueError(f"{recursion} is not linear")
    ratio, rest = line
    return letter * sp.Sum(ratio, *whole.limits) + (sp.Sum(rest, *whole.limits) if rest != 0 else 0)


def _aligned(proof: Proof, goal: Term) -> Theorem:
    aligned, reasons = Alignment([goal], powers=True).formula(proof, goal)
    return proof.settle(kernel.arith(goal, vanishes(proof, aligned.lhs - aligned.rhs), *reasons))


def confirm_equal(left: Term, right: Term) -> None:
    """Raise `KernelError` unless the kernel finds the two equal, wherever both are defined."""
    _confirm(eq(left, right), [], _aligned, defined=True)


@TURN
def unroll(recursion: Term, start: Term = None) -> Term:
    """x[t] for t ≥ 0, from `Eq(x[t + 1], a*x[t] + b)` and x[0] = `start`, which by default stays x[0].

    x is an `IndexedBase` or a `Function`, and may have further indices. Other entries of x count as part of
    b. The kernel confirms that the result starts at `start` and obeys the recursion, wherever it is defined.
    """
    time, entry, ratio, source = _parts(recursion)
    start = entry.subs(time, 0) if start is None else sp.sympify(start, strict=True)
    if is_matrix(start):
        raise ValueError("unroll takes numbers: go to the eigenbasis, and take the diagonal")
    if time in start.free_symbols:
        raise ValueError(f"the start {start} cannot depend on {time}")
    (early, between), letter = _new_indices(recursion, start), sp.Dummy("ratio", real=True)
    varies = time in ratio.free_symbols
    base, power = ratio.args if ratio.is_Pow and ratio.exp == 2 else (ratio, 1)
    factor = ratio if varies else letter**power  # a letter, since sympy would regroup the powers of a product

    def carried(first: Term, last: Term) -> Term:
        if varies:
            return sp.Product(ratio.subs(time, between), (between, first, last - 1))
        return letter ** (power * (last - first))

    def solution(now: Term) -> Term:
        added = sp.Sum(carried(early + 1, now) * source.subs(time, early), (early, 0, now - 1))
        return carried(sp.S.Zero, now) * start + (added if source != 0 else 0)

    confirm_equal(solution(sp.S.Zero), start)
    now = sp.Dummy(time.name, integer=True, nonnegative=True)
    step = factor.subs(time, now) * solution(now) + source.subs(time, now)
    confirm_equal(solution(now + 1), step)
    return solution(time).xreplace({letter: base})


def _held(term: Term, index: Term) -> Term:
    """With each power whose exponent varies as the kernel's own node, which sympy leaves as it is."""
    if not term.has(index) or not (term.is_Add or term.is_Mul or term.is_Pow or isinstance(term, sp.exp)):
        return term
    if isinstance(term, sp.exp):
        return tm.Exp(term.exp)
    if term.is_Pow and term.exp.has(index):
        return tm.Power(*term.args)
    return term.func(*(_held(x, index) for x in term.args))


def _released(term: Term) -> Term:
    return term.replace(tm.Power, sp.Pow).replace(tm.Exp, sp.exp)


def _multiplied_out(term: Term, index: Term) -> dict[Term, Term]:
    """The coefficient of each product of factors that vary. What does not vary keeps its form."""
    if not term.has(index):
        return {sp.S.One: term}
    found: dict[Term, Term] = {}
    if term.is_Add:
        for varying, constant in (x for part in term.args for x in _multiplied_out(part, index).items()):
            found[varying] = found.get(varying, 0) + constant
    elif term.is_Mul or (term.is_Pow and term.exp.is_Integer and term.exp > 1):
        first, rest = term.as_two_terms() if term.is_Mul else (term.base, term.base ** (term.exp - 1))
        for left, a in _multiplied_out(first, index).items():
            for right, b in _multiplied_out(rest, index).items():
                found[left * right] = found.get(left * right, 0) + a * b
    return found or {term: sp.S.One}


def _merged(terms: dict[Term, Term], index: Term) -> dict[Term, Term]:
    """With qⁱ·qⁿ⁻ⁱ as the constant that it is, as sympy would have it."""
    found: dict[Term, Term] = {}
    for varying, constant in terms.items():
        joined = sp.powsimp(_released(varying), combine="exp")
        if not joined.is_polynomial(index):
            found[varying] = found.get(varying, 0) + constant
            continue
        for power, coefficient in _multiplied_out(joined, index).items():
            found[power] = found.get(power, 0) + constant * coefficient
    return found


def _by_primitive(proof: Proof, goal: Term, primitive: Term, index: Term) -> Theorem:
    body, bound, first, last = goal.lhs.args
    inside = proof.inside(index, first, last)
    step = exact_step(inside, at(body, bound, index), primitive, index)
    summed = telescoped(proof, step, primitive, (index, first, last))
    return proof.settle(kernel.arith(goal, summed, vanishes(proof, summed.conclusion.rhs - goal.rhs)))


def _require(condition: Term, limits: tm.Range, given: Sequence[Term], complaint: str) -> None:
    try:  # the sum goes along since its limits say which symbols are integers
        _confirm(condition, given, lambda proof, goal, _: proof.prove(goal), sp.Sum(1, limits))
    except KernelError as error:
        raise ValueError(complaint) from error


def _text(*parts: object) -> str:
    """Dummies would print with a leading underscore."""

    def plain(term: Term) -> Term:
        named = term.xreplace({x: sp.Symbol(x.name) for x in term.atoms(sp.Dummy)})
        return _released(named) if isinstance(named, sp.Expr) else named

    return " ".join(str(plain(x) if isinstance(x, sp.Basic) else x) for x in parts)


def _primitive(varying: Term, index: Term) -> tuple[Term, int, Term] | None:
    if any(not x.exp.is_Integer or x.exp < 0 for x in sp.Mul.make_args(varying) if x.is_Pow):
        return None
    return geometric_primitive(varying, index)


def _closed_term(varying: Term, limits: tm.Range, given: Sequence[Term]) -> Term | None:
    index, first, last = limits
    place = sp.Dummy(index.name, integer=True)
    varying = varying.xreplace({index: place})
    if (found := _primitive(varying, place)) is None:
        return None
    gap, order, primitive = found
    whole = sp.Sum(_released(varying).xreplace({place: index}), limits)
    if sp.expand(_released(gap)) == 0:
        return None
    if not gap.is_number:
        complaint = f"the ratio of {_text(whole)} might be 1: give Ne({_text(gap)}, 0), or what implies it"
        _require(ne(gap, 0), limits, given, complaint)
    ends = primitive.xreplace({place: last + 1}) - primitive.xreplace({place: first})
    gap = min(gap, sp.expand(gap), key=sp.count_ops)
    if gap.as_coeff_Add()[0] < 0 if gap.is_Add else gap.could_extract_minus_sign():  # 1 − q, as on paper
        gap, ends, primitive = -gap, (-1) ** order * ends, (-1) ** order * primitive
    statement = eq(sp.Sum(varying, (place, first, last)), ends / gap**order)
    try:
        _confirm(statement, given, _by_primitive, primitive / gap**order, place)
    except KernelError as error:
        raise ValueError(_text("the closed form of", whole, "is not confirmed:", *error.args)) from error
    return _released(ends / gap**order)


def _closed_sum(body: Term, limits: tm.Range, given: Sequence[Term]) -> Term:
    index, first, last = limits
    terms = _merged(_multiplied_out(_held(body, index), index), index)
    summable = [x for x in terms if _primitive(x, index)]
    if len(summable) < len(terms) and not any(x.has(tm.Power, tm.Exp) for x in summable):
        return sp.Sum(body, limits)
    if first.is_infinite or last.is_infinite:
        raise ValueError(
            f"sum_geometric takes finite sums; `prove` can check a value of {sp.Sum(body, limits)}"
        )
    if not (last - first + 1).is_nonnegative:
        complaint = _text("the sum over", index, "might run backwards: give", last - first + 1, ">= 0")
        _require(le(first - 1, last), limits, given, complaint)
    closed = {x: _closed_term(x, limits, given) for x in terms}
    left = sp.Add(*(terms[x] * _released(x) for x in terms if closed[x] is None))
    done = sp.Add(*(terms[x] * form for x, form in closed.items() if form is not None))
    return done + (sp.Sum(left, limits) if left != 0 else 0)


def _summed(term: Term, given: Sequence[Term]) -> Term:
    if not isinstance(term, sp.Basic) or not term.has(sp.Sum):
        return term
    if not isinstance(term, (sp.Sum, sp.Product)):
        parts = [_summed(x, given) for x in term.args]
        return tm.rebuild(term, parts)
    if not term.function.is_commutative:
        raise ValueError("sum_geometric takes numbers: go to the eigenbasis, and take the diagonal")
    *inner, (index, first, last) = term.limits
    # A condition on an entry holds for every index. One on the bare letter is about another, free one.
    given = [x for x in given if index not in x.free_symbols - arguments(x)]
    body = term.func(term.function, *inner) if inner else term.function
    place = index if index.is_integer else sp.Dummy(index.name, integer=True)
    inside = [x for x in (le(first, place), le(place, last)) if not x.has(sp.oo, -sp.oo)]
    body = _summed(body.subs(index, place), [*given, *inside]).subs(place, index)
    if isinstance(term, sp.Product):
        return sp.Product(body, (index, first, last))
    return _closed_sum(body, (index, first, last), given)


@TURN
def sum_geometric(expression: Term, given: Iterable[Term] = ()) -> Term:
    """`expression` with each geometric sum in closed form, the innermost first. Other sums stay.

    A term may be a polynomial in the index times powers with linear exponents. The kernel confirms the sum of
    each. Raises `ValueError`, naming the condition, if `given` and the symbols' signs allow a ratio of 1.
    """
    conditions = [given] if isinstance(given, sp.Basic) else list(given)
    return _summed(sp.sympify(expression, strict=True), conditions)
