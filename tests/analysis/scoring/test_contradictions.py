import math

import pandas as pd
import pytest

from solverbench_analysis import Protocol, Study, compare
from solverbench_analysis.racing.replay import ReplayTable
from solverbench_analysis.racing.settings import RaceSettings

NAN = math.nan


def table(quick, slow, validator=False, instances=8):
    """Two algorithms that each say the same on every instance: an answer, an objective and a bound."""
    rows = []
    for name, seconds, (answer, objective, bound) in (("quick", 1.0, quick), ("slow", 5.0, slow)):
        run = {"algorithm": name, "status": "ok", "answer": answer, "objective": objective, "bound": bound}
        rows += [run | {"instance": f"i{i}", "wall_time": seconds + i / 10} for i in range(instances)]
    runs = pd.DataFrame(rows)
    return runs.assign(validated=True) if validator else runs


def timed(runs, sense="minimize", **more):
    return compare(runs, metric="time", cutoff=10, sense=sense, control="quick", **more)


REFUTABLE = {
    "unsat": (("UNSAT", NAN, NAN), ("SAT", NAN, NAN)),
    "as competitions spell it": (("unsatisfiable", NAN, NAN), (" Satisfiable", NAN, NAN)),
    "infeasible beside a bare value": (("INFEASIBLE", 0, NAN), (None, 100, NAN)),
    "optimal beside a better value": (("OPTIMUM FOUND", 110, NAN), ("FEASIBLE", 100, NAN)),
    "a bound past a solution": ((None, 120, 110), (None, 100, 90)),
    "a bound with no solution": (("UNKNOWN", 130, 110), ("OPTIMAL", 100, 100)),
}
IN_DISPUTE = {
    "unbounded beside optimal": (("UNBOUNDED", NAN, NAN), ("OPTIMAL", 100, NAN)),
    "no optimum beside optimal": (("INFEASIBLE_OR_UNBOUNDED", NAN, NAN), ("OPTIMAL", 100, NAN)),
    "unbounded beside infeasible": (("UNBOUNDED", NAN, NAN), ("INFEASIBLE", NAN, NAN)),
    "own words": (("no plan", NAN, NAN), ("plan found", NAN, NAN)),
    "an own word beside a known one": (("nope", NAN, NAN), ("SAT", NAN, NAN)),
    "an own word beside a value": (("impossible", NAN, NAN), (None, 100, NAN)),
    "numbers as answers": (("41", NAN, NAN), ("42", NAN, NAN)),
    "a bound that may be the solver's own best": ((None, 110, 110), (None, 100, NAN)),
}
COMPATIBLE = {
    "both unsat": (("UNSAT", NAN, NAN), ("INFEASIBLE", NAN, NAN)),
    "the same own word": (("safe", NAN, NAN), ("SAFE", NAN, NAN)),
    "optimal within the usual gap": (("OPTIMAL", 100.005, NAN), ("OPTIMAL", 100, NAN)),
    "unbounded beside a solution": (("UNBOUNDED", NAN, NAN), ("FEASIBLE", 100, NAN)),
    "true bounds": (("FEASIBLE", 120, 99), ("OPTIMAL", 100, 100)),
    "no bound yet": (("FEASIBLE", 120, math.inf), ("FEASIBLE", 100, -math.inf)),
}


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("case", REFUTABLE)
def test_a_validated_solution_fails_the_run_that_it_contradicts(case, sign):
    runs = table(*REFUTABLE[case], validator=True)
    runs[["objective", "bound"]] *= sign
    result = timed(runs, "minimize" if sign > 0 else "maximize")
    assert result.verdict.outcome == "worse" and "8 runs failed by a wrong answer" in result.verdict.text
    assert result.summary["aggregate"]["quick"] == 100 and result.statuses.loc["quick", "invalid"] == 8
    assert (result.study.runs["status"] == "ok").all()


@pytest.mark.parametrize(
    ("said", "validator"),
    [(said, False) for said in REFUTABLE.values()]
    + [(said, v) for said in IN_DISPUTE.values() for v in (0, 1)],
)
def test_where_nothing_settles_it_no_claim_is_made_either_way(said, validator):
    result = timed(table(*said, validator))
    assert (result.verdict.outcome, result.verdict.supported) == ("unsettled", False)
    assert result.withheld.loc["quick", "slow"] and not result.differs.any(axis=None)
    assert result.verdict.text.count("contradict") == 1 and result.failed_runs == {"quick": 0, "slow": 0}


@pytest.mark.parametrize("validator", [False, True])
@pytest.mark.parametrize("case", COMPATIBLE)
def test_answers_that_can_both_be_true_change_nothing(case, validator):
    result = timed(table(*COMPATIBLE[case], validator))
    assert result.verdict.supported and not result.flags


def test_own_words_are_named_with_the_way_out():
    (flag,) = timed(table(*IN_DISPUTE["own words"])).flags
    assert '`answers` what is meant by "no plan" and "plan found"' in flag.text


def test_a_dispute_touches_only_the_pair_that_has_it():
    runs = table(("SAT", NAN, NAN), ("SAT", NAN, NAN))
    liar = runs[runs["algorithm"] == "slow"].assign(
        algorithm="liar", answer=["UNSAT"] + ["SAT"] * 7, wall_time=9
    )
    outcomes = {test.pair.b: test.outcome for test in timed(pd.concat([runs, liar])).comparisons}
    assert outcomes == {"slow": "better", "liar": "unsettled"}


def test_the_objective_beside_infeasible_is_no_result_and_unknown_solves_nothing():
    runs = table(("INFEASIBLE", 0, NAN), (None, NAN, NAN))
    assert compare(runs, sense="minimize", control="quick").verdict.outcome == "all_failed"
    assert timed(table(("UNKNOWN", NAN, NAN), ("SAT", NAN, NAN))).verdict.outcome == "worse"


def test_infeasible_beside_a_best_known_value_supports_no_claim():
    runs = table(("INFEASIBLE", NAN, NAN), (None, NAN, NAN))
    assert timed(runs).verdict.supported
    assert timed(runs, best_known={"i3": 7}).verdict.outcome == "unsettled"


def test_the_direction_of_another_measure_is_not_taken_for_the_objectives():
    runs = table(("OPTIMAL", 120, NAN), ("FEASIBLE", 100, NAN), validator=True).assign(nodes=range(16))
    options = {"metric": "nodes", "direction": "minimize", "sense": "minimize", "control": "quick"}
    assert compare(runs, **options).verdict.supported
    assert compare(runs.assign(sense="maximize"), **options).verdict.supported
    assert compare(runs.assign(sense="minimize"), **options).verdict.outcome == "worse"


def race(runs, **settings):
    study = Study(runs, Protocol("time", cutoff=10, sense="minimize"))
    return ReplayTable.of(study).race(RaceSettings(**settings)).to_record()


@pytest.mark.parametrize("capping", [False, True])
def test_a_wrong_answer_fails_in_a_race_and_caps_no_rival(capping):
    runs = table(*REFUTABLE["unsat"], validator=True)
    runs.loc[runs["algorithm"] == "quick", "wall_time"] = 0.001
    record = race(runs, test="t", capping=capping)
    assert record.survivors == ["slow"]
    assert record.eliminations[0].text.endswith("every run crashed or gave no valid result")


@pytest.mark.parametrize("test", ["t", "friedman", "safe"])
def test_a_race_decides_nothing_on_answers_in_dispute(test):
    assert not race(table(*REFUTABLE["unsat"]), test=test).eliminations
