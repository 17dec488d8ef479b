"""Build the book. It needs no network, and never runs a notebook."""

import argparse
import shutil
import sys
from pathlib import Path

from sphinx.cmd.build import build_main

from book import OUT, ROOT
from book.claims import claim_pages
from book.record import Record, record_of
from book.reference import reference_page
from book.sources import stage
from sgdlaws.exiting import exit_status
from sgdlaws.sim.experiments import InputError

_MARK = ".sgdlaws-book"


def build(record: Record, out: Path, root: Path = ROOT) -> int:
    """Write out/source and then out/html. Any warning fails the build, and leaves no site behind."""
    source, draft, site = out / "source", out / "draft", out / "html"
    for folder in (source, draft, site, out / "jupyter_execute"):  # the last holds myst-nb's pictures
        shutil.rmtree(folder, ignore_errors=True)
    stage(root, source, claim_pages(record) | {"api.md": reference_page()})
    options = ["--quiet", "--fail-on-warning", "--conf-dir", str(ROOT / "book")]
    if build_main([*options, "--doctree-dir", str(source / ".doctrees"), str(source), str(draft)]):
        return 1
    draft.rename(site)
    return 0


def _claim_folder(out: Path) -> None:
    """A build deletes what is in its folder, so it takes only an empty one or its own."""
    try:
        out.mkdir(parents=True, exist_ok=True)
        if any(out.iterdir()) and not (out / _MARK).exists():
            raise InputError("--out", f"{out} holds other files; choose an empty folder")
        (out / _MARK).touch()
    except OSError as error:
        raise InputError("--out", f"{out} cannot be written: {error.strerror}") from None


def main(argv: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="python -m book", description=__doc__)
    parser.add_argument("--claims", nargs="+", default=(), metavar="ID", help="pages for these claims only")
    parser.add_argument("--ledger", type=Path, metavar="FILE", help="saved output of sgdlaws verify --json")
    parser.add_argument("--out", type=Path, default=OUT, metavar="FOLDER", help="default: build/book")
    arguments = parser.parse_args(argv)
    try:
        _claim_folder(arguments.out)
        record = record_of(arguments.claims, arguments.out / "cache", arguments.ledger)
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    failures = [f"{row['id']}: {failure}" for row in record["claims"] for failure in row["failures"]]
    status = build(record, arguments.out)
    print("The build failed." if status else f"Open {arguments.out / 'html' / 'index.html'}")
    for failure in failures:
        print(f"FAILED {failure}")
    return int(bool(status or failures))


if __name__ == "__main__":
    sys.exit(exit_status(main))
