"""Seeded questions of every kind that a reader might put to `prove`, `calc` or `claim`, sensible or not.

`python tests/claims/random_questions.py FIRST STOP` tries the seeds in that range, and prints each failure.
"""

import sys
import traceback
from collections import Counter
from contextlib import suppress
from fractions import Fraction
from random import Random
from typing import NamedTuple

import sympy as sp
from plain_arithmetic import Numbers, UndefinedError, UnsureError

from sgdlaws import InputError, calc, prove
from sgdlaws.claims import claim, for_all
from sgdlaws.derivations.kernel import ForAll, KernelError
from sgdlaws.symbolic import loewner, psd

x, y = sp.symbols("x y", real=True)
p, w = sp.Symbol("p", positive=True), sp.Symbol("w")
i, j, k, n = sp.symbols("i j k n", integer=True)
N = sp.Symbol("N", integer=True, positive=True)
a, u = sp.IndexedBase("a", real=True), sp.Function("u", real=True)
A, B, v = sp.MatrixSymbol("A", N, N), sp.MatrixSymbol("B", N, N), sp.MatrixSymbol("v", N, 1)
HALF, ORDERS = sp.S.Half, (sp.Le, sp.Le, sp.Le, sp.Ge, sp.Ge, sp.Lt, sp.Gt, sp.Eq, sp.Ne)
SIGNS = {sp.Le: "<=", sp.Ge: ">=", sp.Lt: "<", sp.Gt: ">", sp.Eq: "=", sp.Ne: "!="}
USUAL = [n >= 1, k >= 1, k <= n, k <= N, x > 0, w > 0]  # without them, most statements are undefined


class Question(NamedTuple):
    way: str
    statement: sp.Basic
    given: list
    middle: sp.Basic  # a term to go through, in a chain or a step


class Writer(Random):
    def one_of(self, *makers):
        return self.choice(makers)()

    def whole(self, bound):
        return sp.S(self.choice([*bound * 5, n, n, k, N, n + 1, 2 * n, n - k, 0, 1, 2, 3]))

    def leaf(self, bound):
        index = self.whole(bound)
        return sp.S(self.choice([x, x, x, y, p, p, w, index, index, index, a[index], u(index), 1, 2, -HALF]))

    def repeated(self, depth, bound):
        index = self.choice([j, j, i, k]) if bound else i
        limits = self.choice(
            [(1, n), (1, n), (1, N), (1, N), (0, n - 1), (k, N), (k, n), (1, 3), (1, 0), (n + 1, n), (3, 0),
             (-n, n), (1, self.whole(bound)), (1, sp.floor(p)), (1, x), (1, sp.oo), (n, sp.oo), (-sp.oo, 0)]
        )  # fmt: skip
        body = self.one_of(
            lambda: self.term(depth, (*bound, index)),
            lambda: self.term(depth, (*bound, index)) * self.choice([index, a[index], HALF**index]),
            lambda: self.choice([1 / index**2, 1 / index, x**index, index**-p, 1 / (index * (index + 1))]),
        )
        kind = self.choice([sp.Sum, sp.Sum, sp.Product])
        whole = kind(body, (index, *limits))
        is_number = whole.has(sp.oo, -sp.oo) and not whole.free_symbols  # which sympy may evaluate for ever
        return (
            kind(p * body, (index, *limits)) if is_number and whole != sp.Sum(i**-2, (i, 1, sp.oo)) else whole
        )

    def term(self, depth, bound=()):
        def part():
            return self.term(self.randrange(depth), bound)

        if not depth:
            return self.leaf(bound)
        return self.one_of(
            lambda: part() + part(),
            lambda: part() - part(),
            lambda: part() * part(),
            lambda: part() / self.choice([part(), 1 + part() ** 2, p, N + 1]),
            lambda: part() ** self.choice([2, 2, 3, -1, HALF, -3 * HALF]),
            lambda: self.choice([part(), p, 1 + p, 1 - x, HALF]) ** self.choice([self.whole(bound), -p, x]),
            lambda: self.choice([sp.exp, sp.log, sp.sqrt])(self.choice([part(), p + part() ** 2])),
            lambda: self.choice([sp.Abs, sp.floor, sp.ceiling])(part()),
            lambda: self.choice([sp.Min, sp.Max])(part(), part()),
            lambda: self.repeated(depth - 1, bound),
            lambda: self.repeated(depth - 1, bound),
            lambda: self.one_of(part, part, lambda: self.rare(part(), part(), self.whole(bound))),
        )

    def rare(self, b, c, index):
        return self.choice(
            [sp.Piecewise((b, x > 0), (c, True)), sp.Mod(b, 2), sp.factorial(index), sp.binomial(N, index),
             sp.harmonic(index), sp.KroneckerDelta(index, k), sp.tanh(b), sp.sin(b), sp.sign(b), 0.1 * b,
             sp.oo, sp.pi, sp.I * b, b * 10**30, b**300, u(b), a[index, k], sp.gamma(b)]
        )  # fmt: skip

    def relation(self, bound=()):
        """Most random relations are false at the first point, so half are built to be true, or nearly."""
        left, other = self.term(self.choice([1, 2, 2]), bound), self.term(self.choice([0, 1]), bound)
        sign, right = self.one_of(
            lambda: (self.choice(ORDERS), other),
            lambda: (self.choice(ORDERS), sp.S(self.choice([0, 1, 100]))),
            lambda: (self.choice(ORDERS), left + other),
            lambda: (sp.Le, left + self.choice([other**2, abs(other), sp.exp(other), p])),
            lambda: (
                sp.Le,
                self.choice([left**2 + 1, sp.exp(left), sp.Max(left, other), sp.floor(left) + 1]),
            ),
            lambda: (
                self.choice([sp.Le, sp.Lt]),
                left.subs(*self.choice([(n, n + 1), (N, N + 1), (p, 2 * p)])),
            ),
        )
        return sign(left, right, evaluate=self.random() < 0.1)

    def plausible(self):
        """A bound that holds at a few points, so that the search for a proof goes deep."""
        left = self.one_of(lambda: self.repeated(self.randrange(2), ()), lambda: self.term(2))
        points = [point for point in (_point(self) for _ in range(60)) if _truth(USUAL, point)]
        for _ in range(20):
            right = self.one_of(
                lambda: self.term(self.choice([1, 2])),
                lambda: self.choice(
                    [1 / k - 1 / (N + 1), 2 - 1 / n, sp.log(n + 1), 2 * sp.sqrt(N), 1 / (1 - x)]
                ),
                lambda: left.subs(self.choice([n, k, N, x, p]), self.term(self.randrange(2))),
                lambda: self.repeated(0, ()),
            )
            bound = self.choice([sp.Le, sp.Ge])(left, right, evaluate=False)
            if left != right and all(_truth([bound], point) in (True, None) for point in points):
                break
        return bound

    def statement(self):
        return self.one_of(
            *[self.relation, self.plausible] * 4,
            lambda: self.choice([sp.And, sp.Or, sp.Implies, sp.Equivalent])(self.relation(), self.relation()),
            lambda: sp.Implies(self.assumption(), self.relation()),
            lambda: for_all((j, 1, n), self.relation((j,))),
            lambda: self.choice([sp.Not, lambda body: ForAll(j, body)])(self.relation((j,))),
        )

    def assumption(self):
        return self.one_of(
            lambda: self.choice([x > 0, x >= 1, x < 1, x <= y, y < 0, p <= 1, w > 0, sp.Ne(x, 0), x**2 >= 0]),
            lambda: self.choice(
                [n >= 1, n >= 0, k >= 1, k <= n, k <= N, n < 0, sp.Eq(n, 2), sp.Eq(x * y, 1)]
            ),
            lambda: self.choice([sp.And(x > 0, x < 1), sp.Or(x < -1, x > 1), sp.And(k >= 1, n >= k)]),
            lambda: self.choice([for_all((j, 1, n), (entry := self.entries())), ForAll(j, entry)]),
            lambda: self.choice([self.relation(), ForAll(y, u(y) >= self.choice([0, y, -(y**2)]))]),
        )

    def entries(self):
        return self.choice(
            [a[j] > 0, a[j] >= x, abs(a[j]) <= 1, sp.And(a[j] >= 0, a[j] <= 1), a[j] <= u(j), u(j) >= j,
             u(j + 1) <= u(j), sp.Eq(u(j + 1), u(j) / 2 + a[j]), sp.Implies(j >= 1, a[j] <= 1 / j)]
        )  # fmt: skip

    def matrix(self, depth):
        def part():
            return self.matrix(self.randrange(depth))

        if not depth:
            return self.choice([A, A, B, B, sp.Identity(N), v * v.T, sp.ZeroMatrix(N, N)])
        return self.one_of(
            lambda: part() + self.choice([1, -1, x, p]) * part(),
            lambda: part() * part(),
            lambda: (factor := part()).T * part() * factor,
            lambda: part() ** self.choice([2, 2, -1, n, HALF]),
            lambda: sp.Trace(part()) * part(),
        )

    def about_matrices(self):
        left, right = self.matrix(2), self.matrix(1)
        number = self.choice([sp.Trace, sp.Trace, lambda m: (v.T * m * v)[0, 0], lambda m: m[0, 0], sp.det])
        statement = self.one_of(
            lambda: self.choice(ORDERS)(number(left), number(right), evaluate=False),
            lambda: sp.Ge(number(left.T * left), 0, evaluate=False),
            lambda: self.choice([loewner, sp.Eq])(left, right),
            lambda: self.choice([psd, sp.Q.symmetric, sp.Q.positive_definite])(left),
        )
        facts = [psd(A), psd(B), loewner(A, B), sp.Q.positive_definite(A), sp.Q.orthogonal(B), x > 0, n >= 0,
                 sp.Eq(A * B, B * A), sp.Trace(A) <= 1, sp.Eq(N, 2), psd(-A), p > 0]  # fmt: skip
        return Question("matrices", statement, self.sample(facts, self.randrange(4)), None)

    def question(self):
        way = self.choice(["prove"] * 4 + ["text", "text", "claim", "calc", "matrices"])
        if way == "matrices":
            return self.about_matrices()
        statement = (
            self.statement() if way in ("prove", "claim") else self.one_of(self.relation, self.plausible)
        )
        given = [
            each for each in USUAL if each.free_symbols <= statement.free_symbols and self.random() < 0.9
        ]
        given += [self.assumption() for _ in range(self.choice([0, 0, 1, 1, 2]))]
        return Question(way, statement, given, self.term(1))


def question(seed):
    writer = Writer(seed)
    while True:
        with suppress(TypeError, ValueError, ArithmeticError):  # sympy will not build it, as with 1/0 < x
            return writer.question()


def _text(formula):
    return f"{formula.lhs} {SIGNS[type(formula)]} {formula.rhs}" if formula.is_Relational else formula


def ask(asked, seconds):
    """The status, and all that was assumed. A link or a step may be false where the statement is true."""
    way, statement, given, middle = asked
    is_relation = type(statement) in SIGNS
    if way == "claim":
        steps = [sp.Le(statement.lhs, statement.lhs + middle**2, evaluate=False)] if is_relation else []
        found = claim("random", statement, given, steps=steps, seconds=seconds)
        found._repr_markdown_()
    elif way == "calc" and is_relation:
        sign, (left, right) = SIGNS[type(statement)], statement.args
        found = calc([left, (sign, (left + right) / 2), (sign, right)], given, seconds=seconds / 2)
        found._repr_latex_()
    elif way == "text":  # sympy's own symbols go along, so that the names keep their sorts
        sorts = [sp.Eq(z, z, evaluate=False) for z in (p, k, n, N) if sp.Tuple(statement, *given).has(z)]
        found = prove(_text(statement), [*map(_text, given), *sorts], seconds=seconds)
    else:
        found = prove(statement, given, seconds=seconds)
    repr(found)
    return found


def _point(random):
    def number():
        return Fraction(random.randint(-3, 8), random.choice([1, 2, 4, 7]))

    def sequence():
        table = [number() for _ in range(random.choice([1, 5]))]
        return lambda *places: table[int(sum(places)) % len(table)]

    point = {each: number() for each in "xyw"} | {each: Fraction(random.randint(-1, 5)) for each in "ijkn"}
    return point | {
        "p": abs(number()) or Fraction(1),
        "N": Fraction(random.randint(1, 5)),
        "a": sequence(),
        "u": sequence(),
    }


def _truth(formulas, point):
    """True, False, "undefined", or None if these numbers cannot tell."""
    try:
        return all(Numbers(point).truth(each, {}) for each in formulas)
    except UndefinedError:
        return "undefined"
    except UnsureError:
        return None


def spot_check(asked, found):
    """The number of points that confirm the verdict. One that contradicts it is an AssertionError."""
    random, truths = Random(0), []
    if asked.way == "matrices" or found.status not in ("proved", "refuted"):
        return 0
    if found.status == "proved":
        general = [ForAll(n, ForAll(k, z)) if z.has(a, u) and not z.has(ForAll) else z for z in asked.given]
        for point in (_point(random) for _ in range(30)):
            if _truth(found.given if asked.way != "claim" else general, point) is True:
                truths.append(_truth([asked.statement], point))
                assert truths[-1] in (True, None), f"it is proved, but is {truths[-1]} at {point}"
    elif asked.way in ("prove", "text") and all(each.is_Symbol for each in found.counterexample):
        point = _point(random) | {each.name: Fraction(z.p, z.q) for each, z in found.counterexample.items()}
        if not asked.statement.has(ForAll, u, a):
            truths.append({True: False, False: True}.get(_truth([asked.statement], point)))
            assert truths[-1] is not False, f"it is refuted, but is true at {point}"
    return truths.count(True)


def outcome(seed, seconds):
    """The way of asking, the status, and whether numbers confirm it. Only our own refusals are caught."""
    asked = question(seed)
    try:
        found = ask(asked, seconds)
    except (KernelError, InputError):
        return asked.way, "refused", False
    return asked.way, found.status, bool(spot_check(asked, found))


if __name__ == "__main__":
    seen = Counter()
    for seed in range(*map(int, sys.argv[1:])):
        try:
            seen[outcome(seed, seconds=1)[1:]] += 1
        except Exception:
            seen["failed", False] += 1
            print(f"seed {seed}: {question(seed)}\n{traceback.format_exc(-6)}", flush=True)
    print(
        *(f"{status}{', confirmed' * ok}: {count}" for (status, ok), count in sorted(seen.items())), sep="\n"
    )
