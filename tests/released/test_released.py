"""Programs and files that were written against the release keep working. Never edit what was recorded."""

import json
import runpy
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import pytest
import record

from sgdlaws import moved, read_sweep
from sgdlaws.derivations.claims import CLAIMS

HERE = Path(__file__).parent
RELEASED = json.loads((HERE / "interface.json").read_text(encoding="utf-8"))
MODULES = sorted({path.partition(":")[0] for path in RELEASED["parameters"]})
HAS_TORCH = all(map(find_spec, ("torch", "mlxtend")))


def needs_torch(path):
    return "neural" in path and not HAS_TORCH


@pytest.mark.parametrize("module", MODULES)
def test_each_name_imports_and_keeps_its_parameters_and_members(module):
    for path, released in RELEASED["parameters"].items():
        if path.startswith(f"{module}:") and not needs_torch(path):
            thing = record.find(path)
            placed, now = released.partition("*")[0].split(), record.parameters(thing)
            assert now[: len(placed)] == placed, path
            assert set(released.split()) <= set(now), path
            assert set(RELEASED["members"].get(path, "").split()) <= set(record.members(thing)), path


def test_every_moved_path_leads_to_its_new_home():
    for old, new in moved.MOVED.items():
        if not needs_torch(old):
            find = record.find if ":" in old else import_module
            assert find(f"sgdlaws.{old}") is find(f"sgdlaws.{new}"), old


def test_a_star_import_brings_the_moved_names():
    names = {}
    exec("from sgdlaws.figures import *\nfrom sgdlaws.sim.experiments import *", names)
    assert {"chart", "stability_threshold", "Experiment"} <= names.keys()


def test_a_name_that_never_existed_is_still_an_error():
    with pytest.raises(ImportError, match="stability_treshold"):
        from sgdlaws.sim.experiments import stability_treshold  # noqa: F401


def test_the_claim_ids_stay():
    assert set(RELEASED["claims"].split()) <= set(CLAIMS)


def test_the_commands_and_their_flags_stay():
    now = record.flags()
    for command, flags in RELEASED["flags"].items():
        assert set(flags.split()) <= set(now[command]), command


@pytest.mark.parametrize("run", RELEASED["json"])
def test_the_json_fields_stay(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    record.write_inputs(tmp_path)
    if "fitted.toml --data" in run:
        record.json_fields("fit rows.csv --target y --out fitted.toml", tmp_path)
    assert set(RELEASED["json"][run].split()) <= set(record.json_fields(run, HERE.parents[1]))


@pytest.mark.parametrize("name", RELEASED["examples"])
def test_an_experiment_file_means_what_it_meant(name):
    assert record.excess_of(HERE / name) == pytest.approx(RELEASED["examples"][name], rel=1e-6)


@pytest.mark.parametrize("name", ["my_claims.py", "conjectures.py"])
def test_an_example_program_runs(name):
    assert runpy.run_path(str(HERE / "examples" / name))["CLAIMS"]


@pytest.mark.parametrize("name", ["sweep-1.csv", "sweep-2.csv"])
def test_a_sweep_file_opens_whole(name):
    file = HERE.parent / "reference" / name
    assert (
        len(read_sweep(file).column("steps")) == file.read_text(encoding="utf-8").count("sgdlaws-sweep-") > 0
    )
