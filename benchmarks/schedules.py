"""The figures of docs/guide/schedules.md: what the best bits save, and the best decays of the rate."""

from sgdlaws import Experiment, risk
from sgdlaws.scheduling import best_bits, best_power, best_rates, sensitivity
from sgdlaws.scheduling.rates import with_power

TERMS = ("variance", "backward")


def bits() -> None:
    base = Experiment(
        problem={"a": 2, "b": 1.5, "features": 64, "noise": 10},
        training={"steps": 1000, "batch": 4, "lr": 0.2, "forward_bits": 4, "backward_bits": 4},
    )
    cases = {
        "`last`, constant rate": base,
        "`uniform`, constant rate": base.with_(output="uniform"),
        "`last`, linear decay": base.with_(lr={"schedule": "linear", "peak": 0.2}),
    }
    print(
        "| run | backward peak, step | rounding / first order | saving, a budget each | saving, one budget |"
    )
    print("|---|---|---|---|---|")
    for name, run in cases.items():
        found, constant = sensitivity(run, bits=4), risk(run).rounding
        first_order = (found.forward.sum() + found.backward.sum()) / 4**4
        apart = best_bits(best_bits(run, 4, passes="forward"), 4, passes="backward")
        savings = " | ".join(f"{constant / risk(best).rounding:.2f}" for best in (apart, best_bits(run, 4)))
        print(f"| {name} | {found.backward.argmax()} | {constant / first_order:.4f} | {savings} |")


def rates() -> None:
    base = Experiment(
        problem={"a": 3, "b": 2, "features": 64, "noise": 1e4},
        training={"steps": 400, "batch": 8, "lr": 0.125, "backward_bits": 4},
    )
    print("\n| term | constant | power ½ | linear | power 5 | best power |\n|---|---|---|---|---|---|")
    for term in TERMS:
        least, fitted = getattr(risk(best_rates(base, term)), term), best_power(base, term)
        ratios = [getattr(risk(with_power(base, n)), term) / least for n in (0, 0.5, 1, 5, fitted)]
        print(f"| `{term}` | {' | '.join(f'{ratio:.3f}' for ratio in ratios)} at {fitted:.2f} |")

    print("\n| sum of the rates | `variance` | `backward` |\n|---|---|---|")
    for digits in (2, 4, 8, 16):
        long = base.with_(features=2**30, steps=10 ** (digits + 4), batch=1, lr=1e-4, backward_bits=8)
        print(f"| 1e{digits} | {' | '.join(f'{best_power(long, term):.2f}' for term in TERMS)} |")


if __name__ == "__main__":
    bits()
    rates()
