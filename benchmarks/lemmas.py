"""How many lemmas of the field `prove` settles, and in how many CPU-seconds.

    python benchmarks/lemmas.py [CORPUS ...] [--part TRUE|HELD_OUT|FALSE] [--only NAME]

A corpus is a file in benchmarks/corpora with lists of (name, statement, given). Prints a line for each lemma
and a Markdown table, and exits with 1 on a wrong verdict or an error.
"""

import argparse
import runpy
import time
from pathlib import Path
from statistics import median

from sgdlaws import prove

CORPORA = {path.stem: path for path in sorted((Path(__file__).parent / "corpora").glob("*.py"))}
WANTED = {"TRUE": "proved", "HELD_OUT": "proved", "FALSE": "refuted", "HELD_OUT_FALSE": "refuted"}


def attempt(name: str, statement: object, given: list[object], seconds: float) -> tuple[str, float]:
    start = time.process_time()
    try:
        status: str = prove(statement, given, seconds=seconds).status
    except Exception as error:  # it counts as a failure, and the other lemmas are still wanted
        status = f"{type(error).__name__}: {error}"
    spent = time.process_time() - start
    print(f"{name:32} {spent:6.2f} s  {status}", flush=True)
    return status, spent


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "corpora", nargs="*", metavar="CORPUS", help=f"of {', '.join(CORPORA)}; all by default"
    )
    parser.add_argument("--part", action="append", choices=WANTED, help="run only this list")
    parser.add_argument("--only", action="append", metavar="NAME", help="run only this lemma")
    parser.add_argument("--seconds", type=float, default=20, help="the limit for each lemma")
    options = parser.parse_args()
    if unknown := set(options.corpora) - set(CORPORA):
        parser.error(f"there is no corpus called {min(unknown)}")
    rows, failed = [], False
    for corpus in options.corpora or CORPORA:
        lists = runpy.run_path(str(CORPORA[corpus]))
        for part in options.part or WANTED:
            lemmas = [x for x in lists.get(part, ()) if not options.only or x[0] in options.only]
            if not lemmas:
                continue
            statuses, times = zip(*(attempt(*lemma, options.seconds) for lemma in lemmas), strict=True)
            right, undecided = statuses.count(WANTED[part]), statuses.count("undecided")
            failed |= (wrong := len(lemmas) - right - undecided) > 0
            share = f"{right} of {len(lemmas)} ({right / len(lemmas):.0%})"
            rows.append(f"| {corpus} | {part} | {share} | {wrong} | {median(times):.2f} | {max(times):.1f} |")
    print("\n| corpus | part | settled | wrong or raised | median CPU-s | most |\n|---|---|---|---|---|---|")
    print(*rows, sep="\n")
    return int(failed)


if __name__ == "__main__":
    raise SystemExit(main())
