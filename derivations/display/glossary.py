"""What the parameters, switches and indices of a claim mean. A named quantity carries its own meaning."""

from collections.abc import Iterable

from sgdlaws.derivations.claim import Claim
from sgdlaws.derivations.claims import CLAIMS
from sgdlaws.derivations.kernel import formula
from sgdlaws.derivations.kernel import terms as tm
from sgdlaws.derivations.kernel.terms import Term
from sgdlaws.derivations.quantity import RUN

INTEGERS = {
    "M": "number of features",
    "B": "batch size",
    "T": "number of steps",
    "d": "dimension of the inputs, before the layer",
    "p": "precision: bits of the significand, the leading one included",
    "p'": "a second precision",
    "W": "number of iterates in a tail average",
    "P": "steps in one phase of step decay",
    "H": "number of phases of step decay",
    "N": "number of vectors in the optimiser's state",
    "L": "number of random patterns: 2 to the number of random bits",
    "R": "number of possible inputs for each random pattern: 2 to the number of the input's extra bits",
    "E": "exponent of a power of two",
    "c": "a whole number of spacings",
    "i": "index of a sample in its batch",
    **dict.fromkeys(("j", "j'", "k", "k'"), "index of a feature"),
    **dict.fromkeys(("m", "n"), "index of a mode"),
    **dict.fromkeys(("s", "t"), "index of a step"),
    **dict.fromkeys(("u", "u'"), "index of an iterate: the number of steps that lead to it"),
    **dict.fromkeys(("h", "h'"), "index of a vector of the optimiser's state"),
}
REALS = {
    "eta": "the learning rate where it is constant, or a cap on the rates",
    "sigma": "standard deviation of the label noise, with all else that the best weights miss",
    "phi": "switch of the forward pass: 1 if it rounds, and 0 if not",
    "psi": "switch of the backward pass: 1 if it rounds, and 0 if not",
    "sigma'": "σ of a second run, with the same draws",
    "phi'": "switch of the forward pass of a second run",
    "psi'": "switch of the backward pass of a second run",
    "sigma_0": "standard deviation of the labels' own noise",
    "label_noise": "variance of the labels' own noise",
    "a": "capacity exponent: how fast the eigenvalues decay",
    "b": "source exponent: how fast the modes' starting risks decay",
    "omega": "the factor by which the spectrum and the target may stray from their power laws",
    "approximation": "the risk that the best weights leave, beyond the labels' own noise",
    "budget": "the most that a run may cost",
    "mu_max": "an upper bound on the eigenvalues",
    "tau_min": "lower bound on the features' variance, weighted by the mean iterate, over its plain mean",
    "tau_max": "upper bound on the features' variance, weighted by the mean iterate, over its plain mean",
    "Theta": "logarithm of the factor by which the noise may grow over the run",
    "zeta": "Lagrange multiplier of the budget of bits: a bit is spent if it saves 3ζ of risk",
    "h": "the constant that sets the size of the rates in a power schedule",
    "x": "the number that is rounded",
    "Delta": "one update of a weight",
    "N": "the steps in which a drifting master weight crosses one spacing",
    "lambda": "strength of the weight decay",
    "rho": "the momentum",
    "beta": "weight of the average in the point at which schedule-free takes its gradient",
}
_POSITION = {"x": "position of a number between its two neighbours, from 0 to 1"}
IN_ONE_CLAIM = {
    **{f"{scheme}-chance": _POSITION for scheme in ("fastest", "fast", "corrected")},
    "power-law-bands": {"y": "any sum of rates; it sets which modes count as learned"},
    "plan-exists": {"x": "number of modes that the plan learns", "y": "least width of the plan"},
}
UNEXPLAINED = "any value that meets the assumptions"


def letters_in(claim: Claim, definitions: Iterable[Term], also: Iterable[Term] = ()) -> dict[Term, str]:
    """The claim's free variables, and then the parameters and switches of the model in `definitions`."""
    terms = claim.statement, claim.false_variant, *claim.assumptions
    stated = {x for term in terms for x in tm.free(formula(term))}
    of_model = {x for term in definitions for x in tm.free(term) if isinstance(x, tm.Parameter) or x in RUN}
    of_model.update(also)

    def meaning(letter: Term) -> str:
        # In a reader's own claim, an `a` is not the model's unless it was taken from there.
        if not (letter in of_model or isinstance(letter, tm.Parameter) or CLAIMS.get(claim.id) is claim):
            return UNEXPLAINED
        meanings = (INTEGERS if letter.is_integer else REALS) | IN_ONE_CLAIM.get(claim.id, {})
        return meanings.get(letter.name, UNEXPLAINED)

    groups = stated, of_model - stated
    return {x: meaning(x) for group in groups for x in sorted(group, key=lambda x: (x.name.lower(), x.name))}
