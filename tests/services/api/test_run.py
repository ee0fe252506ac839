"""`solverbench run`, from the campaign file to the report."""

import json
import signal
import subprocess

import psutil
import pytest

from solverbench_analysis.study.study import RUN_COLUMNS
from support.campaigns import SOLVERBENCH, Project, wait_for


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


def new_calls(project, *words):
    before = len(project.calls())
    project.run(*words)
    return len(project.calls()) - before


def exploratory(project):
    return "exploratory" in project.report()["verdict"]["text"].lower()


def test_a_grid_is_raced_confirmed_and_reported(tmp_path):
    project = Project(tmp_path / "with space's", test=8, tuning=6, seeds=2)
    project.spec["algorithms"] |= {
        "a": project.algorithm("{x}", grid={"x": [5, 0, 9]}),
        "c": project.algorithm(20),
    }
    project.spec["race"] = {"budget": 100}
    git = ["git", "-c", "user.name=x", "-c", "user.email=x@example.org"]
    for words in (["init", "-q"], ["add", "solver.sh"], ["commit", "-qm", "x"]):
        subprocess.run([*git, *words], cwd=project.folder, check=True)
    done = project.invoke("run", project.save(), "--out", "out")
    report, runs = project.report(), project.runs()
    race = report["races"]["a"]
    assert race["winner"] == {"name": "a[x=0]", "params": {"x": 0}}
    assert race["eliminated"] == {"a[x=5]": 5, "a[x=9]": 5} and race["runs_used"] == 15
    assert sum(run["phase"] == "tuning" and run["used"] == "true" for run in runs) == 15
    assert tuple(runs[0])[:12] == RUN_COLUMNS
    tested = [run for run in runs if run["phase"] == "test"]
    offsets = {"a": 0, "b": 7, "c": 20}
    assert sorted(
        (run["algorithm"], run["instance"], run["seed"], float(run["objective"])) for run in tested
    ) == [
        (name, f"i{n}", str(seed), 100 * (n + 1) + seed + offset)
        for name, offset in offsets.items()
        for n in range(8)
        for seed in (1, 2)
    ]
    assert {run["params"] for run in tested if run["algorithm"] == "a"} == {
        json.dumps({"x": 0}, separators=(",", ":"))
    }
    assert all(
        len(run["git_commit"]) == 40 and run["code_hash"] and run["hardware"] and run["worker"]
        for run in tested
    )
    assert report["average_ranks"] == {"a": 1, "b": 2, "c": 3} and report["verdict"]["supported"] is True
    assert [pair["p_value"] for pair in report["pairs"]] == [2 / 2**8] * 3
    assert report["verdict"]["text"] in done.stdout
    page = (project.folder / "out/report.html").read_text()
    assert "<table" in page and "<figure" in page


def test_a_campaign_without_test_instances_only_tunes(tmp_path):
    project = Project(tmp_path, test=0, tuning=5)
    del project.spec["instances"]["test"]
    project.spec |= {
        "algorithms": {"a": project.algorithm("{x}", grid={"x": [5, 0]})},
        "race": {"budget": 50},
    }
    said = project.run().stdout
    assert said == "Tuned a: x = 0\n\nThere are no test instances, so nothing is confirmed.\n"
    assert project.report()["races"]["a"]["winner"]["params"] == {"x": 0}


def test_only_new_cells_run_and_a_changed_plan_is_exploratory(project):
    assert new_calls(project) == 12 and not exploratory(project)
    project.spec["algorithms"] = dict(reversed(project.spec["algorithms"].items()))
    assert new_calls(project) == 0 and not exploratory(project)
    project.spec["seeds"] = [1, 2]
    assert new_calls(project) == 12 and exploratory(project)
    assert "1 seed was added" in json.dumps(project.report())
    project.write("test/new.txt", "5000\n")
    assert new_calls(project) == 4
    project.write("other.sh", (project.folder / "solver.sh").read_text(), executable=True)
    project.spec["algorithms"]["c"] = project.algorithm(3) | {"command": "./other.sh {instance} {seed} 3"}
    assert new_calls(project) == 14
    project.write("other.sh", (project.folder / "solver.sh").read_text() + "# edited\n")
    assert new_calls(project) == 14


def test_a_claim_is_confirmatory_once_whatever_the_campaign_is_called(project):
    project.run()
    project.invoke("delete", "small", "--yes")
    project.spec |= {"name": "fresh start", "analysis": {"control": "b"}}
    project.run()
    assert exploratory(project) and "the analysis changed" in json.dumps(project.report())
    for number in range(6):
        project.write(f"test/i{number}.txt", f"{number}\n")
    project.run()
    assert not exploratory(project), "untouched instances can confirm it"


def test_a_second_try_of_the_same_plan_is_exploratory(project):
    project.run()
    project.spec["name"] = "renamed"
    assert new_calls(project) == 0 and not exploratory(project)
    for name in ("small", "renamed"):
        project.invoke("delete", name, "--yes")
    assert new_calls(project) == 12 and "made again" in json.dumps(project.report())
    project.spec["name"] = "laundered"
    assert new_calls(project) == 0 and exploratory(project)


def test_a_false_start_is_not_read_again_for_ever(tmp_path):
    project = Project(tmp_path, test=1)
    licence = tmp_path / "licence"
    project.write("solver.sh", f'#!/bin/sh\ncat "{licence}" && echo 1\n')
    assert "add files =" in project.run(status=1).stderr
    for algorithm in project.spec["algorithms"].values():
        algorithm["ok_exit_codes"] = [0, 10]
    project.run(status=1)
    licence.touch()
    project.run()


def test_a_full_disk_stops_the_run_and_loses_no_cell(project, monkeypatch):
    with monkeypatch.context() as full:
        full.setattr("solverbench_worker.machine.scratch._FULL_BELOW", 2**70)
        assert "is full" in project.run(status=1).stderr
    project.run()
    assert [run["status"] for run in project.runs()] == ["ok"] * 12 and not exploratory(project)


def test_changed_parsing_and_validation_rerun_no_solver(project):
    script = (project.folder / "solver.sh").read_text()
    project.write("solver.sh", script.replace("echo $((", "echo size 8\necho $(("))
    project.run()
    times = {run["cell"]: run["wall_time"] for run in project.runs()}
    project.spec["algorithms"]["b"]["parse"] = {"objective": r"^size (\d+)$"}
    assert "0 run now, 12 from before" in project.run().stderr and len(project.calls()) == 12
    assert {run["objective"] for run in project.runs() if run["algorithm"] == "b"} == {"8.0"}
    project.write("judge.py", "def value(stdout):\n    return float(stdout.read_text().split()[-1])\n")
    project.spec["validator"] = {"python": "judge:value"}
    assert new_calls(project) == 0
    assert {(run["algorithm"], run["status"]) for run in project.runs()} == {("a", "ok"), ("b", "invalid")}
    assert {run["cell"]: run["wall_time"] for run in project.runs()} == times


def test_a_broken_validator_stops_the_campaign_and_loses_no_run(project):
    project.write("judge.py", "def value(stdout):\n    return misspelt\n")
    project.spec["validator"] = {"python": "judge:value"}
    assert "misspelt" in project.run("--slots", 1, status=1).stderr
    project.write("judge.py", "def value(stdout):\n    return True\n")
    project.run()
    assert len(project.calls()) == 12


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_goes_on_where_it_was(project, how):
    gate = project.write("log/gate", "")
    held = f'[ "$(wc -l < "$CALLS")" -lt 6 ] || while [ -e "{gate}" ]; do sleep 0.05; done\necho $(('
    project.write("solver.sh", (project.folder / "solver.sh").read_text().replace("echo $((", held))
    command = [*SOLVERBENCH, "run", project.save(), "--slots", "1"]
    with subprocess.Popen(command, cwd=project.folder, stderr=subprocess.PIPE, text=True) as process:
        wait_for(lambda: len(project.calls()) == 6)
        assert "another `solverbench run`" in project.run("--oversubscribe", status=1).stderr
        tree = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(how)
        assert "Traceback" not in process.stderr.read()
    wait_for(lambda: not any(one.is_running() and one.status() != psutil.STATUS_ZOMBIE for one in tree))
    assert "--provisional" in project.invoke("report", status=2).stderr
    gate.unlink()
    assert new_calls(project) == 7
    assert [run["status"] for run in project.runs()] == ["ok"] * 12 and not exploratory(project)


def test_a_crash_is_a_result_and_retrying_it_is_exploratory(project):
    script = "#!/bin/sh\ngrep -x 100 $1 | sed s/100/999/ | grep . && exit\nprintf 'out of \\033[2Jluck' >&2\nexit 3\n"
    project.write("bad.sh", script, executable=True)
    project.spec["algorithms"]["b"] = {"command": "./bad.sh {instance}"}
    project.run()
    assert sorted(run["status"] for run in project.runs() if run["algorithm"] == "b") == ["crash"] * 5 + [
        "ok"
    ]
    assert project.report()["verdict"]["supported"] is True
    shown = project.invoke("logs", "--algorithm", "b", "--instance", "i2").stdout
    assert (
        "$ ./bad.sh" in shown and "i2.txt" in shown and "out of \\x1b[2Jluck" in shown and "\x1b" not in shown
    )
    assert "0 cell(s)" in project.invoke("retry").stderr
    assert "5 cell(s)" in project.invoke("retry", "--status", "crash").stderr
    assert new_calls(project) == 0 and exploratory(project)
    assert [run["used"] for run in project.runs() if run["status"] == "crash"] == ["false"] * 5 + ["true"] * 5


def test_disturbed_runs_are_run_again_and_both_kept(tmp_path):
    project = Project(tmp_path, test=2)
    burn = "i=0; while [ $i -lt 60000 ]; do i=$((i+1)); done\necho $(("
    project.write("solver.sh", (project.folder / "solver.sh").read_text().replace("echo $((", burn))
    with_one_core = ["taskset", "-c", str(min(psutil.Process().cpu_affinity())), *SOLVERBENCH]
    words = ["run", project.save(), "--slots", "4", "--oversubscribe", "--no-figures", "--out", "out"]
    subprocess.run([*with_one_core, *words], cwd=tmp_path, check=True, capture_output=True)
    disturbed = sum(run["disturbed"] == "true" for run in project.runs())
    assert disturbed > 0
    project.invoke("retry", "--disturbed")
    assert (
        new_calls(project) == disturbed and len(project.runs()) == 4 + disturbed and not exploratory(project)
    )


def test_a_campaign_whose_runs_all_fail_stops_early_and_starts_afresh(tmp_path):
    project = Project(tmp_path, test=20, seeds=20, pause=0.02)
    licence = tmp_path / "log" / "licence"
    check = f'[ -e "{licence}" ] || {{ echo "no licence" >&2; exit 1; }}\necho $(('
    project.write("solver.sh", (tmp_path / "solver.sh").read_text().replace("echo $((", check))
    error = project.run(status=1).stderr
    assert "command: ./solver.sh" in error and "no licence" in error and len(project.calls()) < 400
    licence.touch()
    project.spec["seeds"] = [1]
    project.run()
    assert {run["status"] for run in project.runs()} == {"ok"}


def test_a_cell_that_always_kills_its_slot_is_lost_and_the_rest_finish(project):
    # $PPID is the parent at the shell's start. That may be the `setsid` that spawned it, which is about to exit.
    killer = """if [ "$value $3" = "300 7" ]; then
        until read _ _ _ parent _ < /proc/$$/stat && grep -qs supervisor /proc/$parent/cmdline; do sleep 0.01; done
        kill -9 $parent; sleep 600
    fi\necho $(("""
    project.write("solver.sh", (project.folder / "solver.sh").read_text().replace("echo $((", killer))
    project.run()
    assert [(run["algorithm"], run["instance"]) for run in project.runs() if run["status"] != "ok"] == [
        ("b", "i2")
    ]
    assert project.calls().count("300 1 7") == 3
    assert "provisional" in project.report()["verdict"]["text"].lower()


def test_a_token_in_the_environment_is_in_no_record(project, monkeypatch):
    monkeypatch.setenv("API_TOKEN", "hunter2-hunter2")
    project.write("solver.sh", "#!/bin/sh\nenv >&2\necho 1\n")
    project.run()
    assert "PATH=" in project.invoke("logs").stdout and "hunter2" not in project.invoke("logs").stdout
    assert not any(b"hunter2" in path.read_bytes() for path in project.folder.rglob("*") if path.is_file())


def test_more_slots_than_cores_must_be_asked_for(project):
    assert "--oversubscribe" in project.run("--slots", 4000, status=2).stderr


def test_the_starter_checks_and_runs(project):
    project.invoke("init", "new")
    assert "already exists" in project.invoke("init", "new", status=2).stderr
    said = project.invoke("check", "new/campaign.toml").stdout
    assert "at most 132" in said and "can reach alpha" in said and said.count("the seed changes the run") == 2
    project.invoke("run", "new/campaign.toml", "--out", "out", "--no-figures")
    assert project.report()["verdict"]["supported"] is True


def test_check_names_what_would_spoil_a_campaign(tmp_path):
    project = Project(tmp_path, test=4, seeds=5)
    project.spec["algorithms"] |= {"b": {"command": "./solver.sh {instance} 1 1"}, "c": {"command": "true"}}
    done = project.invoke("check", project.save(), status=1)
    assert (
        "Cells: 60" in done.stdout and "1.0 CPU hours" in done.stdout and "cannot reach alpha" in done.stdout
    )
    assert (
        "objective = " in done.stdout
        and "the seed changes nothing" in done.stdout
        and "no_result" in done.stdout
    )
    assert "the trial failed for c" in done.stderr and not (tmp_path / ".solverbench").exists()
