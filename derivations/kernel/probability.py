"""Families of random draws, and `expect`, which takes one textbook step towards an expectation."""

from collections.abc import Callable, Sequence
from itertools import combinations_with_replacement, compress, product

import sympy as sp

from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.clock import check_time
from sgdlaws.derivations.kernel.definitions import _closed, _declare
from sgdlaws.derivations.kernel.terms import KernelError, Mean, Role, Term, relation
from sgdlaws.derivations.kernel.theorem import Theorem, _derive, conclusion_of
from sgdlaws.derivations.kernel.whitelist import formal, formula

_INDICES = tuple(sp.symbols("t i j copy level", integer=True))
_DRAWS = {"adapted", "gaussian", "noise", "variance", "iid"}


def standard_normals(name: str) -> Term:
    """A new family ε(t, i) of independent N(0, 1) draws, independent of all earlier families."""
    return _declare(name, Role("gaussian", _INDICES[:2]))


def gaussian_vectors(name: str, covariance_name: str) -> tuple[Term, Term]:
    """A new family z(t, i, j) and its covariance K(j, k), which may be any positive semidefinite kernel.

    The vectors z(t, i, ·) are independent N(0, K) draws, independent of all earlier families.
    """
    covariance = _declare(covariance_name, Role("covariance", _INDICES[1:3]), tm.Symmetric)
    return _declare(name, Role("gaussian", _INDICES[:3], covariance=covariance)), covariance


def identical_samples(name: str) -> Term:
    """A new family x(t, i, j, label), independent of all earlier families, with finite moments.

    The samples x(t, i, ·, ·) are independent and share one law, of which nothing is known.
    """
    return _declare(name, Role("iid", _INDICES[:4]))


def fair_law(x: Term, chance: Term, down: Term, up: Term, growth: Term) -> Term:
    """That `up` with probability `chance`, else `down`, is a law with mean 0 and size O(x)."""
    small = [relation(sp.Le, outcome**2, growth * x**2) for outcome in (down, up)]
    centred = relation(sp.Eq, chance * up + (1 - chance) * down, 0)
    return formula(tm.Conj(tm.within(chance, 0, 1), centred, tm.Imp(relation(sp.Ne, x, 0), tm.Conj(*small))))


def two_point_noise(
    names: tuple[str, str],
    parent: Term,
    level: Term,
    x: Term,
    law: Sequence[Term],
    growth: Term,
    fair: Theorem,
) -> tuple[Term, Term]:
    """A new family ξ(t, i, j, copy, level), and the function s(level, x) that gives its variance.

    Given all Gaussian draws, its members are independent, and each has the `law` (chance, down, up)
    at x = parent(t, i, j). `fair` must prove `fair_law`, with no hypothesis.
    """
    chance, down, up = law = tuple(map(formal, law))
    variables = _closed((level, x), *law, growth := formal(growth))
    if (found := tm.role(parent)) is None or found.kind != "gaussian" or found.covariance is None:
        raise KernelError(f"{parent} is not a family of Gaussian vectors")
    if any(map(tm.is_random, (*law, growth))) or x in tm.free(growth) or tm.is_integer(x):
        raise KernelError(f"the law must be a fixed function of a real {x}, and its growth free of it")
    if conclusion_of(fair) != fair_law(x, chance, down, up, growth) or fair.hypotheses:
        raise KernelError("the law has not been proved fair")
    variance = _declare(names[1], Role("variance", variables, chance * up**2 + (1 - chance) * down**2))
    noise = Role("noise", _INDICES, parent=parent, variance=variance, law=law, axioms=fair.axioms)
    return _declare(names[0], noise), variance


def _role(atom: Term) -> Role:
    return tm._ROLES[type(atom)]


def _same_sample(a: Term, b: Term) -> Term:
    return tm.Delta(a.args[0], b.args[0]) * tm.Delta(a.args[1], b.args[1])


def _covariance(a: Term, b: Term) -> Term:
    if type(a) is not type(b):
        return sp.S.Zero
    inner = _role(a).covariance
    return _same_sample(a, b) * (inner(a.args[2], b.args[2]) if inner else 1)


def _pairings(draws: list[Term], covariance: Callable[[Term, Term], Term]) -> Term:
    """Isserlis' sum, over all ways to pair the draws, of the product of the pairs' covariances."""
    check_time()
    if not draws:
        return sp.S.One
    first, *rest = draws
    return sp.Add(
        *(covariance(first, x) * _pairings(rest[:n] + rest[n + 1 :], covariance) for n, x in enumerate(rest))
    )


def _independence(parts: list[Term], now: Term) -> tuple[Term, list[Term]]:
    """The draws of step `now` are independent of all that is known before it."""
    if now is None or not tm.is_integer(now := formal(now)):
        raise KernelError("say at which integer step the fresh draws are made")
    past, fresh, needs = [], [], []
    for part in parts:
        (atom,) = tm.random_atoms(part)
        adapted = tm.kind(atom) == "adapted"
        if not adapted and atom.args[0] == now:
            fresh.append(part)
        else:
            past.append(part)
            needs.append(relation(sp.Le if adapted else sp.Lt, atom.args[0], now))
    return Mean(sp.Mul(*past)) * Mean(sp.Mul(*fresh)), needs


def _one_sample(parts: list[Term], first: Term) -> Term:
    """Split off the draws of `first`'s sample, whichever they are, and move them to the sample (0, 1)."""
    family, result = type(first), sp.S.Zero
    kin = [part for part in parts if type(part) is family]
    kin.remove(first)
    for chosen in product((False, True), repeat=len(kin)):
        check_time()
        group, others = [first, *compress(kin, chosen)], compress(kin, (not x for x in chosen))
        cases = [_same_sample(first, x) for x in group] + [1 - _same_sample(first, x) for x in others]
        moved = sp.Mul(*(family(0, 1, *x.args[2:]) for x in group))
        result += sp.Mul(*cases) * Mean(moved) * Mean(sp.Mul(*parts) / sp.Mul(*group))
    return result


def _tower(parts: list[Term]) -> Term:
    """Average over one copy of a noise first, with every other draw held fixed."""
    noises = [part for part in parts if tm.kind(part) == "noise"]
    first, *same = [x for x in noises if type(x) is type(noises[0]) and x.args[3] == noises[0].args[3]]
    if len(same) > 1 or not all(x.args[3].is_Integer for x in noises):
        raise KernelError("only the first two moments of a noise are known, and its copy must be a number")
    if not same:
        return sp.S.Zero
    spread = _role(first).variance(first.args[4], _role(first).parent(*first.args[:3]))
    rest = sp.Mul(*(part for part in parts if part not in (first, same[0])))
    return sp.Mul(*map(tm.Delta, first.args, same[0].args)) * Mean(spread * rest)


def _conditioning(weight: Term, draws: list[Term]) -> Term:
    """Each draw is its regression on the pivot, plus a Gaussian residual independent of the pivot."""
    pivot, result = weight.args[-1], sp.S.Zero
    slope = {x: _covariance(x, pivot) * tm.Inv(_covariance(pivot, pivot)) for x in draws}
    for regressed in product((False, True), repeat=len(draws)):
        slopes = [slope[x] for x, chosen in zip(draws, regressed, strict=True) if chosen]
        residuals = [x for x, chosen in zip(draws, regressed, strict=True) if not chosen]
        paired = _pairings(residuals, lambda a, b: _covariance(a, b) - slope[a] * _covariance(b, pivot))
        result += sp.Mul(*slopes) * paired * Mean(pivot ** len(slopes) * weight)
    return result


def expect(mean: Term, now: Term = None) -> Theorem:
    """⊢ E[a product of draws and processes] = something simpler, by the first axiom that applies."""
    parts = tm.factors(mean.args[0]) if isinstance(mean := formal(mean), Mean) else [mean]
    kinds, needs = [tm.kind(part) for part in parts], list[Term]()
    if not (set(kinds) <= _DRAWS and all(map(tm.is_random, parts))):
        raise KernelError(f"{mean} is not the expectation of a product of draws and adapted processes")
    draws = [part for part in parts if tm.kind(part) == "gaussian"]
    if not isinstance(mean, Mean):
        raise KernelError(f"{mean} is not an expectation")
    if "adapted" in kinds:
        axiom, (value, needs) = "independence", _independence(parts, now)
    elif "iid" in kinds:
        axiom, value = "identical samples", _one_sample(parts, parts[kinds.index("iid")])
    elif "noise" in kinds:
        axiom, value = "tower rule", _tower(parts)
    elif "variance" not in kinds:
        axiom, value = "Isserlis", _pairings(draws, _covariance)
    elif kinds.count("variance") == 1:
        axiom, value = "Gaussian conditioning", _conditioning(parts[kinds.index("variance")], draws)
    else:
        raise KernelError(f"no axiom simplifies {mean}")
    axioms = frozenset({axiom}).union(*(_role(part).axioms for part in parts))
    return _derive("expect", relation(sp.Eq, mean, value), needs=needs, axioms=axioms)


def same_law(body: Term, exchange: dict[Term, Term]) -> Theorem:
    """Equal covariances ⊢ E body is unchanged when its Gaussian draws are exchanged for others."""
    body, exchange = formal(body), {formal(old): formal(new) for old, new in exchange.items()}
    if any(tm.kind(x) != "gaussian" for x in (*exchange, *exchange.values())):
        raise KernelError("only Gaussian draws can be exchanged")
    if tm.depth(body) or body.has(Mean) or not set(tm.random_atoms(body)) <= set(exchange):
        raise KernelError("every draw must be exchanged, in a term without sums or expectations")
    pairs = combinations_with_replacement(exchange, 2)
    needs = [relation(sp.Eq, _covariance(a, b), _covariance(exchange[a], exchange[b])) for a, b in pairs]
    equation = relation(sp.Eq, Mean(body), Mean(body.xreplace(exchange)))
    return _derive("same_law", equation, needs=needs, axioms=["Gaussian law"])
