"""The `sgdlaws` command.

A command has its flags in `parser`, and a module of its own name with `run(arguments) -> int`. That module is
imported only to be run, so that `--help` stays instant. It raises `InputError` for bad input.
"""

from collections.abc import Sequence

from sgdlaws.cli.parser import build_parser
from sgdlaws.exiting import exit_status

__all__ = ["build_parser", "main"]


def main(argv: Sequence[str] | None = None) -> int:
    def command() -> int:
        arguments = build_parser().parse_args(argv)
        return int(arguments.run(arguments))

    return exit_status(command)
