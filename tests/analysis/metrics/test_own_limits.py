"""Limits that differ between instances, in scores, races and tables."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from solverbench_analysis import Protocol, Study, TableOptions, analyze, read_study
from solverbench_analysis.analysis import overtime
from solverbench_analysis.errors import InputError
from solverbench_analysis.racing.race import Race
from solverbench_analysis.racing.replay import drive
from solverbench_analysis.racing.settings import Observation, RaceSettings, Variant
from solverbench_analysis.scoring.race_costs import run_costs

LIMITS = {"small": 10.0, "large": 100.0}
# Each run reports 200 at once, and the best known after 20 s and 20 evaluations.
RUNS = pd.DataFrame(
    {
        "algorithm": "a",
        "instance": list(LIMITS),
        "status": "ok",
        "wall_time": 20.0,
        "objective": 100.0,
        "run": [0, 1],
    }
)
PROTOCOL = Protocol(
    sense="minimize",
    cutoffs=LIMITS,
    evaluation_limits={"small": 5, "large": 50},
    best_known=dict.fromkeys(LIMITS, 100),
)


def trajectories(ids):
    rows = [(run, spent, spent, value) for run in ids for spent, value in ((0, 200), (20, 100))]
    return pd.DataFrame(rows, columns=["run", "time", "evaluations", "objective"])


@pytest.mark.parametrize(
    ("metric", "costs"),
    [
        ("time", [100, 20]),
        ("par2", [20, 20]),
        ("sgm", [10, 20]),
        ("solved", [0, -100]),
        ("primal_integral", [5, 10]),
        ("time_to_target", [100, 20]),
        ("evaluations_to_target", [50, 20]),
        ("ert", [5, 20]),
    ],
)
def test_a_run_is_scored_by_its_own_limit(metric, costs):
    assert run_costs(RUNS, replace(PROTOCOL, metric=metric), trajectories).tolist() == costs


def test_a_smaller_budget_must_fit_every_instance():
    assert run_costs(RUNS, replace(PROTOCOL, metric="time", at_time=5)).tolist() == [50, 50]
    with pytest.raises(InputError, match="30 is beyond the limit of 10 on small"):
        run_costs(RUNS, replace(PROTOCOL, metric="time", at_time=30))


def test_overtime_is_past_the_run_s_own_limit():
    for study in (Study(RUNS, PROTOCOL), Study(RUNS.assign(time_limit=[10, 100]), Protocol())):
        assert overtime.by_algorithm(study.runs, study).loc["a"].tolist() == [1, 5, 10, 0.5]


def test_a_race_caps_and_charges_by_each_block_s_limit():
    settings = RaceSettings(test="t", capping=True, cutoff=100, cutoffs=(10, 100), look_ahead=False)
    race, caps = Race([Variant("a", "a"), Variant("b", "b")], 4, settings), {}

    def run(request):
        if request.variant.name == "a":
            return Observation(2.0)
        caps[request.block] = request.cap
        return Observation(np.nan)

    drive(race, run)
    assert caps == {0: None, 1: 20, 2: None, 3: 20}
    assert race.candidates[1].costs == [100, 20, 100, 20]  # ten of its own limits, or else the cap


def test_a_table_may_give_each_instance_one_limit():
    table = pd.DataFrame(
        {
            "solver": [*"aabb"],
            "instance": [*LIMITS] * 2,
            "time": [10, 10, 3, 100],
            "time limit": [10, 100] * 2,
        }
    )
    scores = analyze(read_study(table, TableOptions(metric="time"))).scores.matrix
    assert scores.to_dict() == {"a": {"small": 100, "large": 10}, "b": {"small": 3, "large": 1000}}
    with pytest.raises(InputError, match="differ on one instance"):
        read_study(table.assign(**{"time limit": [10, 100, 20, 100]}), TableOptions(metric="time"))
