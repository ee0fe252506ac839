import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from solverbench_analysis.analysis.revisions import LARGE_CHANGE, Answer, changes, decide, decide_exactly


def noise(seed, n=2000, spread=0.14):
    return np.random.default_rng(seed).normal(0, spread, n)


@pytest.mark.parametrize(
    ("base", "new", "change"),
    [
        (2, 4, math.log(2)),
        (-100, -50, math.log(2)),  # a maximised objective that halved
        (-50, -100, -math.log(2)),
        (0, 0, 0),
        (1, 1 + 1e-12, 0),
        (0, 3, LARGE_CHANGE),
        (1, -1, -LARGE_CHANGE),
        (5, math.nan, LARGE_CHANGE),
        (math.nan, 5, -LARGE_CHANGE),
        (math.nan, math.nan, 0),
    ],
)
def test_a_change_is_positive_for_the_worse(base, new, change):
    assert changes(np.array([base], float), np.array([new], float))[0] == pytest.approx(change)


@given(st.integers(0, 10_000), st.sampled_from([0, 0.01, 0.05, -0.3]))
def test_a_decision_depends_only_on_the_pairs_up_to_it_and_mirrors(seed, shift):
    changed = noise(seed) + shift
    decision = decide(changed, 10, 0.02)
    assert decide(changed[: decision.pairs], 10, 0.02) == decision
    assert decide(changed[: decision.pairs - 1], 10, 0.02).answer == Answer.UNDECIDED
    mirrored = decide(-changed, 10, 0.02)
    assert (mirrored.pairs, mirrored.change) == (decision.pairs, -decision.change)
    low, high = decision.interval
    shown = {Answer.WORSE: low > 0, Answer.BETTER: high < 0, Answer.WITHIN_MARGIN: max(-low, high) < 0.02}
    assert shown.get(decision.answer, True)


def test_equal_sides_are_seldom_told_apart():
    heavy = [np.random.default_rng(seed).standard_cauchy(500) / 10 for seed in range(200)]
    assert sum(decide(changed, 10, 0.02).answer in (Answer.BETTER, Answer.WORSE) for changed in heavy) <= 10


def test_nothing_is_decided_before_every_instance_has_run():
    changed = np.append(np.full(99, -0.01), math.log(50))
    assert decide(changed[:99], 100, 0.02).answer == Answer.UNDECIDED
    assert decide(changed, 100, 0.02).answer == Answer.UNDECIDED


def test_a_few_ties_do_not_rule_out_a_rare_large_change():
    assert decide(np.zeros(100), 10, 0.02).answer == Answer.UNDECIDED
    assert decide(np.zeros(500), 10, 0.02).answer == Answer.WITHIN_MARGIN


def test_a_clear_change_below_the_margin_is_within_it():
    assert decide(noise(1, spread=0.005) + 0.005, 10, 0.02).answer == Answer.WITHIN_MARGIN


def test_repeatable_results_are_compared_as_they_are():
    answers = [decide_exactly(np.array([0, size]), 0.02).answer for size in (0.03, 0.05, -0.05)]
    assert answers == [Answer.WITHIN_MARGIN, Answer.WORSE, Answer.BETTER]
