import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from solverbench_analysis import compare
from solverbench_analysis.report.stopping import stopping_text
from solverbench_analysis.stats.power import smallest_p
from solverbench_analysis.stats.sequential import planned_looks

NAMES = [f"i{n}" for n in range(100)]


def runs(**times):
    rows = [
        (name, instance, time)
        for name, own in times.items()
        for instance, time in zip(NAMES, own, strict=True)
    ]
    return pd.DataFrame(rows, columns=["algorithm", "instance", "wall_time"]).assign(seed=1)


def sequential(table, metric="time", **more):
    return compare(table, metric=metric, cutoff=1000, control="a", look_order=NAMES, instances=NAMES, **more)


def times(seed, centre):
    return centre + np.random.default_rng(seed).normal(size=100)


@given(st.integers(1, 3000), st.integers(1, 50), st.sampled_from([0.01, 0.05, 0.1]))
def test_the_looks_share_alpha_and_each_early_one_can_reach_its_level(n, tests, alpha):
    *early, last = planned_looks(n, alpha, tests)
    assert sum(look.alpha for look in early) + last.alpha == pytest.approx(alpha)
    assert last.instances == n and all(look.instances < n for look in early)
    assert all(smallest_p(look.instances, tests) <= look.alpha for look in early)


@pytest.mark.parametrize("metric", ["time", "sgm"])
def test_a_clear_lead_stops_at_the_first_look_with_that_looks_level(metric):
    found = sequential(runs(a=times(1, 10), b=times(2, 20)), metric)
    assert (found.protocol.stop.instances, found.protocol.stop.looks) == (15, (15, 20, 30, 40, 60, 100))
    assert found.verdict.supported and found.provisional is None and not found.left_out.instances
    assert "99.8% CI" in found.verdict.text and "after 15 of 100 instances" in found.verdict.text
    assert "It stopped after 15" in stopping_text(found.protocol)
    assert found.to_json()["stop"]["instances"] == 15


@settings(max_examples=8)
@given(st.integers(0, 1000))
def test_which_later_runs_have_arrived_changes_nothing(seed):
    table = runs(a=times(1, 10), b=times(2, 11.5))
    whole = sequential(table)
    needed = table["instance"].isin(whole.instances)
    arrived = table[needed | (np.random.default_rng(seed).random(len(table)) < 0.5)]
    assert whole.protocol.stop.is_early
    assert sequential(arrived.sample(frac=1, random_state=seed)).verdict == whole.verdict


def test_a_look_with_a_missing_run_is_not_taken():
    table = runs(a=times(1, 10), b=times(2, 20))
    assert not sequential(table.drop(index=3)).protocol.stop.is_early


def test_a_lead_in_ranks_alone_runs_to_the_end():
    a, b = times(1, 10), times(2, 20)
    a[5::20] = 1000
    found = sequential(runs(a=a, b=b))
    assert not found.protocol.stop.is_early and found.protocol.alpha == pytest.approx(0.04)
    assert found.verdict.outcome == "conflicting"


def test_every_comparison_must_be_settled():
    table = runs(a=times(1, 10), b=times(2, 20), c=times(3, 10))
    assert not sequential(table).protocol.stop.is_early
    settled = sequential(table, relevant=3)
    assert settled.protocol.stop.is_early
    assert {test.outcome for test in settled.comparisons} == {"better", "equivalent"}
