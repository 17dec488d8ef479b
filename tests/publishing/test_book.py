"""The book's build, on a small repository and two claims. book/test_in_browser.py tests the whole site."""

import copy
import html
import json
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from importlib import import_module
from pathlib import Path

import nbformat
import pytest
from nbformat import v4

from sgdlaws import InputError
from sgdlaws.console import print_json
from sgdlaws.derivations.claims import CLAIMS
from sgdlaws.derivations.display import glossary
from sgdlaws.derivations.kernel import formula
from sgdlaws.evidence import evidence_for
from sgdlaws.publishing.accounts import Step
from sgdlaws.publishing.symbols import symbols_in

pytest.importorskip("myst_nb", reason="the book extra is not installed")
BeautifulSoup = import_module("bs4").BeautifulSoup  # the theme needs it too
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


THEOREM = """<div class="alert alert-info">

**Theorem 9.1 (Small $x$).** *Assume* little. *Then*

$$x^3$$

*Proved as* `rounding-bound`.

</div>"""
BIBLIOGRAPHY = r"""@article{b, author = {M{\"u}ller, Ann and van Dam, Bo}, title = {{A Title}}, year = {1999},
    journal = {J. Things}, volume = {3}, pages = {1--2}, url = {https://example.org/a_b}}"""
PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="


def write_repository(folder, record, page, output="x^2", alt="One black dot."):
    shown = v4.new_output("display_data", {"text/latex": f"${output}$", "text/plain": "x"})
    figure = v4.new_output("display_data", {"image/png": PIXEL})
    solution = {"tags": ["solution"]}
    lesson = [
        v4.new_markdown_cell("# Lesson\n\n**Is it\nsmall?**\n\nSee [a source](https://example.org/a_b)."),
        v4.new_code_cell("preamble", metadata={"tags": ["setup"]}),
        v4.new_code_cell("raise SystemExit('never run')", outputs=[shown]),
        v4.new_code_cell(
            "draw()", outputs=[figure], metadata={"mystnb": {"image": {"alt": alt}}} if alt else {}
        ),
        v4.new_markdown_cell(THEOREM, metadata={"tags": ["theorem"]}),
        v4.new_markdown_cell("<details><summary>Hint</summary>\n\nUse *this*: $x^4$.\n\n</details>"),
        v4.new_markdown_cell("**1.** First.\n\n**2.** Second.", metadata=solution),
        v4.new_code_cell("secret", metadata=solution),
        v4.new_markdown_cell("Onward."),
    ]
    aside = [
        v4.new_markdown_cell("# Aside\n\n**Why?**"),
        v4.new_code_cell('derive("rounding-variance")\ncheck("rounding-bound", ...)'),
        v4.new_markdown_cell("By Theorem\n9.1. Not their Theorem 9.1, Theorem 9.1 of Zou or Theorem 9.12."),
        v4.new_markdown_cell("Theorems 9.7 and 9.1."),
    ]
    language = {"language_info": {"name": "python", "pygments_lexer": "python"}}
    files = {
        "record.json": json.dumps(record),
        "LICENSE": "Free.",
        "README.md": "# Home\n\n[Licence](LICENSE), [sets](assignments), [a test](assignments/1/q.py), "
        "[a picture](assignments/1/q.png), [tests](tests), [sources](docs/references.bib).",
        **dict.fromkeys(["assignments/1/q.py", "assignments/1/q.png", "tests/assignments/q.py"], "WITHHELD"),
        "book/front.md": "# Course\n\n{core}\n\nElectives:\n\n{electives}",
        "docs/references.bib": BIBLIOGRAPHY,
        "docs/reference/notation.md": f"# Notation\n\n## Reading a claim\n\n[Up](../../README.md)\n\n{page}",
        "notebooks/06-aside.ipynb": nbformat.writes(v4.new_notebook(cells=aside, metadata=language)),
        "notebooks/09-lesson.ipynb": nbformat.writes(v4.new_notebook(cells=lesson, metadata=language)),
    }
    for name, text in files.items():
        (folder / "root" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "root" / name).write_text(text, encoding="utf-8")


@pytest.fixture(scope="module")
def built(tmp_path_factory, record):
    """The exit status, the warnings and the site of three builds."""
    record = copy.deepcopy(record)
    record["claims"][0]["title"] = "<b>bold</b> *star* | [x](y) 5$"
    record["claims"][1]["idea"] = "Bound *each* factor."
    cases = {
        "latex": ("$\\nosuch$ and\n\n$$\\frac{1$$\n\nan open $\\alpha", r"\left("),
        "link": ('<a href="nowhere.html">x</a>', "x", None),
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


@pytest.fixture(scope="module")
def site(built):
    status, warnings, folder = built["sound"]
    assert status == 0, warnings
    return folder


def article(site, page):
    return BeautifulSoup((site / f"{page}.html").read_text(encoding="utf-8"), "html.parser").article


def links(element):
    return [(" ".join(x.text.split()), x["href"]) for x in element.select("a:not(.headerlink)")]


def test_a_sound_book_builds(site):
    claim = article(site, "claims/rounding-bound")
    assert article(site, "claims/rounding-variance").h1.text.startswith("<b>bold</b> *star* | [x](y) 5$")
    assert ("rounding-variance", "rounding-variance.html") in links(claim.find(id="what-depends-on-what"))
    assert "the claim agrees" in claim.text
    assert "Bound *each* factor." in claim.select_one("#statement .idea").text
    assert article(site, "docs/reference/notation").find("mjx-mfrac")
    assert "Free." in article(site, "files/LICENSE").text


def test_the_set_up_the_hints_and_the_solutions_are_folded(site):
    setup, hint, first, second = article(site, "notebooks/09-lesson").select("details:not([open])")
    assert "preamble" in setup.text
    assert (hint.em.text, hint.select_one(".formula")["aria-label"]) == ("this", "x^4")
    assert ("First" in first.text, "secret" in second.text, "Onward" in second.text) == (True, True, False)


def test_the_front_page_has_the_core_path_and_then_the_electives(site):
    core, electives = (" ".join(x.text.split()) for x in article(site, "index").select(".chapters"))
    assert (core, electives) == ("9. Lesson Lecture 1 Is it small?", "6. Aside Why?")


def test_a_chapter_offers_its_notebook_as_it_is_stored(site):
    address = article(site, "notebooks/09-lesson").select_one("a[download]")["href"]
    stored = site.parents[1] / "root/notebooks/09-lesson.ipynb"
    assert (site / "notebooks" / address).read_bytes() == stored.read_bytes()


def test_chapters_theorems_and_claims_link_to_each_other(site):
    box, aside = (
        article(site, "notebooks/09-lesson").find(id="theorem-9-1"),
        article(site, "notebooks/06-aside"),
    )
    assert [x["aria-label"] for x in box.select(".formula")] == ["x", "x^3"]
    assert links(box) == [("rounding-bound", "../claims/rounding-bound.html")]
    assert links(aside)[1:] == [
        ("rounding-variance", "../claims/rounding-variance.html"),
        ("Theorem 9.1", "09-lesson.html#theorem-9-1"),
        ("9.1", "09-lesson.html#theorem-9-1"),
    ]
    assert "Not their Theorem 9.1, Theorem 9.1 of Zou or Theorem 9.12." in aside.text
    variance, bound = (links(article(site, f"claims/{name}").select_one(".in-the-course")) for name in NAMES)
    assert variance == [("Chapter 6. Aside", "../notebooks/06-aside.html")]
    assert bound == [
        ("Chapter 9. Lesson", "../notebooks/09-lesson.html"),
        ("Theorem 9.1", "../notebooks/09-lesson.html#theorem-9-1"),
    ]


@pytest.mark.parametrize(
    ("source", "names"),
    [
        ('display.show("stable"), steps["split"], check("mean-path", ...)', ["stable"]),
        (
            'for name in ("mean-path", "two-times"):\n    evidence_for(name)["split"]',
            ["mean-path", "two-times"],
        ),
        ('%time derive("stable")', []),
    ],
)
def test_the_claims_of_a_cell_are_found(source, names):
    assert book("crosslinks").named_in_code(source) == names


def test_the_references_come_from_the_bibliography(site):
    entry = article(site, "references").li
    assert entry.text == "Ann Müller and Bo van Dam (1999). A Title. J. Things, 3, 1–2. Cited in chapter 9."
    assert links(entry) == [("A Title", "https://example.org/a_b"), ("9", "notebooks/09-lesson.html")]
    assert ("sources", "references.html") in links(article(site, "README"))


def test_the_graded_work_is_never_copied(site):
    assert "in the repository only" in article(site, "files/assignments/1/q.py").text
    assert [
        path for path in site.parent.rglob("*") if path.is_file() and b"WITHHELD" in path.read_bytes()
    ] == []


def test_a_page_and_the_definitions_give_the_meaning_of_each_letter(site):
    for page in ("claims/rounding-bound", "definitions"):
        rows = article(site, page).select(".symbols tbody tr")
        meanings = {row.select_one(".formula")["aria-label"]: row.text.strip() for row in rows}
        assert (meanings["p"][:9], meanings["x"]) == ("precision", "the number that is rounded")


def test_every_letter_of_the_ledger_has_a_meaning():
    letters = book("letters")
    meanings = {}
    for claim in CLAIMS.values():
        terms = map(formula, (claim.false_variant, *claim.assumptions))
        for letter in letters.letters_of(claim, symbols_in(formula(claim.statement), terms)):
            meanings[letter.meaning] = (claim.id, letter.latex)
    assert meanings.get(glossary.UNEXPLAINED) is None, "add it to derivations/display/glossary.py"
    assert {*glossary.INTEGERS.values(), *glossary.REALS.values()} - meanings.keys() == set()


def test_a_switch_that_only_a_step_shows_has_a_meaning():
    step = Step("two runs", "x = 0", (r"\psi' = 1",))
    found = book("letters").letters_of(CLAIMS["rounding-bound"], (), [step])
    assert [letter.latex for letter in found] == ["p", "x", r"\psi'"]


def test_a_letter_of_a_readers_claim_is_not_taken_for_the_models():
    letters = book("letters")
    own = replace(CLAIMS["rounding-bound"], id="mine")
    assert {letter.meaning for letter in letters.letters_of(own, ())} == {glossary.UNEXPLAINED}


def test_broken_latex_fails_the_build(built):
    status, warnings, site = built["latex"]
    assert (status, site.exists()) == (1, False)
    assert re.findall(r"(\w+\.\w+):\d+: WARNING: (broken LaTeX|LaTeX outside)", warnings) == [
        ("notation.md", "LaTeX outside"),
        ("notation.md", "broken LaTeX"),
        ("notation.md", "broken LaTeX"),
        ("lesson.ipynb", "broken LaTeX"),
    ]


def test_a_broken_link_or_a_figure_without_alt_text_fails_the_build(built):
    """The link is in raw HTML, where only the check of the finished site can see it."""
    status, warnings, site = built["link"]
    assert (status, site.exists()) == (1, False)
    assert "broken link to nowhere.html" in warnings
    assert "09-lesson.html has a picture with no alt text" in warnings


def test_each_kind_of_bad_link_is_found(tmp_path):
    links = ["#here", "#gone", "gone.html", "https://example.org"]
    page = "".join(f'<a id="here" href="{link}">' for link in links) + "<script src='//example.org/x.js'>"
    (tmp_path / "a.html").write_text(page)
    assert list(book("links").faults(tmp_path)) == [
        "a.html has a broken link to #gone",
        "a.html has a broken link to gone.html",
        "a.html loads //example.org/x.js from the network",
    ]


@pytest.mark.parametrize(
    ("alt", "faults"), [("", 1), ('alt=" "', 1), ('alt="a/b.PNG"', 1), ('alt="A dot."', 0)]
)
def test_a_picture_needs_words(tmp_path, alt, faults):
    (tmp_path / "a.html").write_text(f'<img {alt} src="data:,">')
    assert len(list(book("links").faults(tmp_path))) == faults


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
