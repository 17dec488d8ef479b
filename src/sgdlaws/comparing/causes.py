"""Why a format does worse than its ideal: the runs are repeated with one departure after another lifted.

The added risk and the distance are traced apart. Clipping the backward pass slows the learning, which adds
risk at almost no distance, while clipping the forward pass moves the run far and may even lower its risk.
"""

import math
from collections.abc import Sequence
from functools import cache
from itertools import pairwise, product

from scipy.special import stdtrit

from sgdlaws.comparing.departures import KINDS, lifted, sites_with
from sgdlaws.comparing.pairing import Pair, Panel, estimates_of
from sgdlaws.comparing.results import Cause
from sgdlaws.sim.experiments import Experiment
from sgdlaws.sim.simulators import Estimate
from sgdlaws.sim.simulators.fast import FastSimulator
from sgdlaws.sim.simulators.workers import tally_runs

FAR = 2  # times the ideal's; a scale alone moves the ratio by less
_LEAST_FALL = 1.25  # the factor that lifting a departure must gain, for it to be named
_LEAST_SHARE = 0.1  # of the worst site's harm, for a site to be named
# A large effect shows in a few runs. They hold at least so many features in all, and resolve it this well.
_ENTRIES, _FEWEST_RUNS, _STANDARD_ERRORS = 2**24, 8, 8
_GAP_IN = {"added": "surplus", "distance": "gap"}
Found = dict[str, Estimate]  # what a `Panel` measures of one pair


def measures_in_excess(found: Found, ratio: Estimate | None, runs: int) -> list[str]:
    """Those of "added" and "distance" that are far above the ideal's, beyond the luck of the runs."""
    ideal, surplus = found["ideal"].mean, found["surplus"]
    if not 0 < ideal < math.inf:
        return []
    if ratio is None:  # the format overflowed, and its ideal did not
        return ["distance"]
    doubt = stdtrit(runs - 1, 0.99) * ratio.stderr
    strays = ratio.mean > FAR and math.log(ratio.mean / FAR) > doubt / ratio.mean
    # The noise of what is added can be many times the ideal, so alone it must pass a stricter test.
    adds = surplus.mean - (FAR - 1) * ideal > stdtrit(runs - 1, 0.99 if strays else 0.9995) * surplus.stderr
    return [measure for measure, is_far in zip(_GAP_IN, (adds, strays), strict=True) if is_far]


def runs_to_trace(real: Experiment, found: Found, measures: list[str], runs: int) -> int:
    enough = max(_ENTRIES // (real.training.samples * real.problem.features), _FEWEST_RUNS)
    if "added" in measures:
        doubt = found["surplus"].stderr / found["surplus"].mean
        enough = max(enough, math.ceil(runs * (_STANDARD_ERRORS * doubt) ** 2))
    return min(runs, enough)


def find_causes(real: Experiment, measures: list[str], runs: int, seed: int, workers: int) -> list[Cause]:
    """For each measure, the largest first. Raises `InputError` where the fast engine cannot run."""
    chain = [real]
    for kind in KINDS:
        chain.append(lifted(chain[-1], kind))
    FastSimulator.require_affordable(real, runs * len(set(chain)), False)

    @cache
    def run(*pairs: Pair) -> list[Found]:
        return estimates_of(tally_runs(Panel(pairs, None), runs, seed, workers, lambda fraction: None))

    def culprits(step: int, measure: str, fall: float) -> Sequence[str]:
        """The sites at which a departure does harm alone. If they leave most of it unexplained, it is all."""
        before, after = chain[step : step + 2]
        sites = sites_with(before, KINDS[step])
        if len(sites) > 1 and KINDS[step] != "shared copy":
            alone = [(after.with_(**{x.field: getattr(before.training, x.field)}), after) for x in sites]
            gaps = [found[_GAP_IN[measure]] for found in run(*alone)]
            harms = [gap.mean if _is_clear(gap) else 0 for gap in gaps]
            if sum(harms) >= fall / 2:
                sites = [x for x, harm in zip(sites, harms, strict=True) if harm >= _LEAST_SHARE * max(harms)]
        return [site.label for site in sites]

    steps = run(*pairwise(chain), (chain[-1], chain[-1]))
    ideal, causes = steps[-1], []
    if not 0 < (unit := ideal["rounding"].mean) < math.inf:
        return []
    for measure, (step, kind) in product(measures, enumerate(KINDS)):
        term, gap = "excess" if measure == "added" else "rounding", steps[step][_GAP_IN[measure]]
        high, low = (1 + (found[term].mean - ideal[term].mean) / unit for found in steps[step : step + 2])
        if high > _LEAST_FALL * max(low, 1) and _is_clear(gap):
            causes.append(Cause(kind, tuple(culprits(step, measure, gap.mean)), measure, high, low, runs))
    return sorted(causes, key=lambda cause: (cause.measure, cause.after - cause.before))


def _is_clear(gap: Estimate) -> bool:
    """A gap that one run makes has a standard error as large as itself, and is still real on these draws."""
    return gap.mean > 0.99 * gap.stderr or gap.mean == math.inf
