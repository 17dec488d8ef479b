"""Print the course as one PDF, and each lecture of the core path as slides. No notebook is run."""

import argparse
import sys
from pathlib import Path

from book import ROOT
from book.browser import chromium
from book.chapters import chapters_of
from book.handouts.notes import TITLE, notes
from book.handouts.printing import LayoutError, pdf
from book.handouts.slides import slides
from sgdlaws.exiting import exit_status
from sgdlaws.sim.experiments import InputError
from sgdlaws.teaching.syllabus import CORE


def build(out: Path, solutions: bool = False) -> None:
    chapters = chapters_of(ROOT)
    course = notes(chapters, (ROOT / "docs/reference/notation.md").read_text(encoding="utf-8"), solutions)
    documents = {"course-with-solutions" if solutions else "course": (TITLE, "notes", course)}
    documents |= {
        f"slides-{x.path.stem}": (x.name, "slides", slides(x)) for x in chapters if x.number in CORE
    }
    out.mkdir(parents=True, exist_ok=True)
    with chromium() as browser:
        printed = {name: pdf(browser, *document) for name, document in documents.items()}
    for name, content in printed.items():
        (out / f"{name}.pdf").write_bytes(content)


def main(argv: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m book.handouts", description=__doc__)
    parser.add_argument(
        "--out", type=Path, default=ROOT / "build/handouts", metavar="FOLDER", help="default: build/handouts"
    )
    parser.add_argument("--solutions", action="store_true", help="print the worked solutions too")
    arguments = parser.parse_args(argv)
    try:
        build(arguments.out, arguments.solutions)
    except (InputError, LayoutError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    print(f"The handouts are in {arguments.out}")
    return 0


if __name__ == "__main__":
    sys.exit(exit_status(main))
