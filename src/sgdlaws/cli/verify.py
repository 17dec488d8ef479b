"""Prove the claims, refute their false variants, and check both against simulation."""

import argparse
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from textwrap import dedent
from typing import Any

import numpy as np
from joblib import cpu_count
from rich.console import Console
from rich.text import Text

from sgdlaws import ledger
from sgdlaws.cli.plotting import plot, require_plot
from sgdlaws.console import console, labelled_table, print_json, progress_bar, table
from sgdlaws.derivations.display.dependence import ENCLOSURE_TRUSTS, RANGES_HOLD, legend, mark
from sgdlaws.evidence import CRITICAL_Z, FAMILY_LEVEL, Findings
from sgdlaws.evidence.findings import MAX_SLACK, Evidence, least_favourable
from sgdlaws.ledger import Entry

_MAX_DEFAULT_WORKERS = 4  # more would only wait for the proofs
_MAX_Z_SHOWN = 99


def run(arguments: argparse.Namespace) -> int:
    if arguments.list:
        _print_list(arguments.names, arguments.json)
        return 0
    require_plot(arguments.plot)
    workers = arguments.workers or min(cpu_count(), _MAX_DEFAULT_WORKERS)
    with progress_bar("Proving and simulating") as progress:
        entries = ledger.verify(
            *arguments.names, seed=arguments.seed, workers=workers, save=arguments.save, progress=progress
        )
    if arguments.json:
        print_json(_as_json(entries))
    else:
        (_print_details if arguments.names else _print_ledger)(entries)
        _print_summary(entries)
    plot(arguments.plot, "evidence:draw_z_scores", [Findings(entry.id, entry.evidence) for entry in entries])
    return int(any(entry.failures for entry in entries))


def _print_list(names: Sequence[str], as_json: bool) -> None:
    rows = [
        {"id": claim.id, "topic": topic, "title": claim.title} for topic, claim, _ in ledger.listing(names)
    ]
    if as_json:
        print_json({"claims": rows})
        return
    width = max(len(row["id"]) for row in rows)
    for place, row in enumerate(rows):
        if not place or row["topic"] != rows[place - 1]["topic"]:
            print(row["topic"])
        print(f"  {row['id']:{width}}  {row['title']}")


def _as_json(entries: Sequence[Entry]) -> dict[str, Any]:
    def plain(piece: Evidence) -> dict[str, Any]:
        described = piece.experiment and piece.experiment.model_dump(
            mode="json", exclude_none=True, serialize_as_any=True
        )
        return vars(piece) | {"experiment": described, "slack": piece.slack}

    claims = [
        vars(entry)
        | {"evidence": list(map(plain, entry.evidence)), "failures": entry.failures}
        | {"slack": entry.slack, "tested": entry.tested, "by_enclosure": entry.by_enclosure}
        | {"notation": list(map(vars, entry.notation))}
        | {"search": entry.search and entry.search.to_json()}
        for entry in entries
    ]
    passed = not any(entry.failures for entry in entries)
    return {"passed": passed, "family_level": FAMILY_LEVEL, "critical_z": CRITICAL_Z, "claims": claims}


def _wide_console() -> Console:
    out = console()
    if not out.is_terminal:
        out.width = max(out.width, 100)
    return out


def _print_ledger(entries: Sequence[Entry]) -> None:
    def cell(text: str, good: bool) -> Text:
        return Text(text if good else text.upper(), style="" if good else "bold red")

    columns = "topic", "claim", "status", "simulation", "runs", "z", "slack", "variant", "its z"
    lines = table(*columns, numeric=("runs", "z", "slack", "its z"))
    lines.collapse_padding, lines.padding, lines.show_edge = True, (0, 1, 0, 0), False
    for place, entry in enumerate(entries):
        agrees, evidence = all(piece.agrees for piece in entry.evidence), entry.evidence
        if evidence:
            simulation = "too loose" if not entry.tested else "agrees" if agrees else "disagrees"
            simulations = {
                (piece.longest or piece.experiment or piece.setting, piece.runs) for piece in evidence
            }
            runs, (z, variant_z) = f"{sum(count for _, count in simulations):,}", _scores(entry)
        else:
            simulation, runs, z, variant_z = "not made" if entry.obstacles else "not random", "", "", ""
        lines.add_row(
            entry.topic if not place or entry.topic != entries[place - 1].topic else "",
            entry.id,
            cell(entry.status + _mark(entry), entry.status in ("proved", "checked")),
            cell(simulation, agrees),
            runs,
            z,
            _ratio(entry.slack),
            cell("refuted" if entry.variant_refuted else "stands", bool(entry.variant_refuted)),
            variant_z,
        )
    _wide_console().print(lines, "")


def _mark(entry: Entry) -> str:
    return mark(entry.status, entry.axioms, entry.rests_on)


def _ratio(slack: float | None) -> str:
    if slack is None:
        return ""
    if slack < 1000:
        return f"{slack:.{slack < 10:d}f}"
    return np.format_float_scientific(slack, precision=0, trim="-", exp_digits=1).replace("+", "")


def _scores(entry: Entry) -> tuple[str, str]:
    """The scores that speak most against the claim and against its false variant."""

    def shown(score: float) -> str:
        if abs(score) > _MAX_Z_SHOWN:
            return f"{'>' if score > 0 else '<'}{math.copysign(_MAX_Z_SHOWN, score):.0f}"
        return f"{score:.1f}"

    claim = least_favourable(tuple(x for piece in entry.evidence for x in piece.comparisons))
    variant = least_favourable(tuple(x for piece in entry.evidence for x in piece.variant_comparisons))
    return shown(claim.objection), shown(variant.objection) + (" " if variant.rejected else "*")


def _print_details(entries: Sequence[Entry]) -> None:
    out = _wide_console()
    for entry in entries:
        lines = labelled_table((label, Text(text)) for label, text in _details(entry))
        lines.columns[0].no_wrap = True
        out.print(Text(entry.id if entry.title == entry.id else f"{entry.id}: {entry.title}"), style="bold")
        out.print(lines, "")


def _details(entry: Entry) -> Iterator[tuple[str, str]]:
    yield "statement", entry.statement
    yield "given", "\n".join(entry.assumptions) or "nothing"
    if entry.notation:
        rows = (
            f"{x.symbol}: {x.meaning}" + "".join(f"\n  {y}" for y in x.definition) for x in entry.notation
        )
        yield "notation", "\n".join(rows)
    yield "status", f"{entry.status}: {entry.reason}"
    if entry.search:
        if findings := repr(entry.search).partition("\n")[2]:
            yield "search", dedent(findings)
        return
    yield "axioms", ", ".join(entry.axioms) or "none"
    if entry.by_enclosure:
        yield "also trusts", ENCLOSURE_TRUSTS
    if entry.rests_on:
        yield "rests on", f"{', '.join(entry.rests_on)}. {RANGES_HOLD}"
    if entry.variant_refuted is not None:
        yield "false variant", f"{entry.mistake}\n{entry.false_variant}"
        yield "refuted at" if entry.variant_refuted else "NOT refuted", entry.counterexample
    yield from (("simulation", repr(piece)) for piece in entry.evidence)
    if entry.evidence:
        yield "slack", _ratio(entry.slack)
    if not (entry.evidence or entry.obstacles):
        yield "simulation", "none is due, since nothing in the claim is random"


def _print_summary(entries: Sequence[Entry]) -> None:
    statuses = ", ".join(f"{count} {status}" for status, count in Counter(x.status for x in entries).items())
    fates = [entry.variant_refuted for entry in entries if entry.variant_refuted is not None]
    print(f"Claims: {statuses}." + f" False variants: {sum(fates)} of {len(fates)} refuted." * bool(fates))
    for line in legend(map(_mark, entries)):
        print(line)
    if simulated := [entry for entry in entries if entry.evidence]:
        tested = [entry for entry in simulated if entry.tested]
        agree = sum(all(piece.agrees for piece in entry.evidence) for entry in tested)
        sharp = sum(any(piece.sharp for piece in entry.evidence) for entry in simulated)
        starred = "" if sharp == len(simulated) else " (* if not)"
        print(
            f"Simulated in mpmath with seed {simulated[0].evidence[0].seed}: {agree} of {len(tested)} agree, "
            f"and {sharp} of {len(simulated)} reject the false variant{starred}."
        )
        if loose := len(simulated) - len(tested):
            print(f"Too loose for a simulation to test, with a slack above {MAX_SLACK}: {loose}.")
        print(
            f"z > {CRITICAL_Z:.2f} rejects a statement, at a family-wise level of {FAMILY_LEVEL:.0%}; "
            "z < 0 is room in an inequality."
        )
    for entry in entries:
        for reason in entry.obstacles:
            print(f"note: {entry.id} was not simulated: {reason}")
        for failure in entry.failures:
            print(f"FAILED {entry.id}: {failure}")
