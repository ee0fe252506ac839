import json
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from solverbench_analysis.errors import InputError
from solverbench_analysis.racing.race import Race
from solverbench_analysis.racing.replay import drive
from solverbench_analysis.racing.settings import Observation, RaceSettings, Variant, check_budget
from support.races import play, raced, table_race

TESTS = ["friedman", "t", "safe"]


def noisy(means, blocks, seed=0):
    return np.random.default_rng(seed).normal(means, 1, (blocks, len(means)))


@given(
    seed=st.integers(0, 10**6),
    test=st.sampled_from(TESTS),
    capping=st.booleans(),
    budget=st.sampled_from([None, 61]),
    finalists=st.integers(1, 2),
    protected=st.sampled_from([(), ("3",)]),
    slots=st.sampled_from([3, 16, 64]),
)
def test_slots_and_arrival_order_change_no_decision(seed, test, capping, budget, finalists, protected, slots):
    costs = np.exp(noisy([2, 0, 0.3, 1, 4, 0.1], 16, seed) + noisy([0], 16, seed + 1))
    costs[costs > 100] = 1000
    costs[seed % 16, seed % 6] = [math.nan, math.inf][seed % 2]
    settings = {"test": test, "capping": capping, "budget": budget, "finalists": finalists, "cutoff": 100}
    expected = raced(costs, protected, look_ahead=False, **settings)
    race, run = table_race(costs, protected, **settings)
    play(race, run, slots, seed)

    assert race.to_record().to_json() == expected == json.loads(json.dumps(expected, allow_nan=False))
    assert race.wanted(slots) == []
    assert len(expected["survivors"]) + len(expected["eliminated"]) == 6


def test_a_race_rebuilt_at_step_seven_ends_as_an_unbroken_one():
    costs = noisy(np.linspace(0, 1, 8), 30)
    first, run = table_race(costs)
    stored = play(first, run, slots=8, stop_after=75).done
    assert not first.finished and len(first.steps) >= 6
    second, _ = table_race(costs)
    for request, observation in reversed(stored):
        second.tell(request, observation)
    later = play(second, run, slots=3).done
    assert second.to_record().to_json() == raced(costs)
    assert not {request for request, _ in later} & {request for request, _ in stored}


def test_look_ahead_fills_the_slots_and_cancels_only_what_cannot_be_used():
    costs = noisy(np.linspace(0, 1.5, 10), 60)
    waiting, run = table_race(costs, look_ahead=False)
    eager, _ = table_race(costs)
    slow, fast = play(waiting, run, 16), play(eager, run, 16)
    assert slow.busy < 0.3 < 0.8 < fast.busy
    assert fast.cancelled and not {(r.variant.name, r.block) for r in fast.cancelled} & eager.used


def test_requests_stay_when_the_slots_shrink():
    race, _ = table_race(noisy([0, 0, 0], 20))
    wanted = race.wanted(12)
    assert [request.block for request in wanted] == sorted(list(range(4)) * 3)
    assert race.wanted(1) == wanted


def test_a_budget_of_103_for_ten_candidates_ends_normally():
    result = raced(np.ones((50, 10)), budget=103)
    assert (result["reason"], result["runs_used"], result["budget_left"]) == ("budget", 100, 3)


def test_running_out_of_instances_or_cpu_time_ends_normally():
    assert raced(np.ones((7, 3)))["reason"] == "blocks"
    result = raced(np.full((50, 3), 2.0), cpu_budget=40, cutoff=10)
    assert (result["reason"], result["cpu_used"], result["cpu_budget_left"]) == ("cpu_budget", 36, 4)


@pytest.mark.parametrize("test", TESTS)
@pytest.mark.parametrize("best", [1, -100])
def test_failures_rank_last_and_do_not_vanish_from_a_mean(test, best):
    costs = [[best, 2, math.nan], [math.nan, 2, math.nan], [math.nan, 2, math.nan]] * 15
    result = raced(costs, test=test)
    assert result["winner"]["name"] == "1"
    assert result["eliminated"]["2"] >= 5


@pytest.mark.parametrize("test", TESTS)
@pytest.mark.parametrize("cost", [math.nan, math.inf, 0.0])
def test_a_race_in_which_nothing_differs_still_names_a_winner(test, cost):
    result = raced(np.full((8, 3), cost), test=test)
    assert result["survivors"] == ["0", "1", "2"]
    json.dumps(result, allow_nan=False)


@pytest.mark.parametrize("test", TESTS)
@pytest.mark.parametrize("control", ["0", "4"])
def test_the_control_goes_through_beside_the_best_rivals(test, control):
    result = raced(noisy([-50, 0, 3, 6, 50], 60), [control], test=test, finalists=2)
    assert result["finalists"] == (["0", "1", "2"] if control == "0" else ["0", "1", "4"])


def test_a_protected_algorithm_keeps_its_best_variant():
    variants = [Variant(name, name[0]) for name in ("a1", "a2", "b1", "b2")]
    race = Race(variants, 20, RaceSettings(), ["b"])
    drive(race, lambda request: Observation({"a1": 2, "a2": 1, "b1": 9, "b2": 8}[request.variant.name]))
    assert [variant.name for variant in race.finalists] == ["a2", "b2"]


def test_each_elimination_has_its_evidence():
    (entry,) = raced([[1, 3], [1, 4], [1, 2], [1, 3], [1, 3]], test="t")["eliminations"]
    assert (entry["variant"], entry["block"], entry["rival"]) == ("1", 5, "0")
    assert entry["evidence"]["mean_gap"] == 2
    assert entry["text"] == "1 dropped after 5 blocks: mean cost 2 above 0 (paired t-test p = 0.0032)"


def test_a_budget_too_small_for_a_first_test_is_refused():
    check_budget(RaceSettings(budget=50), 10)
    with pytest.raises(InputError, match="49 runs is too small.*10 variants on 5 blocks need 50"):
        check_budget(RaceSettings(budget=49), 10)
    with pytest.raises(InputError, match="12 configurations"):
        check_budget(RaceSettings(budget=40), None, n_starts=12)
    with pytest.raises(InputError, match="needs a budget"):
        check_budget(RaceSettings(), None)


def test_a_thousand_candidates_always_have_work_for_every_slot():
    race, run = table_race(noisy(np.linspace(0, 3, 1000), 12))
    while len(race.steps) < 8:
        wanted = race.wanted(200)
        assert len(wanted) >= 200
        for request in wanted[:150]:
            race.tell(request, run(request))
    assert len(race.eliminations) > 500


def test_the_winner_is_a_finalist_where_the_control_would_reverse_the_ranks():
    costs = [[1, 2, 3]] * 3 + [[3, 1, 2]] * 2  # "0" beats "1" three times, but loses by more places
    result = raced(costs, ["2"], first_test=9)
    assert result["winner"]["name"] == result["finalists"][0] == "0"
