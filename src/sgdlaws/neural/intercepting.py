"""Rounding inside a `forward` that is not ours: that of nn.MultiheadAttention, or of a subclass of nn.Linear.

The layer's own code runs, and each call that it makes to F.linear is replaced. So masks, dropout and every
other option behave as they did.
"""

from collections.abc import Callable
from types import FunctionType
from typing import Any

from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils import parametrize
from torch.overrides import TorchFunctionMode

from sgdlaws.neural.layers import ROUNDER, rounder_of

# torch's own attention, less the opening test by which it would hand itself to the mode again.
_attention = FunctionType(
    functional.multi_head_attention_forward.__code__,
    vars(functional) | {"has_torch_function": lambda _: False},
    argdefs=functional.multi_head_attention_forward.__defaults__,
)


class InterceptedForward:
    """Stands in a layer's `forward` attribute. It is a class, not a closure, so that it can be pickled."""

    def __init__(self, layer: nn.Module) -> None:
        self._layer = layer
        self._replaced = vars(layer).get("forward")
        vars(layer)["_replicate_for_data_parallel"] = self.replicate

    def replicate(self) -> nn.Module:
        """A replica copies the layer's attributes, and with this one it would run the original."""
        replica: nn.Module = type(self._layer)._replicate_for_data_parallel(self._layer)  # type: ignore[no-untyped-call]
        vars(replica)["forward"] = self._replaced
        vars(replica)["forward"] = InterceptedForward(replica)
        return replica

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        forward = self._replaced or type(self._layer).forward.__get__(self._layer)
        mode = _RoundedProducts(self._layer)
        if not any(any(rounder_of(owner).roundings(owner.training)) for owner in mode.owners):
            return forward(*args, **kwargs)
        # Cached, so that a parametrised weight is the same tensor each time that it is looked up.
        with parametrize.cached(), mode:
            return forward(*args, **kwargs)


class _RoundedProducts(TorchFunctionMode):
    def __init__(self, layer: nn.Module) -> None:
        self.owners = [layer]
        # Attention never calls its output projection, which has a recipe of its own, but borrows its weight.
        if isinstance(layer, nn.MultiheadAttention) and hasattr(layer.out_proj, ROUNDER):
            self.owners.append(layer.out_proj)

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        if func is functional.linear:
            return self._linear(*args, **kwargs or {})
        if func is functional.multi_head_attention_forward:
            with self:  # a mode is off inside a function that it handles, and the products are in this one
                return _attention(*args, **kwargs or {})
        return func(*args, **kwargs or {})

    def _linear(self, input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
        owner = next((each for each in self.owners[1:] if each.weight is weight), self.owners[0])
        return rounder_of(owner).linear(owner.training, input, weight, bias)
