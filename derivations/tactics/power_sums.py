"""Sums of real powers against their integrals, from the mean value theorem.

Call one with terms for its variables, as with the facts in `logarithms`.
"""

from collections.abc import Callable

import sympy as sp

from sgdlaws.derivations import kernel
from sgdlaws.derivations.kernel import Theorem
from sgdlaws.derivations.kernel.terms import Conj, Floor, Max, Min, Power, Term, substitute
from sgdlaws.derivations.tactics import logarithms as logs
from sgdlaws.derivations.tactics.context import reusable
from sgdlaws.derivations.tactics.products import Products
from sgdlaws.derivations.tactics.proof import Proof
from sgdlaws.derivations.tactics.writing import eq, le, lt, m, ne, over

low, high, z, cut, q, a = sp.symbols("low high z_1 cut q_1 a_1", real=True)
first, last, _size, _done = sp.symbols("first last size done", integer=True)


@reusable(low, high, q)
def power_order() -> Theorem:
    """0 < low ≤ high ⊢ their q-th powers are in that order if 0 ≤ q, and in the other if q ≤ 0."""
    known = Products(Proof(lt(0, low), le(low, high)))
    small, large = Power(low, q), Power(high, q)
    rises = known.given(le(0, q)).knowing(le(low, high), powers=(q,)).shows(le(small, large))
    falls = known.given(le(q, 0)).knowing(le(low, high), powers=(-q,)).shows(le(large, small))
    cases = kernel.discharge(le(0, q), rises), kernel.discharge(le(q, 0), falls)
    return kernel.arith(Conj(*(case.conclusion for case in cases)), *cases)


def rises_at_most(
    proof: Proof,
    function: Term,
    ends: tuple[Term, Term],
    slope: Term,
    reasons: Callable[[Proof], list[Theorem]],
) -> Theorem:
    """⊢ a function of z gains at most slope · distance, if the `reasons` bound its derivative by `slope`."""
    law = kernel.increasing(slope * z - function, z, *ends)
    for _ in ("ordered", "continuous"):
        law = kernel.apply(law, proof.obvious(law.conclusion.args[0]))
    bound, rising = law.conclusion.args[0].args
    between, claim = substitute(rising, {bound: z}).args
    here = proof.given(between)
    inside = here.by(claim, here.positive(z), *reasons(here))
    return kernel.apply(law, kernel.generalise(z, kernel.discharge(between, inside)))


@reusable(low, high, q)
def mean_value() -> Theorem:
    """0 < low ≤ high, q ≠ 0 ⊢ ∫ z^(q − 1) dz lies between the distance times its values at the two ends."""
    proof = Proof(lt(0, low), le(low, high), ne(q, 0))
    least, most = (pick(Power(low, q - 1), Power(high, q - 1)) for pick in (Min, Max))

    def slope(here: Proof) -> list[Theorem]:
        lowered = Products(here).shows(eq(Power(z, q) / z, Power(z, q - 1)))
        return [lowered, power_order(low, z, q - 1), power_order(z, high, q - 1)]

    sides = [
        rises_at_most(proof, sign * Power(z, q) / q, (low, high), sign * bound, slope)
        for sign, bound in ((-1, least), (1, most))
    ]
    return proof.by(
        le(least * (high - low), (Power(high, q) - Power(low, q)) / q, most * (high - low)), *sides
    )


def head_at_most(end: Term, power: Term) -> Term:
    """The integral of z^(power − 1) from 1 to `end`, and its largest value there."""
    return (Power(end, power) - 1) / power + Max(1, Power(end, power - 1))


def tail_at_most(start: Term, end: Term, power: Term) -> Term:
    """The integral of z^(−power − 1) from `start` to `end`, and its largest value there."""
    return (Power(start, -power) - Power(end, -power)) / power + Power(start, -power - 1)


def _from_one(proof: Proof, power: Term) -> list[Theorem]:
    return [logs.power_of_one(power - 1), proof.times(logs.power_of_one(power), 1 / power)]


def _in_order(proof: Proof, start: Term, end: Term) -> list[Theorem]:
    """What shows that Max(1, z^(q − 1)) does not fall from `start` to `end`."""
    return [logs.power_of_one(q - 1), power_order(1, start, q - 1), power_order(start, end, q - 1)]


@reusable(cut, q)
def head_upper() -> Theorem:
    """1 ≤ cut, 0 < q ⊢ Σ m^(q − 1) over m ≤ cut is at most `head_at_most`."""
    proof, end = Proof(lt(0, q), le(1, cut)), Floor(cut)
    goal = le(over((m, 1, last), Power(m, q - 1)), head_at_most(last, q))
    walk = proof.induction(goal, last, start=1, stop=end, step=_done)
    step = walk.last_term(walk.following.lhs), mean_value(_done, _done + 1, q)
    whole = proof.at(walk.by(_from_one(proof, q), [*step, *_in_order(proof, _done, _done + 1)]), {last: end})
    longer = proof.times(
        proof.by(le(Power(end, q), Power(cut, q)), power_order(end, cut, q), lt(0, q)), 1 / q
    )
    return proof.by(
        le(whole.conclusion.lhs, head_at_most(cut, q)), whole, longer, *_in_order(proof, end, cut)
    )


@reusable(first, last, q)
def tail_between() -> Theorem:
    """1 ≤ first ≤ last, 0 < q ⊢ Σ m^(−q − 1) over first < m ≤ last lies between two integrals."""
    proof = Proof(lt(0, q), le(1, first))
    below, above = ((Power(first + shift, -q) - Power(last + shift, -q)) / q for shift in (1, 0))
    total = over((m, first + 1, last), Power(m, -q - 1))
    walk = proof.induction(le(below, total, above), last, start=first, stop=_size, step=_done)
    pieces = [fact(_done + x, _done + x + 1, power) for x in (0, 1) for fact, power in _decay(q)]
    grown = walk.last_term(substitute(total, {last: _done + 1}))
    return proof.given(le(first, last)).at(walk.by(step=[grown, *pieces, lt(0, q)]), {_size: last})


def _decay(power: Term) -> list[tuple[Callable[..., Theorem], Term]]:
    return [(mean_value, -power), (power_order, -power - 1)]


@reusable(cut, last, q)
def tail_upper() -> Theorem:
    """1 ≤ cut ≤ last, 0 < q ⊢ Σ m^(−q − 1) over cut < m ≤ last is at most `tail_at_most`."""
    proof, start = Proof(lt(0, q), le(1, cut), le(cut, last)), Floor(cut) + 1
    total = over((m, start, last), Power(m, -q - 1))
    goal, some, none = le(total, tail_at_most(cut, last, q)), le(start, last), lt(last, start)

    def later(here: Proof, place: Term) -> Theorem:
        order = here.by(le(Power(place, -q), Power(cut, -q)), power_order(cut, place, -q), lt(0, q))
        return here.times(order, 1 / q)

    here = proof.given(some)
    known = tail_between(start, last, q), later(here, start), power_order(cut, start, -q - 1), lt(0, q)
    full = here.by(goal, here.split(total, start), *known)
    here = proof.given(none)
    empty = here.total(
        here.inside(m, start, last).by(le(Power(m, -q - 1), 0), le(start, m, last), none), (m, start, last)
    )
    return proof.cases(
        full, here.by(goal, empty, later(here, last), here.positive(Power(cut, -q - 1))), some, none
    )


def head_at_least(end: Term, power: Term, fade: Term) -> Term:
    """∫ z^(power − 1) (1 − (z/end)^fade) dz up to `end`, less what a sum can miss of it."""
    integral = (1 / power - 1 / (power + fade)) * Power(end, power)
    return integral - 1 / power - Max(0, Power(end, power - 1) - 1)


def tail_at_least(start: Term, end: Term, power: Term, fade: Term) -> Term:
    """∫ z^(−power − 1) (1 − (start/z)^fade) dz from `start` on, less all that lies past `end`."""
    return (1 / power - 1 / (power + fade)) * Power(start, -power) - Power(end, -power) / power


@reusable(cut, q, a)
def head_lower() -> Theorem:
    """1 ≤ cut, 0 < q, 1 ≤ a ⊢ `head_at_least` ≤ Σ m^(q − 1) (1 − (m/cut)^a) over m ≤ cut."""
    proof, end, scale = Proof(lt(0, q), le(1, a), le(1, cut)), Floor(cut), Power(cut, -a)

    def term(place: Term) -> Term:
        return Power(place, q - 1) * (1 - Power(place / cut, a))

    def reached(place: Term) -> Term:
        integral = (Power(place, q) - 1) / q - scale * Power(place, q + a) / (q + a)
        return integral + 1 - Max(1, Power(place, q - 1))

    def piece(here: Proof, place: Term, upto: Term) -> Theorem:
        known = Products(here).knowing(le(place, cut), powers=(a,))
        rising, falling = Max(Power(place, q - 1), Power(upto, q - 1)), Power(place, q + a - 1)
        same = known.shows(eq(scale * falling, Power(place, q - 1) * Power(place / cut, a)))
        sign = here.by(le(0, rising - scale * falling), known.shows(le(scale * falling, Power(place, q - 1))))
        least = here.by(
            le(falling, Min(falling, Power(upto, q + a - 1))),
            power_order(place, upto, q + a - 1),
            lt(0, q),
            le(1, a),
        )
        facts = (
            mean_value(place, upto, q),
            here.scaled(here.at(mean_value(place, upto, q + a)), scale).lower,
            here.times(least, scale * (upto - place)),
            here.times(sign, place + 1 - upto),
        )
        return here.by(
            le(reached(upto) - reached(place), term(place)), same, *facts, *_in_order(here, place, upto)
        )

    walk = proof.induction(
        le(reached(last), over((m, 1, last - 1), term(m))), last, start=1, stop=end, step=_done
    )
    base = *_from_one(proof, q), proof.nonnegative(scale * Power(1, q + a) / (q + a))
    whole = walk.by(base, [walk.last_term(walk.following.rhs), piece(walk.here, _done, _done + 1)])
    total, top = (
        over((m, 1, end), term(m)),
        Products(proof).shows(eq(scale * Power(cut, q + a), Power(cut, q))),
    )
    known = proof.at(whole, {last: end}), piece(proof, end, cut), proof.times(top, 1 / (q + a))
    return proof.by(le(head_at_least(cut, q, a), total), proof.split(total, end - 1), *known)


@reusable(cut, last, q, a)
def tail_lower() -> Theorem:
    """0 < cut < last, 0 < q, 1 ≤ a ⊢ `tail_at_least` ≤ Σ m^(−q − 1) (1 − (cut/m)^a) over cut < m ≤ last."""
    proof, start, scale = Proof(lt(0, q), le(1, a), lt(0, cut)), Floor(cut) + 1, Power(cut + 1, a)
    integral = scale * Power(z, -q - a) / (q + a) - Power(z, -q) / q

    def share(place: Term) -> Term:
        return 1 - Power(cut / place, a)

    def piece(proof: Proof, place: Term, since: Term) -> list[Theorem]:
        """Term `place` exceeds the integral from `since` to place + 1, for a cut that is larger by one."""
        known, term = (
            Products(proof).knowing(le(cut, place), powers=(a,)),
            Power(place, -q - 1) * share(place),
        )
        proof.note(known.shows(le(Power(cut / place, a), 1)))

        def slope(here: Proof) -> list[Theorem]:
            sooner = here.by(
                le(cut * z, (cut + 1) * place), here.times(le(z, place + 1), cut), le(cut, place)
            )
            fading = scale * Power(z, -q - a) / z
            there = Products(here).knowing(sooner, le(place, z), powers=(a, q))
            return [
                there.shows(le(Power(z, -q) / z * Power(cut / place, a), fading)),
                here.times(there.shows(le(Power(z, -q) / z, Power(place, -q - 1))), share(place)),
                here.times(here.inverse(q + a), fading),
            ]

        return [
            rises_at_most(proof, integral, (since, place + 1), term, slope),
            proof.nonnegative(term * (since - place)),
        ]

    def at(place: Term) -> Term:
        return substitute(integral, {z: place})

    total = over((m, start, last), Power(m, -q - 1) * share(m))
    walk = proof.induction(le(at(last + 1) - at(cut + 1), total), last, start=start, stop=_size, step=_done)
    step = walk.last_term(walk.following.rhs), *piece(walk.here, _done + 1, _done + 1)
    here = proof.given(lt(cut, last))
    whole = here.at(walk.by(piece(proof.given(), start, cut + 1), step), {_size: last})
    top = Products(proof).shows(eq(scale * Power(cut + 1, -q - a), Power(cut + 1, -q)))
    spare = here.nonnegative(scale * Power(last + 1, -q - a) / (q + a))
    return here.by(
        le(tail_at_least(cut + 1, last + 1, q, a), total), whole, proof.times(top, 1 / (q + a)), spare
    )


@reusable(cut, q)
def head_simply() -> Theorem:
    """1 ≤ cut, 0 < q ⊢ `head_at_most` ≤ (1 + 1/q) cut^q."""
    proof = Proof(lt(0, q), le(1, cut))
    known = Products(proof).knowing(le(1, cut), powers=(q,))
    largest = (known.shows(le(term, Power(cut, q))) for term in (1, Power(cut, q - 1)))
    return proof.by(le(head_at_most(cut, q), (1 + 1 / q) * Power(cut, q)), *largest, proof.positive(1 / q))


@reusable(last, q)
def rising_head() -> Theorem:
    """1 ≤ last, 1 ≤ q ⊢ last^q/q ≤ Σ m^(q − 1) over m ≤ last."""
    proof = Proof(le(1, q))
    goal = le(Power(last, q) / q, over((m, 1, last), Power(m, q - 1)))
    walk = proof.induction(goal, last, start=1, stop=_size, step=_done)
    step = (
        walk.last_term(walk.following.rhs),
        mean_value(_done, _done + 1, q),
        power_order(_done, _done + 1, q - 1),
    )
    whole = walk.by([*_from_one(proof, q), proof.times(le(1, q), 1 / q)], [*step, le(1, q)])
    return proof.given(le(1, last)).at(whole, {_size: last})


def head(end: Term, power: Term) -> Theorem:
    """0 < power, 1 ≤ end ⊢ power · Σ m^(power − 1) ≤ (1 + power) · end^power, over 1 ≤ m ≤ end."""
    return _head(end, power)


def tail(start: Term, end: Term, power: Term) -> Theorem:
    """0 < power, 1 ≤ start ≤ end ⊢ power · Σ m^(−power − 1) ≤ start^−power, over start < m ≤ end."""
    return _tail(start, end, power)


@reusable(last, q)
def _head() -> Theorem:
    proof = Proof(lt(0, q), le(1, last))
    total, whole = over((m, 1, last), Power(m, q - 1)), proof.by(eq(Floor(last), last))
    same = kernel.congruence(substitute(total, {last: _size}), {_size: whole})
    most = proof.by(le(total, (1 + 1 / q) * Power(last, q)), same, head_upper(last, q), head_simply(last, q))
    return proof.by(le(q * total, (1 + q) * Power(last, q)), proof.times(most, q))


@reusable(first, last, q)
def _tail() -> Theorem:
    proof = Proof(lt(0, q), le(1, first), le(first, last))
    most = proof.scaled(tail_between(), q).upper
    return proof.by(le(most.conclusion.lhs, Power(first, -q)), most, proof.positive(Power(last, -q)))
