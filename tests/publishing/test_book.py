"""The book's build, on a small repository and two claims. book/test_in_browser.py tests the whole site."""

import copy
import html
import json
import re
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import nbformat
import pytest
from nbformat import v4

from sgdlaws import InputError
from sgdlaws.console import print_json
from sgdlaws.evidence import evidence_for

pytest.importorskip("myst_nb", reason="the book extra is not installed")
ROOT = Path(__file__).parents[2]
NAMES = ["rounding-variance", "rounding-bound"]
# In a process of its own: Sphinx's extensions warn about their own code, and change global state.
BUILD = """
import contextlib, json, pathlib, sys
from book import __main__ as main
main.reference_page = lambda: "# API reference"
for folder in map(pathlib.Path, sys.argv[1:]):
    record = json.loads((folder / "root/record.json").read_text())
    with (folder / "warnings").open("w") as warnings, contextlib.redirect_stderr(warnings):
        (folder / "status").write_text(str(main.build(record, folder / "out", folder / "root")))
"""


def book(module):
    """The folder is not an installed package."""
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(ROOT)
        return import_module(f"book.{module}")


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture(scope="module")
def record(cache):
    return book("record").record_of(NAMES, cache)


def write_repository(folder, record, page, output="x^2"):
    root = folder / "root"
    for name in ("docs/reference", "notebooks"):
        (root / name).mkdir(parents=True)
    (root / "record.json").write_text(json.dumps(record))
    (root / "LICENSE").write_text("Free.")
    (root / "README.md").write_text("# Home\n\n[Notation](docs/reference/notation.md), [licence](LICENSE).")
    (root / "docs/reference/notation.md").write_text(
        f"# Notation\n\n## Reading a formula\n\n[Up](../../README.md)\n\n{page}"
    )
    shown = v4.new_output("display_data", {"text/latex": f"${output}$", "text/plain": "x"})
    solution = {"tags": ["solution"]}
    cells = [
        v4.new_markdown_cell("# Lesson"),
        v4.new_code_cell("raise SystemExit('never run')", outputs=[shown]),
        v4.new_markdown_cell("**1.** First.\n\n**2.** Second.", metadata=solution),
        v4.new_code_cell("secret", metadata=solution),
        v4.new_markdown_cell("Onward."),
    ]
    language = {"language_info": {"name": "python", "pygments_lexer": "python"}}
    nbformat.write(v4.new_notebook(cells=cells, metadata=language), root / "notebooks/01-lesson.ipynb")


@pytest.fixture(scope="module")
def built(tmp_path_factory, record):
    """The exit status, the warnings and the site of three builds."""
    record = copy.deepcopy(record)
    record["claims"][0]["title"] = "<b>bold</b> *star* | [x](y) 5$"
    cases = {
        "latex": ("$\\nosuch$ and\n\n$$\\frac{1$$\n\nan open $\\alpha", r"\left("),
        "link": ('<a href="nowhere.html">x</a>',),
        "sound": ("```math\n\\frac12\n```",),
    }
    folders = {name: tmp_path_factory.mktemp(name) for name in cases}
    for name, folder in folders.items():
        write_repository(folder, record, *cases[name])
    subprocess.run([sys.executable, "-X", "utf8", "-c", BUILD, *folders.values()], cwd=ROOT, check=True)
    return {
        name: (int((x / "status").read_text()), (x / "warnings").read_text(encoding="utf-8"), x / "out/html")
        for name, x in folders.items()
    }


def test_a_sound_book_builds(built):
    status, warnings, site = built["sound"]
    assert status == 0, warnings

    def read(page):
        return (site / f"{page}.html").read_text(encoding="utf-8")

    assert "<h1>&lt;b&gt;bold&lt;/b&gt; *star* | [x](y) 5$" in read("claims/rounding-variance")
    assert re.search(r'Its proof uses <a[^>]*"rounding-variance.html"', read("claims/rounding-bound"))
    assert "the claim agrees" in read("claims/rounding-bound")
    assert "<mjx-mfrac>" in read("docs/reference/notation")
    assert "Free." in read("files/LICENSE")
    first, second = re.findall(
        r'<details class="solution">.*?</details>', read("notebooks/01-lesson"), re.DOTALL
    )
    assert ("First" in first, "secret" in second, "Onward" in second) == (True, True, False)


def test_broken_latex_fails_the_build(built):
    status, warnings, site = built["latex"]
    assert (status, site.exists()) == (1, False)
    assert re.findall(r"(\w+\.\w+):\d+: WARNING: (broken LaTeX|LaTeX outside)", warnings) == [
        ("notation.md", "LaTeX outside"),
        ("notation.md", "broken LaTeX"),
        ("notation.md", "broken LaTeX"),
        ("lesson.ipynb", "broken LaTeX"),
    ]


def test_a_broken_link_fails_the_build(built):
    """In raw HTML, where only the check of the finished site can see it."""
    status, warnings, site = built["link"]
    assert (status, site.exists()) == (1, False)
    assert "broken link to nowhere.html" in warnings


def test_each_kind_of_bad_link_is_found(tmp_path):
    links = ["#here", "#gone", "gone.html", "https://example.org"]
    page = "".join(f'<a id="here" href="{link}">' for link in links) + "<script src='//example.org/x.js'>"
    (tmp_path / "a.html").write_text(page)
    assert list(book("links").faults(tmp_path)) == [
        "a.html has a broken link to #gone",
        "a.html has a broken link to gone.html",
        "a.html loads //example.org/x.js from the network",
    ]


def test_a_page_reports_the_status_that_it_is_given(record):
    record = copy.deepcopy(record)
    record["claims"][0] |= {"status": "undecided", "failures": ["it timed out"]}
    page = book("claims").claim_pages(record)["claims/rounding-variance.md"]
    assert ("not a theorem" in page, "it timed out" in page, "proved" in page) == (True, True, False)


def test_the_record_is_kept(record, cache, monkeypatch):
    (kept,) = cache.iterdir()
    monkeypatch.setattr(book("record"), "fingerprint", lambda *_: kept.stem)
    monkeypatch.setattr(book("record"), "_run_ledger", None)
    assert book("record").record_of(NAMES, cache) == record


def test_a_changed_source_changes_the_key(tmp_path):
    source = tmp_path / "derivations" / "claims" / "rounding.py"
    source.parent.mkdir(parents=True)
    shutil.copy(ROOT / "derivations/claims/foundations/rounding.py", source)
    fingerprint = book("record").fingerprint
    before = fingerprint(NAMES, None, tmp_path)
    assert before == fingerprint(NAMES, None, tmp_path) != fingerprint(NAMES[:1], None, tmp_path)
    source.write_bytes(source.read_bytes() + b"#")
    assert fingerprint(NAMES, None, tmp_path) != before


def test_a_saved_ledger_is_used_only_if_the_checker_agrees(record, tmp_path, monkeypatch):
    monkeypatch.setattr(book("record"), "_run_ledger", None)
    record_of, saved = book("record").record_of, tmp_path / "ledger.json"
    saved.write_text(json.dumps(record))
    assert record_of(NAMES, tmp_path, saved)["claims"] == record["claims"]
    with pytest.raises(InputError, match="no entry for rounding-mean"):
        record_of(["rounding-mean"], tmp_path, saved)
    saved.write_text(json.dumps(record).replace('"proved"', '"checked"'))
    with pytest.raises(InputError, match="out of date"):
        record_of(NAMES, tmp_path, saved)
    saved.write_text("[]")
    with pytest.raises(InputError, match="not the output"):
        record_of(NAMES, tmp_path, saved)


def test_a_folder_of_other_files_is_left_alone(tmp_path, capsys):
    (tmp_path / "source").mkdir()
    assert book("__main__").main(["--out", str(tmp_path)]) == 2
    assert "holds other files" in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["source"]


def test_a_page_shows_the_evidence_as_it_was_found(record, capsys):
    live = evidence_for("least-label-noise").evidence
    print_json([vars(piece) | {"experiment": None} for piece in live])
    record = copy.deepcopy(record)
    record["claims"][0]["evidence"] = stored = json.loads(capsys.readouterr().out)
    assert any(x["z"] is None for x in stored[0]["comparisons"])  # with no sampling error, z is infinite
    page = book("claims").claim_pages(record)["claims/rounding-variance.md"]
    assert all(html.escape(repr(piece)) in page for piece in live)
