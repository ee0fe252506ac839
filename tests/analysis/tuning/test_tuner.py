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
START = {"x": 0.5, "mode": "a"}
WITH_START = SPACE.with_starts([START], "start")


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


def treacherous(request):
    """Half of all configurations but START hang, and nothing tells which."""
    hangs = request.variant.params != START and random.Random(request.variant.name).random() < 0.5
    return stopped(5000, request.cap, 500) if hangs else runtime(request)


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
    blocks = [step["block"] for step in result["steps"]]
    assert result["rounds"][-1]["final"] and blocks == sorted(set(blocks))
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


def test_rounds_chosen_ahead_keep_the_slots_busy():
    tuners = [Tuner("alg", SPACE, 200, RaceSettings(budget=300, look_ahead=on)) for on in (False, True)]
    waiting, eager = (play(tuner, quality, slots=8) for tuner in tuners)
    assert eager.busy > 0.8 > 0.6 > waiting.busy
    assert not eager.cancelled and len(eager.done) == len(tuners[1].used)


@pytest.mark.parametrize(
    ("budget", "round_size", "least"), [(500, None, 77), (5000, None, 1250), (500, 40, 120)]
)
def test_the_budget_or_the_round_size_says_how_many_runs_are_under_way(budget, round_size, least):
    tuner = Tuner("alg", SPACE, 2500, RaceSettings(budget=budget, round_size=round_size))
    wanted = tuner.wanted(1)
    assert least <= len(wanted) < 1.3 * least
    assert {request.variant.name for request in wanted} == {one.name for one in tuner.to_record().candidates}


def test_a_configuration_that_always_crashes_never_wins_however_good_its_neighbours():
    space = Space.from_table({"n": {"integer": [0, 20]}}, "space")

    def run(request):
        n = request.variant.params["n"]
        return Observation(math.nan if n == 10 else abs(n - 10) + noise(request), broken=n == 10)

    assert tuned(run, space, budget=150).finalists[0].params["n"] in (9, 11)


@pytest.mark.parametrize("seed", range(4))
def test_a_narrow_valley_near_one_end_of_a_wide_range_is_found(seed):
    space = Space.from_table({"x": {"integer": [0, 1000], "default": 90}}, "space")
    tuner = tuned(
        lambda request: Observation(30 + (request.variant.params["x"] - 30) ** 2 + 100 * noise(request)),
        space,
        budget=120,
        seed=seed,
    )
    assert abs(tuner.finalists[0].params["x"] - 30) <= 4


def test_with_one_block_the_best_that_was_seen_wins():
    tuner = tuned(
        lambda request: Observation(10 * noise(request) + loss(request.variant.params)), n_blocks=1, budget=60
    )
    record = tuner.to_record()
    assert record.runs_used > 55
    assert record.winner.name == min(record.candidates, key=lambda one: one.costs[0]).name


def test_a_good_default_is_kept_where_most_changes_do_harm():
    space = Space.from_table({f"p{i}": {"categorical": [0, 1, 2], "default": 0} for i in range(25)}, "space")

    def harm(params):
        return sum(value > 0 for value in params.values()) - 3 * (params["p3"] == 2)

    tuner = tuned(
        lambda request: Observation(10 + harm(request.variant.params) + 5 * noise(request)), space, budget=300
    )
    assert harm(tuner.finalists[0].params) < 0


def test_capping_buys_more_runs_for_the_same_time_and_never_stops_the_leader():
    timed = {"test": "t", "cutoff": 500, "cpu_budget": 4000, "n_blocks": 60, "seed": 1}
    plain, capped = (tuned(treacherous, WITH_START, capping=on, **timed).to_record() for on in (False, True))
    assert capped.runs_used > 5 * plain.runs_used and loss(capped.winner.params) < 0.1
    assert sum(one.capped for one in plain.candidates) == 0 < sum(one.capped for one in capped.candidates)
    tuner = Tuner("alg", SPACE, 60, RaceSettings(budget=100, test="t", cutoff=500, capping=True))
    assert {request.cap for request in tuner.wanted(8)} == {None}


@pytest.mark.parametrize("aim", [{"test": "t", "cutoff": 1000}, {}], ids=["time", "quality"])
def test_one_hard_instance_does_not_use_up_a_cpu_budget(aim):
    def run(request):
        seconds = (100 if request.block == 1 else 1) * (1 + loss(request.variant.params) / 10)
        return Observation(seconds, seconds)

    record = tuned(run, cpu_budget=600, **aim).to_record()
    assert record.steps[1].ran == 2 and record.runs_used > 200


def test_timeouts_on_the_first_instance_do_not_end_tuning_with_half_its_time_left():
    def run(request):
        return stopped(
            2600 if request.block == 0 else 1 + loss(request.variant.params) / 10, request.cap, 260
        )

    record = tuned(run, test="t", cutoff=260, cpu_budget=1000, capping=True).to_record()
    assert record.runs_used > 200 and loss(record.winner.params) < 0.05


def test_uncapped_rivals_that_all_time_out_keep_to_a_cpu_budget():
    started = []

    def run(request):
        started.append(stopped(1 if request.variant.params == START else 1000, request.cap, 100))
        return started[-1]

    tuner = tuned(run, WITH_START, test="t", cutoff=100, cpu_budget=1000)
    assert sum(one.cpu_time for one in started) < 1.25 * 1000 and tuner.finalists[0].params == START


def test_a_trivial_first_instance_does_not_commit_a_cpu_budget_to_blind_rounds():
    started = []

    def run(request):
        started.append((0.01 if request.block == 0 else 1) * (1 + loss(request.variant.params) / 10))
        return Observation(started[-1], started[-1])

    record = tuned(run, n_blocks=2000, test="t", cutoff=1000, cpu_budget=400).to_record()
    assert sum(started) < 1.1 * 400  # with the runs of rounds that were never taken in
    assert len(record.rounds) > 15 and loss(record.winner.params) < 0.05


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
    assert [request.variant.params for request in tuner.wanted(1)][:8] == starts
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
