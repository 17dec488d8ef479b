"""The grammar of statements: chains of relations, the connectives, and "for all"."""

from collections.abc import Callable

import sympy as sp

from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.reading.text.terms import Terms
from sgdlaws.derivations.reading.text.vocabulary import RELATIONS, SETS, negation

PREVIOUS = sp.Dummy("previous")  # the left side of a link that starts with its sign


def _all_of(parts: list[Term]) -> Term:
    return parts[0] if len(parts) == 1 else tm.Conj(*parts)


def _closed(variables: list[Term], premises: list[Term], body: Term) -> Term:
    """Every variable is bound outside every premise, so the order of the clauses does not matter."""
    body = tm.Imp(_all_of(premises), body) if premises else body
    for variable in reversed(dict.fromkeys(variables)):
        body = tm.ForAll(variable, body)
    return body


class Formulas(Terms):
    def statement(self, read: Callable[[], Term]) -> Term:
        start = self.place
        return self._as_statement(read(), start)

    def whole(self) -> Term:
        """A number or a statement."""
        start = self.place
        if self.accept("for"):
            variables, premises = self._quantifier(lists=any(x.text == ":" for x in self.tokens[start:]))
            self.accept(":", ",")
            return _closed(variables, premises, self.statement(self.whole))
        found, variables, premises = self._implication(), [], []
        while self.peek().text == "for" or (self.peek().text, self.peek(1).text) == (",", "for"):
            self.accept(",")
            self.take()
            more, conditions = self._quantifier(lists=True)
            variables, premises = variables + more, premises + conditions
        return _closed(variables, premises, self._as_statement(found, start)) if variables else found

    def link(self) -> Term:
        return self._chain(PREVIOUS) if self.peek().text in RELATIONS else self.whole()

    def _as_statement(self, found: Term, start: int) -> Term:
        if isinstance(found, sp.Expr):
            raise self.tokens[start].refusal("this is a number, and not a statement such as a <= b")
        return found

    def _implication(self) -> Term:
        start = self.place
        if self.accept("if"):
            premise = self.statement(self._implication)
            self.accept(",")
            self.expect("then")
            return tm.Imp(premise, self.statement(self._implication))
        found = self._connected("or", tm.Disj, lambda: self._connected("and", tm.Conj, self._negated))
        if not (word := self.accept("implies", "iff")):
            return found
        first, second = self._as_statement(found, start), self.statement(self._implication)
        if (
            isinstance(second, tm.Imp)
            and self.tokens[self.place - 1].text != ")"
            and second.args[1] != tm.FALSE
        ):
            raise word.refusal("two implications in a row need brackets")
        forwards = tm.Imp(first, second)
        return forwards if word.text == "implies" else tm.Conj(forwards, tm.Imp(second, first))

    def _connected(self, word: str, head: Term, read: Callable[[], Term]) -> Term:
        start, parts = self.place, [read()]
        while self.accept(word):
            parts.append(self.statement(read))
        return head(self._as_statement(parts[0], start), *parts[1:]) if parts[1:] else parts[0]

    def _negated(self) -> Term:
        if self.accept("not"):
            return negation(self.statement(self._negated))
        return self.whole() if self.peek().text == "for" else self._chain(self.sum())

    def _chain(self, left: Term) -> Term:
        if not isinstance(left, sp.Expr):
            return left
        if self.accept("in"):
            return self._interval()(left)
        links = []
        while sign := self.accept(*RELATIONS):
            links.append(tm.relation(RELATIONS[sign.text], left, left := self.number(self.sum)))
        return _all_of(links) if links else left

    def _interval(self) -> Callable[[Term], Term]:
        if not (opener := self.accept("(", "[")):
            raise self.peek().refusal(
                'expected an interval. A sort such as "n in Z" is a hypothesis by itself'
            )
        low = self.number(self.sum)
        self.expect(",")
        high = self.number(self.sum)
        if not (closer := self.accept(")", "]")):
            raise self.peek().refusal("expected ) or ]")
        below, above = (sp.Lt if x.text in "()" else sp.Le for x in (opener, closer))
        has_low, has_high = low.args != (sp.S.NegativeOne, sp.oo), high is not sp.oo
        return lambda x: _all_of(
            [tm.relation(below, low, x)] * has_low + [tm.relation(above, x, high)] * has_high
        )

    def _condition(self) -> Callable[[Term], Term] | None:
        """On a quantified variable. Its sort has been declared already."""
        if self.peek().text == "in" and self.peek(1).text in SETS:
            _, name = self.take(), self.take()
            return (lambda x: tm.relation(sp.Ge, x, sp.S.Zero)) if name.text == "ℕ" else None
        is_set = self.peek().text == "in" and self.peek(1).text in ("{", r"\{")
        if is_set or self.peek().text == "=":
            self.place += 1 + is_set
            first = self.number(self.sum)
            self.expect("..")
            last = self.number(self.sum)
            if is_set and not self.accept("}", r"\}"):
                raise self.peek().refusal("expected }")
            return lambda x: tm.within(x, first, last)
        if self.accept("in"):
            return self._interval()
        if sign := self.accept(*RELATIONS):
            bound = self.number(self.sum)
            return lambda x: tm.relation(RELATIONS[sign.text], x, bound)
        return None

    def _quantifier(self, *, lists: bool) -> tuple[list[Term], list[Term]]:
        """After "for": all i, j; i = 1..n; x in [0, 1]; t >= 1; or 1 <= i <= n."""
        self.accept("all")
        self.accept("integer", "real")
        start = self.place
        is_range = self.peek(1).text in ("<", "<=") and self.peek(3).text in ("<", "<=")
        if self.peek().kind == "name" and not is_range:
            variables = [self.variable()]
            while lists and self.accept(","):
                variables.append(self.variable())
            condition = self._condition()
            premises = [condition(x) for x in variables] if condition else []
        else:
            premises = [self._chain(self.sum())]
            if not (
                isinstance(chain := premises[0], tm.Conj)
                and len(chain.args) == 2
                and chain.args[0].rhs.is_Symbol
            ):
                raise self.tokens[start].refusal("expected a variable, or a range such as 1 <= i <= n")
            variables = [chain.args[0].rhs]
        return variables, premises
