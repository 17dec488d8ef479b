"""Every command's flags. Nothing slow is imported here."""

import re
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from functools import partial
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from typing import Any, NoReturn

RUN_OPTIONS = ("engine", "runs", "seed", "workers")
MEASUREMENT_OPTIONS = ("split", "shared_copy", "digits")
_COLUMNS: dict[str, Any] = {"metavar": "COLUMN", "action": "append"}
READING_OPTIONS: dict[str, dict[str, Any]] = {
    "target": {
        "metavar": "COLUMN",
        "help": "the labels: a name, a number from 1 (-1 is the last), or an array",
    },
    "drop": _COLUMNS | {"help": "leave a column out; repeat the flag, or list several with commas"},
    "keep": _COLUMNS | {"help": "keep a column that looks like an index"},
    "features": {"metavar": "N", "help": "put only the first N columns in the experiment"},
    "standardise": {"action": "store_true", "help": "divide each feature by its standard deviation"},
    "array": {"metavar": "NAME", "help": "the features' array in an NPZ file"},
    "delimiter": {"metavar": "MARK", "help": "a character, tab or space"},
    "decimal": {"metavar": "MARK", "help": "point or comma"},
    "header": {"action": BooleanOptionalAction, "help": "whether the first full row has the names"},
    "row_names": {"action": "store_true", "help": "each row starts with its name, which needs no heading"},
    "skip_rows": {"metavar": "N", "help": "lines to skip at the top"},
    "encoding": {"metavar": "NAME", "help": "such as cp1251 or shift_jis"},
}


def given(arguments: Namespace, *names: str) -> dict[str, Any]:
    """Those of these options that have a value, as keywords for the library."""
    return {name: value for name in names if (value := getattr(arguments, name)) is not None}


def _add_experiment(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="an experiment in TOML")


def _add_plot(parser: ArgumentParser, meaning: str) -> None:
    parser.add_argument("--plot", metavar="FILE", type=Path, help=meaning)


def _add_runs(parser: ArgumentParser, runs: str) -> None:
    parser.add_argument("--engine", default="fast", help="fast (float64, the default) or mpmath")
    parser.add_argument("--runs", metavar="N", default=200, help=f"{runs} (default: %(default)s)")
    parser.add_argument("--seed", metavar="S", default=0, help="seed of data and rounding (default: 0)")
    parser.add_argument("--workers", metavar="N", default=1, help="cores to use, or all; same result")


def _add_measurement(parser: ArgumentParser) -> None:
    parser.add_argument("--split", action="store_true", help="also measure forward, backward and cross")
    parser.add_argument("--shared-copy", action="store_true", help="one rounded copy for both passes")
    parser.add_argument("--digits", metavar="N", help="the mpmath engine's precision (default: 50 or more)")


def _add_reading(parser: ArgumentParser, description: str) -> None:
    group = parser.add_argument_group("reading the data", description)
    for name, settings in READING_OPTIONS.items():
        group.add_argument(f"--{name.replace('_', '-')}", default=None, **settings)


def _verify(parser: ArgumentParser) -> None:
    parser.add_argument(
        "names",
        nargs="*",
        metavar="ID",
        help="claims to show in detail, or a FILE.py that defines CLAIMS (default: every claim, a line each)",
    )
    parser.add_argument("--list", action="store_true", help="name the claims, and check nothing")
    parser.add_argument("--seed", metavar="S", default=0, help="seed of the simulations (default: 0)")
    parser.add_argument("--workers", metavar="N", help="processes that simulate; the result is the same")
    parser.add_argument(
        "--save",
        metavar="DIR",
        type=Path,
        help="where counterexamples to conjectures go (default: by FILE.py)",
    )
    _add_plot(parser, "draw the z-scores")


def _prove(parser: ArgumentParser) -> None:
    parser.add_argument(
        "statement", metavar="STATEMENT", help='plain or LaTeX, such as "(1-x)^n <= exp(-n x)"'
    )
    parser.add_argument(
        "--given",
        metavar="TEXT",
        nargs="+",
        action="extend",
        default=[],
        help='hypotheses, such as "0 <= x <= 1, n positive integer"; the flag may be repeated',
    )
    parser.add_argument("--seconds", metavar="S", type=float, default=20, help="the time limit (default: 20)")
    parser.epilog = (
        "Exits with 0 if it is proved, 1 if it is refuted or undecided, and 2 if it cannot be read."
    )


def _add_task(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--on", metavar="OTHER", help="measure the risk on the problem of this experiment file"
    )


def _risk(parser: ArgumentParser) -> None:
    _add_experiment(parser)
    parser.add_argument(
        "--method", default="auto", help="auto (the default), diagonal, dense, collocation, leap or estimate"
    )
    _add_task(parser)
    _add_plot(parser, "draw the learning curve")


def _bounds(parser: ArgumentParser) -> None:
    _add_experiment(parser)
    parser.add_argument(
        "--method", default="auto", help="compared, matched, closed-form or auto (the default)"
    )
    parser.add_argument("--exact", action="store_true", help="show the exact risk between the bounds")
    _add_plot(parser, "draw each term's bounds")


def _simulate(parser: ArgumentParser) -> None:
    _add_experiment(parser)
    _add_runs(parser, "independent runs")
    _add_measurement(parser)
    _add_task(parser)
    parser.add_argument("--compare", action="store_true", help="show the exact risk beside the estimates")
    parser.add_argument(
        "--quantiles", metavar="LEVELS", help="also show these over the runs, as in 0.1,0.5,0.9"
    )
    _add_plot(parser, "draw the estimates with their error bars")
    parser.add_argument(
        "--data",
        metavar="DATA",
        help="draw the real rows that FILE was fitted to, and compare with the prediction",
    )
    _add_reading(parser, "With --data. Each is by default what fit recorded in FILE.")


def _sweep(parser: ArgumentParser) -> None:
    _add_experiment(parser)
    parser.add_argument(
        "--vary",
        metavar="NAME=VALUES",
        action="append",
        required=True,
        help="such as lr=0.05,0.1 or forward_bits,backward_bits=2,4,8; repeat it for every combination",
    )
    parser.add_argument("--out", metavar="FILE", help="the CSV file to write, or to resume from")
    _add_runs(parser, "runs at each point")
    _add_measurement(parser)
    parser.add_argument("--label", metavar="TEXT", help="your own note on each row")


def _plan(parser: ArgumentParser) -> None:
    _add_experiment(parser)
    goal = parser.add_mutually_exclusive_group(required=True)
    goal.add_argument("--compute", metavar="C", help="the budget, up to 1e40")
    goal.add_argument("--tolerance", metavar="E", help="the most that the total may exceed the noise by")
    parser.add_argument(
        "--cost",
        help="steps (the default) charges features x batch x steps; bits also charges for the mean of the "
        "two precisions, and chooses them",
    )
    parser.add_argument(
        "--formats",
        metavar="FORMAT",
        nargs="+",
        action="extend",
        help="those that the hardware has, such as bf16,e4m3,fp4; each pass takes one, and pays its width",
    )
    parser.add_argument("--features", metavar="M", help="fix the number of features")
    parser.add_argument("--save", "--out", metavar="FILE", type=Path, help="write the run as an experiment")
    _add_plot(parser, "draw the frontier up to this plan")


def _fit(parser: ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help="CSV, TSV, NPY or NPZ, with one row a sample")
    parser.add_argument("--out", metavar="FILE", type=Path, help="write the experiment; this needs labels")
    _add_plot(parser, "draw the spectrum and its power laws")
    _add_reading(parser, "The layout of a table is detected. A flag settles what is in doubt.")


def _compare(parser: ArgumentParser) -> None:
    _add_experiment(parser)
    parser.add_argument(
        "--formats",
        metavar="FORMAT",
        nargs="+",
        action="extend",
        required=True,
        help="such as bf16 e4m3:tensor mxfp4 nvfp4:nearest; a name is the real format, a number ideal bits",
    )
    parser.add_argument(
        "--where",
        default="both",
        help="both passes (the default), forward, backward, weights, gradient, master or state",
    )
    _add_runs(parser, "paired runs")
    parser.add_argument("--no-theory", dest="theory", action="store_false", help="skip the exact value")
    parser.add_argument(
        "--no-causes", dest="causes", action="store_false", help="skip the runs that find why a format is bad"
    )
    _add_plot(parser, "draw each format beside the theory")


def _export(parser: ArgumentParser) -> None:
    parser.add_argument("names", nargs="+", metavar="ID", help="a claim, or a FILE.py that verify reads")
    parser.add_argument("--standalone", action="store_true", help="a whole document, and not a fragment")
    parser.add_argument("--out", metavar="FILE", type=Path, help="write it here, and not on stdout")


def _student(parser: ArgumentParser) -> None:
    parser.add_argument("folder", metavar="FOLDER", help="a new or empty folder")
    parser.add_argument(
        "--notebooks", metavar="FOLDER", default="notebooks", help="the originals (default: notebooks)"
    )
    parser.add_argument(
        "--package",
        metavar="SOURCE",
        help="where students get the library: a checkout such as . to build a wheel from, a wheel or source "
        "archive to copy, or an address to install from",
    )


COMMANDS = {
    "verify": (_verify, "Prove the claims, refute their false variants, and check both against simulation."),
    "prove": (_prove, "Prove or refute one inequality or identity, written as text."),
    "risk": (_risk, "Compute the exact risk of an experiment, term by term."),
    "bounds": (_bounds, "Evaluate the proved lower and upper bounds on each term of an experiment."),
    "rates": (_add_experiment, "Evaluate the proved rates of a power law, beside the leading term of each."),
    "simulate": (_simulate, "Measure the terms of the risk by running SGD with real stochastic rounding."),
    "sweep": (
        _sweep,
        "Simulate over a grid of parameters, into a CSV file that an interrupted sweep resumes from.",
    ),
    "plan": (_plan, "Choose the best run for a budget, or the cheapest for a tolerance."),
    "fit": (_fit, "Describe your own data as an experiment, and fit its power laws."),
    "compare": (_compare, "Compare number formats on one experiment, in paired runs and beside the theory."),
    "export": (
        _export,
        "Write claims as LaTeX for a paper's appendix, with their notation, steps and status.",
    ),
    "student": (_student, "Write the student edition of the notebooks, with the solutions taken out."),
}


class _Parser(ArgumentParser):
    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        if self.prog.endswith(" prove"):  # with a space in it, "-1<x" is not taken for a flag
            args = [f"{x} " if re.match(r"-(?!-|h$)", x) else x for x in args]
        return super().parse_known_args(args, namespace)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {' '.join(message.split())} (see {self.prog} --help)\n")


def build_parser() -> ArgumentParser:
    parser = _Parser(prog="sgdlaws", description="Derive, prove and check the risk of low-precision SGD.")
    parser.add_argument("--version", action="version", version=f"sgdlaws {version('sgdlaws')}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, (add_flags, summary) in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        add_flags(command)
        command.add_argument("--json", action="store_true", help="print JSON, and nothing else, on stdout")
        command.set_defaults(run=partial(_run, name))
    return parser


def _run(command: str, arguments: Namespace) -> int:
    return int(import_module(f"sgdlaws.cli.{command}").run(arguments))
