"""Write the students' notebooks and the graders, or mark what students hand in."""

import argparse
import sys
from pathlib import Path

from otter import assign

from assignments.marks import mark, write_table
from sgdlaws.exiting import exit_status

MASTERS = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.ipynb"))}


def _build(options: argparse.Namespace) -> int:
    for name, master in MASTERS.items():
        assign.main(str(master), str(options.folder / name), no_pdfs=True, no_run_tests=options.unchecked)
        print(f"hand out {options.folder / name / 'student' / master.name}")
    return 0


def _mark(options: argparse.Namespace) -> int:
    folder = options.folder / options.set
    if not (grader := next(folder.glob("autograder/*.zip"), None)):
        sys.exit(f"{folder} holds no grader: run `make assignments` first")
    found = sorted(options.submissions.rglob("*.ipynb"))
    if not (submissions := [path for path in found if ".ipynb_checkpoints" not in path.parts]):
        sys.exit(f"{options.submissions} holds no notebook")
    if (table := options.submissions / "marks.csv").exists():
        sys.exit(f"{table} may hold marks that you entered: move or delete it first")
    marks = [mark(path, grader, options.seconds) for path in submissions]
    write_table(marks, table)
    waiting = sum(bool(each.note) for each in marks)
    print(f"wrote {table}; {waiting} of {len(marks)} submissions need you")
    return 3 if waiting else 0


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser("python -m assignments", description=__doc__)
    commands = parser.add_subparsers(required=True)
    build = commands.add_parser("build", help="write each set's student notebook and grader")
    build.add_argument("--unchecked", action="store_true", help="do not grade the masters' own solutions")
    build.set_defaults(run=_build)
    marks = commands.add_parser("mark", help="write marks.csv; the status is 3 if a mark needs a person")
    marks.add_argument("set", choices=MASTERS)
    marks.add_argument("submissions", type=Path, help="a folder; every notebook in or below it is marked")
    marks.add_argument("--seconds", type=float, default=600, help="the limit for one submission")
    marks.set_defaults(run=_mark)
    for command in (build, marks):
        command.add_argument(
            "--folder", type=Path, default=Path("build/assignments"), help="of what is built"
        )
    options = parser.parse_args(arguments)
    return int(options.run(options))


if __name__ == "__main__":
    sys.exit(exit_status(main))
