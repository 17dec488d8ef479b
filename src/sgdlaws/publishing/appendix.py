"""Accounts of claims, laid out as LaTeX."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from sgdlaws.derivations.checker.verdicts import trusts_enclosures
from sgdlaws.derivations.display.dependence import ENCLOSURE_TRUSTS, RANGES_HOLD
from sgdlaws.derivations.kernel.axioms import AXIOMS
from sgdlaws.publishing.accounts import Account, Step
from sgdlaws.publishing.escaping import math, text

SIGNATURE = "% Written by sgdlaws export."
_PACKAGES = r"\usepackage{amsmath,amssymb,amsthm,graphicx}"
_OPENING = (r"\documentclass{article}", r"\usepackage[margin=1in]{geometry}", _PACKAGES, r"\begin{document}")

# Each definition gives way to the paper's own, or to that of an earlier fragment.
_DEFINITIONS = r"""\providecommand{\sgdlawsdisplay}[1]{% scales a formula that is wider than the line
  \[\sbox0{$\displaystyle#1$}\ifdim\wd0>\linewidth\resizebox{\linewidth}{!}{\usebox0}\else\usebox0\fi\]}"""
_ENVIRONMENTS = {
    "proved": ("theorem", "Theorem"),
    "checked": ("sgdlawschecked", "Unproved statement"),
    "undecided": ("sgdlawsundecided", "Undecided statement"),
    "refuted": ("sgdlawsrefuted", "False statement"),
}

_CONVENTIONS = r"""There are $M$ features, $B$ samples in a batch and $T$ steps. An index with no stated
range has its usual one: features $j,k,l$ and modes $m,n$ run from $1$ to $M$, samples $i$ from $1$ to $B$,
steps $s,t$ from $0$ to $T-1$ and iterates $u$ from $0$ to $T$; a prime does not change it. A sum reaches to
the next $+$ or $-$, and $\mathbf{1}_{j=k}$ is $1$ if $j=k$ and otherwise $0$. A quantity without its
feature indices is a column or a matrix, and $\circ$ multiplies entry by entry."""
_DRAWS = r"""The samples $z_{t,i}\sim N(0,K)$ are independent. Given them, each error $\xi$ is that of an
independent, unbiased stochastic rounding. $\mathbb{E}$ is the mean over all that is random."""
_RUNS = r"""The switches $\phi$ and $\psi$ are $1$ if the forward and the backward pass round, and $0$ if
not, and $\sigma$ scales the label noise. A superscript, or a note beside a formula, sets
$(\phi,\psi,\sigma)$: unrounded is $(0,0,\sigma)$, noiseless $(0,0,0)$, fwd $(\phi,0,\sigma)$, bwd
$(0,\psi,\sigma)$ and rounded $(1,1,\sigma)$, and a prime marks a second setting. All share their draws."""


def appendix(accounts: Sequence[Account], *, standalone: bool = False) -> str:
    """The notation that the claims share, and then each claim."""
    used = dict.fromkeys(_ENVIRONMENTS[account.status] for account in accounts)
    head = [
        *([SIGNATURE, *_OPENING] if standalone else [f"{SIGNATURE} It needs {_PACKAGES}"]),
        _DEFINITIONS,
        *(rf"\ifcsname {name}\endcsname\else\newtheorem{{{name}}}{{{words}}}\fi" for name, words in used),
        r"\begingroup\emergencystretch=3em",
    ]
    parts = [
        head,
        _notation(accounts),
        *(part(x) for x in accounts for part in (_statement, _proof, _status)),
    ]
    parts.append([r"\par\endgroup", *([r"\end{document}"] if standalone else [])])
    return "\n\n".join(filter(None, map("\n".join, parts))) + "\n"


def _displays(formulas: Iterable[str]) -> Iterator[str]:
    return (rf"\sgdlawsdisplay{{{math(formula)}}}" for formula in formulas)


def _series(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def _notation(accounts: Sequence[Account]) -> Iterator[str]:
    symbols = dict.fromkeys(replace(x, in_statement=True) for account in accounts for x in account.symbols)
    steps = [step for account in accounts for step in (*account.lemmas, *account.steps)]
    formulas = " ".join(
        [
            *(x for account in accounts for x in (account.statement, *account.assumptions)),
            *(x for step in steps for x in (step.formula, *step.conditions)),
            *(x for symbol in symbols for x in symbol.definition),
        ]
    )
    leaves_out_limits = re.search(r"\\sum_\{[^=}]*\}|\\forall [a-z]'*:", formulas)
    model = {symbol.name for symbol in symbols if symbol.of_model}
    if symbols or leaves_out_limits:
        yield r"\paragraph{Notation.}"
    if model or leaves_out_limits:
        yield _CONVENTIONS
    if model & {"z", "xi"}:
        yield _DRAWS
    if model and re.search(r"\\phi|\\psi", formulas):
        yield _RUNS
    if symbols:
        yield r"\begin{itemize}"
        for symbol in symbols:
            stop = "" if not symbol.of_model else "," if symbol.definition else "."
            yield rf"\item ${math(symbol.latex)}$: {text(symbol.meaning)}{stop}"
            yield from _displays(symbol.definition)
        yield r"\end{itemize}"


def _statement(account: Account) -> Iterator[str]:
    environment = _ENVIRONMENTS[account.status][0]
    label = re.sub(r"[^A-Za-z0-9-]", lambda found: f".{ord(found[0]):x}.", account.id)
    yield rf"\begin{{{environment}}}\label{{claim:{label}}}"
    # The optional title of a theorem cannot break across lines.
    yield rf"\textup{{({text(account.title)})}}"
    if account.setting:
        yield text(account.setting)
    for variables, kind in ((account.integers, "an integer"), (account.reals, "a real number")):
        if variables:
            letters = _series([f"${math(x)}$" for x in variables])
            yield f"Let {letters} be {kind if len(variables) == 1 else kind.partition(' ')[2] + 's'}."
    if account.assumptions:
        yield from ("Assume that", *_displays(account.assumptions))
    yield "Then" if account.status == "proved" else "The claim is that"
    if account.in_matrices:
        yield from (*_displays([account.in_matrices]), "or, written out,")
    yield from _displays([account.statement])
    yield rf"\end{{{environment}}}"


def _step(step: Step) -> Iterator[str]:
    grounds = [*(f"step~{number}" for number in step.steps), *(rf"\emph{{{text(x)}}}" for x in step.lemmas)]
    grounds += map(text, step.sources)
    because = (f", from {_series(grounds)}" if grounds else "") + (
        f", by {step.method}" if step.method else ""
    )
    yield rf"\item \emph{{{text(step.label)}}}{because}:"
    yield from _displays([step.formula])
    if step.conditions:
        yield from ("provided that", *_displays(step.conditions))
    if step.idea:
        yield text(step.idea)


def _proof(account: Account) -> Iterator[str]:
    if account.status != "proved":
        return
    yield from filter(None, (r"\begin{proof}", text(account.idea)))
    if account.lemmas:
        yield "The proof uses these lemmas, whose own machine-checked proofs are left out."
        yield r"\begin{itemize}"
        yield from (line for lemma in account.lemmas for line in _step(lemma))
        yield r"\end{itemize}"
    yield from ("The steps are as follows.", r"\begin{enumerate}")
    yield from (line for step in account.steps for line in _step(step))
    yield from (r"\end{enumerate}", "The last step is the statement.", r"\end{proof}")


def _status(account: Account) -> Iterator[str]:
    yield rf"\noindent\textbf{{Status of {text(account.id)}: {account.status}.}}"
    if account.status != "proved":
        reason = account.reason[:1].upper() + account.reason[1:]
        yield from filter(None, (f"This is not a theorem. {text(reason)}.", text(account.idea)))
        return
    enclosed = trusts_enclosures(account.axioms)
    deriver = r"The kernel of \texttt{sgdlaws}" + " and its enclosures" * enclosed
    yield f"{deriver} derived every step, for all values of the parameters,"
    if account.axioms:
        yield "from logic, the arithmetic of the reals and these axioms."
        yield from (rf"\emph{{{text(x[0].upper() + x[1:])}:}} {text(AXIOMS[x])}" for x in account.axioms)
    else:
        yield "from logic and the arithmetic of the reals alone."
    if enclosed:
        yield text(f"This is a proof by enclosure, which also trusts {ENCLOSURE_TRUSTS}.")
    if account.rests_on:
        yield text(f"It rests on {_series(account.rests_on)}. {RANGES_HOLD}")
