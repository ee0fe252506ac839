"""Ablation of targets with planted effects, and of a published one."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from solverbench_analysis.explain.ablation import AblationRace
from solverbench_analysis.explain.ablation_design import AblationBlocks
from solverbench_analysis.explain.ablation_path import Finding, measured_path
from solverbench_analysis.explain.moves import differing, moves
from solverbench_analysis.protocol import Protocol
from solverbench_analysis.racing.replay import drive
from solverbench_analysis.racing.settings import Observation, RaceSettings
from solverbench_analysis.report import ablation as report
from solverbench_analysis.spaces.space import Space
from support.planted import BEST, INERT, OBJECTIVE, Target, ablated, ablation, flat, planted
from support.races import play

TANGLED = Space.from_table(
    {
        "a": {"categorical": [0, 1, 2]},
        "b": {"categorical": [0, 1, 2]},
        "c": {"integer": [1, 9], "when": "a != 0"},
        "d": {"integer": [0, "c"]},
        "e": {"categorical": [0, 1], "when": "b == 1"},
        "forbidden": ["a == 1 & b != 1", "a != 1 & b == 1"],
    },
    "space",
)


def test_planted_changes_come_in_the_order_of_their_size():
    path = ablated(Target(), budget=500)

    assert path.steps[0].parameters == ["big"] and {step.parameters[0] for step in path.steps[-2:]} == set(
        INERT
    )
    assert "search: off to on, with depth = 0.8" in [step.text for step in path.steps]
    assert path.steps[-1].params == BEST and path.runs <= 500
    for step in path.steps:
        truth = 100 * math.expm1(planted(step.params) - planted(step.before))
        assert step.effect.value == pytest.approx(truth, abs=6)
        assert (step.finding == Finding.BETTER) == (step.parameters[0] not in INERT)
    assert sum(step.share for step in path.steps) == pytest.approx(100)


def test_a_change_that_pays_only_with_another_is_shown_to_hurt_alone():
    start = {"left": "a", "right": "a"}
    space = Space.from_table({name: {"categorical": ["a", "b"], "default": "a"} for name in start}, "space")
    target = Target(lambda params: {"aa": 0.0, "bb": -0.3}.get(params["left"] + params["right"], 0.3))
    path = ablated(target, 100, space=space, winner={"left": "b", "right": "b"})
    assert [step.finding for step in path.steps] == [Finding.WORSE, Finding.BETTER]


@pytest.mark.parametrize("instances", [3, 20])
def test_the_step_that_wins_a_race_of_equals_is_not_flattered(instances):
    """Each instance has its favourites, so with 20 of them fresh seeds alone would not do."""
    quirks = 0.1 if instances == 20 else 0.0
    firsts = [ablated(Target(flat, instances, 0.05, quirks, seed), 80).steps[0].effect for seed in range(40)]
    values = np.array([first.value for first in firsts])
    assert abs(values.mean()) < 3 * values.std() / math.sqrt(len(values))
    assert sum(first.low <= 0 <= first.high for first in firsts) >= 34


@given(st.integers(1, 300), st.integers(1, 3), st.none() | st.integers(1, 50))
def test_no_block_both_chooses_and_measures(instances, seeds, unused_from):
    if unused_from is None and instances < 4:
        return
    blocks = AblationBlocks.of(instances, seeds, unused_from)
    assert set(blocks.choosing).isdisjoint(blocks.measuring)
    if blocks.held_out:
        assert {b % instances for b in blocks.choosing}.isdisjoint(b % instances for b in blocks.measuring)
    if unused_from is None:
        assert max(blocks.measuring) < instances * seeds
    else:
        assert min(blocks.measuring) >= instances * unused_from


@settings(max_examples=60)
@given(st.randoms(use_true_random=True))
def test_every_path_is_allowed_and_ends_at_the_winner(rng):
    current, winner = TANGLED.sample(rng), TANGLED.sample(rng)
    for _ in range(len(differing(current, winner))):
        if options := moves(TANGLED, current, winner):
            current = rng.choice(options).params
            assert TANGLED.configuration(current, "test") == current
    assert current == winner


def test_changes_that_are_forbidden_alone_are_made_together():
    options = moves(TANGLED, {"a": 2, "b": 2, "c": 5, "d": 1}, {"a": 1, "b": 1, "c": 5, "d": 1, "e": 1})
    assert [move.names for move in options] == [("a", "b")]


@pytest.mark.parametrize("budget", [65, 66, 120, 301])
def test_the_budget_holds_and_the_order_of_arrival_changes_nothing(budget):
    records = []
    for slots in (1, 40):
        race, _ = ablation(Target(), budget)
        play(race, Target(), slots, seed=slots)
        records.append(race.to_record())
        assert len(race.used) == records[-1].runs_used <= budget
    assert records[0] == records[1]


def test_a_small_budget_races_the_first_step_and_says_so():
    path = ablated(Target(), budget=65)
    assert path.steps[0].parameters == ["big"] and {step.parameters[0] for step in path.steps[-2:]} == set(
        INERT
    )
    assert "From step 2 on there was no budget for a race" in report.method(path)


def test_no_step_wins_by_the_runs_that_survive():
    def run(request):
        risky = request.variant.params["big"] == 0.3 and request.block % 2
        return Observation(math.nan) if risky else Target()(request)

    path = ablated(Target(), 200, run)
    (step,) = [step for step in path.steps if step.parameters == ["big"]]
    assert step.finding == Finding.FAILS_MORE and step.effect.value < 0 and math.isnan(step.share)
    assert "More runs fail after changing big" in report.headline(path)


def test_a_start_that_always_fails_is_still_drawn():
    def run(request):
        return Observation(math.nan) if request.variant.params["big"] == 0.9 else Target()(request)

    path = ablated(Target(), 70, run)
    assert path.steps[0].finding == Finding.FAILS_LESS
    files = dict([*report.data_files("<x>", [path], []), *report.drawn_files("<x>", [path], [])])
    assert "&lt;x&gt;" in files["ablation.html"] and "fail at the start" in files["ablation.json"]


@pytest.mark.parametrize(
    ("protocol", "cost", "unit", "effect"),
    [
        (OBJECTIVE, lambda x: 100 + 100 * x, "%", -50),
        (Protocol(metric="objective", sense="maximize"), lambda x: -(200 - 100 * x), "%", 100),
        (OBJECTIVE, lambda x: -200 + 100 * x, "%", -100),
        (OBJECTIVE, lambda x: 7 * x, "", -7),
        (
            Protocol(metric="gap", sense="minimize", best_known={"i": 1}),
            lambda x: 1 + x,
            "percentage points",
            -1,
        ),
    ],
)
def test_a_change_is_in_the_metrics_own_direction_and_units(protocol, cost, unit, effect):
    space = Space.from_table({"x": {"categorical": [0, 1], "default": 1}}, "space")
    run = lambda request: Observation(cost(request.variant.params["x"]))  # noqa: E731
    path = ablated(Target(), 20, run, protocol, space=space, winner={"x": 0})
    (step,) = path.steps
    assert (path.units.unit, step.finding) == (unit, Finding.BETTER)
    assert step.effect == pytest.approx((effect,) * 3)


def test_the_published_ablation_of_acotsp_is_found_again(public):
    """Its log holds only the configurations on and beside its own path, so any other would raise a KeyError."""
    costs = pd.read_csv(public / "racing/acotsp-ablation.csv", index_col=0)
    table = pd.read_csv(public / "racing/acotsp-ablation-configurations.csv", index_col=0, dtype=str)
    rows = {name: row.dropna().to_dict() for name, row in table.iterrows()}
    names = {tuple(sorted(row.items())): name for name, row in rows.items()}
    when = {"nnls": "localsearch != '0'", "dlb": "localsearch != '0'", "q0": "algorithm == 'acs'"}
    declared = {name: {"categorical": list(table[name].dropna().unique())} for name in rows["c2"]}
    space = Space.from_table(
        declared | {name: declared[name] | {"when": when[name]} for name in when}, "space"
    )

    def name_of(params):
        return names[tuple(sorted(params.items()))]

    # The log's races saw all 50 instances.
    blocks = replace(AblationBlocks.of(50, 1, None), choosing=range(50), measuring=range(50, 100))
    race = AblationRace(
        "aco", space, rows["c1"], rows["c2"], blocks, RaceSettings(budget=2000, first_test=50)
    )
    drive(race, lambda request: Observation(costs[name_of(request.variant.params)].iloc[request.block % 50]))
    path = measured_path(race.to_record(), blocks, OBJECTIVE)

    assert [name_of(step.params) for step in path.steps] == ["c4", "c9", "c14", "c19", "c22", "c2"]
    assert path.steps[0].text == "localsearch: 0 to 3, with nnls = 11, dlb = 1"
    assert path.steps[-1].total.value == pytest.approx(100 * np.expm1(np.log(costs.c2 / costs.c1).mean()))
    assert [step.finding for step in path.steps[:2]] == [Finding.BETTER] * 2
