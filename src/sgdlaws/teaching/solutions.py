"""A notebook without its worked solutions. A notebook here is its JSON."""

import copy
import re
from typing import Any

SETUP = "from sgdlaws.course import *"  # the first code cell of every notebook
Json = dict[str, Any]
_FILLED_CHECK = re.compile(r"""^check\(\s*(["'][\w-]+["']),.*\)""", re.MULTILINE | re.DOTALL)
_TORCH = re.compile(r"(?m)^ *(import|from) [\w., ]*\b(torch|mlxtend|sgdlaws(\.| import [\w, ]*)neural)\b")


def text_of(cell: Json) -> str:
    return "".join(cell["source"])


def _blank(cell: Json, source: str) -> Json:
    return cell | {"source": source, "outputs": [], "execution_count": None}


def _installing(notebook: Json, location: str) -> str:
    """The lines that install the library. pip never looks its name up: on PyPI it is not ours."""
    needs_torch = any(_TORCH.search(text_of(x)) for x in notebook["cells"] if x["cell_type"] == "code")
    extras = "[teaching,torch]" if needs_torch else "[teaching]"
    requirement, advice = f"sgdlaws{extras} @ {location}", ""
    if "://" not in location:
        requirement = f"./{location}{extras}"
        advice = f" It needs {location} beside this notebook, under exactly that name: remove any ' (1)'."
    return (
        f'%pip install --quiet "{requirement}"\n'  # with no comment, which Windows would pass on to pip
        f'assert _exit_code == 0, "pip failed, and says why above.{advice}"'  # %pip itself never raises
    )


def without_solutions(notebook: Json, location: str = "") -> Json:
    """Drop each cell that has the tag `solution`, and all of the section "Solutions", tagged or not.

    With a `location`, an address or a file beside the notebook, the first cell installs the library.
    """
    edition = copy.deepcopy(notebook)
    edition["metadata"].pop("widgets", None)  # saved widgets hold outputs of their own
    cells: list[Json] = []
    section = ""
    for cell in edition["cells"]:
        text, tags = text_of(cell), cell["metadata"].get("tags", [])
        is_prose = cell["cell_type"] == "markdown"
        if "solution" in tags:
            continue
        if is_prose and section != "Solutions" and (heading := re.search(r"(?m)^## Solutions\b", text)):
            section = "Solutions"
            cells.append(cell | {"source": text[: heading.start()] + "## Your answers"})
            identity = {"id": "your-answers"} if "id" in cell else {}
            cells.append(_blank({"cell_type": "code", "metadata": {}, **identity}, ""))
            continue
        if is_prose and re.match(r"## |Next\b", text):
            section = ""
        if is_prose and re.search(r"(?m)^## Exercises\b", text):
            section = "Exercises"
        if section == "Solutions":
            continue
        if section == "Exercises" and cell["cell_type"] == "code":  # the lecturer may have tried it
            cell = _blank(cell, _FILLED_CHECK.sub(r"check(\1, ...)", text))
        if "setup" in tags and location:
            cell["source"] = f"{_installing(notebook, location)}\n{text}"
        cells.append(cell)
    return edition | {"cells": cells}
