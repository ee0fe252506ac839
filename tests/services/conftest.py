from contextlib import closing

import pytest

from support.cluster import GatedProject, Processes


def raced(folder):
    project = GatedProject(folder, test=8, tuning=12)
    project.spec["algorithms"] = {
        "tuned": project.algorithm("{kick}", grid={"kick": [0, 1, 2, 3, 9]}),
        "plain": project.algorithm(12),
    }
    project.spec |= {"race": {"budget": 60}, "analysis": {"control": "tuned"}}
    return project


def outcome(project):
    """All that a campaign says, but for clocks and for the look-ahead runs that no decision used."""
    report = project.report()
    race = {key: report["races"]["tuned"][key] for key in ("eliminations", "steps", "winner", "runs_used")}
    keys = ("phase", "algorithm", "instance", "seed", "status", "objective")
    runs = sorted(tuple(run[key] for key in keys) for run in project.runs() if run["used"].lower() == "true")
    assert len({run[:4] for run in runs}) == len(runs), "a cell has two results"
    return report["verdict"], report["pairs"], race, runs


@pytest.fixture(scope="session")
def undisturbed(tmp_path_factory):
    project = raced(tmp_path_factory.mktemp("undisturbed"))
    project.admit()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SOLVERBENCH_LOCK_DIR", str(project.folder / "locks"))
        project.run("--slots", 1)
    verdict, _, race, runs = found = outcome(project)
    assert verdict["supported"] and len(race["steps"]) > 7 and race["eliminations"]
    assert {run[4] for run in runs} == {"ok"}
    return found


@pytest.fixture
def race(tmp_path, undisturbed):
    """A raced campaign. `race.ends_undisturbed(cluster_file)` lets it finish, and compares it with a calm one."""
    project = raced(tmp_path / "project")

    def ends_undisturbed(cluster_file):
        project.admit()
        project.invoke("submit", project.save(), "--out", "out", "--no-figures", "--cluster", cluster_file)
        assert outcome(project) == undisturbed

    project.ends_undisturbed = ends_undisturbed
    return project


@pytest.fixture
def processes(tmp_path_factory):
    with closing(Processes(tmp_path_factory.mktemp("processes"))) as started:
        yield started
