"""What the pages of the claims report. It takes minutes to compute, so it is kept until a source changes."""

import hashlib
import io
import json
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from book import ROOT, letters
from sgdlaws import cli
from sgdlaws.derivations.checker import check
from sgdlaws.derivations.claim import Claim
from sgdlaws.derivations.display.dependence import dependencies
from sgdlaws.ledger import select
from sgdlaws.publishing.accounts import account_of
from sgdlaws.sim.experiments import InputError
from sgdlaws.sim.storage import write_whole

# The ledger as `sgdlaws verify --json` prints it. Each claim has the fields of its `Account` too,
# and `uses` and `letters`.
Record = dict[str, Any]

_SOURCES = ("src", "sim", "derivations")
_LIBRARIES = ("sympy", "mpmath", "numpy", "scipy", "z3-solver", "python-flint")


def record_of(names: Sequence[str], cache: Path, saved: Path | None = None) -> Record:
    """For the named claims, or all. A `saved` ledger stands in for the simulations, never for the proofs."""
    claims = [claim for _, claim in select(names)]
    ledger = _read_ledger(saved, claims) if saved else None
    kept = cache / f"{fingerprint(names, ledger)}.json"
    # A failure may be a time-out on a busy machine, so it is never taken from the cache.
    if not kept.exists() or any(row["failures"] for row in json.loads(kept.read_bytes())["claims"]):
        print(f"Checking {len(claims)} claims. The result is kept until a source changes.", file=sys.stderr)
        record = _with_accounts(_confirmed(ledger, claims) if ledger else _run_ledger(names), claims)
        cache.mkdir(exist_ok=True)
        write_whole(kept, [json.dumps(record)])
    kept.touch()  # the newest is that of the last build
    return json.loads(kept.read_bytes())


def fingerprint(names: Sequence[str], ledger: Record | None, root: Path = ROOT) -> str:
    """A hash of all that the record depends on."""
    digest = hashlib.sha256(json.dumps([names, ledger, *map(version, _LIBRARIES)]).encode())
    sources = sorted(path for folder in _SOURCES for path in (root / folder).rglob("*.py"))
    files = [__file__, letters.__file__, *(name for name in names if name.lower().endswith(".py"))]
    for path in [*sources, *map(Path, files)]:
        digest.update(hashlib.sha256(path.name.encode() + path.read_bytes()).digest())
    return digest.hexdigest()[:32]


def _run_ledger(names: Sequence[str]) -> Record:
    """In this process, so that the proofs are still there to be written out."""
    arguments = cli.build_parser().parse_args(["verify", "--json", *names])
    with redirect_stdout(io.StringIO()) as printed:
        arguments.run(arguments)
    return json.loads(printed.getvalue())


def _read_ledger(path: Path, claims: Sequence[Claim]) -> Record:
    try:
        ledger = json.loads(path.read_bytes())
        rows = {row["id"]: row for row in ledger["claims"]}
        needed = ("topic", "title", "status", "axioms", "mistake", "evidence", "obstacles", "failures")
        missing = [x.id for x in claims if not rows.get(x.id, {}).keys() >= set(needed)]
        levels = {key: float(ledger[key]) for key in ("critical_z", "family_level")}
    except OSError as error:
        raise InputError("--ledger", f"{path} cannot be read: {error.strerror}") from None
    except (ValueError, KeyError, TypeError):
        raise InputError("--ledger", f"{path} is not the output of sgdlaws verify --json") from None
    if missing:
        raise InputError("--ledger", f"{path} has no entry for {missing[0]}; run sgdlaws verify --json again")
    return levels | {"claims": [rows[claim.id] for claim in claims]}


def _confirmed(ledger: Record, claims: Sequence[Claim]) -> Record:
    """The saved ledger, if the checker says the same today."""
    for claim, row in zip(claims, ledger["claims"], strict=True):
        verdict = check(claim)
        today = vars(verdict) | {
            "axioms": list(verdict.axioms),
            "title": claim.title,
            "mistake": claim.mistake,
        }
        for field in ("title", "status", "axioms", "mistake", "variant_refuted"):
            if row.get(field) != today[field]:
                raise InputError(
                    "--ledger", f"it is out of date: {claim.id} now has {field} {today[field]!r}"
                )
        row.update(reason=verdict.reason, counterexample=verdict.counterexample)
    return ledger


def _with_accounts(ledger: Record, claims: Sequence[Claim]) -> Record:
    pairs = list(zip(claims, ledger["claims"], strict=True))
    uses = dependencies(claim for claim, row in pairs if row["status"] == "proved")
    rows = []
    for claim, row in pairs:
        account = account_of(claim, SimpleNamespace(**row))
        plain = [*map(asdict, letters.letters_of(claim, account.symbols, account.lemmas + account.steps))]
        rows.append(row | asdict(account) | {"uses": uses.get(claim.id, ()), "letters": plain})
    return ledger | {"claims": rows}
