"""Write claims as LaTeX for a paper's appendix, with their notation, steps and status."""

import argparse
import sys
from pathlib import Path

from sgdlaws.console import print_json, progress_bar
from sgdlaws.publishing import export
from sgdlaws.publishing.appendix import SIGNATURE
from sgdlaws.sim.experiments import InputError
from sgdlaws.sim.storage import write_whole


def run(arguments: argparse.Namespace) -> int:
    if arguments.out:
        _require_destination(arguments.out)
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


def _require_destination(path: Path) -> None:
    """Only an earlier export is ever replaced, and never the paper itself."""
    try:
        if not path.parent.is_dir():
            raise InputError("--out", f"the folder {path.parent} does not exist")
        if path.exists() and not path.is_file():
            raise InputError("--out", f"{path} is not a file")
        if path.exists():
            with path.open("rb") as file:
                if file.read(len(SIGNATURE)) not in (b"", SIGNATURE.encode()):
                    raise InputError("--out", f"{path} was not written by export; choose another name")
    except OSError as error:
        raise InputError("--out", f"{path} cannot be written: {error.strerror}") from None
