import json

import pytest
from click.testing import CliRunner

from solverbench.cli.main import main
from support.reference import cases


def race(*words, status=0):
    done = CliRunner().invoke(main, ["race", *map(str, words)], catch_exceptions=False)
    assert done.exit_code == status, done.stderr
    return json.loads(done.stdout) if "--json" in words else done.output


def table(folder, rows, header="algorithm,instance,cost"):
    (folder / "t.csv").write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]))
    return folder / "t.csv"


@cases("f-race")
def test_a_table_in_its_own_order_gives_the_reference_decisions(tmp_path, case):
    costs, expected = case["input"]["costs"], case["expected"]
    # Sorting by name would reverse both orders.
    rows = [(f"a{99 - j}", f"i{999 - i}", cost) for i, row in enumerate(costs) for j, cost in enumerate(row)]
    result = race(table(tmp_path, rows), "--minimize", "--keep-order", "--json")
    assert [result["eliminated"].get(f"a{99 - j}") for j in range(len(costs[0]))] == expected[
        "dropped_at_block"
    ]
    assert result["runs_used"] == expected["runs_used"]


def test_the_text_says_what_was_saved(tmp_path):
    rows = [(name, f"i{i}", i + j) for i in range(20) for j, name in enumerate("abc")]
    text = race(table(tmp_path, rows), "--maximize")
    assert "a dropped after 5 blocks: rank sum 10 behind c" in text
    assert "It used 15 of 60 runs, and would have saved 75% of the runs." in text
    assert "none is better than c by mean rank" in text


def test_every_instance_comes_before_the_next_seed_and_gaps_are_left_out(tmp_path):
    rows = [(a, f"i{i}", s, 1 + (a == "ab"[s - 1])) for i in range(6) for s in (1, 2) for a in "ab"]
    result = race(table(tmp_path, rows[:-1], "algorithm,instance,seed,cost"), "--minimize", "--json")
    assert (result["eliminated"], result["whole_table"]["blocks_left_out"]) == ({"a": 5}, 1)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--budget", 9], "too small for a first test"),
        (["--capping"], "only when the metric is a time"),
        (["--cpu-budget", 5], "does not say how long"),
        (["--control", "z"], "--control: "),
        (["--control", "b"], "go through with no run"),
        (["--finalists", 2], "go through with no run"),
        (["--only", "a"], "two algorithms"),
    ],
)
def test_bad_options_are_refused(tmp_path, words, message):
    rows = [(name, f"i{i}", i + j) for i in range(6) for j, name in enumerate("ab")]
    assert message in race(table(tmp_path, rows), "--minimize", *words, status=2)


def test_times_are_raced_by_the_t_test_and_capping_saves_time(public):
    words = public / "aslib/SAT16-MAIN/algorithm_runs.arff", "--cutoff", 5000, "--json"
    plain, capped = race(*words), race(*words, "--capping", "--slack", 1.1)
    assert plain["test"] == "t" and plain["whole_table"]["best_survived"]
    assert capped["cpu_used"] < plain["cpu_used"] / 2 < plain["whole_table"]["cpu_time"] <= 25 * 274 * 5000


def test_the_best_of_an_ablation_wins_on_a_fraction_of_the_grid(public):
    result = race(public / "racing/acotsp-ablation.csv", "--minimize", "--json")
    assert result["winner"]["name"] == "c19" and result["whole_table"]["share_of_runs"] < 0.3
