"""The API reference: the `__all__` of each public package, and the classes that its functions return.

It is also a Sphinx extension, which adapts autodoc to this project's docstrings and to pydantic.
"""

import inspect
import re
from dataclasses import is_dataclass
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from pydantic import BaseModel
from sphinx.application import Sphinx

# Each with the library that it needs, if that is an extra.
_PACKAGES = {
    "sgdlaws": None,
    "sgdlaws.bounding": None,
    "sgdlaws.data": None,
    "sgdlaws.planning": None,
    "sgdlaws.scheduling": None,
    "sgdlaws.serving": None,
    "sgdlaws.evidence": None,
    "sgdlaws.claims": None,
    "sgdlaws.conjectures": None,
    "sgdlaws.derivations.display": None,
    "sgdlaws.publishing": None,
    "sgdlaws.teaching": None,
    "sgdlaws.neural": "torch",
}


def reference_page() -> str:
    parts, seen, results = ["# API reference"], set(), []
    for package, library in _PACKAGES.items():
        parts.append(f"## `{package}`")
        if library and not find_spec(library):
            parts.append(f"This package needs {library}, which was not installed when the book was built.")
            continue
        module = import_module(package)
        things = {name: getattr(module, name) for name in sorted(module.__all__, key=str.lower)}
        entries = [_entry(name, thing) for name, thing in things.items() if id(thing) not in seen]
        again = [f"`{name}`" for name, thing in things.items() if id(thing) in seen]
        parts += [inspect.getdoc(module) or "", _rst(f".. module:: {package}", *entries)]
        parts += [f"It also has {', '.join(again)}, described above."] if again else []
        seen |= set(map(id, things.values()))
        results += filter(None, map(_result_of, things.values()))
    results = sorted({x for x in results if id(x) not in seen}, key=lambda x: (x.__name__, x.__module__))
    entries = [_entry(f"{x.__module__}.{x.__name__}", x) for x in results]
    return "\n\n".join([*parts, "## Results", "What the functions above return.", _rst(*entries)])


def _rst(*directives: str) -> str:
    return "\n\n".join(["```{eval-rst}", *directives, "```"])


def _entry(name: str, thing: object) -> str:
    if inspect.isclass(thing):
        is_all_ours = all(base.__module__.startswith("sgdlaws") for base in thing.__mro__[:-1])
        options = {"members": True, "undoc-members": is_dataclass(thing), "inherited-members": is_all_ours}
        return f".. autoclass:: {name}" + "".join(f"\n   :{key}:" for key, on in options.items() if on)
    return f".. auto{'function' if inspect.isroutine(thing) else 'data'}:: {name}"


def _result_of(thing: Any) -> type | None:
    result = inspect.get_annotations(thing).get("return") if inspect.isfunction(thing) else None
    result = thing.__globals__.get(result) if isinstance(result, str) else result
    return result if inspect.isclass(result) and result.__module__.startswith("sgdlaws") else None


def _as_plain_text(app: Sphinx, kind: str, name: str, thing: Any, options: Any, lines: list[str]) -> None:
    """Docstrings have code in single backticks, and no other markup: v* and |x| are mathematics."""

    def escaped(found: re.Match[str]) -> str:
        return rf"\ `{found[0]}`\ " if found[0].startswith("`") else "\\" + found[0]

    lines[:] = [x if x.startswith((">>>", "...")) else re.sub(r"`[^`]+`|[*|_\\]", escaped, x) for x in lines]


def _signature(app: Sphinx, kind: str, name: str, thing: Any, *_: Any) -> tuple[str, None] | None:
    """A pydantic model's annotations are validators, and tell a reader nothing."""
    if not (inspect.isclass(thing) and issubclass(thing, BaseModel)):
        return None
    fields = [key if x.is_required() else f"{key}={x.default!r}" for key, x in thing.model_fields.items()]
    return f"(*, {', '.join(fields)})", None


def _skip(app: Sphinx, kind: str, name: str, *_: Any) -> bool | None:
    return True if name.startswith("model_") else None  # pydantic's own


def setup(app: Sphinx) -> None:
    app.connect("autodoc-process-docstring", _as_plain_text)
    app.connect("autodoc-process-signature", _signature)
    app.connect("autodoc-skip-member", _skip)
