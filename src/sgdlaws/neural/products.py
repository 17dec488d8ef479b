"""The product of a linear layer, with a rounded copy of the input for each pass."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.utils.module_tracker import ModuleTracker

from sgdlaws.neural.recipes import PASSES, Recipe
from sgdlaws.neural.tensors import rounded
from sgdlaws.sim.experiments import InputError, Rounding

_Round = Callable[[Tensor], Tensor]
# What F.linear runs, under a name that `intercepting` lets through, so that nothing is rounded twice.
_exact_linear: Callable[..., Tensor] = torch.ops.aten.linear.default
_TRACKER = ModuleTracker()


class Rounder:
    """One layer's recipe, step and random streams. None of it enters a state dict."""

    def __init__(self, recipe: Recipe, seed: int | None, layer: int = 0) -> None:
        self.recipe = recipe
        self.step: int | None = None
        # A stream for each pass, so that rounding one more pass leaves the others' draws as they were.
        self._streams = [
            None
            if seed is None
            else np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(layer, n)))
            for n in range(len(PASSES))
        ]

    def is_ready(self) -> bool:
        """False while a schedule waits for its first step."""
        passes = (getattr(self.recipe, name) for name in PASSES)
        return self.step is not None or all(isinstance(each, Rounding | None) for each in passes)

    def roundings(self, training: bool) -> tuple[Rounding | None, ...]:
        return self.recipe.at(self.step) if training or self.recipe.in_eval else (None,) * len(PASSES)

    def linear(self, training: bool, input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
        if torch.compiler.is_compiling():
            # The kernels cannot be traced. As a decorator, this would import the whole compiler for everyone.
            eager: Callable[..., Tensor] = torch.compiler.disable(self.linear)  # type: ignore[no-untyped-call]
            return eager(training, input, weight, bias)
        roundings = self.roundings(training)
        if not any(roundings):
            return _exact_linear(input, weight, bias)
        if input.is_nested or input.layout != torch.strided:
            raise InputError("input", "a nested or sparse tensor cannot be rounded")
        if self._streams[0] is not None and _TRACKER.is_bw:
            raise InputError("seed", "checkpointing cannot replay it; leave it out and use torch.manual_seed")
        forward, backward, gradient = (
            partial(_copier, *pair) for pair in zip(roundings, self._streams, strict=True)
        )
        # Reshaped out here: autograd forbids in-place changes to a view that is made inside a Function.
        rows = input.reshape(input.shape[:-1].numel(), input.shape[-1])
        save = backward()  # its seed is drawn in any grad mode, so that a checkpoint replays the same draws
        saved = save(rows.detach()) if torch.is_grad_enabled() and weight.requires_grad else None
        output = _product(rows, weight, bias, forward()(rows.detach()), saved, lambda x: gradient()(x))
        return output.reshape(*input.shape[:-1], weight.shape[0])


def _copier(rounding: Rounding | None, stream: np.random.Generator | None) -> _Round:
    if rounding is None:
        return lambda x: x
    if stream is None and rounding.mode == "stochastic":
        # From torch's own generator, as dropout draws, so torch.manual_seed and checkpointing both work.
        return partial(rounded, rounding=rounding, seed=int(torch.randint(2**62, (), device="cpu")))
    return partial(rounded, rounding=rounding, seed=stream)


class _Product(torch.autograd.Function):
    """The gradient passes straight through the rounding to `rows`, which is here only to receive it."""

    @staticmethod
    def forward(
        ctx: Any,
        rows: Tensor,
        weight: Tensor,
        bias: Tensor | None,
        forward_copy: Tensor,
        backward_copy: Tensor | None,
        round_gradient: _Round,
    ) -> Tensor:
        ctx.save_for_backward(weight, backward_copy)
        ctx.round_gradient = round_gradient
        return _exact_linear(forward_copy, weight, bias)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        if torch.is_grad_enabled():
            raise InputError("create_graph", "a rounded layer has no second derivative")
        weight, backward_copy = ctx.saved_tensors
        coarse = ctx.round_gradient(gradient)
        for_rows, for_weight, for_bias = ctx.needs_input_grad[:3]
        # Under autocast the gradient has the product's dtype. Autograd casts each result back.
        return (
            coarse @ weight.to(gradient.dtype) if for_rows else None,
            coarse.T @ backward_copy.to(gradient.dtype) if for_weight else None,
            gradient.sum(0) if for_bias else None,
            None,
            None,
            None,
        )


_product: Callable[..., Tensor] = _Product.apply
