"""The experiments that a conjecture speaks of, as points of a unit cube, and the dials that vary one."""

from collections.abc import Mapping
from itertools import combinations
from typing import Any, cast

import numpy as np

from sgdlaws.conjectures.conjecture import LAYERS, Conjecture
from sgdlaws.conjectures.ranges import DEFAULTS, Range
from sgdlaws.conjectures.readings import FIELD_OF, peak
from sgdlaws.sim.experiments import Constant, Experiment, Explicit, PowerLaw, Problem, Training
from sgdlaws.sim.experiments.problems import Layer

Cube = Mapping[str, float]
_FREE_MODES, _TURNED_MODES = 6, 4  # later modes follow power laws, and are turned by one shared angle
_PLANES = list(combinations(range(_TURNED_MODES), 2))
_DIAL_FIELDS = FIELD_OF | {"M": "features"}
STEPPED = ("M", "T", "B", "s", "p_f", "p_b", "output", "width", "seed")  # coordinates of whole numbers


def _pick(choices: Any, share: float) -> Any:
    return choices[min(int(share * len(choices)), len(choices) - 1)]


class Space:
    """One family of problems, with every way of training that the conjecture allows."""

    def __init__(self, conjecture: Conjecture, family: str) -> None:
        self.conjecture, self.family, self.ranges = conjecture, family, dict(conjecture.ranges)
        is_rounded = "p_f" in self.ranges or "p_b" in self.ranges
        self.sees_coordinates = is_rounded or not conjecture.names.isdisjoint({"K", "v"})
        if family not in ("aligned", "rotated"):  # these need no matrix
            self.ranges["M"] = self.ranges["M"].capped(32 if is_rounded else 256)
        self._is_residual = any(str(key) == "sigma^2" for key in conjecture.over)

    def coordinates(self, cube: Cube | None = None) -> list[str]:
        """Those that make a difference, at this point or anywhere."""
        size = self.ranges["M"].at(1 if cube is None else cube.get("M", 0))
        outputs = self.conjecture.output
        own = ("a", "b") if self.family in LAYERS else ("lam_max", "norm2")
        names = ["eta", "T", "M", "label_noise", *own, "B", "p_f", "p_b"]
        names += ["s"] * ("tail" in outputs) + ["decay"] * ("ema" in outputs)
        names = [x for x in names if x in self.ranges and self.ranges[x].low < self.ranges[x].high]
        names += ["output"] * (len(outputs) > 1)
        if self.family in LAYERS:
            return [*names, "width"] + ["seed"] * (self.family == "gaussian")
        free, more = min(size, _FREE_MODES), size > _FREE_MODES
        names += [f"target{k}" for k in range(free * (size > 1))] + ["rest", "rest_slope"] * more
        if self.family != "isotropic":
            names += [f"gap{k}" for k in range(1, free)] + ["slope"] * more
        if self.family == "dense" and self.sees_coordinates:
            names += [f"angle{j}{k}" for j, k in _PLANES if k < size] + ["twist"] * (size > _TURNED_MODES)
        return names

    def experiment(self, cube: Cube) -> Experiment:
        """May raise `InputError`, as for a covariance that is singular in float64."""
        value = {name: span.at(cube.get(name, 0)) for name, span in self.ranges.items()}
        problem = self._power_law(value, cube) if self.family in LAYERS else self._explicit(value, cube)
        output, steps = _pick(self.conjecture.output, cube.get("output", 0)), value["T"]
        starts = self.ranges["s"].capped(steps - 1)
        start = min(starts.low + round(cube.get("s", 0) * (starts.high - starts.low)), starts.high)
        training = Training(
            steps=steps,
            batch=value["B"],
            lr=self._schedule(self._rates(problem).at(cube.get("eta", 0))),
            output=output,
            tail_from=int(start) if output == "tail" else None,
            decay=value["decay"] if output == "ema" else None,
            **{_DIAL_FIELDS[x]: self._bits(x, cube.get(x, 0)) for x in ("p_f", "p_b") if x in value},
        )
        return Experiment(problem=self._with_noise(problem, value["label_noise"]), training=training)

    def _bits(self, name: str, share: float) -> Any:
        """A wide range has four rungs, since each new pair of precisions needs its own integrals."""
        span = self.ranges[name]
        if span.high - span.low < 4:
            return _pick(range(int(span.low), int(span.high) + 1), share)
        return span.at(_pick((0, 0.3, 0.6, 1), share))

    def _power_law(self, value: dict[str, Any], cube: Cube) -> Problem:
        size, is_random = value["M"], self.family == "gaussian"
        if self.family == "rotated" and self.sees_coordinates:  # only these sizes have a Hadamard matrix
            below = 1 << (size.bit_length() - 1)
            size = below if self.ranges["M"].allows(below) else 2 * below
        width = _pick((1, 2, 8) if is_random else (1, 4, None), cube.get("width", 0))
        return PowerLaw(
            **{name: value[name] for name in "ab"},
            features=size,
            layer=cast("Layer", self.family),
            dimension=width and width * size,
            seed=_pick(range(16), cube.get("seed", 0)) if is_random else None,
            noise=0,
        )

    def _explicit(self, value: dict[str, Any], cube: Cube) -> Problem:
        size = value["M"]
        later = np.arange(_FREE_MODES + 1, size + 1) / _FREE_MODES
        head = 10 ** -np.cumsum([3 * cube.get(f"gap{k}", 0) ** 2 for k in range(_FREE_MODES)])
        spectrum = np.append(head, head[-1] * later ** (-4 * cube.get("slope", 0)))[:size].clip(1e-9)
        rest = cube.get("rest", 0) ** 5 * later ** (2 - 4 * cube.get("rest_slope", 0))
        target = np.append([cube.get(f"target{k}", 0) ** 5 for k in range(_FREE_MODES)], rest)[:size]
        target = target if target.any() else np.ones(size)
        basis = np.eye(size)
        if self.family == "dense" and self.sees_coordinates:
            turns = [(j, k, cube.get(f"angle{j}{k}", 0)) for j, k in _PLANES if k < size]
            turns += [(k // 2, k, cube.get("twist", 0)) for k in range(_TURNED_MODES, size)]
            for j, k, share in turns:
                angle = np.pi * (share + 0.25)  # at the cube's corners the features are mixed evenly
                cosine, sine = np.cos(angle), np.sin(angle)
                basis[[j, k]] = np.array([[cosine, -sine], [sine, cosine]]) @ basis[[j, k]]
        covariance = (basis * spectrum * value["lam_max"]) @ basis.T
        optimum = basis @ target * (value["norm2"] / (target @ target)) ** 0.5
        return Explicit(
            covariance=((covariance + covariance.T) / 2).tolist(), optimum=optimum.tolist(), noise=0
        )

    def _schedule(self, rate: float) -> Any:
        shape = self.conjecture.schedule
        return rate if shape == Constant(peak=1) else shape.with_(peak=rate)

    def _with_noise(self, problem: Problem, noise: float) -> Problem:
        """A range stated for the residual's variance includes the approximation error."""
        approximation = problem.spectrum().approximation if self._is_residual else 0
        return problem.with_(noise=max(noise - approximation, 0.0))

    def _rates(self, problem: Problem) -> Range:
        span, usual = self.ranges["eta"], DEFAULTS["eta"]
        if (span.least, span.most) != (usual.least, usual.most):
            return span
        top = float(problem.spectrum().eigenvalues[0])
        return Range(usual.low / top, usual.high / top, usual.least, usual.most)

    def span(self, name: str, experiment: Experiment) -> Range:
        if name == "s":
            return self.ranges["s"].capped(experiment.training.steps - 1)
        return self._rates(experiment.problem) if name == "eta" else self.ranges[name]

    def get(self, name: str, experiment: Experiment) -> Any:
        """The setting of one dial, or None if this experiment has no such dial."""
        problem, training = experiment.problem, experiment.training
        if name == "eta":
            return peak(experiment)
        if name == "label_noise":
            return problem.spectrum().effective_noise if self._is_residual else problem.noise
        if name == "lam_max":
            return float(problem.spectrum().eigenvalues[0])
        if name == "norm2":
            return float(np.sum(problem.spectrum().target ** 2))
        field = _DIAL_FIELDS.get(name, name)
        return getattr(training, field, getattr(problem, field, None))

    def set(self, name: str, value: Any, experiment: Experiment) -> Experiment:
        """With one dial turned. Raises `InputError` if that is no experiment."""
        problem, training = experiment.problem, experiment.training
        if name == "eta":
            return Experiment(problem=problem, training=training.with_(lr=self._schedule(value)))
        if name == "label_noise":
            return Experiment(problem=self._with_noise(problem, value), training=training)
        if name == "T" and training.tail_from:
            return experiment.with_(steps=value, tail_from=training.tail_from * value // training.steps)
        if name == "M":
            return Experiment(problem=_resized(problem, value), training=training)
        if name in ("lam_max", "norm2"):
            old = self.get(name, experiment)
            if isinstance(problem, PowerLaw) or not old:
                return experiment
            if name == "norm2":
                return experiment.with_(optimum=(np.array(problem.optimum) * (value / old) ** 0.5).tolist())
            return experiment.with_(covariance=(np.array(problem.covariance) * (value / old)).tolist())
        return experiment.with_(**{_DIAL_FIELDS.get(name, name): value})

    def allows(self, experiment: Experiment) -> bool:
        """Whether the experiment is of this family, and within every stated range."""
        problem = experiment.problem
        if isinstance(problem, PowerLaw):
            if self.sees_coordinates and not problem.has_matrix:
                return False
        elif self.family == "isotropic" and len(set(np.diagonal(problem.covariance))) > 1:
            return False
        if experiment.training.output == "uniform" and not self.ranges["s"].allows(0):
            return False
        settings = ((span, self.get(name, experiment)) for name, span in self.ranges.items())
        return all(value is None or span.allows(value) for span, value in settings)


def _resized(problem: Problem, size: int) -> Problem:
    """A covariance loses its last features, or gains independent copies of its weakest."""
    if isinstance(problem, PowerLaw):
        dimension = problem.dimension and max(problem.dimension * size // problem.features, size)
        return problem.with_(features=size, dimension=dimension)
    kept = min(size, problem.features)
    covariance = np.eye(size) * np.diagonal(problem.covariance).min()
    covariance[:kept, :kept] = np.array(problem.covariance)[:kept, :kept]
    optimum = [*problem.optimum[:kept]] + [problem.optimum[-1]] * (size - kept)
    return problem.with_(covariance=covariance.tolist(), optimum=optimum)
