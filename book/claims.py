"""The generated pages: one for each claim, their index, their graph and the definitions that they use."""

import html
import json
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any

from book.graph import Graph
from book.record import Record
from sgdlaws.derivations.checker.verdicts import trusts_enclosures
from sgdlaws.derivations.display.dependence import ENCLOSURE_TRUSTS, RANGES_HOLD, legend, mark
from sgdlaws.derivations.kernel.axioms import AXIOMS
from sgdlaws.evidence.comparisons import Comparison
from sgdlaws.evidence.findings import Evidence

Row = dict[str, Any]  # one claim of the record


def claim_pages(record: Record) -> dict[str, str]:
    """Markdown, by the name of its file."""
    rows = record["claims"]
    graph = Graph({row["id"]: row["uses"] for row in rows}, {row["id"]: row["title"] for row in rows}, slug)
    pages = {f"claims/{slug(row['id'])}.md": _page(row, graph, record) for row in rows}
    pages |= {
        "claims/index.md": _index(rows),
        "claims-graph.md": _whole_graph(graph),
        "definitions.md": _definitions(rows),
    }
    return {name: "\n\n".join(parts) + "\n" for name, parts in pages.items()}


def slug(name: str) -> str:
    """A file name or an anchor. Names that differ stay different, on a file system that ignores case too."""
    return "index_" if name == "index" else re.sub(r"[^a-z0-9-]", lambda x: f"_{ord(x[0]):x}_", name)


def escaped(words: str) -> str:
    """Words that Markdown leaves alone."""
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", " ".join(words.split()))


def _displays(formulas: Iterable[str]) -> Iterator[str]:
    return (f"```{{math}}\n{formula}\n```" for formula in formulas)


def _links(names: Iterable[str]) -> str:
    return ", ".join(f"[{escaped(name)}]({slug(name)}.md)" for name in names)


def _status(row: Row) -> str:
    return f'<span class="status {row["status"]}">{row["status"]}</span>'


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (headings, ["---"] * len(headings), *rows))


def _page(row: Row, graph: Graph, record: Record) -> Iterator[str]:
    # The index lists the claims. In the contents too, they would double the size of every page.
    yield f"---\norphan: true\nclaim: {json.dumps(row['id'])}\n---\n# {escaped(row['title'])}"
    yield f"[Claims](index.md) › {escaped(row['topic'])} › **{escaped(row['id'])}**"
    yield f"{_status(row)} {escaped(row['reason'][:1].upper() + row['reason'][1:])}."
    if trusts_enclosures(row["axioms"]):
        yield escaped(f"This is a proof by enclosure, which also trusts {ENCLOSURE_TRUSTS}.")
    if row["rests_on"]:
        built = {x["id"] for x in record["claims"]}
        names = (_links([x]) if x in built else escaped(x) for x in row["rests_on"])
        yield f"It rests on {', '.join(names)}. {escaped(RANGES_HOLD)}"
    yield from (f"**Failed:** {escaped(failure)}." for failure in row["failures"])
    yield "```{container} in-the-course\n(book.crosslinks fills this in)\n```"
    yield "## Statement"
    if row["in_matrices"]:
        yield from (*_displays([row["in_matrices"]]), "or, written out,")
    yield from _displays([row["statement"]])
    if row["idea"]:
        heading = "The idea of the proof" if row["status"] == "proved" else "How it is checked"
        yield from (f"```{{admonition}} {heading}\n:class: result idea", escaped(row["idea"]), "```")
    yield "## Assumptions"
    kinds = [(kind, row[kind.lower()]) for kind in ("Integers", "Reals") if row[kind.lower()]]
    yield " ".join(f"{kind}: {', '.join(f'${x}$' for x in variables)}." for kind, variables in kinds)
    yield from _displays(row["assumptions"]) if row["assumptions"] else ["Nothing is assumed."]
    yield from _notation(row)
    yield from _proof(row)
    yield from _dependence(row, graph, record["claims"])
    yield "## False variant"
    yield f"A check must be able to fail. The mistake “{escaped(row['mistake'])}” would give"
    yield from _displays([row["false_variant"]])
    fate = "This is **refuted** at" if row["variant_refuted"] else "This is **not refuted**:"
    yield f"{fate} {escaped(row['counterexample'])}."
    yield from _evidence(row, record)


def _notation(row: Row) -> Iterator[str]:
    def link(symbol: Row) -> str:
        return f'<a href="../definitions.html#{_anchor(symbol)}"><code>{escaped(symbol["name"])}</code></a>'

    def table(symbols: Iterable[Row], letters: Iterable[Row] = ()) -> str:
        quantities = (x | {"meaning": f"{escaped(x['meaning'])} ({link(x)})"} for x in symbols)
        return _symbol_table([*(x | {"meaning": escaped(x["meaning"])} for x in letters), *quantities])

    stated = [x for x in row["symbols"] if x["in_statement"]]
    yield "## Notation"
    yield (
        "[Reading a claim](../docs/reference/notation.md#reading-a-claim) explains the indices under a sum "
        "or a ∀, the labels of runs, and the operators."
    )
    if (inputs := [x for x in stated if not x["definition"]]) or row["letters"]:
        yield table(inputs, row["letters"])
    for symbol in (x for x in stated if x["definition"]):
        yield f"${symbol['latex']}$ ({link(symbol)}): {escaped(symbol['meaning'])}."
        yield from _displays(symbol["definition"])
    if others := [x for x in row["symbols"] if x not in stated]:
        yield "<details><summary>The other symbols of this page</summary>"
        yield from (table(others), "</details>")


def _symbol_table(symbols: Iterable[Row]) -> str:
    cells = [(f"${x['latex']}$", x["meaning"]) for x in symbols]
    return f'<div class="symbols">\n\n{_table(("symbol", "meaning"), cells)}\n\n</div>'


def _step(heading: str, step: Row) -> Iterator[str]:
    grounds = [f"step {number}" for number in step["steps"]]
    grounds += [*(f"*{escaped(x)}*" for x in step["lemmas"]), *map(escaped, step["sources"])]
    because = f", from {', '.join(grounds)}" if grounds else ""
    because += f", by {step['method']}" if step["method"] else ""
    yield f"**{heading}{escaped(step['label'])}**{because}:"
    yield from _displays([step["formula"]])
    if step["conditions"]:
        yield from ("provided that", *_displays(step["conditions"]))
    if step["idea"]:
        yield escaped(step["idea"])


def _proof(row: Row) -> Iterator[str]:
    yield "## Proof"
    if row["status"] != "proved":
        yield "There is none, so this is not a theorem."
        return
    yield (
        "Each step is a proved theorem, and the last is the statement. A letter that only a step or a "
        "lemma has stands for any value that meets its conditions."
    )
    for number, step in enumerate(row["steps"], 1):
        yield from _step(f"{number}\\. ", step)
    if row["lemmas"]:
        yield "<details><summary>The lemmas that these steps use</summary>"
        yield from (part for lemma in row["lemmas"] for part in _step("", lemma))
        yield "</details>"
    yield "## Axioms"
    axioms = "\n".join(f"- **{escaped(name)}.** {escaped(AXIOMS[name])}" for name in row["axioms"])
    yield axioms or "None, beyond logic and the arithmetic of the reals."


def _dependence(row: Row, graph: Graph, rows: Sequence[Row]) -> Iterator[str]:
    name = row["id"]
    yield "## What depends on what"
    yield f"Its proof uses {_links(row['uses']) or 'no other claim'}."
    users, resting = graph.users(name), [x["id"] for x in rows if name in x["rests_on"]]
    if users or not resting:
        yield f"It is used by {_links(users) or 'no other claim'}."
    if resting:
        yield f"A range that follows from it is assumed by {_links(resting)}."
    if row["uses"] or users:
        yield graph.around(name)


def _evidence(row: Row, record: Record) -> Iterator[str]:
    yield "## Evidence"
    yield from (f"It was not simulated: {escaped(reason)}." for reason in row["obstacles"])
    if row["evidence"]:
        yield f"A z above {record['critical_z']:.2f} rejects a statement; one below 0 is room in a bound."
    elif not row["obstacles"]:
        yield "No simulation is due, since nothing in the claim is random."
    for piece in row["evidence"]:
        yield f'<pre class="evidence">{html.escape(repr(_restored(piece)))}</pre>'


def _restored(piece: Row) -> Evidence:
    """Evidence from its JSON, which has null for a number that is not finite."""

    def comparison(fields: Row) -> Comparison:
        numbers = {key: float("nan") if value is None else value for key, value in fields.items()}
        ends = tuple(float("nan") if end is None else end for end in fields["interval"])
        if fields["stderr"] is None:
            numbers["stderr"] = math.inf
        elif fields["z"] is None:  # a gap with no sampling error is infinitely many errors from zero
            numbers["z"] = math.copysign(math.inf, fields["estimate"])
        return Comparison(**numbers | {"interval": ends, "slack": fields.get("slack", 1.0) or math.inf})

    lists = {key: tuple(map(comparison, piece[key])) for key in ("comparisons", "variant_comparisons")}
    return Evidence(**{key: value for key, value in piece.items() if key != "slack"} | lists)


def _index(rows: Sequence[Row]) -> Iterator[str]:
    counts = ", ".join(f"{count} {status}" for status, count in Counter(x["status"] for x in rows).items())
    refuted = sum(row["variant_refuted"] for row in rows)
    yield "---\nnosearch: true\n---\n# The claims"
    yield f"This build checked {len(rows)} claims: {counts}. Of their false variants, {refuted} are refuted."
    marks = {row["id"]: mark(row["status"], row["axioms"], row["rests_on"]) for row in rows}
    yield from map(escaped, legend(marks.values()))
    for topic, group in groupby(rows, lambda row: row["topic"]):
        yield f"## {escaped(topic.capitalize())}"
        cells = [
            (_links([row["id"]]), escaped(row["title"]), _status(row) + marks[row["id"]]) for row in group
        ]
        yield from ('<div class="claims">', _table(("claim", "in words", "status"), cells), "</div>")


def _whole_graph(graph: Graph) -> Iterator[str]:
    yield "# What depends on what"
    yield (
        "An arrow leads from a claim to each whose proof uses its theorem, as the kernel recorded. An arrow "
        "that others imply is left out, and so is a claim that has none. Claims with the same arrows share a "
        "box. Two that only share a lemma are not joined."
    )
    yield from graph.components("claims/")


def _anchor(symbol: Row) -> str:
    return f"of-{slug(symbol['name'])}"


def _definitions(rows: Sequence[Row]) -> Iterator[str]:
    yield "# Definitions"
    yield "## Parameters and indices"
    yield "Where a letter has two rows, the page of a claim gives the one that applies."
    letters = {(x["latex"], escaped(x["meaning"])) for row in rows for x in row["letters"]}
    ordered = sorted(letters, key=lambda x: (x[0].lower(), x))
    yield _symbol_table({"latex": latex, "meaning": meaning} for latex, meaning in ordered)
    yield "## Quantities"
    yield "The quantities of the claims, each after those that define it. One with no formula is an input."
    for symbol in {(x["name"], x["latex"]): x for row in rows for x in row["symbols"]}.values():
        name = f'<code id="{_anchor(symbol)}">{escaped(symbol["name"])}</code>'
        yield f"${symbol['latex']}$ ({name}): {escaped(symbol['meaning'])}."
        yield from _displays(symbol["definition"])
