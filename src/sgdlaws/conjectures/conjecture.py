"""A conjectured bound, with its conditions and the experiments that it speaks of."""

from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import Any

import sympy
from sympy.core.relational import Relational

from sgdlaws.conjectures.formulas import require_known_functions
from sgdlaws.conjectures.ranges import Range, ranges_of
from sgdlaws.conjectures.readings import SCALARS, TABLES
from sgdlaws.conjectures.schedules import Shaped, schedule_of
from sgdlaws.conjectures.symbols import expression
from sgdlaws.derivations.checker.source import refuse_python_logic
from sgdlaws.refusals import refusing
from sgdlaws.sim.experiments import InputError
from sgdlaws.sim.moments import TERMS
from sgdlaws.sim.validation.fields import checked, flag, one_of, suggestion

LAYERS = ("aligned", "rotated", "gaussian")
FAMILIES = ("isotropic", "diagonal", "dense", *LAYERS)
_OUTPUTS = ("last", "uniform", "tail", "ema")


def names_in(*formulas: Any) -> set[str]:
    """The free symbols and the tables."""
    parts = [part for formula in formulas for part in formula.free_symbols]
    return {part.base.name if isinstance(part, sympy.Indexed) else part.name for part in parts}


@dataclass(frozen=True, eq=False, repr=False)
class Conjecture:
    """`statement` holds in every experiment of the kinds named that meets `given` and lies within `over`.

    Write it in `sgdlaws.claims.model`, or in the short notation of `sgdlaws.conjectures.symbols`. The batch
    is 1 and nothing is rounded, unless the conjecture names the batch, the bits or a rounding term. With
    `half`, every term of the risk has a factor ½.
    """

    id: str
    statement: Any
    given: Any = ()
    _: KW_ONLY
    over: Mapping[Any, Any] = field(default_factory=dict)  # a value or a pair of ends for each symbol
    problems: Any = None  # any of FAMILIES; by default all that have the symbols used
    output: Any = "last"
    schedule: Any = "constant"  # a name, a formula in t and T, or a schedule whose peak becomes the rate
    half: bool = False
    title: str = ""
    ranges: Mapping[str, Range] = field(init=False)

    def __post_init__(self) -> None:
        def keep(name: str, value: Any) -> None:
            object.__setattr__(self, name, value)

        if not (isinstance(self.id, str) and self.id.strip() and self.id.isprintable()):
            raise InputError("id", "must be one line of text, and comes before the statement")
        with refusing(f"conjecture {self.id}"):
            refuse_python_logic(depth=2)  # past the generated __init__
        keep("statement", _relation("statement", self.statement))
        given = [_relation("given", each) for each in _several(self.given) if each is not sympy.true]
        keep("given", tuple(part for each in given for part in _conjuncts(each)))
        for part in _conjuncts(self.statement):
            if not isinstance(part, Relational) or part.rel_op == "!=":
                raise InputError("statement", "must be an inequality, an Eq, or an And of those")
        if names_in(self.statement).isdisjoint(TERMS):
            raise InputError("statement", "names no term of the risk; use sgdlaws.prove for other formulas")
        if "C" in names_in(*self.given):
            raise InputError("given", "the free constant C may stand only in the statement")
        keep("half", checked("half", flag, self.half))
        keep("output", _choices("output", self.output, _OUTPUTS))
        keep("ranges", ranges_of(self.over, self.given, self.names))
        steps = min(max(self.ranges["T"].low, 100), self.ranges["T"].high, 10**5)
        keep("schedule", schedule_of(self.schedule, max(int(steps), 1)))
        named = self.names | {key.name for key in self.over if isinstance(key, sympy.Symbol)}
        possible = LAYERS if named & {"a", "b"} else FAMILIES
        keep("problems", _choices("problems", possible if self.problems is None else self.problems, FAMILIES))
        if not set(self.problems) <= set(possible):
            raise InputError("problems", f"only {', '.join(LAYERS)} have the exponents a and b")
        for name, outputs in (("decay", {"ema"}), ("s", {"tail", "uniform"})):
            if name in named and not set(self.output) <= outputs:
                raise InputError("output", f"must be {' or '.join(sorted(outputs))} where {name} is used")

    @cached_property
    def names(self) -> set[str]:
        return names_in(self.statement, *self.given)

    @cached_property
    def sides(self) -> tuple[tuple[Any, Any], ...]:
        """Pairs of a side that should be the smaller and one that should be the larger."""
        pairs = []
        for part in _conjuncts(self.statement):
            is_equality = part.rel_op == "=="
            pairs += [part.args, part.args[::-1]] if is_equality else [(part.lts, part.gts)]
        return tuple(pairs)

    def latex(self) -> str:
        statement, given = latex_parts(self)
        return statement + (r" \quad\text{if}\quad " + given if given else "")

    def __repr__(self) -> str:
        conditions = f", if {' and '.join(map(str, self.given))}" if self.given else ""
        rate = f"; {self.schedule}" if isinstance(self.schedule, Shaped) else ""
        return f"{self.id}: {self.statement}{conditions}{rate}"

    def _repr_latex_(self) -> str:
        return rf"$\displaystyle {self.latex()}$"


def latex_parts(conjecture: Conjecture) -> tuple[str, str]:
    """The statement, and the conditions in one line, which is empty if there are none."""
    formulas = conjecture.statement, *conjecture.given
    words = {name: rf"\mathrm{{{name.replace('_', '~')}}}" for name in (*TERMS, "decay", "label_noise")}
    symbols = sympy.Tuple(*formulas).atoms(sympy.Symbol)
    names = {symbol: words[symbol.name] for symbol in symbols if symbol.name in words}
    statement, *given = (str(sympy.latex(each, symbol_names=names)) for each in formulas)
    return statement, r",\; ".join(given)


def _conjuncts(formula: Any) -> tuple[Any, ...]:
    return tuple(sympy.ordered(formula.args)) if isinstance(formula, sympy.And) else (formula,)


def _several(value: Any) -> list[Any]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def _choices(field: str, value: Any, known: tuple[str, ...]) -> tuple[str, ...]:
    chosen = {checked(field, one_of(*known), each) for each in _several(value)}
    if not chosen:
        raise InputError(field, "is empty")
    return tuple(each for each in known if each in chosen)


def _relation(field: str, value: Any) -> Any:
    if isinstance(value, bool) or value is sympy.true or value is sympy.false:
        raise InputError(field, f"was already {value} when it arrived; write an equality as Eq(x, y), not ==")
    formula = expression(field, value)
    if not isinstance(formula, Relational | sympy.And | sympy.Or):
        raise InputError(field, f"must be a relation such as x <= y, not {formula}")
    require_known_functions(field, formula)
    for entry in formula.atoms(sympy.Indexed):
        if TABLES.get(entry.base.name) != len(entry.indices):
            raise InputError(field, f"{entry} is not one of lam[i], w[i], v[i] and K[i, j]")
    known = (*TERMS, *SCALARS, "C")
    bare = formula.replace(
        lambda part: isinstance(part, sympy.Indexed), lambda part: _stand_in(*part.indices)
    )
    for name in sorted(names_in(bare) - set(known)):
        hint = "sum over it, with modes, head or tail" if name in ("i", "j") else suggestion(name, known)
        raise InputError(field, f"{name} is not a quantity of sgdlaws.conjectures.symbols; {hint}")
    return formula


_stand_in = sympy.Function("entry", real=True)  # keeps an entry's indices, and drops its table's name
