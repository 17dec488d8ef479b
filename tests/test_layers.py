"""The contracts in pyproject.toml: which part may import which."""

import subprocess
import sys
from pathlib import Path
from shutil import copytree, ignore_patterns

import pytest

ROOT = Path(__file__).parents[1]
LINT = "import sys, importlinter.cli as cli; sys.exit(cli.lint_imports(sys.argv[1], no_cache=True))"


def lint(folder, additions=()):
    """import-linter cannot follow setuptools' package-dir, so it reads a copy laid out as in the wheel."""
    for source, target in (("src/sgdlaws", ""), ("sim", "sim"), ("derivations", "derivations")):
        copytree(ROOT / source, folder / "sgdlaws" / target, ignore=ignore_patterns("__pycache__"))
    for file, module in additions:
        with (folder / "sgdlaws" / file).open("a", encoding="utf-8") as stream:
            stream.write(f"import {module}\n")
    command = [sys.executable, "-X", "utf8", "-c", LINT, str(ROOT / "pyproject.toml")]
    return subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", check=False)


def test_each_part_imports_only_what_it_may(tmp_path):
    result = lint(tmp_path)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize(
    ("file", "module"),
    [
        ("sim/moments/exact.py", "sgdlaws.derivations.claim"),
        ("sim/moments/exact.py", "sympy"),
        ("laws/runs.py", "matplotlib"),
        ("sim/simulators/fast.py", "sgdlaws.sim.moments.exact"),
        ("derivations/checker/expectation.py", "sgdlaws.derivations.model.process"),
        ("derivations/claims/moments/mean.py", "sgdlaws.derivations.claims.bounds.noise"),
    ],
)
def test_a_forbidden_import_is_reported(tmp_path, file, module):
    result = lint(tmp_path, [(file, module)])
    assert result.returncode == 1
    assert f"-> {module}" in " ".join(result.stdout.split())
