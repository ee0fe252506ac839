"""Directions, failures, times and missing cells."""

import math

import pytest

from solverbench_analysis.analysis.pipeline import analyze


def long(column, *rows):
    cells = ("A,x", "B,x", "A,y", "B,y")
    return f"algorithm,instance,{column}\n" + "".join(
        f"{c},{row}\n" for c, row in zip(cells, rows, strict=True)
    )


@pytest.mark.parametrize(
    ("name", "direction"),
    [("Accuracy (%)", "maximize"), ("HV", "maximize"), ("IGD+", "minimize"), ("best_cost", "minimize")]
    + [("CPU time [s]", "minimize"), ("test_error", "minimize"), ("makespan", "minimize")],
)
def test_a_name_that_settles_the_direction(read, name, direction):
    assert read(long(name, 1, 2, 3, 4), direction=None).protocol.direction == direction


@pytest.mark.parametrize(
    "name",
    ["objective", "value", "score", "fitness", "precision", "NHV", "uptime", "cost_saving", "error_free"],
)
def test_no_other_direction_is_guessed(refusal, name):
    assert "--minimize or --maximize" in refusal(long(name, 1, 2, 3, 4), direction=None)


def test_a_wide_table_and_a_cutoff(read, refusal):
    assert "--minimize or --maximize" in refusal("instance,A,B\nx,1,2\n", direction=None)
    assert read("instance,A,B\nx,1,2\n", direction=None, cutoff=5).protocol.metric == "time"
    assert "--minimize or --maximize" in refusal(long("objective", 1, 2, 3, 4), direction=None, cutoff=5)
    assert read(long("cost", 1, 2, 30, 40), cutoff=5).runs.cost.tolist() == [1, 2, 30, 40]


def test_directions_from_a_file(read, write):
    for text in ("metric,Maximize\nNHV,False\nQ,True\n", "name;direction\nq;max\n", "name,minimise\nQ,no\n"):
        study = read(long("Q", 1, 2, 3, 4), direction=None, directions=write(text, "directions.csv"))
        assert study.protocol.direction == "maximize"


def test_accuracy_and_error_give_the_same_ranks(read):
    accuracy = analyze(read(long("accuracy", 0.9, 0.8, 0.7, 0.6), direction=None))
    error = analyze(read(long("error", 0.1, 0.2, 0.3, 0.4), direction=None))
    assert accuracy.average_ranks == error.average_ranks == {"A": 1, "B": 2}


@pytest.mark.parametrize("stored", ["100", "1000", "137.5", "timeout", "T/O", ">100", "inf"])
def test_however_a_timeout_is_stored_par10_is_the_same(read, stored):
    for table in (
        long("time", 10, 20, stored, 40),
        long("time,status", "10,ok", "20,SAT", f"{stored},TIMEOUT", "40,Optimal"),
    ):
        assert analyze(read(table, cutoff=100)).summary["mean"].to_dict() == {"A": 505, "B": 30}


@pytest.mark.parametrize(
    ("column", "good", "bad"),
    [
        ("found", "True", "False"),
        ("solved", 1, 0),
        ("timed_out", "no", "yes"),
        ("result", "UNSAT", "unknown"),
    ],
)
def test_a_quick_failure_is_not_fast(read, column, good, bad):
    table = long(f"runtime,{column}", f"0.001,{bad}", f"20,{good}", f"0,{bad}", f"40,{good}")
    assert analyze(read(table, cutoff=100)).summary["mean"].to_dict() == {"A": 1000, "B": 30}


def test_a_failure_needs_the_cutoff(read, refusal):
    rows = ("10,ok", "20,ok", "200,timeout", "40,ok")
    assert (
        'row 4, column "time"' in (message := refusal(long("time,status", *rows))) and "--cutoff" in message
    )
    assert read(long("time,status,time_limit", *(row + ",60" for row in rows))).protocol.cutoff == 60
    protocol = read(long("PAR2,status", *rows)).protocol
    assert (protocol.cutoff, protocol.par) == (100, 2)
    assert "add --cutoff" in "".join(read(long("time", 1, 60, 60, 60)).notes)


def test_times_are_in_seconds(read, refusal):
    study = read(long("cost,Time (ms)", "1,500", "1,1500", "1,2500", "1,10"), metric="time", cutoff=2)
    assert study.runs.wall_time.tolist() == [0.5, 1.5, 2, 0.01]
    assert study.runs.status.tolist() == ["ok", "ok", "timeout", "ok"]
    assert 'row 3, column "time": -1 is not a time' in refusal(long("time", 1, -1, 2, 3))


def test_an_unknown_status_is_asked_about(read, refusal):
    table = long("cost,status", "1,0", "2,0", "3,137", "4,0")
    assert 'row 2, column "status"' in (message := refusal(table)) and "--solved, from 0, 137" in message
    assert read(table, solved=("0",)).runs.status.tolist() == ["ok", "ok", "no_result", "ok"]
    assert "the status is missing" in refusal(long("cost,status", "1,ok", "2,", "3,ok", "4,ok"))


def test_an_unsolved_run_with_a_value_is_asked_about(read, refusal):
    table = long("cost,solved", "1,false", "2,true", "3,true", "4,true")
    assert '--status "solved" if such runs failed' in refusal(table)
    assert read(table, status="solved").runs.status[0] == "no_result"
    assert read(table, ignore=("solved",)).runs.status[0] == "ok"


def test_the_share_solved(read):
    for table in (
        long("cost,solved", ",no", "1,yes", "1,yes", "1,yes"),
        long("time,status", "9,timeout", "1,ok", "1,ok", "1,ok"),
    ):
        study = read(table, direction=None, metric="solved")
        assert analyze(study).summary["mean"].to_dict() == {"A": 50, "B": 100}
    alone = read(long("solved", False, True, True, True), direction=None)
    assert analyze(alone).summary["mean"].to_dict() == {"A": 0.5, "B": 1}


def test_a_failure_does_not_win_by_its_survivors(read):
    table = "instance,seed,A,B\nx,1,1,2\nx,2,failed,2\nx,3,crash,2\n"
    study = read(table)
    assert 'row 3, column "A" (and 1 other)' in "".join(study.notes)
    assert analyze(study).average_ranks == {"B": 1, "A": 2}


@pytest.mark.parametrize("blank", ["", "n/a", "NaN", "-"])
def test_an_empty_cell_is_a_failure_or_no_run_as_the_user_says(read, refusal, blank):
    table = f"instance,A,B\nx,1,2\ny,3,{blank}\n"
    assert 'row 3, column "B": the value is missing' in refusal(table)
    failed, absent = analyze(read(table, missing="failed")), analyze(read(table, missing="not-run"))
    assert (failed.n_instances, failed.provisional) == (2, None)
    assert absent.n_instances == 1 and absent.provisional is not None


def test_a_row_that_is_not_there_was_never_run(read):
    study = read("algorithm,instance,time\nA,x,1\nB,x,timeout\nA,y,3\n", cutoff=10)
    assert "Missing, and taken as never run: B lacks y." in study.notes
    assert analyze(study).statuses.loc["B", ["timeout", "never run"]].tolist() == [1, 1]


@pytest.mark.parametrize("text", ["oops", "12 s", "1.5 ± 0.2", "#DIV/0!", "1_0", "3*"])
def test_text_among_numbers(refusal, text):
    assert f'row 3, column "B": "{text}" is not a number' in refusal(f"instance,A,B\nx,1,2\ny,3,{text}\n")
    assert f'row 4, column "cost": "{text}"' in refusal(long("cost", 1, 2, text, 4))


def test_extreme_values_are_values(read):
    runs = read(long("cost", 0, "1e21", "inf", "85%")).runs
    assert runs.cost.tolist() == [0, 1e21, math.inf, 0.85]
    assert set(runs.status) == {"ok"}


def test_a_solvers_own_gap_is_kept_apart_from_the_gap_to_the_best_known(read, write):
    table = long("objective,gap", "110,1", "120,2", "220,3", "240,4")
    own = analyze(read(table, metric="gap", direction=None))
    worked_out = analyze(read(table, metric="gap", best_known=write("x,100\ny,200\n", "best.csv")))
    assert own.summary["mean"].to_dict() == {"A": 2, "B": 3}
    assert worked_out.summary["mean"].to_dict() == pytest.approx({"A": 10, "B": 20})
