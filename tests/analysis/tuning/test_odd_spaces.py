"""What the tuner keeps to on any space, with any costs and settings."""

import functools
import json
import math
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from solverbench.monitor.web.lanes import lanes
from solverbench_analysis.racing.replay import drive
from solverbench_analysis.racing.settings import Observation, RaceSettings
from solverbench_analysis.spaces.space import Space
from solverbench_analysis.study.race_record import RaceRecord
from solverbench_analysis.tuning.tuner import Tuner
from support.races import play

TABLES = {
    "one value": {"a": ["only"]},
    "one switch": {"a": [True, False]},
    "one real": {"x": {"real": [-1e9, 1e9]}},
    "categories": {f"c{i}": {"categorical": ["a", "b", "c"], "default": "a"} for i in range(4)},
    "ordinals": {"o": {"ordinal": ["low", "mid", "high"]}, "p": {"ordinal": [1, 10], "when": 'o > "low"'}},
    "dependent bounds": {
        "n": {"integer": [1, 50], "log": True, "default": 2},
        "m": {"integer": [5, "n"], "when": "n > 3", "default": 40},
        "x": {"real": [0, "n / 2"], "default": 0.5},
    },
    "numeric condition": {
        "n": {"integer": [0, 200]},
        "y": {"real": [1e-9, 1], "log": True, "when": "n > 150"},
    },
    "mostly forbidden": {"a": {"integer": [1, 30]}, "b": {"integer": [1, 30]}, "forbidden": ["a + b != 9"]},
}
CUTOFF = 100
# From a number around 1, which says how bad a run was, to its cost.
COSTS = {
    "plain": lambda bad: bad,
    "negative": lambda bad: -1 / bad,
    "both signs": lambda bad: bad - 1,
    "mostly zero": lambda bad: float(bad > 2),
    "huge": lambda bad: 1e300 * bad,
    "tiny": lambda bad: 1e-300 * bad,
    "big M": lambda bad: 1e300 if bad > 1.5 else bad - 1,
    "often failed": lambda bad: math.nan if bad > 1 else bad,
    "often rejected": lambda bad: math.inf if bad > 0.7 else bad,
    "all failed": lambda bad: math.nan,
}
TIMES = {
    "plain": lambda bad: bad,
    "no time": lambda bad: 0.0,
    "often timed out": lambda bad: 10 * CUTOFF if bad > 1 else bad,
    "all timed out": lambda bad: 10 * CUTOFF,
}


@functools.cache
def space_of(name):
    return Space.from_table(TABLES[name], "space")


def badness(request):
    own = random.Random(request.variant.name).gauss(0, 0.7)
    return math.exp(own + random.Random(f"{request.variant.name} {request.block}").gauss(0, 0.3))


def timed(seconds, cap):
    if cap is not None and seconds > cap:
        return Observation(cap, cap, capped=True)
    return Observation(seconds, min(seconds, CUTOFF))


@st.composite
def cases(draw):
    chosen = {
        "first_test": 2,
        "finalists": draw(st.sampled_from([1, 2, 20])),
        "round_size": draw(st.sampled_from([None, 2, 1000])),
        "test": draw(st.sampled_from(["friedman", "t"])),
        "seed": draw(st.integers(0, 99)),
        draw(st.sampled_from(["budget", "cpu_budget"])): draw(st.sampled_from([12, 13, 45])),
    }
    if draw(st.booleans()):
        chosen |= {"cutoff": CUTOFF, "capping": draw(st.booleans())}
    costs = draw(st.sampled_from(list(TIMES if "cutoff" in chosen else COSTS)))
    return draw(st.sampled_from(list(TABLES))), costs, draw(st.sampled_from([1, 2, 50])), chosen


@pytest.mark.filterwarnings("error::RuntimeWarning")
@settings(max_examples=20)
@given(cases())
def test_it_ends_within_its_budget_with_the_same_sound_record_on_any_slots(case):
    name, costs, n_blocks, chosen = case
    space = space_of(name)

    def run(request):
        assert space.configuration(request.variant.params, "proposal") == request.variant.params
        assert 0 <= request.block < n_blocks
        if "cutoff" in chosen:
            seconds = timed(TIMES[costs](badness(request)), request.cap)
            return Observation(seconds.cost, max(seconds.cpu_time, 0.5), seconds.capped)
        return Observation(COSTS[costs](badness(request)), 1.0)

    serial, parallel = (
        Tuner("alg", space, n_blocks, RaceSettings(look_ahead=ahead, **chosen)) for ahead in (False, True)
    )
    drive(serial, run)
    early = play(parallel, run, slots=7, stop_after=6).done
    assert lanes(parallel.to_record())[0]
    late = [] if parallel.finished else play(parallel, run, slots=3).done
    record = serial.to_record()

    assert record == parallel.to_record()
    assert RaceRecord.from_json(json.loads(json.dumps(record.to_json(), allow_nan=False))) == record
    assert record.runs_used == sum(len(one.costs) for one in record.candidates)
    assert len(early + late) <= chosen.get("budget", math.inf)
    assert all(len(one.capped_runs or ()) == one.capped for one in record.candidates)
    assert 1 <= len(record.finalists) <= chosen["finalists"]
    assert lanes(record)[0][0].standing == "winner"
    assert sorted([*record.survivors, *record.eliminated]) == sorted(one.name for one in record.candidates)
    remaining = [one for one in record.candidates if one.name not in rejected(record)]
    with_result = {one.name for one in remaining if any(cost is not None for cost in one.costs)}
    assert record.winner.name in with_result or not with_result


def rejected(record):
    return {entry.variant for entry in record.eliminations if entry.test == "rejected"}


def tuned(space, run, **chosen):
    tuner = Tuner("alg", space, 100, RaceSettings(**chosen))
    drive(tuner, run)
    return tuner.to_record()


def test_a_cpu_budget_that_cuts_rounds_short_still_tries_all_of_a_small_space():
    space = Space.from_table({"n": list(range(12))}, "space")
    record = tuned(
        space, lambda r: timed(1 + r.variant.params["n"] / 50, None), cpu_budget=120, cutoff=CUTOFF
    )
    assert (len(record.candidates), record.winner.params) == (12, {"n": 0})
    assert min(len(one.costs) for one in record.candidates) >= record.first_test


def test_a_cpu_budget_that_cuts_rounds_short_still_tries_every_start():
    starts = [{"x": x} for x in (11.0, 22.0, 33.0, 44.0, 55.0, 66.0)]
    space = space_of("one real").with_starts(starts, "start")
    record = tuned(space, lambda request: timed(1, None), cpu_budget=100, cutoff=CUTOFF)
    assert all(start in [one.params for one in record.candidates] for start in starts)


def test_the_search_goes_on_near_the_best_where_random_configurations_are_nearly_all_forbidden():
    table = {name: {"real": [0, 1]} for name in "xyz"} | {"forbidden": ["x + y + z > 0.1"]}
    space = Space.from_table(table, "space")
    record = tuned(space, lambda request: Observation(1 + sum(request.variant.params.values())), budget=100)
    assert len(record.candidates) > 30 and sum(record.winner.params.values()) < 0.02


def test_one_that_times_out_beats_those_that_always_crash_though_their_penalty_is_the_same():
    space = Space.from_table({"n": list(range(6))}, "space")

    def run(request):
        return Observation(10 * CUTOFF, 1.0, broken=request.variant.params["n"] != 3)

    assert tuned(space, run, budget=60, cutoff=CUTOFF, test="t").winner.params == {"n": 3}
