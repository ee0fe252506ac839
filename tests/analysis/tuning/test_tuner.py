import json
import math
import random

import pytest

from solverbench_analysis.racing.replay import drive
from solverbench_analysis.racing.settings import Observation, RaceSettings
from solverbench_analysis.spaces.space import Space
from solverbench_analysis.study.race_record import RaceRecord
from solverbench_analysis.tuning.tuner import Tuner
from support.races import play, stopped

SPACE = Space.from_table(
    {
        "x": {"real": [0, 1]},
        "mode": ["a", "b", "c"],
        "y": {"real": [0.01, 100], "log": True, "when": 'mode == "b"'},
        "forbidden": ["x > 0.9"],
    },
    "space",
)


def loss(params):
    return 10 * (params["x"] - 0.3) ** 2 + (math.log10(params["y"]) ** 2 / 4 if "y" in params else 1)


def noise(request):
    return random.Random(f"{request.variant.name} {request.block}").gauss(0, 0.1)


def quality(request):
    """Instances differ in level and scale by far more than configurations do."""
    assert SPACE.configuration(request.variant.params, "proposal") == request.variant.params
    return Observation(10 ** (request.block % 4) * (50 + loss(request.variant.params) + noise(request)), 1.0)


def runtime(request):
    seconds = (1 + request.block % 3) * math.exp(2 * loss(request.variant.params) + noise(request))
    return stopped(seconds if seconds < 500 else 5000, request.cap, 500)


def tuned(run, space=SPACE, n_blocks=200, **settings):
    tuner = Tuner("alg", space, n_blocks, RaceSettings(**settings))
    drive(tuner, run)
    return tuner


def test_it_finds_the_optimum_and_accounts_for_every_configuration():
    tuner = tuned(quality, budget=200)
    result = json.loads(json.dumps(tuner.to_record().to_json(), allow_nan=False))
    assert RaceRecord.from_json(result) == tuner.to_record()
    assert loss(result["winner"]["params"]) < 0.05
    assert 170 <= result["runs_used"] == sum(len(c["costs"]) for c in result["candidates"]) <= 200
    assert sorted([*result["survivors"], *(e["variant"] for e in result["eliminations"])]) == sorted(
        candidate["name"] for candidate in result["candidates"]
    )
    final = result["rounds"][-1]
    blocks = [step["block"] for step in result["steps"]]
    assert final["final"] and min(blocks[final["first_step"] - 1 :]) > max(blocks[: final["first_step"] - 1])
    assert tuner.progress() == (result["runs_used"],) * 2 and tuner.wanted(8) == []


@pytest.mark.parametrize(
    ("run", "settings"),
    [(quality, {}), (runtime, {"test": "t", "capping": True, "cutoff": 500, "first_test": 2})],
)
def test_slots_and_a_restart_change_no_decision(run, settings):
    expected = tuned(run, budget=100, look_ahead=False, **settings).to_record().to_json()
    first, second = (Tuner("alg", SPACE, 200, RaceSettings(budget=100, **settings)) for _ in range(2))
    stored = play(first, run, slots=64, stop_after=55).done
    assert first.to_record().to_json()["eliminations"] == expected["eliminations"][: len(first.eliminations)]
    for request, observation in reversed(stored):
        second.tell(request, observation)
    play(second, run, slots=5, seed=1)
    assert second.to_record().to_json() == expected
    assert any(candidate["capped"] for candidate in expected["candidates"]) == bool(settings)


def test_the_next_round_keeps_the_slots_busy():
    tuners = [Tuner("alg", SPACE, 200, RaceSettings(budget=150, look_ahead=on)) for on in (False, True)]
    waiting, eager = (play(tuner, quality, slots=8) for tuner in tuners)
    assert eager.seconds < waiting.seconds / 1.5


@pytest.mark.parametrize(("round_size", "rounds"), [(10, 3), (40, 2)])
def test_small_rounds_are_chosen_further_ahead(round_size, rounds):
    tuner = Tuner("alg", SPACE, 200, RaceSettings(budget=500, round_size=round_size))
    assert len(tuner.wanted(1000)) == rounds * round_size * 2


def test_crashes_and_rejections_steer_it_away():
    def fragile(request):
        params = request.variant.params
        if params["mode"] != "b":
            return Observation(math.nan if params["mode"] == "a" else math.inf)
        return Observation(loss(params) - 3 + noise(request))

    result = tuned(fragile, budget=150).to_record().to_json()
    assert loss(result["winner"]["params"]) < 0.2
    assert "rejected" in {entry["test"] for entry in result["eliminations"]}


@pytest.mark.parametrize("cost", [0.0, 7.0, math.nan, math.inf])
def test_costs_that_never_differ_end_normally(cost):
    tuner = tuned(lambda request: Observation(cost), budget=30)
    assert len(tuner.finalists) == 1 and len(tuner.used) <= 30
    json.dumps(tuner.to_record().to_json(), allow_nan=False)


def test_the_default_and_every_start_run_first():
    starts = [{"x": x / 10, "mode": "a"} for x in range(8)]
    tuner = Tuner("alg", SPACE.with_starts(starts, "start"), 9, RaceSettings(budget=16, first_test=2))
    assert [request.variant.params for request in tuner.wanted(1)] == starts
    drive(tuner, quality)
    assert len(tuner.used) <= 16


@pytest.mark.parametrize("values", [[4], [4, 5, 6], list(range(1, 15))])
def test_a_small_space_is_tried_in_full_and_then_raced(values):
    space = Space.from_table({"n": {"categorical": values}}, "space")
    result = (
        tuned(lambda r: Observation(abs(r.variant.params["n"] - 4) + noise(r)), space, budget=300)
        .to_record()
        .to_json()
    )
    assert (len(result["candidates"]), result["winner"]["params"]) == (len(values), {"n": 4})
    assert result["runs_used"] < 150


@pytest.mark.parametrize("n_blocks", [1, 3])
def test_few_blocks_are_reused_and_never_run_twice(n_blocks):
    tuner = Tuner("alg", SPACE, n_blocks, RaceSettings(budget=50, finalists=2))
    done = [request for request, _ in play(tuner, quality, slots=1).done]
    assert len(set(done)) == len(done) == len(tuner.used) <= 50
    assert {request.block for request in done} == set(range(n_blocks)) and len(tuner.finalists) == 2


def test_a_cpu_budget_is_kept():
    result = tuned(quality, cpu_budget=80).to_record().to_json()
    assert 60 < result["cpu_used"] <= 80
    assert tuned(lambda request: Observation(1.0, 0.0), n_blocks=9, cpu_budget=0.05).finished
