"""The drop-in replacement for `nn.Linear`."""

from typing import Any

import torch
from torch import Tensor, nn

from sgdlaws.neural.products import Rounder
from sgdlaws.neural.recipes import Recipe, read_recipe
from sgdlaws.sim.validation.fields import checked, optional, whole

ROUNDER = "_sgdlaws_rounder"  # the attribute that a layer keeps it in, named so as to meet none of the user's


class RoundedLinear(nn.Linear):
    """An `nn.Linear` that rounds as its `recipe` says. The weights and all arithmetic are left as they are.

    With no `seed` it draws from torch's generator, as dropout does. With one it has streams of its own.
    """

    def __init__(
        self,
        in_features: int,
        out_features: int,
        bias: bool = True,
        device: torch.device | str | None = None,
        dtype: torch.dtype | None = None,
        *,
        recipe: Recipe | None = None,
        seed: int | None = None,
    ) -> None:
        rounder = Rounder(checked("recipe", read_recipe, recipe), checked("seed", optional(whole(0)), seed))
        super().__init__(in_features, out_features, bias, device, dtype)
        attach(self, rounder)

    def forward(self, input: Tensor) -> Tensor:
        return rounder_of(self).linear(self.training, input, self.weight, self.bias)

    def extra_repr(self) -> str:
        return f"{super().extra_repr()}, recipe={rounder_of(self).recipe}"


def rounder_of(layer: nn.Module) -> Rounder:
    rounder: Rounder = getattr(layer, ROUNDER)
    return rounder


def attach(layer: nn.Module, rounder: Rounder) -> None:
    setattr(layer, ROUNDER, rounder)
    if rounder.recipe.in_eval and _keep_called not in layer._forward_pre_hooks.values():
        layer.register_forward_pre_hook(_keep_called)


def _keep_called(layer: nn.Module, arguments: Any) -> None:
    """In eval mode nn.TransformerEncoderLayer fuses its layers and calls none, unless one has a hook."""
