"""What the study runs: the networks with their settings, and the ways in which each is rounded."""

from dataclasses import dataclass
from typing import Literal

from sgdlaws.neural.recipes import Recipe
from sgdlaws.sim.experiments import Experiment, Linear, Piecewise
from sgdlaws.sim.validation.fields import checked, non_negative

OUTPUTS = ("last", "uniform")


@dataclass(frozen=True)
class Setting:
    """A network under plain SGD on the cross-entropy."""

    architecture: str
    lr: float
    steps: int = 1000
    batch: int = 32
    label_noise: float = 0.0


@dataclass(frozen=True)
class Arm:
    """One way to train. Precisions are bits with an unbounded exponent, and rounding is stochastic."""

    forward: int | None = None
    backward: int | None = None
    half: Literal["early", "late"] | None = None  # if given, the other half of the run is exact
    decay: bool = False  # the rate falls linearly to zero

    @property
    def reference(self) -> str:
        """The arm that is the same but for the rounding."""
        return "exact, decay" if self.decay else "exact"

    def recipe(self, steps: int) -> Recipe:
        starts = (0, (steps + 1) // 2)
        forward, backward = (
            dict(zip(starts, self._halves(p), strict=True)) for p in (self.forward, self.backward)
        )
        return Recipe(forward=forward, backward=backward)

    def _halves(self, bits: int | None) -> tuple[int | None, int | None]:
        return (None if self.half == "late" else bits, None if self.half == "early" else bits)

    def applied_to(self, experiment: Experiment) -> Experiment:
        """The same arm on the linear model. The experiment's own rate must be a constant."""
        forward, backward = (
            Piecewise(values=self._halves(p), at=[0.5]) for p in (self.forward, self.backward)
        )
        rate = checked("lr", non_negative, experiment.training.lr)
        return experiment.with_(
            forward_bits=forward, backward_bits=backward, lr=Linear(peak=rate) if self.decay else rate
        )


ARMS = {
    "exact": Arm(),
    **{f"forward {bits}": Arm(forward=bits) for bits in (2, 4, 8)},
    **{f"backward {bits}": Arm(backward=bits) for bits in (2, 4, 8)},
    "both 4": Arm(forward=4, backward=4),
    "early": Arm(backward=4, half="early"),
    "late": Arm(backward=4, half="late"),
    "exact, decay": Arm(decay=True),
    "early, decay": Arm(backward=4, half="early", decay=True),
    "late, decay": Arm(backward=4, half="late", decay=True),
}

# Of the rates 0.05, 0.1, 0.2 and 0.4, each has the one with the least held-out loss, summed over the two
# outputs, in unrounded runs on other seeds. The noisy labels give the loss a floor, as σ² does in the theory.
SETTINGS = {
    "MLP": Setting("mlp", lr=0.2),
    "MLP, noisy labels": Setting("mlp", lr=0.2, label_noise=0.25),
    "transformer": Setting("transformer", lr=0.2),
}
SEEDS = 10
