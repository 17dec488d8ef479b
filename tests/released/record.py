"""`python tests/released/record.py > tests/released/interface.json`, at a release: what users may rely on."""

import argparse
import inspect
import io
import json
import pkgutil
import re
import sys
import tempfile
from contextlib import chdir, redirect_stdout, suppress
from importlib import import_module
from pathlib import Path

import numpy as np

import sgdlaws
from sgdlaws import cli

EXPERIMENT = """
[problem]
layer = "aligned"
a = 2.0
b = 1.5
features = 4
dimension = 8
noise = 0.5
[training]
steps = 8
lr = 0.1
forward_bits = 3
backward_bits = 3
"""
CONJECTURE = """from sgdlaws.conjectures import Conjecture
from sgdlaws.conjectures.symbols import M, T, sigma2, variance
CLAIMS = [Conjecture("small", variance <= sigma2 / 1000, over={M: 1, T: (1, 3)}, problems="isotropic")]
"""
RUNS = (
    "verify rounding-bound",
    "verify --list",
    "verify conjecture.py",
    "risk run.toml",
    "bounds run.toml --exact",
    "simulate run.toml --runs 20 --split --compare",
    "sweep run.toml --vary steps=2,4 --runs 20",
    "plan run.toml --compute 1000",
    "plan run.toml --tolerance 0.1",
    "compare run.toml --formats mxfp8 --runs 20",
    "fit rows.csv --target y --out fitted.toml",
    "simulate fitted.toml --data rows.csv --runs 4",
    "export rounding-bound",
    "student handout --notebooks {root}/notebooks",
)


def find(path):
    """The object at "module:name", as `from module import name` finds it."""
    module, _, name = path.partition(":")
    return getattr(__import__(module, fromlist=[name]), name)


def parameters(thing):
    """Those that may be given by position, in order; then "*"; then those that must be named."""
    if not (inspect.isroutine(thing) or inspect.isclass(thing)):
        return []
    with suppress(ValueError):
        found = [p for p in inspect.signature(thing).parameters.values() if "VAR" not in p.kind.name]
        named = [p.name for p in found if p.kind is p.KEYWORD_ONLY]
        return [*(p.name for p in found if p.name not in named), "*", *named]
    return []


def members(thing):
    ours = [base for base in getattr(thing, "__mro__", ()) if base.__module__.startswith("sgdlaws")]
    names = {name for base in ours for name in (*vars(base), *vars(base).get("__annotations__", ()))}
    return sorted(name for name in names if not name.startswith(("_", "model_")))


def flags():
    (commands,) = (x for x in cli.build_parser()._actions if isinstance(x, argparse._SubParsersAction))
    return {name: sorted(parser._option_string_actions) for name, parser in commands.choices.items()}


def _paths(value, above=""):
    if isinstance(value, dict):
        return {path for key, inner in value.items() for path in _paths(inner, f"{above}.{key}")} | {above}
    return {path for inner in value for path in _paths(inner, above)} if isinstance(value, list) else {above}


def write_inputs(folder):
    (folder / "run.toml").write_text(EXPERIMENT)
    (folder / "conjecture.py").write_text(CONJECTURE)
    rows = np.random.default_rng(0).normal(size=(60, 4))
    np.savetxt(folder / "rows.csv", rows, delimiter=",", header="a,b,c,y", comments="")


def json_fields(run, root):
    """Every path into what a command prints under --json. Run it in a folder that has the inputs."""
    with redirect_stdout(io.StringIO()) as printed:
        cli.main([*(word.format(root=root) for word in run.split()), "--json"])
    return sorted(_paths(json.loads(printed.getvalue())) - {""})


def excess_of(file):
    """An example's excess risk, which changes if any of its settings is read differently."""
    experiment = sgdlaws.load(file)
    if file.parent.name == "real":  # no exact risk covers real formats
        return sgdlaws.simulate(experiment, runs=4, seed=0).estimates["excess"].mean
    return float(sgdlaws.risk(experiment).excess)


def _names(root):
    """What each package exports, and what the README, the docs, the notebooks and the examples use."""
    found = {f"sgdlaws:{name}" for name in sgdlaws.__all__}
    for package in ("sgdlaws", "sgdlaws.sim", "sgdlaws.derivations"):
        for module in pkgutil.walk_packages(import_module(package).__path__, f"{package}."):
            if module.ispkg or module.name == "sgdlaws.claims.model":
                exported = getattr(import_module(module.name), "__all__", ())
                found |= {f"{module.name}:{name}" for name in exported}
    pages = [root / "README.md", *root.glob("docs/**/*.md"), *root.glob("examples/**/*.py")]
    texts = [page.read_text(encoding="utf-8") for page in pages]
    for notebook in root.glob("notebooks/*.ipynb"):
        texts.append(
            "\n".join("".join(cell["source"]) for cell in json.loads(notebook.read_bytes())["cells"])
        )
    for text in texts:
        found |= {":".join(pair) for pair in re.findall(r"\b(sgdlaws[\w.]*)\.(\w+)", text)}
        for module, names in re.findall(r"from (sgdlaws[\w.]*) import (\([^)]*\)|[\w, ]+)", text):
            for name, alias in re.findall(r"(\w+)(?: as (\w+))?", names):
                found.add(f"{module}:{name}")
                if inspect.ismodule(inner := find(f"{module}:{name}")):
                    used = re.findall(rf"(?<![\w.]){alias or name}\.(\w+)", text)
                    found |= {f"{module}.{name}:{each}" for each in used if hasattr(inner, each)}
    return sorted(found)


def record(root):
    from sgdlaws.derivations.claims import CLAIMS

    things = {}
    for path in _names(root):
        with suppress(ImportError, AttributeError):  # prose also has dotted names that are not imports
            things[path] = find(path)
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        write_inputs(Path(folder))
        fields = {run: " ".join(json_fields(run, root)) for run in RUNS}
    return {
        "parameters": {path: " ".join(parameters(thing)) for path, thing in things.items()},
        "members": {path: " ".join(found) for path, thing in things.items() if (found := members(thing))},
        "claims": " ".join(CLAIMS),
        "flags": {command: " ".join(found) for command, found in flags().items()},
        "json": fields,
        "examples": {
            file.relative_to(root).as_posix(): excess_of(file)
            for file in sorted(root.glob("examples/**/*.toml"))
        },
    }


if __name__ == "__main__":
    json.dump(record(Path.cwd()), sys.stdout, indent=1)
    print()
