"""Released import paths that have moved. Importing an old one gives the new one."""

import sys
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pkgutil import resolve_name
from types import ModuleType

_CLAIM_SUBJECTS = {
    "foundations": "few_bits gaussian rounding sawtooth_ranges sawtooth_signs",
    "moments": "averaging coupling diagonal differences mean second_moment split stability",
    "bounds": "batches closed_form exposures growth interaction last_bias matched noise outputs published "
    "ratios steady steady_rounding step_decay",
    "scaling": "bits budget build_up layers leading limits log_plan mode_sums phases plans power_law_facts "
    "rate_ceilings rate_floors rates runaway where",
    "schedules": "adjoint backward_noise bit_schedules equal_noise forgetting rate_schedules stakes tangents "
    "when",
    "served": "cells drift error_feedback export nearest",
}

# Old path to new, below `sgdlaws`: a whole module, or one name as "module:name".
MOVED = {
    **{
        f"derivations.claims.{module}": f"derivations.claims.{subject}.{module}"
        for subject, modules in _CLAIM_SUBJECTS.items()
        for module in modules.split()
    },
    "cli.output": "console",
    "conjectures.balls": "derivations.evaluation.balls",
    "conjectures.powers": "sim.moments.powers",
    "evidence.ledger": "ledger",
    "sim.experiments.arithmetic": "sim.numerics.arithmetic",
    "sim.experiments.description": "sim.validation.description",
    "sim.experiments.errors": "sim.validation.errors",
    "sim.experiments.fields": "sim.validation.fields",
    "sim.experiments.limits": "sim.validation.limits",
    "sim.experiments.quadrature": "sim.numerics.quadrature",
    "sim.experiments.stability": "sim.stability",
    "sim.experiments.writing": "sim.storage",
    "sim.experiments:stability_threshold": "sim.stability:stability_threshold",
}
_WITH_MOVED_NAMES = {old.partition(":")[0] for old in MOVED if ":" in old}


def _moved_name(module: str, name: str) -> object:
    if (new := MOVED.get(f"{module}:{name}")) is None:
        raise AttributeError(f"module 'sgdlaws.{module}' has no attribute {name!r}")
    return resolve_name(f"sgdlaws.{new}")


class _Loader(SourceFileLoader):
    """Loads what is left of an old module, if anything is, and leads to what has moved."""

    def exec_module(self, module: ModuleType) -> None:
        old = self.name.removeprefix("sgdlaws.")
        if old in MOVED:
            sys.modules[self.name] = import_module(f"sgdlaws.{MOVED[old]}")
            return
        vars(module)["__getattr__"] = partial(_moved_name, old)
        if self.path:
            super().exec_module(module)


class Finder:
    """An entry of `sys.meta_path`. It imports nothing until an old path is asked for."""

    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        package, _, old = name.partition(".")
        if package != "sgdlaws" or not (old in MOVED or old in _WITH_MOVED_NAMES):
            return None
        spec = PathFinder.find_spec(name, path) or ModuleSpec(name, None)
        spec.loader = _Loader(name, spec.origin or "")
        return spec
