"""A failure counts against an algorithm only once the set-up is shown to be sound."""

from collections import Counter

import pytest

from support.campaigns import Project, wait_for
from support.cluster import GatedProject

SPIN = "while :; do :; done"


def with_rival(folder, first_line, **sizes):
    """`b` is the better one wherever `first_line` lets it answer. It can read $value, $licence and $3."""
    project = Project(folder, **({"test": 8} | sizes))
    project.licence = project.folder / "log" / "licence"
    script = (
        f'#!/bin/sh\nread value < "$1"\necho "$value $2 $3" >> "$CALLS"\n{first_line}\necho $((value - 50))\n'
    )
    project.write("rival.sh", script, executable=True)
    project.rival_calls = project.write("log/rival-calls", "")
    env = {"CALLS": str(project.rival_calls), "licence": str(project.licence)}
    project.spec["algorithms"]["b"] = {
        "command": "./rival.sh {instance} {seed} 0",
        "env": env,
        "ignore": [env["CALLS"]],
    }
    return project


def run(project, status=0):
    return project.run("--slots", 1, status=status).stderr


def statuses(project, algorithm="b"):
    tested = [run for run in project.runs() if run["phase"] == "test" and run["used"] == "true"]
    return Counter(run["status"] for run in tested if run["algorithm"] == algorithm)


def calls(project):
    return Counter(int(line.split()[0]) for line in project.rival_calls.read_text().splitlines())


def assert_rival_wins_unspoilt(project, runs=8):
    assert statuses(project) == {"ok": runs}
    assert project.report()["verdict"]["supported"] is False and project.report()["mode"] == "confirmatory"


@pytest.mark.parametrize(
    ("symptom", "shown"),
    [
        ("echo expired >&2; exit 1", "crash: exit status 1: expired"),
        ("echo expired; exit 0", "no_result"),
        ("sleep 30", "while waiting"),
        ("exec no-such-interpreter", "exit status 127"),
    ],
)
def test_a_rival_that_never_starts_stops_the_campaign_and_is_tried_afresh(tmp_path, symptom, shown):
    project = with_rival(tmp_path, f'[ -e "$licence" ] || {{ {symptom}; }}', test=3)
    project.spec["limits"] = {"time": 1 if "sleep" in symptom else 60}
    said = run(project, status=1)
    assert "cannot run b: 3 runs failed" in said and shown in said and "command: ./rival.sh" in said
    assert {run["algorithm"] for run in project.runs()} == {"b"}, "the other's results must stay unseen"
    assert "./rival.sh" in project.invoke("logs", "--algorithm", "b").stdout
    project.licence.touch()
    run(project)
    assert_rival_wins_unspoilt(project, runs=3)


def test_a_large_campaign_stops_early(tmp_path):
    project = with_rival(tmp_path, "sleep 0.02; exit 1", test=20, seeds=20)
    run(project, status=1)
    assert 10 <= calls(project).total() < 200


def test_without_stop_early_it_ends_with_no_claim_and_is_still_tried_afresh(tmp_path):
    project = with_rival(tmp_path, '[ -e "$licence" ] || exit 1', test=12)
    project.spec["stop_early"] = False
    run(project)
    assert statuses(project) == {"crash": 12} and set(calls(project).values()) == {1}
    project.licence.touch()
    run(project)
    assert_rival_wins_unspoilt(project, runs=12)


def test_true_crashes_count_and_are_not_tried_again(tmp_path):
    project = with_rival(tmp_path, '[ "$value" = 300 ] || exit 1')
    run(project)
    assert statuses(project) == {"crash": 7, "ok": 1}
    assert all(count == 1 for value, count in calls(project).items() if value != 300)


def test_a_licence_that_expires_midway_counts_against_nobody(tmp_path):
    project = with_rival(tmp_path, '[ -e "$licence" ] || [ "$(wc -l < "$CALLS")" -le 2 ] || exit 1')
    assert "was sound before fails here" in run(project, status=1)
    project.licence.touch()
    run(project)
    assert_rival_wins_unspoilt(project)


@pytest.mark.parametrize("expired", [False, True])
def test_a_lone_crash_beside_reused_runs_is_settled_by_repeating_one(tmp_path, expired):
    project = with_rival(tmp_path, '[ "$value" != 5 ] && [ "$(wc -l < "$CALLS")" -le 50 ] || exit 1', test=2)
    run(project)
    project.write("test/new.txt", "5\n")
    with project.rival_calls.open("a") as log:
        log.write("0\n" * 50 * expired)
    said = run(project, status=1 if expired else 0)
    assert "was sound before fails here" in said if expired else statuses(project) == {"ok": 2, "crash": 1}


@pytest.mark.parametrize("body", [SPIN, "echo 1; sleep 30"])
def test_a_rival_that_truly_times_out_everywhere_stops_nothing(tmp_path, body):
    project = with_rival(tmp_path, body, test=2)
    project.spec["limits"] = {"time": 0.5}
    run(project)
    assert statuses(project) == {"timeout": 2}


def test_a_kill_from_outside_is_the_machines_doing_until_it_repeats(tmp_path):
    once = '[ "$value" = 100 ] && [ "$(grep -c ^100 "$CALLS")" = 1 ]'
    project = with_rival(tmp_path, f'if {once} || [ "$value" = 200 ]; then kill -9 $$; fi', test=3)
    run(project)
    assert statuses(project) == {"ok": 2, "crash": 1} and calls(project) == {100: 2, 200: 2, 300: 1}


def raced(folder, first_line, **rival):
    project = with_rival(folder, first_line, test=2, tuning=6)
    project.spec["algorithms"]["b"] |= {"command": "./rival.sh {instance} {seed} {x}"} | rival
    project.spec["race"] = {"budget": 120, "look_ahead": False}
    return project


def test_a_race_gets_past_variants_and_instances_that_always_crash(tmp_path):
    first_instance = '[ "$value" != "$(head -n 1 "$CALLS" | cut -d " " -f 1)" ]'
    project = raced(tmp_path, f'[ "$3" = 2 ] && {first_instance} || exit 1', grid={"x": [0, 1, 2]})
    run(project)
    assert project.report()["races"]["b"]["winner"]["params"] == {"x": 2} and statuses(project) == {"ok": 2}


@pytest.mark.parametrize("rival", [{"grid": {"x": [0, 1, 2]}}, {"space": {"x": {"integer": [0, 50]}}}])
def test_a_race_decides_nothing_on_a_broken_set_up(tmp_path, rival):
    project = raced(tmp_path, '[ -e "$licence" ] || exit 1', **rival)
    assert "cannot run b" in run(project, status=1) and calls(project).total() < 60
    project.licence.touch()
    run(project)
    assert {run["status"] for run in project.runs()} <= {"ok", "cancelled"}


def test_the_held_cells_of_an_unfit_worker_run_elsewhere_and_a_fit_ones_count(make_lab, tmp_path):
    lab, project = make_lab(), GatedProject(tmp_path, test=6)
    script = '#!/bin/sh\nread value < "$1"\n[ -n "$SEAT" ] && [ "$value" != 300 ] || exit 1\necho 1\n'
    project.write("rival.sh", script, executable=True)
    project.spec["algorithms"]["b"] = {"command": "./rival.sh {instance}", "inherit_env": ["SEAT"]}
    for service in ("coordinator", "referee"):
        lab.start(service)
    lab.worker("--name", "bad")
    lab.await_workers(1)
    campaign_id = lab.submit(project)
    project.await_solvers(1)
    while not lab.count(campaign_id, "held"):
        before = len(project.calls())
        project.admit(1)
        wait_for(lambda before=before: len(project.calls()) > before)
    assert "until a sound run" in lab.ask(project, "status").stdout
    lab.worker("--name", "good", env={"SEAT": "a-seat"})
    lab.await_workers(2)
    project.admit()
    wait_for(lambda: lab.campaign(campaign_id).state != "active")
    lab.ask(project, "report", "--out", "out", "--no-figures")
    assert statuses(project) == {"ok": 5, "crash": 1}
    assert all(run["worker"].startswith("good") for run in project.runs() if run["algorithm"] == "b")
