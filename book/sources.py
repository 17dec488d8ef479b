"""The repository's pages, copied to where Sphinx reads them."""

import json
import os
import re
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path

from book.solutions import folded

_PARTS = ("guide", "theory", "reference")
_PICTURES = (".png", ".svg", ".jpg", ".jpeg", ".gif")
_LINK = re.compile(r"(?<=\]\()(?![a-z]+:)([\w./-]+)(?=[#)])")
_LANGUAGES = {".py": "python", ".toml": "toml", ".json": "json"}
_MOST_LISTED = 100_000  # bytes of a file that a page links to


def stage(root: Path, source: Path, generated: Mapping[str, str]) -> None:
    """Write every page under `source`: the README, docs and notebooks of `root`, and the `generated` ones."""
    root = root.resolve()
    notebooks, docs = sorted(root.glob("notebooks/*.ipynb")), sorted(root.glob("docs/*/*.md"))
    copier = _Copier(root, source, {*notebooks, *docs})
    for path in docs:
        copier.write(path.relative_to(root), copier.relinked(path.read_text(encoding="utf-8"), path))
    for path in notebooks:
        notebook = json.loads(path.read_bytes())
        for cell in notebook["cells"]:
            if cell["cell_type"] == "markdown":
                cell["source"] = copier.relinked("".join(cell["source"]), path)
        copier.write(path.relative_to(root), json.dumps(folded(notebook)))
    for name, text in generated.items():
        copier.write(Path(name), text)

    readme = (root / "README.md").read_text(encoding="utf-8")
    # Each part has the order of the README's last mention of its pages, which is its table of them.
    docs.sort(key=lambda path: readme.rfind(f"({path.relative_to(root).as_posix()})") % (len(readme) + 1))
    contents = [
        toctree((f"notebooks/{path.stem}" for path in notebooks), "The course", ":numbered: 1"),
        *(
            toctree((f"docs/{part}/{path.stem}" for path in docs if path.parent.name == part), part.title())
            for part in _PARTS
        ),
        toctree(["claims/index", "claims-graph", "definitions", "api"], "Claims and API"),
    ]
    copier.write(Path("index.md"), "\n\n".join([copier.relinked(readme, root / "README.md"), *contents]))


def toctree(pages: Iterable[str], caption: str, *options: str) -> str:
    return "\n".join(["```{toctree}", ":hidden:", f":caption: {caption}", *options, "", *pages, "```"])


class _Copier:
    def __init__(self, root: Path, source: Path, pages: set[Path]) -> None:
        self.root, self.source, self.pages = root, source, pages

    def write(self, name: Path, text: str) -> None:
        (self.source / name).parent.mkdir(parents=True, exist_ok=True)
        (self.source / name).write_text(text, encoding="utf-8")

    def relinked(self, markdown: str, page: Path) -> str:
        """With each link to another file of the repository led to its copy. A broken one is left to fail."""

        def moved(link: re.Match[str]) -> str:
            target = Path(os.path.normpath(page.parent / link[0]))
            if target in self.pages or not (target.exists() and self.root in target.parents):
                return link[0]
            return Path(os.path.relpath(self.root / self._copy(target), page.parent)).as_posix()

        return _LINK.sub(moved, markdown)

    def _copy(self, target: Path) -> Path:
        name = target.relative_to(self.root)
        if name == Path("README.md"):
            return Path("index.md")
        if target.suffix.lower() in _PICTURES:
            (self.source / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(target, self.source / name)
            return name
        parts = ["---\norphan: true\n---", f"# `{name.as_posix()}`"]
        for file in [target] if target.is_file() else sorted(target.rglob("*")):
            if file.is_file() and "__pycache__" not in file.parts:
                parts += [f"## `{file.relative_to(target).as_posix()}`"] * (file != target) + [_listing(file)]
        self.write(copy := Path("files", f"{name.as_posix()}.md"), "\n\n".join(parts))
        return copy


def _listing(file: Path) -> str:
    content = file.read_bytes()
    if len(content) > _MOST_LISTED or b"\0" in content:
        return f"This file of {len(content):,} bytes is in the repository only."
    fence = "~" * 12
    return f"{fence}{_LANGUAGES.get(file.suffix, 'text')}\n{content.decode(errors='replace')}\n{fence}"
