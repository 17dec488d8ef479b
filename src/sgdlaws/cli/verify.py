"""Prove the claims, refute their false variants, and check both against simulation."""

import argparse
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from textwrap import dedent
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sgdlaws.evidence.findings import Evidence
    from sgdlaws.ledger import Entry

_MAX_DEFAULT_WORKERS = 4  # more would only wait for the proofs
_MAX_Z_SHOWN = 99


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "names",
        nargs="*",
        metavar="ID",
        help="claims to show in detail, or a FILE.py that defines CLAIMS (default: every claim, a line each)",
    )
    parser.add_argument("--list", action="store_true", help="name the claims, and check nothing")
    parser.add_argument("--seed", metavar="S", default=0, help="seed of the simulations (default: 0)")
    parser.add_argument("--workers", metavar="N", help="processes that simulate; the result is the same")
    parser.add_argument(
        "--save",
        metavar="DIR",
        type=Path,
        help="where counterexamples to conjectures go (default: by FILE.py)",
    )
    parser.add_argument("--plot", metavar="FILE", type=Path, help="draw the z-scores")


def run(arguments: argparse.Namespace) -> int:
    from joblib import cpu_count

    from sgdlaws.console import print_json, progress_bar
    from sgdlaws.evidence import Findings
    from sgdlaws.ledger import verify

    if arguments.list:
        _print_list(arguments.names, arguments.json)
        return 0
    if arguments.plot:
        from sgdlaws.cli import figures
        from sgdlaws.evidence.figure import draw_z_scores

        figures.require_writable(arguments.plot)
    workers = arguments.workers or min(cpu_count(), _MAX_DEFAULT_WORKERS)
    with progress_bar("Proving and simulating") as progress:
        entries = verify(
            *arguments.names, seed=arguments.seed, workers=workers, save=arguments.save, progress=progress
        )
    if arguments.json:
        print_json(_as_json(entries))
    else:
        (_print_details if arguments.names else _print_ledger)(entries)
        _print_summary(entries)
    if arguments.plot:
        findings = [Findings(entry.id, entry.evidence) for entry in entries]
        figures.save(arguments.plot, lambda axes: draw_z_scores(findings, axes))
    return int(any(entry.failures for entry in entries))


def _print_list(names: Sequence[str], as_json: bool) -> None:
    from sgdlaws.console import print_json
    from sgdlaws.ledger import listing

    rows = [{"id": claim.id, "topic": topic, "title": claim.title} for topic, claim, _ in listing(names)]
    if as_json:
        print_json({"claims": rows})
        return
    width = max(len(row["id"]) for row in rows)
    for place, row in enumerate(rows):
        if not place or row["topic"] != rows[place - 1]["topic"]:
            print(row["topic"])
        print(f"  {row['id']:{width}}  {row['title']}")


def _as_json(entries: Sequence["Entry"]) -> dict[str, Any]:
    from sgdlaws.evidence import CRITICAL_Z, FAMILY_LEVEL

    def plain(piece: "Evidence") -> dict[str, Any]:
        described = piece.experiment and piece.experiment.model_dump(
            mode="json", exclude_none=True, serialize_as_any=True
        )
        return vars(piece) | {"experiment": described}

    claims = [
        vars(entry)
        | {"evidence": list(map(plain, entry.evidence)), "failures": entry.failures}
        | {"search": entry.search and entry.search.to_json()}
        for entry in entries
    ]
    passed = not any(entry.failures for entry in entries)
    return {"passed": passed, "family_level": FAMILY_LEVEL, "critical_z": CRITICAL_Z, "claims": claims}


def _print_ledger(entries: Sequence["Entry"]) -> None:
    from rich.text import Text

    from sgdlaws.console import console, table

    def cell(text: str, good: bool) -> Text:
        return Text(text if good else text.upper(), style="" if good else "bold red")

    numeric = ("runs", "z", "its z")
    ledger = table("topic", "claim", "status", "simulation", "runs", "z", "variant", "its z", numeric=numeric)
    ledger.collapse_padding, ledger.padding, ledger.show_edge = True, (0, 1, 0, 0), False
    for place, entry in enumerate(entries):
        agrees, evidence = all(piece.agrees for piece in entry.evidence), entry.evidence
        if evidence:
            simulation = "agrees" if agrees else "disagrees"
            simulations = {(piece.experiment or piece.setting, piece.runs) for piece in evidence}
            runs, (z, variant_z) = f"{sum(count for _, count in simulations):,}", _scores(entry)
        else:
            simulation, runs, z, variant_z = "not made" if entry.obstacles else "not random", "", "", ""
        ledger.add_row(
            entry.topic if not place or entry.topic != entries[place - 1].topic else "",
            entry.id,
            cell(entry.status, entry.status in ("proved", "checked")),
            cell(simulation, agrees),
            runs,
            z,
            cell("refuted" if entry.variant_refuted else "stands", bool(entry.variant_refuted)),
            variant_z,
        )
    out = console()
    if not out.is_terminal:
        out.width = max(out.width, 100)
    out.print(ledger, "")


def _scores(entry: "Entry") -> tuple[str, str]:
    """The scores that speak most against the claim and against its false variant."""
    from sgdlaws.evidence.findings import least_favourable

    def shown(score: float) -> str:
        if abs(score) > _MAX_Z_SHOWN:
            return f"{'>' if score > 0 else '<'}{math.copysign(_MAX_Z_SHOWN, score):.0f}"
        return f"{score:.1f}"

    claim = least_favourable(tuple(x for piece in entry.evidence for x in piece.comparisons))
    variant = least_favourable(tuple(x for piece in entry.evidence for x in piece.variant_comparisons))
    return shown(claim.objection), shown(variant.objection) + (" " if variant.rejected else "*")


def _print_details(entries: Sequence["Entry"]) -> None:
    from rich.table import Table
    from rich.text import Text

    from sgdlaws.console import console

    out = console()
    if not out.is_terminal:
        out.width = max(out.width, 100)
    for entry in entries:
        lines = Table.grid(padding=(0, 2))
        lines.add_column(style="bold", no_wrap=True)
        lines.add_column(overflow="fold")
        for label, text in _details(entry):
            lines.add_row(label, Text(text))
        out.print(Text(entry.id if entry.title == entry.id else f"{entry.id}: {entry.title}"), style="bold")
        out.print(lines, "")


def _details(entry: "Entry") -> Iterator[tuple[str, str]]:
    yield from zip(("statement", "given"), entry.as_read or (), strict=False)
    yield "status", f"{entry.status}: {entry.reason}"
    if entry.search:
        if findings := repr(entry.search).partition("\n")[2]:
            yield "search", dedent(findings)
        return
    yield "axioms", ", ".join(entry.axioms) or "none"
    if entry.variant_refuted is not None:
        yield "false variant", entry.mistake
        yield "refuted at" if entry.variant_refuted else "NOT refuted", entry.counterexample
    yield from (("simulation", repr(piece)) for piece in entry.evidence)
    if not (entry.evidence or entry.obstacles):
        yield "simulation", "none is due, since nothing in the claim is random"


def _print_summary(entries: Sequence["Entry"]) -> None:
    from sgdlaws.evidence import CRITICAL_Z, FAMILY_LEVEL

    statuses = ", ".join(f"{count} {status}" for status, count in Counter(x.status for x in entries).items())
    fates = [entry.variant_refuted for entry in entries if entry.variant_refuted is not None]
    print(f"Claims: {statuses}." + f" False variants: {sum(fates)} of {len(fates)} refuted." * bool(fates))
    if simulated := [entry.evidence for entry in entries if entry.evidence]:
        agree = sum(all(piece.agrees for piece in evidence) for evidence in simulated)
        sharp = sum(any(piece.sharp for piece in evidence) for evidence in simulated)
        legend = "" if sharp == len(simulated) else " (* if not)"
        print(
            f"Simulated in mpmath with seed {simulated[0][0].seed}: {agree} of {len(simulated)} agree, and "
            f"{sharp} of {len(simulated)} reject the false variant{legend}."
        )
        print(
            f"z > {CRITICAL_Z:.2f} rejects a statement, at a family-wise level of {FAMILY_LEVEL:.0%}; "
            "z < 0 is slack in an inequality."
        )
    for entry in entries:
        for reason in entry.obstacles:
            print(f"note: {entry.id} was not simulated: {reason}")
        for failure in entry.failures:
            print(f"FAILED {entry.id}: {failure}")
