"""The links and the generated tables of the manual are right. docs/conftest.py runs its examples."""

import json
import re
from pathlib import Path

import pytest

from sgdlaws.derivations.display import notation

ROOT = Path(__file__).parents[1]
README = ROOT / "README.md"
MANUAL = sorted(ROOT.glob("docs/*/*.md"))
NOTEBOOKS = sorted(ROOT.glob("notebooks/*.ipynb"))


def prose(page):
    text = page.read_text(encoding="utf-8")
    if page.suffix == ".ipynb":
        cells = json.loads(text)["cells"]
        text = "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "markdown")
    return re.sub(r"```.*?```|\$\$.*?\$\$", "", text, flags=re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [README, *MANUAL, *NOTEBOOKS], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(((?!https?:)[\w./-]*)(?:#([\w-]+))?\)", prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_readme_leads_to_every_page_and_the_course_to_every_notebook():
    assert sorted(ROOT.glob("docs/**/*.md")) == MANUAL  # the book takes no page from another depth
    for index, pages in [(README, MANUAL), (ROOT / "docs/guide/teaching.md", NOTEBOOKS)]:
        listed = prose(index)
        assert [page.name for page in pages if page.relative_to(ROOT).as_posix() not in listed] == []


@pytest.mark.parametrize("page", [README, *MANUAL], ids=lambda page: page.name)
def test_no_code_hides_in_an_indented_block(page):
    assert re.findall(r"\n\n(?: {4}|\t).*", prose(page)) == []


@pytest.mark.parametrize("page", [README, *MANUAL], ids=lambda page: page.name)
def test_the_files_that_a_page_names_exist(page):
    folders = r"src|sim|derivations|tests|benchmarks|examples|docs|\.ci"
    named = re.findall(rf"[` ]((?:{folders})/[\w./-]*)", prose(page))
    assert [path for path in named if not (ROOT / path).exists()] == []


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
