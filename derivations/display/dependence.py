"""What a theorem rests on, read from the premises that the kernel recorded."""

from collections import Counter
from collections.abc import Collection, Container, Iterable

from sgdlaws.derivations.checker.verdicts import trusts_enclosures
from sgdlaws.derivations.claim import Claim
from sgdlaws.derivations.claims.foundations import sawtooth_ranges
from sgdlaws.derivations.claims.foundations.assumed_ranges import RANGES, assumed_ranges
from sgdlaws.derivations.display.grounds import reached
from sgdlaws.derivations.kernel import Theorem, formula
from sgdlaws.derivations.reading.statements import conjuncts

ENCLOSURE_TRUSTS = "python-flint's ball arithmetic and derivations/enclosure/"
RANGES_HOLD = (
    "It assumes ranges of α, β or χ, and those claims prove them, by enclosure, for any run with at least "
    "one bit in each pass."
)
_LEGEND = {
    "‡": f"‡ Proved by enclosure: {{}}. These trust {ENCLOSURE_TRUSTS}.",
    "†": "† Proved from ranges of α, β and χ: {}. With one bit or more, the enclosures prove those ranges.",
}


def nearest(theorem: Theorem, landmarks: Container[Theorem]) -> set[Theorem]:
    """The landmarks that a chain of premises reaches from `theorem` without passing another."""

    def is_landmark(each: Theorem) -> bool:
        return each is not theorem and each in landmarks

    return set(filter(is_landmark, reached(theorem, is_landmark)))


def dependencies(proved: Iterable[Claim]) -> dict[str, tuple[str, ...]]:
    """For each of these claims, the others whose theorems its proof uses, directly or through lemmas."""
    theorems = {claim.id: claim.proof() for claim in proved if claim.proof is not None}
    landmarks = set(theorems.values())
    reached = {name: nearest(theorem, landmarks) for name, theorem in theorems.items()}
    return {name: tuple(x for x in theorems if theorems[x] in found) for name, found in reached.items()}


def rests_on(claim: Claim) -> tuple[str, ...]:
    """The claims from which the kernel derives the ranges of α, β and χ that this one assumes."""
    assumed = set(conjuncts(*map(formula, claim.assumptions)))
    derived = [assumed_ranges[label] for label, each in RANGES.items() if formula(each) in assumed]
    ranges = {x.proof(): x.id for x in sawtooth_ranges.CLAIMS if x.proof and derived}
    used = {x for theorem in derived for x in nearest(theorem, ranges)}
    return tuple(name for theorem, name in ranges.items() if theorem in used)


def mark(status: str, axioms: Collection[str], ranges: Collection[str]) -> str:
    """Sets apart a proved claim that needs more than the kernel, itself or for the `ranges` it rests on."""
    return "‡" if trusts_enclosures(axioms) else "†" if ranges and status == "proved" else ""


def legend(marks: Iterable[str]) -> list[str]:
    """What each of these marks means, and how many claims bear it."""
    counts = Counter(marks)
    return [words.format(counts[sign]) for sign, words in _LEGEND.items() if counts[sign]]
