import json
import random
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from solverbench_analysis.errors import InputError
from solverbench_analysis.spaces.space import Space

ANTS = """
q0 = { real = [0, 1], when = 'method == "acs"', default = 0.9 }
method = { categorical = ["as", "acs"], default = "as", switch = "--" }
rho = { real = [0.00001, 0.1], log = true, default = 0.01 }
ants = { integer = [5, 100], log = true, default = 25 }
elite = { integer = [1, "ants"], default = 5, switch = "-e=" }
effort = { ordinal = ["low", "very high"], default = "low" }
restart = { categorical = [true, false], default = true }
forbidden = ["ants > 50 & !restart"]
"""


def space_of(text):
    return Space.from_table(tomllib.loads(text), "space")


@given(st.lists(st.floats(0, 1), min_size=7, max_size=7))
def test_every_configuration_obeys_the_space(positions):
    space = space_of(ANTS)
    if (params := space.at(positions)) is not None:
        assert ("q0" in params) == (params["method"] == "acs")
        assert 0.00001 <= params["rho"] <= 0.1 and 1 <= params["elite"] <= params["ants"] <= 100
        assert params["restart"] or params["ants"] <= 50
        assert space.configuration(params, "here") == params == space.at(space.positions(params))


def test_samples_cover_integers_evenly_and_a_log_scale_by_decade():
    space, rng = (
        space_of("n = { integer = [1, 3] }\nx = { real = [0.001, 10], log = true }"),
        random.Random(0),
    )
    samples = [space.sample(rng) for _ in range(3000)]
    assert [sum(s["n"] == n for s in samples) for n in (1, 2, 3)] == pytest.approx([1000] * 3, rel=0.1)
    assert sum(s["x"] < 0.01 for s in samples) == pytest.approx(750, rel=0.1)


def test_switches_pass_the_active_parameters_in_order():
    space = space_of(ANTS)
    params = space.configuration({"rho": 0.00002, "effort": "very high"}, "here")
    assert space.switches(params) == [
        *("--as", "--rho", "0.00002", "--ants", "25", "-e=5", "--effort", "very high", "--restart", "true")
    ]


def test_json_keeps_everything_even_where_keys_are_sorted():
    space = space_of(ANTS).with_starts([{"method": "acs"}], "start")
    again = Space.from_json(json.loads(json.dumps(space.to_json(), sort_keys=True)))
    assert (again.names, again.starts, again.default) == (space.names, space.starts, space.default)
    assert again.sample(random.Random(3)) == space.sample(random.Random(3))
    assert again.starts[0]["q0"] == 0.9 and "q0" not in again.default


def test_the_first_start_is_the_default_when_none_is_declared():
    space = space_of('a = ["x", "y"]\nfixed = ["z"]')
    assert space.default is None
    assert space.with_starts([{"a": "y"}, {"a": "x"}], "start").default == {"a": "y", "fixed": "z"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "needs 1 to 500 parameters"),
        ("a = [0, 5]", r"space.a: \[0, 5\] could be a range or two values"),
        ("a = 3", "space.a: write a list of values"),
        ("a = []", "a: the list of values is empty"),
        ("a = [1, 2, 1]", 'the value "1" is listed twice'),
        ("a = { reel = [0, 1] }", 'unknown key "reel"; did you mean "real"'),
        ("a = { real = [0, 1], integer = [0, 1] }", "exactly one of"),
        ("a = { real = [2, 1] }", r"range \(2, 1\) is empty"),
        ("a = { real = [0, inf] }", "too large"),
        ("a = { real = [0, true] }", "two bounds"),
        ("a = { real = [0, 1], log = true }", "bounds above 0"),
        ("a = { real = [0, 1], log = 'yes' }", "not true or false"),
        ("a = { integer = [0.5, 3] }", "not a whole number"),
        ("a = { real = [0.00001, 0.1], log = true, digits = 4 }", "set digits to at least 5"),
        ("a = { real = [0, 1], default = 2 }", '"2" is not a number from 0 to 1'),
        ("a = { real = [0, 1], default = 1 }\nb = ['x', 'y']", "b is active, and has no value"),
        ("a = { real = [0, 1], when = 'a > 0' }", "cycle: a depends on a"),
        ("a = ['x', 'y']\nb = { real = [0, 1], when = 'a > 1' }", "space.b.when: cannot work out"),
        ("a = ['x', 'y']\nforbidden = ['a != 1']", r"space.forbidden\[1\].*whole space is forbidden"),
        ("a = { real = [0, 1] }\nb = { real = [2, 'a'] }", "the range of b is empty"),
    ],
)
def test_a_bad_space_is_refused_with_its_place(text, message):
    with pytest.raises(InputError, match=message):
        space_of(text)


@pytest.mark.parametrize(
    ("start", "message"),
    [
        ({"Ants": 9}, r'start\[1\]: unknown parameter "Ants"; did you mean "ants"'),
        ({"method": "x"}, '"x" is not one of as, acs'),
        ({"ants": 7.5}, "not a whole number from 5 to 100"),
        ({"ants": 6, "elite": 7}, "from 1 to 6"),
        ({"ants": 99, "restart": False}, "forbidden by `ants > 50"),
    ],
)
def test_a_bad_start_is_refused(start, message):
    with pytest.raises(InputError, match=message):
        space_of(ANTS).with_starts([start], "start")
