"""Whatever is asked, the answer is a verdict that plain arithmetic bears out, or one of our own refusals."""

from collections import Counter
from dataclasses import replace

import pytest
from random_questions import Question, outcome, question, spot_check, x

from sgdlaws import prove


def test_random_questions_raise_nothing_but_refusals_and_get_no_wrong_verdict():
    seen = Counter()
    for seed in range(70):
        try:
            way, status, is_confirmed = outcome(seed, seconds=1)
        except Exception as error:
            error.add_note(f"seed {seed}: {question(seed)}")
            raise
        seen.update([way, status, (status, is_confirmed)])
    ways = {"prove", "text", "claim", "calc", "matrices"}
    assert {*ways, "refused", ("proved", True), ("refuted", True)} <= seen.keys()


@pytest.mark.parametrize(
    ("statement", "verdict", "complaint"),
    [
        (x**2 >= x, {"status": "proved"}, "is False at"),
        (x**2 / (x - 1) ** 2 >= -(x**2), {"status": "proved"}, "is undefined at"),
        (x**2 >= x, {"status": "refuted", "counterexample": {x: x**0}}, "is true at"),
    ],
)
def test_a_wrong_verdict_would_be_noticed(statement, verdict, complaint):
    with pytest.raises(AssertionError, match=complaint):
        spot_check(Question("prove", statement, [], None), replace(prove(x < 1), **verdict))
