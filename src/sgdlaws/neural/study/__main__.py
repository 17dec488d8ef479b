"""Train the networks in every arm, and put each prediction of the theory beside the finding."""

import argparse
import io
import sys
from collections.abc import Sequence
from typing import NoReturn

from sgdlaws.console import console, print_json, progress_bar, table
from sgdlaws.neural.study.design import SEEDS
from sgdlaws.neural.study.predictions import LEVEL, findings
from sgdlaws.neural.study.reporting import FORMATS, level_cells, verdict_cells
from sgdlaws.neural.study.running import run_study
from sgdlaws.neural.study.table import Results, read_results
from sgdlaws.sim.validation.errors import InputError

_BAD_INPUT, _INTERRUPTED = 2, 130


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError("", f"{message} (see {self.prog} --help)")


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a Windows pipe has no minus sign
    parser = _Parser(prog="python -m sgdlaws.neural.study", description=__doc__)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--out", metavar="FILE", help="the CSV file to write, or to resume from")
    source.add_argument("--stored", action="store_true", help="train nothing; report the stored table")
    parser.add_argument("--seeds", metavar="N", default=SEEDS, help="for each network (default: %(default)s)")
    parser.add_argument("--workers", metavar="N", default=1, help="cores to use; same result")
    parser.add_argument("--json", action="store_true", help="print JSON, and nothing else, on stdout")
    try:
        arguments = parser.parse_args(argv)
        if arguments.stored:
            results = read_results()
        else:
            with progress_bar("Training") as bar:
                results = run_study(
                    arguments.out, seeds=arguments.seeds, workers=arguments.workers, progress=bar
                )
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        return _BAD_INPUT
    except KeyboardInterrupt:
        return _INTERRUPTED
    if arguments.json:
        print_json({**vars(results), "findings": findings(results.rows)})
    else:
        _print_tables(results)
    return 0


def _print_tables(results: Results) -> None:
    screen = console()
    for headings, *lines in (level_cells(results.rows), verdict_cells(results.rows)):
        drawn = table(*headings)
        for line in lines:
            drawn.add_row(*line)
        screen.print(drawn)
    screen.print(f"Means over the seeds, with paired {LEVEL:.0%} intervals. {FORMATS}")


if __name__ == "__main__":
    sys.exit(main())
