"""The README's example runs, and every link in the README, the docs and the notebooks leads somewhere."""

import doctest
import json
import re
from pathlib import Path

import pytest

from sgdlaws.derivations.display import notation

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*/*.md")), *sorted(ROOT.glob("notebooks/*.ipynb"))]


def prose(page):
    text = page.read_text(encoding="utf-8")
    if page.suffix == ".ipynb":
        cells = json.loads(text)["cells"]
        text = "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "markdown")
    return re.sub(r"```.*?```|\$\$.*?\$\$", "", text, flags=re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(((?!https?:)[\w./-]*)(?:#([\w-]+))?\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if page.relative_to(ROOT).as_posix() not in readme] == []


def test_the_readme_example_prints_what_it_shows(monkeypatch):
    monkeypatch.chdir(ROOT)
    failed, attempted = doctest.testfile(str(PAGES[0]), module_relative=False, encoding="utf-8")
    assert (failed, attempted > 0) == (0, True)


def test_the_notation_has_a_row_for_every_quantity_and_no_other():
    rows = notation().markdown.splitlines()[2:]
    table = (
        (ROOT / "docs/reference/notation.md").read_text(encoding="utf-8").partition("## Every quantity")[2]
    )
    listed = {line for line in table.splitlines() if line.startswith("| $")}
    missing = "\n".join(row for row in rows if row not in listed)
    assert not missing, f"add to docs/reference/notation.md:\n{missing}"
    assert listed <= set(rows)


def test_the_study_shows_the_stored_table():
    pytest.importorskip("torch")
    pytest.importorskip("mlxtend")
    from sgdlaws.neural.study import read_results
    from sgdlaws.neural.study.reporting import level_cells, markdown, verdict_cells

    page, rows = (ROOT / "docs/theory/neural-study.md").read_text(encoding="utf-8"), read_results().rows
    assert markdown(level_cells(rows)) in page
    assert markdown(verdict_cells(rows)) in page
