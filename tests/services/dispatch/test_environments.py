"""`requires` and `interpreter`, through whole campaigns."""

import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, nullcontext
from pathlib import Path

import numpy
import pytest

import solverbench
from solverbench.campaign.file.load import load_campaign
from solverbench_worker.slot.provision import environments, interpreters
from support import programs
from support.campaigns import Project
from support.cluster import Lab
from support.repositories import Solver, git
from support.runtimes import bare_environment, offline, wheel

pytestmark = pytest.mark.usefixtures("index")

NOTED = """import os, rival
def solve(instance):
    with open(os.environ["CALLS"], "a") as calls:
        calls.write("call\\n")
    return rival.cost(instance)
"""


@pytest.fixture
def index(tmp_path, monkeypatch):
    for name, value in offline(tmp_path).items():
        monkeypatch.setenv(name, value)
    wheel(tmp_path / "index", "1.0")
    wheel(tmp_path / "index", "2.0", needs=["helper"])
    wheel(tmp_path / "index", "0.3", name="helper")
    return tmp_path / "index"


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path / "project", test=2)
    project.spec["analysis"] = {}
    project.write("wrap.py", NOTED)
    project.function = {"python": "wrap:solve", "env": {"CALLS": str(project.calls_file)}}
    return project


def costs(project):
    return {run["algorithm"]: float(run["objective"]) for run in project.runs() if "i0" in run["instance"]}


def test_two_versions_meet_and_stay_as_resolved(project, index, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(project.write("elsewhere/rival.py", "raise SystemExit").parent))
    project.spec["algorithms"] = {
        "old": project.function | {"requires": ["rival==1.0"]},
        "new": project.function | {"requires": "rival"},
        "script": {"command": "rival {instance}", "requires": ["rival==1.0"]},
        "module": {"python": "rival:solve", "requires": ["rival"]},
    }
    project.run()
    assert costs(project) == {"old": 110, "new": 120, "script": 110, "module": 120}
    assert len(list(tmp_path.glob("cache/solverbench/environments/*/bin"))) == 2
    recorded = solverbench.open(project.folder / ".solverbench").results("small").analysis.study.record
    assert recorded.algorithms["new"].runtime.versions == {"helper": "0.3", "rival": "2.0"}
    assert not any(own.reads.unobserved for own in recorded.algorithms.values())

    wheel(index, "3.0")
    shutil.rmtree(tmp_path / "cache")
    project.run()
    assert costs(project)["new"] == 120 and len(project.calls()) == 4

    (project.folder / "solverbench.lock").unlink()
    project.run()
    assert costs(project)["new"] == 130 and len(project.calls()) == 6


def test_a_wheel_of_ones_own_reaches_workers_and_bundles(project, servers, tmp_path):
    wheel(project.folder / "dist", "7.0")
    own = {"requires": ["dist/rival-7.0-py3-none-any.whl"]}
    project.spec["algorithms"] = {
        "own": project.function | own,
        "script": {"command": "python -c 'import rival; rival.main()' {instance}"} | own,
    }
    (tmp_path / "lab").mkdir()
    with closing(Lab(servers, tmp_path / "lab")) as lab:
        lab.start("coordinator"), lab.start("referee")
        lab.worker(slots=2, env={"XDG_CACHE_HOME": str(tmp_path / "worker")})
        lab.ask(project, "submit", project.save(), "--out", "out", "--no-figures")
        lab.ask(project, "export", "small", "--inputs", "--out", "small.zip")
    assert costs(project) == {"own": 170, "script": 170}
    assert len(list(tmp_path.glob("worker/solverbench/environments/*/bin"))) == 1
    shutil.rmtree(project.folder / "dist")
    shutil.rmtree(tmp_path / "cache")
    again = solverbench.reproduce(project.folder / "small.zip", slots=1)
    assert again.same == again.runs == 4 and not again.programs


def test_a_build_runs_in_the_environment_and_the_lock_file_is_no_source(tmp_path):
    solver = Solver(tmp_path / "project", test=2)
    git(solver.folder, "init", "--quiet")
    shutil.rmtree(solver.repository)
    solver.write(".gitignore", "log\nout\n")
    solver.ours |= {"source": {"git": "."}, "requires": ["rival==1.0"], "command": "cat {build}/cost"}
    solver.ours["build"] = f"echo built >> {solver.calls_file}\nrival test/i0.txt > cost"
    first = load_campaign(solver.save()).plan.hash
    solver.run()
    assert costs(solver) == {"ours": 110} and solver.calls() == ["built"]
    assert load_campaign(solver.save()).plan.hash == first


def test_an_environment_is_made_once_however_many_ask(index, tmp_path):
    python = interpreters.describe(sys.executable)
    pinned, made = environments.resolve(["rival"], python, tmp_path), []

    def wheels():
        made.append(1)
        return nullcontext(tmp_path)

    def provide(_):
        folder = environments.provide(tmp_path / "made", pinned, "rival", python, wheels, (0,))
        assert list(folder.glob("lib/*/site-packages/__pycache__/rival.*.pyc"))
        return folder

    with ThreadPoolExecutor(4) as threads:
        (folder,) = set(threads.map(provide, range(4)))
    assert len(made) == 1
    (folder / environments.RECORD).unlink()  # as if its maker had been killed
    assert provide(0) == folder and len(made) == 2


def test_a_package_that_changed_under_its_version_is_not_installed(project, index):
    project.spec["algorithms"] = {"a": project.function | {"requires": ["rival==1.0"]}}
    load_campaign(project.save())
    wheel(index, "1.0", source="# another\n")
    shutil.rmtree(index.parent / "cache")
    assert re.search("(?s)rival==1.0 cannot be made.*[Hh]ash", project.run(status=2).output)


def test_the_oldest_python_runs_functions_and_commands_observed(project):
    packages = bare_environment(programs.oldest_python(), project.folder / "env")
    rival = "import sys\ndef cost(path):\n    return sys.version_info.minor + {}\n"
    (packages / "rival.py").write_text(rival.format(0))
    own = {"interpreter": "env/bin/python"}
    project.spec["algorithms"] = {
        "function": project.function | own,
        "command": {"command": "python -c 'import rival; print(rival.cost(0))'"} | own,
    }
    project.run()
    minor = interpreters.OLDEST_FOR_FUNCTIONS[1]
    assert costs(project) == {"function": minor, "command": minor}
    project.run()
    assert len(project.calls()) == 2
    (packages / "rival.py").write_text(rival.format(100))
    project.run()
    assert costs(project) == {"function": minor + 100, "command": minor + 100}


def test_the_harness_is_written_for_the_oldest_python():
    """With a stand-in for NumPy, which that Python lacks."""
    script = (
        "import sys, unittest.mock as mock; sys.modules['numpy'] = sys.modules['numpy.typing'] = mock.MagicMock(); "
        "import solverbench_worker.supervisor.problem_call"
    )
    root = Path(environments.__file__).parents[3]
    subprocess.run([programs.oldest_python(), "-B", "-c", script], cwd=root, check=True)


SEARCH = """import numpy as np
def problem():
    return {"evaluate": lambda x: [x[0] ** 2 + x[1], (1 - x[0]) ** 2 + x[1]], "bounds": [(0, 1)] * 2, "objectives": 2}
def solve(problem, seed):
    for point in np.random.default_rng(seed).random((200, 2)).round(1):
        problem.evaluate(point)
"""


def test_function_problems_need_only_numpy(project):
    packages = bare_environment(sys.executable, project.folder / "env")
    project.write("search.py", SEARCH)
    algorithms = {"ours": {"python": "search:solve"}}
    algorithms["apart"] = algorithms["ours"] | {"interpreter": "env/bin/python"}
    project.spec = {"name": "small", "seeds": 1, "limits": {"evaluations": 200}, "algorithms": algorithms}
    project.spec["problems"] = {"two": {"python": "search:problem"}}
    project.spec["analysis"] = {"metric": "hypervolume"}
    assert "function problems need NumPy" in project.run(status=2).output
    for part in Path(numpy.__file__).parents[1].glob("numpy*"):
        (packages / part.name).symlink_to(part)
    project.run()
    apart, ours = sorted(project.runs(), key=lambda run: run["algorithm"])
    scores = [name for name in ours if re.search("hv|hypervolume|igd", name)]
    assert apart["status"] == "ok" and scores
    assert [apart[name] for name in scores] == [ours[name] for name in scores]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"requires": ["rival==9"]}, "requires: rival==9 cannot be resolved"),
        ({"requires": ["rival==1.0", "rival==2.0"]}, "requires: rival==1.0, rival==2.0 cannot be resolved"),
        ({"requires": ["-e ."]}, "is not a requirement"),
        ({"requires": ["./src"]}, "is only on this machine"),
        ({"requires": ["dist/a-1-py3-none-any.whl"]}, "there is no wheel"),
        ({"requires": ["helper"]}, "No module named 'rival'"),
        (
            {"requires": ["helper"], "python": None, "command": "rival"},
            '"rival" is neither in its environment',
        ),
        ({"interpreter": "env/bin/python"}, "env/bin/python is missing"),
        ({"interpreter": "python0"}, '"python0" is not on PATH'),
        ({"interpreter": "./test"}, "is a folder"),
        ({"interpreter": "/bin/true"}, "is not a Python interpreter"),
        ({"stdin": "{instance}"}, "stdin: only a command has one"),
    ],
)
def test_bad_input_is_refused_before_any_run(project, table, message):
    project.spec["algorithms"]["b"] = {
        key: value for key, value in (project.function | table).items() if value
    }
    with pytest.raises(solverbench.InputError, match=f"(?s)algorithms.b: .*{re.escape(message)}"):
        solverbench.run(project.save())
    assert not project.calls() and not (project.folder / ".solverbench").exists()


def test_a_damaged_lock_file_is_named(project):
    project.spec["algorithms"] = {"a": project.function | {"requires": ["rival"]}}
    project.write("solverbench.lock", "<<<<<<< HEAD\n")
    assert "solverbench.lock is damaged" in project.run(status=2).output
