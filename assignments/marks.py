"""Run a grader on submissions, and make a table in which no mark that needs a person looks final."""

import csv
import io
import multiprocessing
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from otter.api import grade_submission

from sgdlaws.sim.storage import write_whole
from sgdlaws.sim.sweeps.table import guarded
from sgdlaws.teaching.grading import undecided_in


@dataclass(frozen=True)
class Marks:
    """An undecided problem has no points yet, and a submission with a `note` has no total."""

    submission: Path
    points: dict[str, float | None]
    note: str = ""

    @property
    def total(self) -> float | None:
        return None if self.note else sum(x or 0 for x in self.points.values())


def _graded(submission: Path, grader: Path) -> Marks:
    try:
        results = grade_submission(str(submission.resolve()), str(grader.resolve()), quiet=True)
    except Exception as error:  # whatever one file does, the others are marked
        results, cause = None, error
    if results is None or (cause := results.catastrophic_error):
        return Marks(submission, {}, f"NOT MARKED: {type(cause).__name__}: {cause}")
    submission.with_suffix(".marks.txt").write_text(results.summary(), encoding="utf-8")
    undecided = undecided_in(results)
    points = {name: None if name in undecided else results.get_score(name) for name in results.test_files}
    return Marks(submission, points, f"UNDECIDED: {' '.join(undecided)}" if undecided else "")


def mark(submission: Path, grader: Path, seconds: float) -> Marks:
    """This runs the student's code, and writes the reasons for the marks beside it."""
    with multiprocessing.Pool(1) as pool:  # otter itself would wait for ever
        try:
            return pool.apply_async(_graded, (submission, grader)).get(seconds)
        except multiprocessing.TimeoutError:
            return Marks(submission, {}, f"NOT MARKED: it ran for more than {seconds:g} s")


def write_table(marks: Sequence[Marks], path: Path) -> None:
    problems = sorted({name for each in marks for name in each.points})
    table = csv.writer(text := io.StringIO())
    table.writerow(["submission", *problems, "total", "note"])
    for each in marks:  # a student chooses the file's name
        name = guarded(str(each.submission))
        table.writerow([name, *map(each.points.get, problems), each.total, each.note])
    write_whole(path, text.getvalue().encode())
