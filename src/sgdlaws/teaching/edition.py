"""Write the student edition: the notebooks without solutions, what they link to, and the library."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from sgdlaws.sim.experiments import InputError
from sgdlaws.teaching.solutions import Json, text_of, without_solutions

_LINK = re.compile(r"\]\((?!\w+:)([\w./-]+)[#)]")
_ADDRESS = re.compile(r"(https?|file|git\+\w+)://[\w.~:/?#@&=+,%-]+")  # nothing that a shell would expand
_ARCHIVE = re.compile(r"sgdlaws-[\w.+-]*\.(whl|tar\.gz|zip)")
_GRADED = "assignments"  # it holds the hidden tests
_BUILT_FROM = ("pyproject.toml", "README.md", "LICENSE", "src", "sim", "derivations")


@dataclass(frozen=True)
class Edition:
    """What was written. The paths are relative to `folder`."""

    folder: str
    notebooks: tuple[str, ...]
    linked: tuple[str, ...]
    package: str | None  # a file of the edition, or an address


def _read(path: Path, location: str) -> Json:
    try:
        return without_solutions(json.loads(path.read_text(encoding="utf-8")), location)
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        raise InputError("notebooks", f"{path} cannot be read as a notebook") from None


def _targets(page: Path, text: str, root: Path) -> Iterator[Path]:
    for link in _LINK.findall(text):
        target = (page.parent / link).resolve()
        if target.is_relative_to(root) and target != root and not target.is_relative_to(root / _GRADED):
            yield from (x for x in ([target] if target.is_file() else target.glob("*")) if x.is_file())


def _contents(notebooks: list[Path], root: Path, location: str) -> dict[Path, bytes]:
    """The notebooks, and every file that a chain of links leads to from them."""
    contents, waiting = dict[Path, bytes](), list(notebooks)
    while waiting:
        if (path := waiting.pop()) in contents:
            continue
        if path.suffix == ".ipynb":
            notebook = _read(path, location)
            contents[path] = (json.dumps(notebook, indent=1, ensure_ascii=False) + "\n").encode()
            text = "\n".join(text_of(cell) for cell in notebook["cells"] if cell["cell_type"] == "markdown")
        else:
            contents[path] = path.read_bytes()
            text = contents[path].decode(errors="replace") if path.suffix == ".md" else ""
        waiting += _targets(path, text, root)
    return contents


def _wheel_of(checkout: Path, scratch: Path) -> Path:
    """Built from a copy, since a build leaves files behind, and reuses stale ones."""
    (copy := scratch / "source").mkdir()
    for source in (checkout / name for name in _BUILT_FROM):
        if source.is_dir():
            shutil.copytree(
                source, copy / source.name, ignore=shutil.ignore_patterns("__pycache__", "*.egg-info")
            )
        elif source.exists():
            shutil.copy(source, copy)
    command = [sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", str(scratch), str(copy)]
    build = subprocess.run(command, capture_output=True, text=True, errors="replace")
    wheel = next(scratch.glob("sgdlaws-*.whl"), None)
    if build.returncode or wheel is None:
        cause = next(
            (x.strip() for x in build.stderr.splitlines() if "error" in x.lower()), "it is not sgdlaws"
        )
        raise InputError("package", f"pip built no wheel from {checkout}: {cause}")
    return wheel


def _require_package(package: str) -> None:
    if "://" in package:
        if not _ADDRESS.fullmatch(package):
            raise InputError(
                "package", "an address needs https://, git+…:// or file://, and no space or quote"
            )
    elif not Path(package, "pyproject.toml").is_file() and not (
        Path(package).is_file() and _ARCHIVE.fullmatch(Path(package).name)
    ):
        raise InputError(
            "package", f"{package} is no checkout, address, or file sgdlaws-*.whl, .tar.gz or .zip"
        )


def student_edition(
    folder: str | Path, notebooks: str | Path = "notebooks", package: str | Path | None = None
) -> Edition:
    """Write the edition to `folder`, which must be new or empty. Either all of it is written, or nothing.

    `package` is where students get the library: a wheel or source archive, a checkout to build one from, or
    an address.
    """
    source, package = Path(os.path.realpath(notebooks)), str(package or "")
    if not (originals := sorted(source.glob("*.ipynb"))):
        raise InputError("notebooks", f"{notebooks} holds no notebook; name the checkout's folder of them")
    if package:
        _require_package(package)
    try:
        target = Path(os.path.realpath(folder))
        if target.exists() and (not target.is_dir() or any(target.iterdir())):
            raise InputError("folder", f"{folder} is not empty, and nothing is overwritten; name a new one")
        for original in originals:  # a broken one is refused before a wheel is built
            _read(original, "")
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".sgdlaws-") as name:
            scratch, location, contents = Path(name), package, dict[Path, bytes]()
            if package and "://" not in package:
                archive = _wheel_of(Path(package), scratch) if Path(package).is_dir() else Path(package)
                package, location = f"{source.name}/{archive.name}", archive.name
                contents[Path(package)] = archive.read_bytes()
            pages = _contents(originals, source.parent, location)
            written = tuple(x.relative_to(source.parent).as_posix() for x in sorted(pages))
            contents |= {x.relative_to(source.parent): data for x, data in pages.items()}
            for path, data in contents.items():
                (file := scratch / "edition" / path).parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(data)
            target.mkdir(exist_ok=True)  # kept if it is there: it may be someone's working directory
            for part in list((scratch / "edition").iterdir()):
                part.rename(target / part.name)
    except OSError as error:
        raise InputError("folder", f"cannot write {folder}: {error.strerror}") from None
    lessons = tuple(x for x in written if x.endswith(".ipynb"))
    return Edition(str(folder), lessons, tuple(x for x in written if x not in lessons), package or None)
