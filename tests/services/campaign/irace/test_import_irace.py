import os
import shutil
import tomllib

import pytest
from click.testing import CliRunner

from solverbench.campaign.file.load import load_campaign
from solverbench.cli.main import main
from support.campaigns import Project

PARAMETERS = 'x "--x " i (0, 20)\nmode "--" c (slow, fast)\ndepth "-d=" r (0, 1) | mode == "fast"\n'
RUNNER = """#!/bin/sh
echo "$@" >> {calls}
while [ "$1" != --x ]; do shift; done
echo "$((($2 - 7) * ($2 - 7))) 0.5"
"""


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path, test=2, tuning=3)
    project.write("parameters.txt", PARAMETERS)
    project.write("target-runner", RUNNER.format(calls=project.calls_file), executable=True)
    return project


def imported(folder, scenario=None, *words, status=0):
    if scenario is not None:
        (folder / "scenario.txt").write_text(scenario)
    done = CliRunner().invoke(
        main, ["import-irace", str(folder / "scenario.txt"), *words], catch_exceptions=False
    )
    assert done.exit_code == status, done.stderr
    return None if status else tomllib.loads((folder / "campaign.toml").read_text()), done.stderr


def test_an_imported_scenario_calls_the_runner_as_irace_does_and_tunes(project):
    project.write("train.txt", "t0.txt --optimum 5\n# skip\nt1.txt --optimum 6\n")
    scenario = (
        'trainInstancesDir = "tuning"\ntrainInstancesFile = "train.txt"\nmaxExperiments = 60\nboundMax = 9'
    )
    imported(project.folder, scenario)
    done = project.cli("run", "campaign.toml", "--out", "out", "--no-figures", "--slots", 1)

    for call in project.calls():
        config, number, seed, instance, flag, optimum, bound, switch, x, mode, *rest = call.split()
        assert int(config) > 0 and int(seed) > 0 and 0 <= int(x) <= 20
        assert instance.endswith(f"tuning/t{int(number) - 1}.txt") and int(optimum) == int(number) + 4
        assert (flag, bound, switch) == ("--optimum", "9", "--x")
        assert [word[:3] for word in rest] == (["-d="] if mode == "--fast" else [])
    winner = project.report()["races"]["target"]["winner"]
    assert abs(winner["params"]["x"] - 7) <= 1
    assert str(winner["params"]["x"]) in done.stdout
    assert {run["reported_time"] for run in project.runs() if run["status"] == "ok"} == {"0.5"}


def test_a_runner_finds_what_it_names_relative_to_exec_dir(project):
    project.write("work/arena/offset", "1")
    project.write("work/bin/solver", "#!/bin/sh\necho $(($1 + 2))\n", executable=True)
    project.write(
        "target-runner", "#!/bin/sh\n../bin/solver $(cat offset) > c$1.out && cat c$1.out\n", executable=True
    )
    scenario = 'execDir = "work/arena"\ntrainInstancesDir = "tuning"\nmaxExperiments = 30'
    project.write("scenario.txt", scenario)
    assert "execDir" not in project.cli("import-irace", "scenario.txt").stderr
    project.cli("run", "work/arena/campaign.toml", "--out", "out", "--no-figures", "--slots", 1)
    assert {cost for one in project.report()["races"]["target"]["candidates"] for cost in one["costs"]} == {3}


def test_settings_carry_over(project):
    project.write("default.txt", "x mode depth\n3 slow NA\n")
    project.write("forbidden.txt", "x == 4\n")
    campaign, notes = imported(
        project.folder,
        """
        base <- "."  # a helper
        trainInstancesDir = file.path(base,
                                      "tuning"); testInstancesDir = './test/'
        maxTime = 2 * 3600
        configurationsFile = "default.txt"
        forbiddenFile = "forbidden.txt"
        targetRunnerLauncher = "sh"
        targetCmdline = "{targetRunner} --in={instance} -s {seed} {bound} {targetRunnerArgs}"
        testType = "t-test"
        confidence = 0.99
        firstTest = 8L
        deterministic = TRUE
        testNbElites = 3
        targetRunnerTimeout = 30
        elitist = 1
        """,
    )
    assert "Not carried" not in notes and "Next: solverbench check" in notes
    assert campaign["race"] == {
        "cpu_budget": 7200,
        "test": "t",
        "alpha": 0.01,
        "first_test": 8,
        "finalists": 3,
        "more_seeds": False,
    }
    target = campaign["algorithms"]["target"]
    assert target["command"] == "sh ./target-runner --in={instance} {extras} -s {seed} {params}"
    assert target["space"]["forbidden"] == ["x == 4"] and target["compare_default"]
    assert campaign["limits"] == {"time": 30}


def test_each_setting_that_is_lost_is_named_and_no_code_is_run(project):
    scenario = """
        trainInstancesDir = "tuning"
        maxExperiments = 100
        parallel = 8
        capping = 1
        maxExperiment = 5
        logFile = system("touch ran")
        repairConfiguration = function(configuration, parameters) {
          configuration$x <- 1; configuration
        }
        source("more.R")
    """
    _, notes = imported(project.folder, scenario)
    written = (project.folder / "campaign.toml").read_text()
    for name in (
        "4: parallel",
        "5: capping",
        "6: maxExperiment",
        "7: logFile",
        "8: repairConf",
        "11: source",
    ):
        assert f"scenario.txt:{name}" in notes and f"scenario.txt:{name}" in written
    assert notes.count("Not carried") == 6 and 'did you mean "maxExperiments"' in notes
    assert not (project.folder / "ran").exists()


def test_instances_that_are_mere_names_reach_the_runner(project):
    project.write("names.txt", "f1 --dim 10\nf2 --dim 10\n")
    campaign, _ = imported(project.folder, 'trainInstancesFile = "names.txt"\nmaxExperiments = 100')
    assert "{seed} {extras} {params}" in campaign["algorithms"]["target"]["command"]
    instances = load_campaign(project.folder / "campaign.toml").plan.instances
    assert [instance.extras for instance in instances] == ["f1 --dim 10", "f2 --dim 10"]


@pytest.mark.parametrize(
    ("settings", "budget"),
    [("minExperiments = 500\nmaxExperiments = 100", 500), ("minExperiments = 1", 30)],
)
def test_min_experiments_is_a_floor(project, settings, budget):
    campaign, notes = imported(
        project.folder, f'trainInstancesDir = "tuning"\ntestType = "t.holm"\n{settings}'
    )
    assert (campaign["race"]["budget"], campaign["race"]["test"]) == (budget, "t")
    assert "no correction" in notes and "Next: solverbench check" in notes


def test_listed_instances_are_found_in_the_default_folder(project):
    project.write("Instances/a.tsp", "1")
    project.write("train.txt", "a.tsp --n 1\na.tsp --n 2\n")
    imported(project.folder, 'trainInstancesFile = "train.txt"\nmaxExperiments = 100')
    instances = load_campaign(project.folder / "campaign.toml").plan.instances
    assert [one.path for one in instances] == [str(project.folder / "Instances/a.tsp")] * 2
    project.write("a.tsp", "2")
    assert "say which with trainInstancesDir" in imported(project.folder, None, "--force", status=2)[1]


def test_a_runner_is_found_on_path(project, monkeypatch):
    runner = project.write("bin/my-runner", "#!/bin/sh\necho 1\n", executable=True)
    monkeypatch.setenv("PATH", f"{runner.parent}:{os.environ['PATH']}")
    scenario = 'trainInstancesDir = "tuning"\nmaxExperiments = 100\ntargetRunner = "my-runner"'
    campaign, notes = imported(project.folder, scenario)
    assert campaign["algorithms"]["target"]["command"].startswith("my-runner ") and "Next:" in notes
    campaign, _ = imported(project.folder, scenario + '\ntargetRunnerLauncher = "sh"', "--force")
    assert campaign["algorithms"]["target"]["command"].startswith(f"sh {runner} ")


def test_an_order_that_is_not_irace_s_is_named(project):
    project.write("parameters.txt", 'a "" o (low, high)\nx "--x " i (0, 20) | a > "low"\n')
    _, notes = imported(project.folder, 'trainInstancesDir = "tuning"\nmaxExperiments = 100')
    assert "parameters.txt:2" in notes and "alphabetical" in notes


def test_an_existing_campaign_is_replaced_only_on_request(project):
    project.write("campaign.toml", "mine")
    assert "exists" in imported(project.folder, "maxExperiments = 100", status=2)[1]
    assert (project.folder / "campaign.toml").read_text() == "mine"
    assert "Before it can run" in imported(project.folder, None, "--force")[1]


@pytest.mark.parametrize(
    ("scenario", "message"),
    [
        ("hello", "no irace scenario"),
        ("seed = 1", "there is no budget"),
        ('\nmaxExperiments = "many"', "scenario.txt:2: maxExperiments: 'many' is not a number"),
        ("maxExperiments = 99\nparameterFile = 3", "scenario.txt:2: parameterFile"),
        ('maxExperiments = 99\nparameterFile = "gone.txt"', "gone.txt: No such file"),
        ('maxExperiments = 99\ntestType = "z"', 'scenario.txt:2: testType: "z" is unknown'),
        ("maxExperiments = c(1,\n2", "scenario.txt:1: this statement never ends"),
    ],
)
def test_a_bad_scenario_is_refused_and_nothing_is_written(project, scenario, message):
    assert message in imported(project.folder, scenario, status=2)[1]
    assert not (project.folder / "campaign.toml").exists()


@pytest.mark.parametrize(
    ("name", "instances", "lost"),
    [
        ("acotsp", ["instances"], ["execDir"]),
        ("moaco", ["Instances"], ["execDir", "targetEvaluator"]),
        ("spear", ["SWV-scrambled-first302", "SWV-scrambled-last302"], []),
    ],
)
def test_iraces_own_scenarios_become_campaigns(public, project, name, instances, lost):
    for file in (public / "irace" / name).iterdir():
        shutil.copyfile(file, project.folder / file.name)
    for folder in instances:
        project.write(f"{folder}/one", folder)
    _, notes = imported(project.folder)
    assert notes.count("Not carried") == len(lost) and all(setting in notes for setting in lost)
    assert load_campaign(project.folder / "campaign.toml").plan.race.budget >= 5000
