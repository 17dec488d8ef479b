"""Prove or refute one inequality or identity, written as text."""

import argparse
from dataclasses import fields
from typing import Any

import sympy as sp

from sgdlaws.console import print_json
from sgdlaws.derivations.checker import Answer, prove
from sgdlaws.refusals import refusing
from sgdlaws.sim.experiments import InputError


def _as_json(answer: Answer) -> dict[str, Any]:
    """Formulas and exact numbers are text, which `prove` reads back."""

    def converted(value: Any) -> Any:
        if isinstance(value, dict):
            return {converted(key): converted(entry) for key, entry in value.items()}
        if isinstance(value, tuple):
            return [converted(entry) for entry in value]
        return answer.written(value) if isinstance(value, sp.Basic) else value

    names = [field.name for field in fields(answer) if field.name not in ("theorem", "from_text")]
    return {name: converted(getattr(answer, name)) for name in (*names, "axioms")}


def run(arguments: argparse.Namespace) -> int:
    if not arguments.seconds > 0:
        raise InputError("--seconds", f"must be a positive number, got {arguments.seconds:g}")
    with refusing(""):
        answer = prove(arguments.statement, arguments.given, seconds=arguments.seconds)
    if arguments.json:
        print_json(_as_json(answer))
    else:
        print(answer)
    return int(not answer)
