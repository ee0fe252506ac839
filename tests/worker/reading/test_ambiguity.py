import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from solverbench_worker.errors import CampaignFault
from solverbench_worker.reading.reader import read
from solverbench_worker.records.execution import Execution, Output
from solverbench_worker.records.job import Limits, Reading


def result(text, sense="minimize", required=("objective",), pattern=None, preset=None, **facts):
    reading = Reading(sense, {"objective": pattern} if pattern else {}, preset=preset, required=required)
    return read(Execution(("solver",), stdout=Output(text.encode()), **facts), reading, Limits(time=9))


@pytest.mark.parametrize(
    "text, options, line",
    [
        ("7542\n1\n3\n2\n", {}, "line 3, `3`"),
        ("7542\n1\n3\n2\n", {"sense": "maximize"}, "line 2, `1`"),
        ("7542\n3\n4\n1\n", {"ended": "time", "exit_code": -9}, "line 3, `4`"),
        ('3\n{"objective": 7542}\n', {}, "line 2"),
        ('{"objective": false}\n', {}, '`{"objective": false}`'),
        ('{"objective": 9}\n{"objective": true}\n', {}, "line 2"),
        ('{"objective": 9, "objective": 3}\n', {}, "two objectives"),
        ('{"objective": "1,234"}\n', {}, "separators"),
        ("best 1,234\nbest 987\n", {"pattern": r"best (\S+)"}, "`best 1,234`"),
        ("best 12,5\n", {"pattern": r"best ([\d.]+)"}, "`best 12,5`"),
        ("best 12.5\n", {"pattern": r"best (\d+)"}, "`best 12.5`"),
        ("best 1.5e+06\n", {"pattern": r"best ([\d.]+)"}, "`best 1.5e+06`"),
        ("best 125\n", {"pattern": r"best.*(\d+)"}, "`best 125`"),
        ("cost -12 found\n", {"pattern": r"(\d+) found"}, "`cost -12 found`"),
        ("42\n1.5\n7\n", {"preset": "irace"}, "`42`"),
        ("42 points\n7\n", {"preset": "irace"}, "`42 points`"),
        ("log\n42\n1.5\n", {"preset": "irace"}, "`42`"),
        ("42 1.5 7\n", {"preset": "irace"}, "`42 1.5 7`"),
    ],
)
def test_it_is_refused_with_the_line(text, options, line):
    with pytest.raises(CampaignFault, match=f"two ways: .*{re.escape(line)}"):
        result(text, **options)


@pytest.mark.parametrize(
    "text, options, objective",
    [
        ("9\n9\n5\ninf\n5\n", {}, 5),
        ("3.14159\n3.141592654\n", {}, 3.14159),
        ('{"objective": 5}\n{"objective": 9}\n{"objective": null}\n', {}, 5),
        ('{"objective": 5, "solution": {"objective": 1}, "proven": true}\n', {}, 5),
        ("9\n5\n7\n", {"pattern": r"^\s*(\S+)\s*$"}, 5),
        ("tour\n" + "1234 " * 99 + "end\n42\n", {"preset": "irace"}, 42),
        ("12,345\n", {"pattern": r"^(\d+),"}, 12),
        ("best 12.000, run-3\n", {"pattern": r"best (\d+)"}, 12),
        ("run-3 done\n", {"pattern": r"(\d+) done"}, 3),
        ("42\n1.5\n7\n", {"preset": "irace", "pattern": r"\A(\S+)"}, 42),
        ("best 9\rbest 5\rbest 1", {"pattern": r"best (\d+)", "ended": "time", "exit_code": -9}, 5),
    ],
)
def test_what_leaves_no_doubt_is_read(text, options, objective):
    assert result(text, **options).objective == objective


def test_a_doubtful_value_that_decides_nothing_is_left_out():
    timed, crashed = result("7542\n1\n3\n", required=()), result("7542\n1\n3\n", exit_code=1)
    assert (timed.status, timed.objective) == ("ok", None)
    assert (crashed.status, crashed.objective) == ("crash", None)


def test_a_carriage_return_ends_a_line_that_reaches_the_target(bench):
    execution, found = bench.run(bench.shell(r"printf '9\r5\r'; exec sleep 50"), target=5)
    assert (execution.ended, found.objective) == ("target", 5)


def test_a_function_s_boolean_is_no_objective(bench):
    program = bench.python("def solve(): return False")
    assert bench.run(program)[1].objective is None
    with pytest.raises(CampaignFault, match="returned True or False"):
        bench.run(program, reading=Reading("minimize", required=("objective",)))


@given(st.lists(st.integers(-1000, 1000), min_size=1))
def test_bare_numbers_are_read_exactly_when_the_best_is_always_the_last(numbers):
    text = "".join(f"{number}\n" for number in numbers)
    if numbers == sorted(numbers, reverse=True):
        assert result(text).objective == numbers[-1]
    else:
        with pytest.raises(CampaignFault):
            result(text)
