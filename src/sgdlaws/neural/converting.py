"""Converting a model in place, and steering it afterwards."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import TypeVar

import torch
from torch import nn

from sgdlaws.neural.auditing import Audit, warn_of_other_layers
from sgdlaws.neural.intercepting import InterceptedForward
from sgdlaws.neural.layers import ROUNDER, RoundedLinear, attach, rounder_of
from sgdlaws.neural.products import Rounder
from sgdlaws.neural.recipes import Recipe, read_recipe
from sgdlaws.sim.validation.errors import InputError
from sgdlaws.sim.validation.fields import checked, optional, refusal, suggestion, whole

Model = TypeVar("Model", bound=nn.Module)
_CONVERTIBLE = (nn.Linear, nn.MultiheadAttention)


def convert(
    model: Model,
    recipe: Recipe | None,
    *,
    layers: Mapping[str, Recipe | None] | None = None,
    seed: int | None = None,
) -> Model:
    """Make every linear layer and attention projection round by `recipe`, in place, and return the model.

    `layers` gives other recipes by name or by a pattern such as "blocks.*.linear1". A name covers all that is
    under it, the first match wins, and None means no rounding. Every module and parameter stays the object
    that it was. Converting again replaces the recipes. `seed` is as for `RoundedLinear`.
    """
    checked("model", _require_module, model)
    seed = checked("seed", optional(whole(0)), seed)
    for name, module in model.named_modules():
        if isinstance(module, torch.jit.ScriptModule):
            raise InputError("model", f"{name or 'it'} is TorchScript, whose layers cannot be changed")
    chosen = _choose(model, checked("recipe", read_recipe, recipe), {} if layers is None else layers)
    targets = [(name, layer) for name, layer in model.named_modules() if isinstance(layer, _CONVERTIBLE)]
    if not targets:
        raise InputError("model", "has no nn.Linear or nn.MultiheadAttention to convert")
    exempt = {name for name, each in chosen.items() if each == Recipe()}
    warn_of_other_layers(model, exempt)

    for index, (name, layer) in enumerate(targets):
        if type(layer) is nn.Linear and "forward" not in vars(layer):
            layer.__class__ = RoundedLinear
        elif type(layer) is not RoundedLinear and not isinstance(layer.forward, InterceptedForward):
            layer.forward = InterceptedForward(layer)  # type: ignore[method-assign]
        attach(layer, Rounder(chosen[name], seed, index))
    for module in model.modules():
        if isinstance(module, nn.TransformerEncoder) and any(r.in_eval for r in recipes_of(module).values()):
            module.use_nested_tensor = False
    _audit(model, exempt)
    return model


def set_step(model: nn.Module, step: int) -> None:
    """Tell every rounded layer which step of its schedules comes next. The first is 0."""
    step = checked("step", whole(0), step)
    checked("model", _require_module, model)
    rounders = [rounder_of(layer) for layer in model.modules() if hasattr(layer, ROUNDER)]
    if not rounders:
        raise InputError("model", "has no rounded layer; call convert first")
    for rounder in rounders:
        rounder.step = step


def recipes_of(model: nn.Module) -> dict[str, Recipe]:
    """The recipe of each rounded layer, by name."""
    return {name: rounder_of(each).recipe for name, each in model.named_modules() if hasattr(each, ROUNDER)}


def _require_module(model: object) -> None:
    if not isinstance(model, nn.Module):
        raise refusal("a torch.nn.Module", model)


def _choose(model: nn.Module, default: Recipe, layers: Mapping[str, Recipe | None]) -> dict[str, Recipe]:
    """A recipe for every name in the model."""
    if not isinstance(layers, Mapping) or not all(isinstance(pattern, str) for pattern in layers):
        raise InputError("layers", refusal("a dict from names to recipes", layers).cause)
    recipes = {
        pattern: checked(f"layers[{pattern!r}]", read_recipe, each) for pattern, each in layers.items()
    }
    modules = dict(model.named_modules(remove_duplicate=False))
    matched = {
        name: next((pattern for pattern in recipes if _covers(pattern, name)), None) for name in modules
    }
    for pattern, recipe in recipes.items():
        covered = [modules[name] for name in modules if matched[name] == pattern]
        if not any(_covers(pattern, name) for name in modules):
            raise InputError(
                "layers", f"{pattern!r} names no layer; {suggestion(pattern, list(modules)[1:20])}"
            )
        if not covered:
            raise InputError("layers", f"{pattern!r} is hidden by an earlier pattern; put it first")
        if recipe != Recipe() and not any(isinstance(module, _CONVERTIBLE) for module in covered):
            raise InputError("layers", f"{pattern!r} covers no linear layer")

    chosen = {name: default if pattern is None else recipes[pattern] for name, pattern in matched.items()}
    first_name: dict[int, str] = {}
    for name, module in modules.items():
        other = first_name.setdefault(id(module), name)
        if isinstance(module, _CONVERTIBLE) and chosen[name] != chosen[other]:
            raise InputError("layers", f"{other} and {name} are one shared layer, so they need one recipe")
    return chosen


def _covers(pattern: str, name: str) -> bool:
    return fnmatchcase(name, pattern) or fnmatchcase(name, f"{pattern}.*")


def _audit(model: nn.Module, exempt: set[str]) -> None:
    audits = [hook for hook in model._forward_hooks.values() if isinstance(hook, Audit)]
    if audits:
        audits[0].restart(exempt)
    elif type(model) is not RoundedLinear:
        model.register_forward_hook(Audit(exempt))
