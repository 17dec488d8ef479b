"""How often the ledger's simulations raise a false alarm, and how often they are sharp, over many seeds.

    python benchmarks/calibration.py [--seeds N] [ID ...]

The float64 engine stands in for mpmath, so setups past its precision are left out.
"""

import argparse
from collections import defaultdict

import numpy as np
from numpy_simulator import round_array

from sgdlaws.derivations.claims import CLAIMS
from sgdlaws.evidence import CRITICAL_Z
from sgdlaws.evidence.gathering import find_claim, setups_for
from sgdlaws.evidence.weighing import recorder_for, weigh
from sgdlaws.sim.simulators.coupling import squared_errors
from sgdlaws.sim.simulators.fast import FastSimulator


def fast_recording(recorder, runs):
    """What `recorder.record` would hold, from the float64 engine."""
    experiment = recorder.experiment
    simulator = FastSimulator(experiment, split=True)
    optimum, batches = simulator.geometry.optimum, list(simulator.draw(recorder.seed, range(runs)))

    def paths(engine):
        steps = [dict.fromkeys(engine.processes, np.zeros((runs, len(optimum))))]
        outputs = engine.run(batches, runs, steps.append)
        return outputs, {name: np.stack([step[name] for step in steps], axis=1) for name in outputs}

    outputs, iterates = paths(simulator)
    features, residuals, *uniforms = (np.stack(field, axis=1) for field in zip(*batches, strict=True))
    forward, backward = (
        np.stack([round_array(features[:, t], bits, draws[:, t]) for t, bits in enumerate(schedule)], axis=1)
        for draws, schedule in zip(uniforms, zip(*experiment.training.precisions(), strict=True), strict=True)
    )
    entries = {
        **{"features": features, "residuals": residuals, "forward copy": forward, "backward copy": backward},
        **{f"{name} iterates": path for name, path in iterates.items()},
        **{f"{name} output": output for name, output in outputs.items()},
        **squared_errors(outputs, optimum, simulator.geometry.factor),
    }
    if recorder.gradients:
        predictions = np.einsum("rtij,rtj->rti", forward, iterates["rounded"][:, :-1])
        entries["gradients"] = backward * (predictions - features @ optimum - residuals)[..., None]
    if recorder.shared_copy:
        same_bits = experiment.with_(backward_bits=experiment.training.forward_bits)
        entries["shared iterates"] = paths(FastSimulator(same_bits, shared_copy=True))[1]["rounded"]
    return {name: np.moveaxis(values, 0, -1) for name, values in entries.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("ids", nargs="*", metavar="ID")
    parser.add_argument("--seeds", type=int, default=200)
    options = parser.parse_args()
    cases = [
        (claim, setup)
        for claim in map(find_claim, options.ids or CLAIMS)
        for setup in setups_for(claim)
        if setup.experiment and not recorder_for(claim, setup, 0).kept_digits
    ]
    results = defaultdict(list)
    for seed in range(options.seeds):
        recordings = {}
        for place, (claim, setup) in enumerate(cases):
            request = recorder_for(claim, setup, seed), setup.runs
            if request not in recordings:
                recordings[request] = fast_recording(*request)
            results[place].append(weigh(claim, setup, seed, recordings[request]))

    print(f"{'claim':26}{'mean z':>8}{'sd':>6}{'worst':>8}{'variant':>9}{'sharp':>7}  setting")
    for (claim, setup), pieces in zip(cases, results.values(), strict=True):
        z = np.array([piece.z for piece in pieces])
        worst = max(x.objection for piece in pieces for x in piece.comparisons if x.stderr or x.rejected)
        variant, sharp = np.median([abs(x.variant_z) for x in pieces]), np.mean([x.sharp for x in pieces])
        print(f"{claim.id:26}{z.mean():8.2f}{z.std():6.2f}{worst:8.1f}{variant:9.1f}{sharp:7.0%}  {setup}")
    pieces = [piece for case in results.values() for piece in case]
    z = np.array([x.z for piece in pieces for x in piece.comparisons if x.relation == "=" and x.stderr])
    if len(z):
        print(f"{len(z):,} z-scores of equations: mean {z.mean():.3f}, standard deviation {z.std():.3f}")
        print(", ".join(f"{np.mean(abs(z) > cut):.3%} beyond {cut:.2f}" for cut in (2, 3, CRITICAL_Z)))
    alarms = sum(not all(piece.agrees for piece in ledger) for ledger in zip(*results.values(), strict=True))
    print(f"{alarms} of {options.seeds} seeds raised a false alarm")


if __name__ == "__main__":
    main()
