"""Campaigns on problems, through the command line."""

import io
import json

import numpy as np
import pandas as pd
import pytest

from support.campaigns import solverbench, wait_for
from support.problems import invoke, write_campaign


def run(folder, **changes):
    write_campaign(folder, **changes)
    solverbench("run", "campaign.toml", "--out", "out", "--no-figures", cwd=folder)
    return pd.read_csv(folder / "out" / "runs.csv"), json.loads((folder / "out" / "report.json").read_text())


def test_an_indicator_decides_a_race_and_changing_it_reruns_nothing(tmp_path):
    def campaign(front=None):
        test = {"python": "tasks:both", "grid": {"scale": [10, 20]}} | ({"front": front} if front else {})
        return {
            "seeds": 2,
            "problems": {
                "tune": {"python": "tasks:line", "grid": {"scale": [1, 2, 3]}, "phase": "tuning"},
                "test": test,
            },
            "algorithms": {
                "tuned": {"python": "methods:search", "grid": {"reach": [0.01, 0.5, 0.9]}},
                "plain": {"python": "methods:search"},
            },
            "race": {"look_ahead": False},
        }

    runs, report = run(tmp_path, **campaign(), analysis={"metric": "hypervolume"})
    assert report["races"]["tuned"]["winner"]["params"] == {"reach": 0.01}
    assert (report["n_instances"], report["average_ranks"]) == (2, {"tuned": 1, "plain": 2})
    assert set(runs["evaluations"]) == {40} and set(runs["status"]) == {"ok"}
    test = runs[runs["phase"] == "test"]
    assert test["hypervolume"].tolist() == pytest.approx(
        ((test["hypervolume[a]"] + test["hypervolume[b]"]) / 2).tolist()
    )

    early = {"metric": "igd_plus", "at_evaluations": 14, "points": "population"}
    again, report = run(tmp_path, **campaign("union"), analysis=early)
    assert set(again.loc[again["phase"] == "test", "finished_at"]) == set(test["finished_at"])
    assert report["mode"] == "exploratory" and report["reference_fronts"][0]["source"] == "union"
    assert again["igd_plus_at_14"].notna().all()

    invoke("export", "--out", "bundle.zip", "--inputs", cwd=tmp_path)
    (elsewhere := tmp_path / "elsewhere").mkdir()
    invoke("report", "../bundle.zip", "--out", "out", cwd=elsewhere)
    assert json.loads((elsewhere / "out" / "report.json").read_text()) == report
    assert (elsewhere / "out" / "figures" / "attainment.pdf").exists()
    assert "| test\\[scale=20\\] | b |" in (elsewhere / "out" / "tables" / "tasks.md").read_text()
    done = solverbench("reproduce", "../bundle.zip", "--sample", 3, "--json", cwd=elsewhere)
    assert json.loads(done.stdout)["same"] == 3


def test_commands_and_functions_return_fronts_for_instance_files(tmp_path):
    for number in (1, 2):
        (tmp_path / f"i{number}.dat").write_text(f"0 {number}\n{number} 0\n")
    (tmp_path / "own.py").write_text("def solve(instance):\n    return {'solution': [[1, 1]], 'igd': -1}\n")
    runs, report = run(
        tmp_path,
        stop_early=False,  # two of the algorithms always fail
        problems=None,
        limits=None,
        instances={"test": "*.dat", "objectives": 2, "front": "{name}.dat"},
        algorithms={
            "exact": {"command": "cp {instance} {solution}"},
            "middle": {"python": "own:solve"},
            "empty": {"command": "touch {solution}"},
            "wide": {"command": ["sh", "-c", 'echo 1 2 3 > "$0"', "{solution}"]},
        },
        analysis={"metric": "igd"},
    )
    runs = runs[runs["instance"] == "i2"].set_index("algorithm").sort_index()
    assert runs["status"].to_dict() == {
        "empty": "no_result",
        "exact": "ok",
        "middle": "ok",
        "wide": "invalid",
    }
    assert runs["igd"].tolist() == pytest.approx([np.nan, 0, 0.5**0.5, np.nan], nan_ok=True)
    assert report["average_ranks"] == {"exact": 1, "middle": 2, "empty": 3.5, "wide": 3.5}
    points = pd.read_csv(io.StringIO(invoke("points", "--algorithm", "exact", cwd=tmp_path).stdout))
    assert points[["f1", "f2"]].to_numpy().tolist() == [[0, 1], [1, 0], [0, 2], [2, 0]]


def test_a_command_is_given_the_problem_and_infeasible_points_earn_nothing(tmp_path):
    (tmp_path / "outside.py").write_text(
        "import json, sys\n"
        "scale = json.load(open(sys.argv[1]))['arguments']['scale']\n"
        "open(sys.argv[2], 'w').write(f'1 0 0\\n0 {scale} 0.5\\n')\n"
    )
    runs, _ = run(
        tmp_path,
        problems={"p": {"python": "tasks:line", "params": {"scale": 4, "constraints": 1}}},
        algorithms={
            "outside": {"command": "python3 outside.py {instance} {solution}"},
            "in": {"python": "methods:search"},
        },
        analysis={"metric": "igd_plus", "points": "population"},
    )
    runs = runs.set_index("algorithm")
    assert runs.loc["outside", ["igd_plus", "points", "feasible_points"]].tolist() == [0.5, 2, 1]
    assert runs.loc["in", ["population", "evaluations"]].tolist() == [7, 40]


def test_a_problem_travels_to_a_worker(tmp_path, make_lab):
    lab = make_lab()
    (tmp_path / "shift.txt").write_text("0.25")
    (tmp_path / "own.py").write_text(
        "import tasks\ndef bowl(file):\n    return tasks.bowl(shift=float(open(file).read()))\n"
    )
    problems = {"p": {"python": "own:bowl", "params": {"file": "shift.txt"}}}
    write_campaign(tmp_path, problems=problems, analysis={"metric": "absolute_gap"})
    campaign_id = int(invoke("submit", "campaign.toml", "--cluster", lab.file, cwd=tmp_path).stdout)
    for name in ("shift.txt", "own.py", "tasks.py", "methods.py"):
        (tmp_path / name).unlink()
    lab.start("coordinator"), lab.worker()
    wait_for(lambda: lab.count(campaign_id, "done") == 1)
    (best,) = pd.read_csv(
        io.StringIO(invoke("points", "--provisional", "--cluster", lab.file, cwd=tmp_path).stdout)
    ).itertuples()
    assert best.f1 == pytest.approx(5 + (best.x1 - 0.25) ** 2 + (best.x2 - 0.25) ** 2)


def test_points_gives_a_choice_as_its_value(tmp_path):
    (tmp_path / "own.py").write_text(
        "def mixed():\n"
        "    sizes = {'type': 'ordinal', 'values': [64, 32, 16]}\n"
        "    metals = {'type': 'categorical', 'values': ['tin', 'brass']}\n"
        "    variables = [sizes, {'type': 'integer', 'bounds': (3, 4)}, metals]\n"
        "    return {'evaluate': lambda x: x[0] + x[1] - len(x[2]), 'variables': variables}\n"
        "def solve(problem):\n"
        "    problem([[0, 4, 0], [2, 3, 1]])\n"
    )
    algorithms = {"a": {"python": "own:solve"}}
    run(tmp_path, problems={"p": {"python": "own:mixed"}}, algorithms=algorithms, analysis=None)
    assert invoke("points", cwd=tmp_path).stdout.split()[1].endswith(",14.0,16,3,brass")


def test_check_tells_whether_the_seed_changes_a_front(tmp_path):
    (tmp_path / "fixed.py").write_text("def solve(problem):\n    problem([0.5, 0.5])\n")
    write_campaign(tmp_path, algorithms={"a": {"python": "fixed:solve"}, "b": {"python": "methods:search"}})
    fixed, drawn = invoke("check", "campaign.toml", "--seconds", 60, cwd=tmp_path).stdout.split("\nb on line")
    assert "the seed changes nothing" in fixed and "the seed changes the run" in drawn
