"""Results by hardware class, with planted agreement and disagreement."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from solverbench_analysis import compare
from solverbench_analysis.analysis.pipeline import analyze
from solverbench_analysis.report.explorer.instances import features
from solverbench_analysis.report.figures.context import FigureContext
from solverbench_analysis.report.figures.hardware import wins_by_hardware
from solverbench_analysis.report.formats.text import summary
from solverbench_analysis.report.methods import methods
from solverbench_analysis.report.tables.registry import report_tables
from solverbench_analysis.report.view import View
from solverbench_analysis.stats.interaction import interaction
from support.studies import campaign_study


def planted(seed=0, noise=0.2, **classes):
    """Each class has its instances, its slowness, and a's time over b's."""
    rng, rows = np.random.default_rng(seed), []
    for name, (instances, slowness, ratio) in classes.items():
        for number in range(instances):
            times = slowness * rng.lognormal(0, 0.5) * rng.lognormal(0, noise, 2) * [ratio, 1]
            rows += [(who, f"{name}{number}", name, time) for who, time in zip("ab", times, strict=True)]
    return pd.DataFrame(rows, columns=["algorithm", "instance", "hardware", "wall_time"])


def timed(runs, **protocol):
    return compare(runs, **{"metric": "time", "cutoff": 1e6, "control": "a", **protocol})


def kinds(analysis):
    return [flag.kind for flag in analysis.flags]


def test_a_class_that_is_only_slower_agrees():
    analysis = timed(planted(new=(40, 1, 0.6), old=(20, 5, 0.6)))
    (found,) = analysis.hardware.agreements
    assert found.by_class["old"].difference < 3 * found.by_class["new"].difference < 0
    assert found.by_class["old"].ratio == pytest.approx(0.6, rel=0.2)
    assert not found.disagree and analysis.verdict.supported and not kinds(analysis)
    assert analysis.verdict.text.endswith(
        "classes (40 on new and 20 on old), which are not shown to disagree."
    )


def test_significance_on_one_class_alone_is_no_disagreement():
    (found,) = timed(planted(new=(150, 1, 0.9), old=(8, 2, 0.9))).hardware.agreements
    assert (
        found.by_class["new"].p_value < 0.001 and found.by_class["old"].p_value > 0.1 and not found.disagree
    )


def test_a_lead_that_differs_in_size_is_reported_and_still_claimed():
    analysis = timed(planted(new=(20, 1, 0.5), old=(20, 1, 0.1)))
    (found,) = analysis.hardware.agreements
    assert found.disagree and not found.reversed_on and found.p_wins == 1
    assert analysis.verdict.supported and "which disagree (interaction p" in analysis.verdict.text
    assert "disagree on a against b" in analysis.flags[0].text


def test_a_winner_that_depends_on_the_class_is_not_claimed():
    analysis = timed(planted(new=(60, 1, 0.3), old=(12, 1, 1.6)))
    assert analysis.comparisons[0].significant and analysis.hardware.agreements[0].reversed_on == ("old",)
    assert (analysis.verdict.outcome, analysis.verdict.supported) == ("unsettled", False)
    assert "the order is reversed on old" in analysis.verdict.text and not analysis.differs.any(axis=None)


def test_of_three_classes_the_odd_one_is_named():
    analysis = timed(planted(x=(15, 1, 0.5), y=(15, 3, 0.1), z=(15, 9, 0.5)))
    assert analysis.hardware.agreements[0].apart == "y" and "most of all y" in analysis.flags[0].text


def test_failures_on_one_class_count_as_losses_there():
    runs = planted(new=(30, 1, 0.5), old=(12, 1, 0.5)).assign(status="ok")
    runs.loc[(runs["hardware"] == "old") & (runs["algorithm"] == "a"), "status"] = "memout"
    (found,) = timed(runs).hardware.agreements
    assert found.disagree and found.p_margins is None and found.by_class["old"].ratio is None


def test_both_tests_are_scipys():
    rng = np.random.default_rng(3)
    groups = np.repeat([0, 1], [14, 9])
    margins = rng.normal(0.6 * groups - 0.3, 0.5)
    found, won = interaction(np.sign(margins), margins, groups), margins < 0
    counts = [[(won & (groups == one)).sum(), (~won & (groups == one)).sum()] for one in (0, 1)]
    fisher = 2 * min(stats.fisher_exact(counts, alternative=side).pvalue for side in ("less", "greater"))
    ranked = stats.mannwhitneyu(margins[:14], margins[14:], method="exact").pvalue
    assert (found.p_wins, found.p_margins) == pytest.approx((fisher, ranked))
    assert found.p_value == pytest.approx(2 * min(fisher, ranked))


def test_false_alarms_stay_below_alpha():
    rng, groups = np.random.default_rng(0), np.repeat([0, 1], [20, 8])
    draws = rng.normal(-0.3, 1, (400, len(groups)))
    alarms = sum(interaction(np.sign(one), one, groups).p_value <= 0.05 for one in draws)
    assert 4 <= alarms <= 20


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.integers(0, 100), st.floats(0.01, 100))
def test_the_speed_of_a_class_changes_no_win_and_no_test_of_disagreement(seed, slowness):
    same, slowed = (timed(planted(seed, new=(9, 1, 0.9), old=(7, one, 0.8))) for one in (1, slowness))
    assert same.ranks.sort_index(axis=1).equals(slowed.ranks.sort_index(axis=1))
    assert same.hardware.agreements[0].p_value == slowed.hardware.agreements[0].p_value


def test_an_instance_that_mixes_classes_supports_no_claim_between_those_it_parts():
    runs = planted(new=(20, 1, 0.3))
    runs = pd.concat([runs, runs[runs["algorithm"] == "b"].assign(algorithm="c")], ignore_index=True)
    assert timed(runs).hardware is None and timed(runs).verdict.supported
    runs.loc[(runs["algorithm"] == "b") & (runs["instance"] == "new3"), "hardware"] = "old"
    analysis = timed(runs)
    assert {test.pair.b: test.outcome for test in analysis.comparisons} == {"b": "unsettled", "c": "better"}
    assert analysis.flags[0].instances == ("new3",) and "remove the column hardware" in analysis.flags[0].text
    assert "each pair is fair" not in summary(analysis.study, analysis)


def test_equal_shares_of_two_classes_are_flagged_and_still_compared():
    runs = planted(new=(10, 1, 0.3))
    analysis = timed(pd.concat([runs.assign(seed=1), runs.assign(seed=2, hardware="old")]))
    assert analysis.verdict.supported and kinds(analysis) == ["mixed_hardware"]
    assert not analysis.hardware.agreements


def test_runs_that_were_set_aside_mix_nothing_and_a_mixed_block_of_a_race_is_flagged():
    runs = planted(new=(10, 1, 0.3)).assign(seed=1, phase="test", used=True)
    aside = runs[:1].assign(hardware="old", used=False)
    analysis = timed(pd.concat([runs, aside]))
    assert analysis.hardware is None and not kinds(analysis)
    assert "The earlier runs of 1 instance" in methods(View(analysis.study, analysis))
    block = runs[:2].assign(phase="tuning", instance="t", hardware=["new", "old"])
    assert kinds(timed(pd.concat([runs, block]))) == ["mixed_tuning_hardware"]


def test_the_report_says_what_ran_where_in_each_form():
    study = campaign_study(["x", "y", "z"], seeds=2)
    hardware = np.where(study.runs["instance"].isin(["i0", "i1", "i2", "i3", "i4"]), "old-1t", "new-1t")
    study = replace(study, runs=study.runs.assign(hardware=hardware))
    analysis = analyze(study)
    view = View(study, analysis)
    tables = {table.name: table for table, _ in report_tables(view)}
    assert [
        len(tables[name].rows) for name in ("hardware", "hardware-comparisons", "hardware-agreement")
    ] == [6, 4, 2]
    alone = analyze(
        replace(study, protocol=replace(study.protocol, instances=("i0", "i1", "i2", "i3", "i4")))
    )
    row = next(row for row in tables["hardware"].rows if (row[0].text, row[1].text) == ("old-1t", "y"))
    assert row[3].value == pytest.approx(alone.summary.at["y", "aggregate"])
    lead = next(
        row[4] for row in tables["hardware-comparisons"].rows if (row[1].text, row[2].text) == ("y", "old-1t")
    )
    assert lead.value == pytest.approx(-alone.pair("x", "y").difference)
    assert "new-1t ran 7 instances; old-1t ran 5 instances" in methods(view) and "Fisher" in methods(view)
    text = " ".join(summary(study, analysis).split())
    assert "does less work within the time limit" in text and "old-1t" in text
    assert features(view)[0]["values"] == ["old-1t"] * 5 + ["new-1t"] * 7
    (figure,) = wins_by_hardware(FigureContext(view))
    assert list(figure.plot.data[["wins", "ties", "losses"]].sum(axis=1)) == [7, 5, 7, 5]
    stored = json.loads(json.dumps(analysis.to_json(), allow_nan=False))["hardware"]
    assert stored["instances"] == {"new-1t": 7, "old-1t": 5} and stored["of_instance"]["i0"] == "old-1t"
    assert "hardware" not in alone.to_json()
