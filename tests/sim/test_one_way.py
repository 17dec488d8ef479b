"""A request travels one way through the numeric side, and so do its imports."""

import ast
import sys
from graphlib import CycleError, TopologicalSorter
from itertools import groupby
from pathlib import Path

import pytest

from sgdlaws import load, risk, simulate

ROOT = Path(__file__).parents[2]


def imports():
    """What each module of sim imports, inside functions and for type checkers too."""
    graph = {}
    for file in (ROOT / "sim").rglob("*.py"):
        name = ".".join(("sgdlaws", *file.relative_to(ROOT).with_suffix("").parts)).removesuffix(".__init__")
        tree = ast.parse(file.read_text(encoding="utf-8"))
        graph[name] = [node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)]
    return {
        name: {
            inner if (inner := f"{node.module}.{alias.name}") in graph else node.module
            for node in nodes
            for alias in node.names
        }
        for name, nodes in graph.items()
    }


def test_no_modules_import_each_other():
    graph = imports()
    TopologicalSorter(graph).prepare()
    graph["sgdlaws.sim.simulators.rows"].add("sgdlaws.sim.simulators.estimates")
    with pytest.raises(CycleError):
        TopologicalSorter(graph).prepare()


@pytest.mark.parametrize(
    ("compute", "example", "expected"),
    [
        (risk, "rotated", ["methods", "stepwise", "results"]),
        (risk, "huge", ["methods", "solution", "results"]),
        (simulate, "rotated", ["options", "workers", "results"]),
    ],
)
def test_a_request_is_decided_then_computed_then_reported(compute, example, expected):
    experiment, visited = load(ROOT / "examples" / f"{example}.toml"), []

    def note(frame, event, _):
        if event == "call" and frame.f_globals.get("__name__", "").startswith("sgdlaws."):
            visited.append(frame.f_globals["__name__"].rpartition(".")[2])

    compute(experiment)  # so that nothing is imported below
    sys.setprofile(note)
    try:
        compute(experiment)
    finally:
        sys.setprofile(None)
    stages = [stage for stage, _ in groupby(stage for stage in visited if stage in expected)]
    assert stages == expected
