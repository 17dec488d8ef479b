"""What a wheel and a reader's environment will contain."""

import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]
PYPROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))


def test_every_folder_of_code_is_packaged():
    """An editable install finds a folder that the list leaves out, so only a wheel would miss it."""
    setuptools = PYPROJECT["tool"]["setuptools"]
    folders = {
        ".".join([package, *file.parent.relative_to(ROOT / folder).parts])
        for package, folder in setuptools["package-dir"].items()
        for file in (ROOT / folder).rglob("*.py")
    }
    assert folders == set(setuptools["packages"])


def test_requirements_has_the_librarys_own_bounds():
    lines = (ROOT / "requirements.txt").read_text(encoding="utf-8").splitlines()
    assert set(PYPROJECT["project"]["dependencies"]) <= set(lines)


def test_the_quick_tests_exist():
    paths = [line.partition("::")[0] for line in (ROOT / "tests" / "quick.txt").read_text().splitlines()]
    assert [path for path in paths if not (ROOT / path).exists()] == []
