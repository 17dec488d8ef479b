"""Train the networks in every arm, and put each prediction of the theory beside the finding."""

import argparse
import sys
from collections.abc import Iterator, Sequence
from typing import NoReturn

from rich.console import RenderableType

from sgdlaws.console import progress_bar, report, table
from sgdlaws.exiting import exit_status
from sgdlaws.neural.study.design import SEEDS
from sgdlaws.neural.study.predictions import findings
from sgdlaws.neural.study.reporting import FORMATS, level_cells, verdict_cells
from sgdlaws.neural.study.running import run_study
from sgdlaws.neural.study.table import Results, read_results
from sgdlaws.series.intervals import LEVEL
from sgdlaws.sim.validation.errors import InputError


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError("", f"{message} (see {self.prog} --help)")


def main(argv: Sequence[str] | None = None) -> int:
    return exit_status(lambda: _run(argv))


def _run(argv: Sequence[str] | None) -> int:
    parser = _Parser(prog="python -m sgdlaws.neural.study", description=__doc__)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--out", metavar="FILE", help="the CSV file to write, or to resume from")
    source.add_argument("--stored", action="store_true", help="train nothing; report the stored table")
    parser.add_argument("--seeds", metavar="N", default=SEEDS, help="for each network (default: %(default)s)")
    parser.add_argument("--workers", metavar="N", default=1, help="cores to use; same result")
    parser.add_argument("--json", action="store_true", help="print JSON, and nothing else, on stdout")
    arguments = parser.parse_args(argv)
    if arguments.stored:
        results = read_results()
    else:
        with progress_bar("Training") as bar:
            results = run_study(arguments.out, seeds=arguments.seeds, workers=arguments.workers, progress=bar)
    report({**vars(results), "findings": findings(results.rows)}, _lines(results), as_json=arguments.json)
    return 0


def _lines(results: Results) -> Iterator[RenderableType]:
    for headings, *lines in (level_cells(results.rows), verdict_cells(results.rows)):
        drawn = table(*headings)
        for line in lines:
            drawn.add_row(*line)
        yield drawn
    yield f"Means over the seeds, with paired {LEVEL:.0%} intervals. {FORMATS}"


if __name__ == "__main__":
    sys.exit(main())
