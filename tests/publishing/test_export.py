"""The LaTeX export: what it says of a claim, and that pdflatex, where it is installed, sets it."""

import json
import re
import shutil
import subprocess
from dataclasses import replace

import pytest
import sympy as sp

from sgdlaws import InputError
from sgdlaws import claims as own
from sgdlaws.cli import build_parser
from sgdlaws.conjectures import Conjecture, symbols
from sgdlaws.derivations.checker import check
from sgdlaws.derivations.claim import Claim
from sgdlaws.derivations.claims import CLAIMS
from sgdlaws.derivations.derivation import Derivation
from sgdlaws.derivations.display import Formula
from sgdlaws.derivations.display.dependence import dependencies
from sgdlaws.derivations.tactics import Proof, le
from sgdlaws.publishing import export
from sgdlaws.publishing.accounts import account_of
from sgdlaws.publishing.displays import displayed
from sgdlaws.publishing.escaping import text

needs_tex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
x = sp.Symbol("x", real=True)
AWKWARD = r"50% of $5 & #1_a {b} ~c^d \input{none} ] <e> -- R ≍ α 𝓑⁻ᵖ ½ é η̄ 中"


@Derivation
def doubling():
    yield "double", Proof(le(1, x)).by(le(2, 2 * x))


@Derivation
def adding():
    """Add 1."""
    yield "add", Proof(le(1, x)).by(le(3, 2 * x + 1), doubling())


@Derivation
def from_scratch():
    doubling()  # named and run, but not used
    yield "alone", Proof(le(1, x)).by(le(3, 2 * x + 1))


DOUBLED = Claim("doubled", "Doubled", (le(1, x),), le(2, 2 * x), doubling, {x: 1}, le(9, x), "nine")
ADDED = replace(DOUBLED, id="added", statement=le(3, 2 * x + 1), proof=adding)
NOT_PROVED = {
    "checked": replace(DOUBLED, id="checked", proof=None, instances=({x: 2},)),
    "undecided": replace(ADDED, id="undecided", proof=doubling),
    "refuted": replace(DOUBLED, id="refuted", statement=le(5, x)),
}


def run(*words):
    arguments = build_parser().parse_args(["export", *map(str, words)])
    return arguments.run(arguments)


def compiled(latex, folder):
    (folder / "paper.tex").write_text(latex, encoding="ascii")
    arguments = ["pdflatex", "-draftmode", "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    done = subprocess.run(arguments, cwd=folder, capture_output=True, check=False)
    log = (folder / "paper.log").read_text(encoding="latin-1")
    assert done.returncode == 0, log[-1500:]
    return re.findall(r"Overfull.*|Missing character.*|.*(?:amsmath|Font) Warning.*", log)


def test_a_proved_claim_is_a_theorem_with_its_own_steps_and_axioms():
    claim = CLAIMS["rounding-variance"]
    latex = export(claim.id).latex
    assert re.findall(r"\\begin\{(theorem|proof|document)\}", latex) == ["theorem", "proof"]
    assert all(Formula(step.conclusion).latex in latex for step in claim.proof.steps.values())
    assert "The laws of powers" in latex
    assert "Let $p$ be an integer." in latex


def test_notation_reaches_to_what_only_a_definition_uses():
    claim = CLAIMS["rounding-variance"]
    found = {symbol.name: symbol.in_statement for symbol in account_of(claim, check(claim)).symbols}
    assert (found["saw"], found["spacing"]) == (True, False)


def test_a_readers_own_definitions_are_given():
    z = own.recurrence("z", 1, lambda z, t: 2 * z)
    y = own.define("y", lambda t: 3 * z(t))
    result = export(own.claim("start", sp.Eq(y(0), 3)))
    notation = result.latex.split(r"\begin{itemize}")[1]
    assert re.findall(r"\\item \$(\w)", notation) == ["z", "y"]
    assert displayed(z.definition.conclusion) in notation
    assert "features" not in result.latex


def test_assumptions_and_lemmas_are_stated():
    before, proof = export(ADDED).latex.split(r"\begin{proof}")
    assert r"1 \le x" in before
    assert displayed(doubling().conclusion) in proof
    assert r"from \emph{doubling}" in proof


def test_dependence_comes_from_premises_and_not_from_names():
    named_only = replace(ADDED, id="named-only", proof=from_scratch)
    assert dependencies([DOUBLED, ADDED, named_only]) == {
        "doubled": (),
        "added": ("doubled",),
        "named-only": (),
    }


@pytest.mark.parametrize("status", NOT_PROVED)
def test_what_is_not_proved_is_no_theorem(status):
    result = export(NOT_PROVED[status])
    assert [claim.status for claim in result.claims] == [status]
    assert not re.search(r"\{theorem\}|\{proof\}|Theorem", result.latex)
    assert f"{status}.}}\nThis is not a theorem." in result.latex


def test_text_stays_text():
    assert text(r"5% $a_b$ \x") == r"5\% \$a\_b\$ \textbackslash{}x"
    assert text("𝓑⁻ᵖ ≍") == r"\ensuremath{\mathcal{B}}\ensuremath{{}^{{-}p}} \ensuremath{\asymp}"
    assert text("a--b – c") == "a-{}-b --{} c"
    assert "U+4E2D" in text("中")


def test_a_formula_that_starts_with_a_bracket_keeps_it():
    symbol = sp.Symbol("[y]", real=True)
    assert not re.search(r"aligned\}\s*\[", displayed(le(symbol, 1)))


@needs_tex
def test_awkward_text_and_every_status_compile(tmp_path):
    greek = sp.Symbol("α%", real=True)
    awkward = replace(DOUBLED, id=AWKWARD, title=AWKWARD)
    named = replace(
        NOT_PROVED["refuted"], id="named", given=(), statement=le(5, greek), witness={greek: 1, x: 1}
    )
    false_bound = Conjecture("false_bound", symbols.bias <= symbols.norm2_K / 100, [symbols.T <= 4])
    result = export("hidden-ridge", awkward, named, false_bound, *NOT_PROVED.values(), standalone=True)
    assert [claim.status for claim in result.claims][:4] == ["proved", "proved", "refuted", "refuted"]
    assert compiled(result.latex, tmp_path) == []


@needs_tex
def test_any_character_compiles(tmp_path):
    blocks = [range(0x530), range(0x1D00, 0x2300), range(0x1D400, 0x1D800)]
    body = "\n\n".join(text(f"a{chr(code)}") for block in blocks for code in block)
    opening = r"\documentclass{article}\usepackage{amsmath,amssymb}\begin{document}"
    assert compiled(rf"{opening}{body}\end{{document}}", tmp_path) == []


@needs_tex
def test_fragments_fit_a_narrow_paper_that_has_its_own_theorems(tmp_path):
    opening = r"\documentclass[twocolumn]{article}\usepackage{amsmath,amssymb,amsthm,graphicx}"
    body = export("hidden-ridge").latex + export("rounding-variance").latex
    paper = rf"{opening}\newtheorem{{theorem}}{{Satz}}\begin{{document}}{body}\end{{document}}"
    assert compiled(paper, tmp_path) == []


@pytest.fixture
def claims_file(tmp_path):
    path = tmp_path / "mine.py"
    path.write_text(
        "from sgdlaws.claims import claim, reals\n"
        "print('noise')\n"
        "x, y = reals('x y')\n"
        "CLAIMS = [claim('true', 2 * x * y <= x**2 + y**2), claim('false', x <= y)]\n"
    )
    return path


def test_the_command_reads_a_file_and_prints_only_json(claims_file, capsys):
    assert run(claims_file, claims_file, "--json") == 1
    printed = json.loads(capsys.readouterr().out)
    assert [(claim["id"], claim["status"]) for claim in printed["claims"]] == [
        ("true", "proved"),
        ("false", "refuted"),
    ]
    assert printed["latex"].count(r"\begin{theorem}") == 1


def test_out_replaces_only_an_earlier_export(tmp_path, capsys):
    out = tmp_path / "appendix.tex"
    assert (
        run("rounding-variance", "--out", out) == run("rounding-variance", "--standalone", "--out", out) == 0
    )
    assert out.read_text() == export("rounding-variance", standalone=True).latex
    assert capsys.readouterr().out == ""
    out.write_text("my paper")
    with pytest.raises(InputError, match="not written by export"):
        run("rounding-variance", "--out", out)
    assert out.read_text() == "my paper"


@pytest.mark.parametrize(
    ("sources", "words"),
    [
        ((), "at least one"),
        (("rounding-varianse",), "did you mean"),
        (("none.py",), "no such file"),
        ((3,), "must be a claim"),
        ((DOUBLED, replace(ADDED, id="doubled")), "two different"),
    ],
)
def test_bad_input(sources, words):
    with pytest.raises(InputError, match=words):
        export(*sources)


def test_a_statement_and_its_definitions_are_set_in_matrices():
    latex = export("rounding-distance").latex
    assert r"\mathbb{E}[\bar e^{\top} K \bar e]" in latex
    assert latex.index(r"(\bar e - \bar e^{\mathrm{unrounded}})^{\top} K") < latex.index("or, written out,")


def test_symbols_that_are_typeset_alike_are_refused_and_an_ampersand_is_escaped():
    x1, x_1, both = (sp.Symbol(name, real=True) for name in ("x1", "x_1", "a&b"))
    with pytest.raises(InputError, match="x1 and x_1 would be typeset alike"):
        export(own.claim("alike", x1 <= x_1, [x1 < x_1]))
    assert r"a\&b" in export(own.claim("joined", both <= 2, [both <= 1])).latex


def test_a_theorem_says_what_it_trusts_and_rests_on():
    assert "This is a proof by enclosure" in str(export("alpha-range"))
    resting = str(export("noise-sandwich"))
    assert "It rests on alpha-range, beta-range and joint-range." in resting
    assert "This is a proof by enclosure" not in resting
