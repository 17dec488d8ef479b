"""From a kernel term to a string, marked with the places where a line may break."""

from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise

import sympy as sp
from sympy.core.relational import Relational

from sgdlaws.derivations.display import order, runs
from sgdlaws.derivations.display.layout import group, unbroken
from sgdlaws.derivations.display.letters import USUAL_LIMITS, final_count
from sgdlaws.derivations.display.styles import Limits, Text
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.model.process import BACKWARD, FORWARD, backward_bits, forward_bits, xi
from sgdlaws.derivations.quantity import QUANTITIES, RUN, Run, switched
from sgdlaws.derivations.tactics.writing import ranged

_CONNECTIVES = (tm.Conj, tm.Disj, tm.Imp, tm.ForAll)
_COPIES = {"f": (FORWARD, forward_bits), "b": (BACKWARD, backward_bits)}


def _decimal(number: Term) -> str | None:
    """A constant such as 2.06, if that is exact. Halves, quarters and 1/10 read better as fractions."""
    if number.q % 5 == 0 and 10**6 % number.q == 0 and 1 < number.p < 10**12:
        return f"{Decimal(number.p * 10**6 // number.q).scaleb(-6).normalize():f}"
    return None


def _is_chain(formula: Term) -> bool:
    """Whether a conjunction can be written as a ≤ b ≤ c."""
    links = formula.args
    return (
        isinstance(formula, tm.Conj)
        and len(links) > 1
        and all(isinstance(link, (sp.Le, sp.Lt)) for link in links)
        and all(first.rhs == second.lhs for first, second in pairwise(links))
    )


def _base(factor: Term) -> Term:
    return factor.base if factor.is_Pow else factor


def _is_bracket(factor: Term) -> bool:
    """Whether a factor is a sum of terms, and more than a count such as T − 1."""
    return bool(_base(factor).is_Add) and not tm.is_integer(factor)


@dataclass(frozen=True)
class Printer:
    """Prints terms whose bound variables have their letters. Quantities of `run` go unlabelled."""

    style: Text
    run: Run = RUN

    def __call__(self, term: Term) -> str:
        if isinstance(term, (Relational, *_CONNECTIVES)):
            return self._formula(term)
        if term.is_Add:
            first, *rest = order.summands(term)
            signed = (
                f" - {self._after_minus(-x)}" if order.is_negative(x) else f" + {self(x)}" for x in rest
            )
            return group(self(first), *signed)
        if order.is_negative(term):
            return f"-{self._after_minus(-term)}"
        if term.is_Integer:
            return str(term)
        if term.is_Rational or term.is_Mul or isinstance(_base(term), tm.Inv):
            return self._product(term)
        if term.is_Pow or isinstance(term, tm.Power):
            return self._power(*term.args)
        if term.is_Symbol:
            return self.style.symbol(term)
        if isinstance(term, tm.Total):
            return self._total(term)
        if isinstance(term, tm.Mean):
            return self.style.mean(self(term.args[0]))
        return self._application(term)

    def flat(self, term: Term) -> str:
        return unbroken(self(term))

    def right_side(self, relation: Term) -> str:
        """The sign of a relation and what follows it."""
        return f" {self.style.words[type(relation).__name__]} {self(relation.rhs)}"

    def _after_minus(self, term: Term) -> str:
        return self.style.brackets(self(term)) if term.is_Add else self(term)

    def _power(self, base: Term, exponent: Term) -> str:
        whole = base.is_Symbol or (base.is_Integer and base >= 0) or base.is_Function or type(base) is tm.Mean
        bare = whole and not isinstance(base, (tm.Inv, tm.Power))
        return self.style.power(self(base) if bare else self.style.brackets(self(base)), self.flat(exponent))

    def _row(self, factors: list[Term], number: str = "1") -> str:
        """Factors side by side. A sum reaches to the end of its product, so only the last may go bare."""
        shown = [] if number == "1" else [number]
        for place, factor in enumerate(factors, 1):
            enclosed = factor.is_Add or (isinstance(factor, tm.Total) and place < len(factors))
            text = self.style.brackets(self(factor)) if enclosed else self(factor)
            # 2 beside 2^p must not read as 22^p.
            shown.append(self.style.dot + text if shown and text[0].isdigit() else text)
        return self.style.times.join(shown) or "1"

    def _storey(self, factors: list[Term], number: str) -> str:
        """One half of a fraction, where a lone sum needs no brackets."""
        return unbroken(
            self(factors[0]) if len(factors) == 1 and number == "1" else self._row(factors, number)
        )

    def _product(self, term: Term) -> str:
        number, rest = term.as_coeff_Mul()
        top, bottom = (decimal, "1") if (decimal := _decimal(number)) else (str(number.p), str(number.q))
        factors = order.factors(rest) if rest != 1 else []
        inverses = [x for x in factors if isinstance(_base(x), tm.Inv)]
        above = [x for x in factors if x not in inverses]
        if not inverses and bottom == "1":
            return self._row(above, top)
        below = [self._under(x) for x in inverses]
        # Coefficients go over the bar and the rest beside it, as in (η²/B) Γ.
        beside = [x for x in above if order.is_state(x) or tm.depth(x) or _is_bracket(x)]
        if beside == above and not any(map(tm.depth, above)) and sum(map(sp.count_ops, above)) < 16:
            beside = []
        fraction = self.style.fraction(
            self._storey([x for x in above if x not in beside], top), self._storey(below, bottom)
        )
        return self.style.times.join([fraction, self._row(beside)]) if beside else fraction

    @staticmethod
    def _under(inverse: Term) -> Term:
        """What a power of an inverse puts under the bar."""
        inside = _base(inverse).args[0]
        if inverse.is_Pow:
            return tm.Power(inside, inverse.exp)
        return tm.Power(inside, 1) if order.is_negative(inside) else inside

    def _limits(self, index: Term, first: Term, last: Term) -> Limits:
        return None if USUAL_LIMITS.get(index) == (first, last) else (self.flat(first), self.flat(last))

    def _total(self, term: Term) -> str:
        body, letters, limits = term.args[0], [self(term.args[1])], self._limits(*term.args[1:])
        while not limits and isinstance(body, tm.Total) and not self._limits(*body.args[1:]):
            body, letters = body.args[0], [*letters, self(body.args[1])]
        inside = self.style.brackets(self(body)) if body.is_Add or order.is_negative(body) else self(body)
        return self.style.total(letters, limits) + inside

    def _application(self, call: Term) -> str:
        head = type(call)
        given = runs.indices(call) if head in QUANTITIES else call.args
        arguments = [self.flat(x) for x in given]
        if isinstance(call, tm.Symmetric):
            arguments.sort(key=lambda text: (text[0].isdigit(), text))
        if head is tm.GammaFunction:
            return self.style.call("Gamma", arguments)
        if head in tm.BUILT_IN:
            return self.style.functions[head.__name__].format(*arguments)
        if head not in QUANTITIES:
            return self.style.call(head.__name__, arguments)
        for name, (copy, bits) in _COPIES.items():
            if head is xi.function and given[3:] == (copy, bits(given[0])):
                return self.style.rounding_error(name, arguments[:3])
        symbol, settings = self.style.quantity(QUANTITIES[head], arguments), runs.settings(call)
        if final_count(QUANTITIES[head]) not in (None, *given[:1]):
            symbol = self.style.unfinished(symbol, arguments[0])
        if settings.items() <= switched(self.run).items():
            return symbol
        if run := runs.run_of(call):
            return self.style.in_run(symbol, runs.NAMES[run].label)
        return self.style.in_run(symbol, [self.flat(value) for value in settings.values()])

    def _formula(self, formula: Term) -> str:
        words = self.style.words
        if isinstance(formula, Relational) or _is_chain(formula):
            links = formula.args if _is_chain(formula) else [formula]
            return group(self(links[0].lhs), *map(self.right_side, links))
        if found := ranged(formula):
            return self.style.every(self(found[0][0]), self._limits(*found[0]), None) + self(found[1])
        if isinstance(formula, tm.ForAll):
            variable, body = formula.args
            return self.style.every(self(variable), None, "Z" if variable.is_integer else "R") + self(body)
        if not formula.args:
            return words["true" if isinstance(formula, tm.Conj) else "false"]
        first, *rest = [
            self.style.brackets(self(x)) if isinstance(x, _CONNECTIVES) and not _is_chain(x) else self(x)
            for x in formula.args
        ]
        return group(first, *(f" {words[type(formula).__name__]} {part}" for part in rest))
