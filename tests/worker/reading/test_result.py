import json
import math
import time
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from solverbench_worker.errors import CampaignFault, SetupError
from solverbench_worker.reading import presets, reports
from solverbench_worker.reading.parsing import Parser
from solverbench_worker.reading.reader import read
from solverbench_worker.records.execution import Execution, Output, SolverReport
from solverbench_worker.records.job import Limits, Reading


def printed(*chunks, stderr=b"", **facts):
    """Chunk n arrives at n + 1 seconds."""
    marks = tuple((len(b"".join(chunks[: n + 1])), n + 1.0) for n in range(len(chunks)))
    return Execution(("solver",), stdout=Output(b"".join(chunks), marks), stderr=Output(stderr), **facts)


def result(execution, evaluations=None, sense="minimize", **reading):
    return read(execution, Reading(sense, **reading), Limits(time=9, evaluations=evaluations))


def test_numbers_and_json_objects_are_reports_and_other_lines_are_not():
    lines = b'c 1\n 12 \n1 2\n{broken\n[1]\n{"objective": 7.5, "evaluations": 3, "moves": 2, "x": "y"}\n7.5\n'
    found = result(printed(lines))
    assert found.trajectory == [(1, None, 12), (1, 3, 7.5)]
    assert found.measures == {"moves": 2, "evaluations": 3, "time_to_best": 1, "evaluations_to_best": 3}


def test_a_line_is_timed_by_its_end():
    assert result(printed(b"19\n1", b"0\n", b"5", b"\n")).trajectory == [
        (1, None, 19),
        (2, None, 10),
        (4, None, 5),
    ]


def test_stored_output_can_be_parsed_again_with_other_patterns():
    stored = printed(b"best 9 at 10\n", b"best 4, at 30\n", stderr=b"nodes: 5\nnodes: 6\n").to_bytes()
    execution = Execution.from_bytes(stored)
    assert result(execution, required=("objective",)).status == "no_result"
    parse = {"objective": r"best (\S+)", "evaluations": r"at (\d+)$", "nodes": r"^nodes: (\d+)"}
    found = result(replace(execution, target=9), parse=parse)
    assert found.trajectory == [(1, 10, 9), (2, 30, 4)]
    assert [found.measures[name] for name in ("nodes", "time_to_target", "evaluations_to_target")] == [
        6,
        1,
        10,
    ]
    assert "time_to_target" not in result(replace(execution, target=3), parse=parse).measures


def test_colours_and_carriage_returns_change_nothing():
    execution = printed(b"\x1b[1;3", b"2mbest 9\x1b[0m\r\n", b"best 7\rbest 5\r", b"best 4")
    found = result(execution, parse={"objective": r"^best (\d+)$"})
    assert found.trajectory == [(2, None, 9), (3, None, 7), (3, None, 5), (4, None, 4)]


def test_half_a_line_from_a_killed_solver_is_not_a_result():
    assert result(printed(b"2000\n12", ended="time", exit_code=-9)).objective == 2000
    assert result(printed(b"2000\n12")).objective == 12


def test_a_count_past_the_limit_on_its_own_line_voids_the_value_before_it():
    found = result(printed(b"9\nevals 5\n3\nevals 50\n"), 10, parse={"evaluations": r"evals (\d+)"})
    assert found.objective == 9


@pytest.mark.parametrize(
    "output, status, objective",
    [
        (b"Inf\n", "ok", math.inf),
        (b'{"objective": "inf"}\n', "ok", math.inf),
        (b"inf\n3\n", "ok", 3),
        (b"nan\n", "no_result", None),
        (b"3\n-nan\n", "ok", 3),
        (b"1e21", "ok", 1e21),
        (b"1,5\n", "no_result", None),
        (b"cannot open file\n", "no_result", None),
        (b"", "no_result", None),
    ],
)
def test_what_counts_as_a_result(output, status, objective):
    found = result(printed(output), required=("objective",))
    assert (found.status, found.objective) == (status, objective)


def test_a_failure_shows_the_solver_s_last_words():
    assert result(printed(b"cannot open x\n"), required=("objective",)).detail.endswith("cannot open x")
    crashed = result(printed(b"1\n", stderr=b"a\nbad\0flag\n", exit_code=3))
    assert (crashed.status, crashed.objective, crashed.detail) == ("crash", 1, "exit status 3: bad flag")
    assert result(printed(b"", stderr=b"note", exit_code=10), ok_exit_codes=(10, 20)).status == "ok"


@pytest.mark.parametrize(
    "output, objective, seconds",
    [
        (b"12.5\n", 12.5, None),
        (b"log 1\n-3e2  0.25\n\n", -300, 0.25),
        (b"42\n1.5\n", 42, 1.5),
        (b" 42\r\n\r\n 1.5", 42, 1.5),
        (b"Inf 2", math.inf, 2),
        (b"a 2", None, None),
    ],
)
def test_irace_s_target_runner_output(output, objective, seconds):
    found = result(printed(output, stderr=b"-1000\n"), preset="irace")
    assert (found.objective, found.measures.get("reported_time")) == (objective, seconds)


@pytest.mark.parametrize("pattern, cause", [("best (", "not a regular expression"), ("best", "no group")])
def test_a_bad_pattern_is_named(pattern, cause):
    with pytest.raises(SetupError, match=rf"parse\.nodes: .*{cause}"):
        result(printed(b""), parse={"nodes": pattern})


def test_a_pattern_that_backtracks_for_ever_is_given_up():
    parser = Parser(Reading(parse={"objective": r"((?:a|aa)+)$"}), seconds=0.05)
    with pytest.raises(SetupError, match=r"parse\.objective: the pattern took"):
        list(parser.reports(Output(b"a" * 80 + b"!"), Output()))


def test_time_spent_between_matches_is_not_held_against_a_pattern():
    parser = Parser(Reading(parse={"objective": r"(\d)"}), seconds=0.05)
    for _ in parser.reports(Output(b"1\n2\n3\n4\n5\n"), Output()):
        end = time.process_time() + 0.03
        while time.process_time() < end:
            pass


def test_floods_are_bounded(monkeypatch):
    monkeypatch.setattr(reports, "EXACT_POINTS", 10)
    monkeypatch.setattr(reports, "MAX_REPORTS", 1000)
    found = result(printed(b"".join(b"%d\n" % -n for n in range(500))))
    assert (len(found.trajectory), found.objective) == (11, -499)
    assert "more than 1,000 reports" in result(printed(b"1\n" * 1001)).detail
    assert result(printed(b"1" * 1_000_000 + b"x\n" + b'{"a":' * 100_000 + b"\n")).objective is None


@given(st.lists(st.floats(allow_nan=False), min_size=1), st.sampled_from(["minimize", "maximize"]), st.data())
def test_the_best_is_found_however_the_output_was_cut(numbers, sense, data):
    text = "".join(json.dumps({"objective": number}) + "\n" for number in numbers).encode()
    cuts = [0, *sorted(data.draw(st.sets(st.integers(1, len(text) - 1), max_size=5))), len(text)]
    found = result(printed(*(text[a:b] for a, b in zip(cuts, cuts[1:], strict=False))), sense=sense)
    assert found.objective == (min if sense == "minimize" else max)(numbers)
    assert [point[0] for point in found.trajectory] == sorted(point[0] for point in found.trajectory)


values = st.none() | st.booleans() | st.floats() | st.integers() | st.text() | st.lists(st.integers())
objects = st.dictionaries(st.sampled_from(["objective", "evaluations", "answer", "solution", "\0"]), values)


@given(st.lists(st.binary() | objects.map(lambda fields: json.dumps(fields).encode())))
def test_any_output_gives_a_status_or_a_refusal(lines):
    for preset in (None, *presets.PRESETS):
        try:
            found = result(printed(b"\n".join(lines)), 10, preset=preset, required=("objective",))
        except CampaignFault as refusal:
            assert "two ways" in str(refusal) and str(refusal).isprintable()
        else:
            assert found.status in ("ok", "no_result") and found.detail.isprintable()


@given(st.binary(max_size=3000), st.binary(), st.none() | st.binary(), st.floats(allow_nan=False), st.text())
def test_an_execution_survives_storage(stdout, stderr, solution, number, text):
    reports = (SolverReport(0.5, number, 3, {text: number}, text),)
    execution = printed(stdout * 50, stderr=stderr, solution=solution, reports=reports, error=text)
    assert Execution.from_bytes(memoryview(execution.to_bytes())) == execution


def test_storage_is_compact_and_damage_is_noticed():
    stored = printed(b"a line of a log\n" * 10_000).to_bytes()
    assert len(stored) < 3000
    for damaged in (stored[:-5], stored[:2], b"junk" + stored, printed(b"12345").to_bytes()[:-1]):
        with pytest.raises(SetupError, match="damaged"):
            Execution.from_bytes(damaged)
    with pytest.raises(SetupError, match="upgrade"):
        Execution.from_bytes(stored[:3] + b"\x09" + stored[4:])


@pytest.mark.parametrize(
    "facts, disturbed",
    [
        ({"wall_time": 10, "wait_time": 0.4}, False),
        ({"wall_time": 10, "wait_time": 0.4, "steal_time": 0.2}, True),
        ({"wall_time": 0.01, "wait_time": 0.005}, False),
        ({"wall_time": 10, "swapped": True}, True),
    ],
)
def test_disturbed(facts, disturbed):
    assert printed(**facts).disturbed is disturbed
