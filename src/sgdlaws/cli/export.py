"""Write claims as LaTeX for a paper's appendix, with their notation, steps and status."""

import argparse
import sys

from sgdlaws.console import print_json, progress_bar
from sgdlaws.publishing import export
from sgdlaws.publishing.appendix import SIGNATURE
from sgdlaws.sim.storage import require_replaceable, write_whole


def run(arguments: argparse.Namespace) -> int:
    if arguments.out:  # only an earlier export is ever replaced, and never the paper itself
        signature = SIGNATURE.encode()
        require_replaceable(
            arguments.out, "out", lambda start: start.startswith(signature), "was not written by export"
        )
    with progress_bar("Proving") as progress:
        result = export(*arguments.names, standalone=arguments.standalone, progress=progress)
    if arguments.out:
        write_whole(arguments.out, result.latex.splitlines(), "out")
    if arguments.json:
        print_json(result)
    elif not arguments.out:
        print(result.latex, end="")
    for claim in result.claims:
        if claim.status != "proved":
            print(f"note: {claim.id} is {claim.status}, so it is not set as a theorem", file=sys.stderr)
    return int(any(claim.status in ("refuted", "undecided") for claim in result.claims))
