"""The `sgdlaws` command.

A command has its flags in `parser`, and a module of its own name with `run(arguments) -> int`. That module is
imported only to be run, so that `--help` stays instant. It raises `InputError` for bad input.
"""

from collections.abc import Sequence

from sgdlaws.cli.parser import build_parser

__all__ = ["build_parser", "main"]


def main(argv: Sequence[str] | None = None) -> int:
    arguments = build_parser().parse_args(argv)

    from sgdlaws.console import exit_status

    return exit_status(lambda: arguments.run(arguments))
