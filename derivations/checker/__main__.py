"""`python -m sgdlaws.derivations.checker [ID ...]`: say why each claim has its status, with no simulation."""

import argparse

from sgdlaws.derivations.checker.verdicts import check
from sgdlaws.derivations.claims import CLAIMS


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m sgdlaws.derivations.checker", description=__doc__)
    parser.add_argument("ids", nargs="*", metavar="ID", help="claims to check; all of them by default")
    parser.add_argument("--seconds", type=float, default=120, help="time limit for each claim")
    options = parser.parse_args(arguments)
    if unknown := [name for name in options.ids if name not in CLAIMS]:
        parser.error(f"there is no claim {unknown[0]!r}; the claims are {', '.join(CLAIMS)}")
    if not options.seconds > 0:
        parser.error("--seconds must be positive")
    passed = True
    for name in options.ids or CLAIMS:
        verdict = check(CLAIMS[name], options.seconds)
        passed &= verdict.passed
        print(f"{name}: {verdict.status} in {verdict.seconds:.1f} s ({verdict.reason})")
        print(f"  axioms: {', '.join(verdict.axioms) or 'none'}")
        outcome = "refuted" if verdict.variant_refuted else "NOT refuted"
        print(f"  false variant {outcome}: {verdict.counterexample}")
    return 0 if passed else 1


if __name__ == "__main__":
    raise SystemExit(main())
