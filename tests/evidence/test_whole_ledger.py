"""`sgdlaws verify` on every claim, run once."""

import contextlib
import io
import json
import re
from pathlib import Path

import pytest

from book.claims import claim_pages
from book.record import record_of
from sgdlaws import Experiment, ledger
from sgdlaws.cli import main
from sgdlaws.derivations.claims import CLAIMS
from sgdlaws.evidence.catalogue import SETUPS
from sgdlaws.evidence.statistics import FAMILY_SIZE
from sgdlaws.laws import modes_learned

# Claims with nothing random in them. Every other one must have evidence.
NOT_RANDOM = {
    *("reach", "effective-dimension", "batch-safe-rate", "batch-largest-rate", "critical-batch"),
    *("rate-approximation", "rotated-mixes", "power-law-bands", "plan-exists", "decays-differ"),
    *(f"leading-{name}" for name in ("dimension", "bias", "average-bias", "norm", "backward")),
    *(f"{scheme}-{fact}" for scheme in ("fastest", "fast", "corrected") for fact in ("chance", "bias")),
}


@pytest.fixture(scope="module")
def entries():
    return {entry.id: entry for entry in ledger.verify(workers=2)}


def printed(entries, monkeypatch, *options):
    monkeypatch.setattr(ledger, "verify", lambda *names, **settings: list(entries.values()))
    with contextlib.redirect_stdout(io.StringIO()) as out:
        assert main(["verify", *options]) == 0
    return out.getvalue()


@pytest.mark.parametrize("name", CLAIMS)
def test_each_claim_stands(entries, name):
    entry = entries[name]
    assert entry.status == ("proved" if CLAIMS[name].proof else "checked"), entry.reason
    assert entry.variant_refuted, entry.counterexample
    assert entry.obstacles == ()
    assert bool(entry.evidence) == (name not in NOT_RANDOM)
    assert all(piece.agrees for piece in entry.evidence), entry.evidence
    assert any(piece.sharp for piece in entry.evidence) == (name not in NOT_RANDOM)


def test_the_family_wise_level_covers_every_comparison(entries):
    pieces = [piece for entry in entries.values() for piece in entry.evidence]
    assert sum(len(piece.comparisons) for piece in pieces) <= FAMILY_SIZE


@pytest.mark.parametrize("output", ["uniform", "last"])
@pytest.mark.parametrize("term", ["bias", "variance", "forward", "backward", "cross"])
def test_each_rate_is_tested_at_three_lengths_of_runs_that_hold_a_power_law(entries, output, term):
    entry = entries[f"rate-{output}-{term}"]
    assert entry.tested
    assert len({piece.experiment.training.steps for piece in entry.evidence}) >= 3
    assert len({(piece.longest, piece.runs, piece.seed) for piece in entry.evidence}) == 1
    for piece in entry.evidence:
        assert piece.experiment.problem.features >= 32
        assert modes_learned(piece.experiment) >= 8
        assert piece.digits >= 30


def test_a_bound_far_from_its_measurement_is_not_counted_as_agreeing(entries, monkeypatch):
    assert not entries["limit-both"].tested
    assert entries["limit-both"].slack > 100 > 1.5 > entries["matched-excess"].slack >= 1
    text, tested = printed(entries, monkeypatch), sum(entry.tested for entry in entries.values())
    assert re.search(r"limit-both +proved† +too loose", text)
    assert f"{tested} of {tested} agree" in text


def test_the_catalogue_names_only_claims():
    assert SETUPS.keys() <= CLAIMS.keys()


def test_hardware_precisions_are_resolved(entries):
    sides = {
        piece.experiment.training.forward_bits: piece.comparisons[0]
        for piece in entries["rounding-distance"].evidence
    }
    for bits in (53, 113):
        assert 1e-3 < sides[bits].right * 4.0**bits < 10
        assert sides[bits].stderr < 0.1 * sides[bits].right


def test_the_ledger_has_a_line_a_claim_and_fits_a_terminal(entries, monkeypatch, tmp_path):
    lines = printed(entries, monkeypatch, "--plot", str(tmp_path / "z.png")).splitlines()
    rows = lines[2 : 2 + len(CLAIMS)]
    assert all(f" {name} " in row for name, row in zip(CLAIMS, rows, strict=True))
    assert max(map(len, lines)) <= 100
    assert (tmp_path / "z.png").read_bytes().startswith(b"\x89PNG")


def test_json_describes_experiments_that_can_be_run_again(entries, monkeypatch):
    claims = json.loads(printed(entries, monkeypatch, "--json"))["claims"]
    assert [claim["id"] for claim in claims] == list(CLAIMS)
    for claim in claims:
        assert claim["axioms"] == list(entries[claim["id"]].axioms)
        for plain, piece in zip(claim["evidence"], entries[claim["id"]].evidence, strict=True):
            assert (plain["experiment"] and Experiment(**plain["experiment"])) == piece.experiment
            assert plain["interval"][0] <= plain["estimate"] <= plain["interval"][1]


def test_the_readme_quotes_the_ledger(entries, monkeypatch):
    readme = (Path(__file__).parents[2] / "README.md").read_text(encoding="utf-8")
    quoted = readme.split("```text\n")[1].split("```")[0].splitlines()
    topic = quoted[0].index("claim")  # the ledger names a topic only on its first row
    lines = {line[topic:].rstrip() for line in printed(entries, monkeypatch).splitlines()}
    assert [line for line in quoted if line != "..." and line[topic:] not in lines] == []


def test_the_book_has_the_steps_of_every_proved_claim(entries, monkeypatch, pytestconfig):
    """.ci/book builds from this record, so that CI proves and simulates the whole ledger once."""
    monkeypatch.setattr(ledger, "verify", lambda *names, **settings: list(entries.values()))
    folder = pytestconfig.cache.mkdir("book")
    for stale in folder.iterdir():
        stale.unlink()
    record = record_of((), folder)
    rows, pages = record["claims"], claim_pages(record)
    assert "It rests on [alpha\\-range](alpha-range.md)" in pages["claims/split.md"]
    assert "This is a proof by enclosure" in pages["claims/joint-range.md"]
    assert re.search(r"is assumed by .*\(split\.md\)", pages["claims/beta-range.md"])
    assert {row["id"]: bool(row["steps"]) for row in rows} == {x.id: bool(x.proof) for x in CLAIMS.values()}
    steps = [(row["id"], step) for row in rows for step in row["steps"]]
    grounds = ("steps", "lemmas", "sources", "method")
    assert [(name, step["label"]) for name, step in steps if not any(map(step.get, grounds))] == []


def test_the_ledger_counts_apart_what_needs_the_enclosures(entries, monkeypatch):
    text = printed(entries, monkeypatch)
    enclosed = [name for name, entry in entries.items() if entry.by_enclosure]
    assert enclosed == ["alpha-range", "beta-range", "sawtooth-square", "joint-range"]
    assert {x for entry in entries.values() for x in entry.rests_on} <= set(enclosed)
    resting = [name for name, entry in entries.items() if entry.rests_on]
    assert re.findall(r"(\S+) +proved†", text) == resting
    assert re.findall(r"(\S+) +proved‡", text) == enclosed
    assert f"† Proved from ranges of α, β and χ: {len(resting)}." in text
