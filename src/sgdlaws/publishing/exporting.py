"""`export`: check claims, and write them as LaTeX."""

import os
import sys
from contextlib import redirect_stdout
from dataclasses import dataclass

from sgdlaws.conjectures import Conjecture, search
from sgdlaws.derivations.checker import Status, check
from sgdlaws.derivations.claim import Claim
from sgdlaws.ledger import listing
from sgdlaws.publishing.accounts import Account, account_of
from sgdlaws.publishing.appendix import appendix
from sgdlaws.publishing.searched import account_of_search
from sgdlaws.refusals import refusing
from sgdlaws.sim.experiments import InputError
from sgdlaws.sim.validation.limits import Progress

Source = Claim | Conjecture | str | os.PathLike[str]


@dataclass(frozen=True)
class Exported:
    id: str
    status: Status
    reason: str


@dataclass(frozen=True)
class Export:
    """The LaTeX source, which `str` gives too, and the status that it reports for each claim."""

    latex: str
    claims: tuple[Exported, ...]

    def __str__(self) -> str:
        return self.latex


def export(*claims: Source, standalone: bool = False, progress: Progress = lambda _: None) -> Export:
    """Claims as LaTeX for an appendix: their notation, assumptions, statements, steps and statuses.

    Each is a claim, a conjecture, an id, or a Python file that `sgdlaws verify` reads. It is checked first,
    and only one that comes out proved is set as a theorem. With `standalone`, the result is a whole document.
    """
    chosen, accounts = _chosen(claims), []
    for claim in chosen:
        with redirect_stdout(sys.stderr):  # a proof may print
            accounts.append(_account(claim))
        progress(len(accounts) / len(chosen))
    statuses = tuple(Exported(x.id, x.status, x.reason) for x in accounts)
    return Export(appendix(accounts, standalone=standalone), statuses)


def _account(claim: Claim | Conjecture) -> Account:
    if isinstance(claim, Conjecture):
        return account_of_search(search(claim))
    with refusing(f"claim {claim.id}"):
        return account_of(claim, check(claim))


def _chosen(sources: tuple[Source, ...]) -> list[Claim | Conjecture]:
    if not sources:
        raise InputError("claims", "name at least one; `sgdlaws verify --list` names them all")
    chosen: dict[str, Claim | Conjecture] = {}
    files_run: set[str] = set()  # one that ran twice would make every claim twice
    for source in sources:
        if isinstance(source, Claim | Conjecture):
            found = [source]
        elif isinstance(source, str | os.PathLike):
            name = os.fspath(source)
            found = [] if name in files_run else [entry.claim for entry in listing([name])]
            files_run.add(name)
        else:
            raise InputError(
                "claims", f"each must be a claim, an id or a file, not a {type(source).__name__}"
            )
        for claim in found:
            if chosen.setdefault(claim.id, claim) is not claim:
                raise InputError("claims", f"two different claims are called {claim.id!r}")
    return list(chosen.values())
