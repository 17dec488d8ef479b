"""Write the student edition of the notebooks, with the solutions taken out."""

import argparse
import dataclasses


def add_arguments(parser: argparse.ArgumentParser) -> None:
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


def run(arguments: argparse.Namespace) -> int:
    from sgdlaws.console import print_json
    from sgdlaws.teaching.edition import student_edition

    edition = student_edition(arguments.folder, arguments.notebooks, arguments.package)
    if arguments.json:
        print_json(dataclasses.asdict(edition))
        return 0
    print(
        f"Wrote {len(edition.notebooks)} notebooks and {len(edition.linked)} other files to {edition.folder}."
    )
    if edition.package:
        print(f"Where the library is missing, the first cell installs it from {edition.package}.")
    else:
        print("Students need the library installed. To hand it out too, as for Colab, use --package.")
    return 0
