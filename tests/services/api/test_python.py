"""The functions of `solverbench`, called in this process."""

import json
import pickle
import signal
import tomllib
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import solverbench
from solverbench.api.progress import Listener
from solverbench.errors import argument
from support.campaigns import Project
from support.cluster import Lab

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SOLVERBENCH_CLUSTER", raising=False)
    return Project(tmp_path)


def test_a_dictionary_runs_silently_and_is_the_same_campaign_as_its_file(project, capfd):
    given = project.spec | {"seeds": np.arange(1, 3), "instances": {"test": Path("test")}}
    results = solverbench.run(given, slots=1)
    assert capfd.readouterr() == ("", "")
    assert results.report is None and not list(project.folder.glob("*-results"))
    runs = results.runs.set_index(["algorithm", "instance", "seed"])
    assert len(runs) == 24 and runs.loc[("b", "i2", 2), "objective"] == 309
    assert results.analysis.verdict.supported

    source = results.analysis.study.record.source
    assert tomllib.loads(source)["seeds"] == [1, 2]
    again = solverbench.run(project.write("campaign.toml", source), out="out", figures=False, progress=True)
    assert (again.id, len(project.calls()), again.report) == (results.id, 24, Path("out/report.json"))
    assert "24/24 cells, done" in capfd.readouterr().err


def test_a_campaign_is_checked_exported_reported_and_reproduced(project, capfd):
    checked = solverbench.check(project.spec)
    assert checked.ok and checked.size.test_cells == 12
    assert [trial.result.objective % 100 for trial in checked.trials] == [1, 8]
    verdict = solverbench.run(project.spec).analysis.verdict.text
    bundle = solverbench.export(inputs=True)
    assert bundle == Path("small.zip")
    for source in ("small", 1, bundle):
        written = solverbench.report(source, figures=False).report
        assert json.loads(written.read_text())["verdict"]["text"] == verdict
    assert len(solverbench.export(bundle, format="csv").read_text().splitlines()) == 13
    again = solverbench.reproduce(bundle, sample=None)
    assert (again.runs, again.same, again.verdict) == (12, 12, verdict)
    assert "12 gave the same result" in again._repr_html_()
    assert capfd.readouterr() == ("", "")


def test_runs_span_campaigns_with_trajectories_output_and_solutions(project):
    solverbench.run(project.spec)
    project.write("w.sh", '#!/bin/sh\necho tour > "$2"\necho oops >&2\necho o 9\necho o 5\n', executable=True)
    writer = {"command": "./w.sh {instance} {solution}", "parse": {"objective": r"^o (\d+)"}}
    solverbench.run(project.spec | {"name": "other", "algorithms": {"a": project.algorithm(0), "w": writer}})
    with solverbench.open() as store:
        assert store.runs().groupby("campaign").size().to_dict() == {"other": 12, "small": 12}
        asked = store.runs(algorithm="w", instance="i0", trajectories=True, output=True, solutions=True)
        with pytest.raises(solverbench.InputError, match='did you mean "i0"'):
            store.runs(instance="i00")
    (run,) = asked.to_dict("records")
    assert (run["stdout"], run["stderr"], run["solution"]) == ("o 9\no 5\n", "oops\n", b"tour\n")
    assert run["trajectory"]["objective"].tolist() == [9, 5]


def test_results_outlive_a_change_of_folder_and_of_their_table(project, monkeypatch):
    results = solverbench.run(project.spec)
    monkeypatch.chdir(project.folder / "log")
    del results.runs["objective"]
    assert "objective" in results.runs
    assert len(results.analysis.study.trajectories(results.runs["run"]).columns) == 4


def test_threads_run_campaigns_but_not_in_one_store_at_once(project):
    handlers = [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]
    outcomes = []

    class Intruder(Listener):
        def update(self, now):
            if not outcomes:
                outcomes.append(
                    pool.submit(solverbench.run, project.spec, slots=1, oversubscribe=True).exception()
                )
                outcomes.append(
                    pool.submit(
                        solverbench.run, project.spec, slots=1, oversubscribe=True, store="apart"
                    ).result()
                )

    with ThreadPoolExecutor(2) as pool:
        results = pool.submit(solverbench.run, project.spec, slots=1, progress=Intruder()).result()
    assert "another `solverbench run` is using" in str(outcomes[0]) and "`store`" in str(outcomes[0])
    assert len(results.runs) == len(outcomes[1].runs) == 12
    assert handlers == [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)]


def test_users_text_stays_text_in_a_notebook(project):
    algorithms = {"a": project.algorithm(0), "b": project.algorithm(7, grid={"x": [MARKUP, "y"]})}
    algorithms["b"]["command"] += " {x}"
    spec = project.spec | {"name": MARKUP, "algorithms": algorithms}
    with_names = [solverbench.check(spec), solverbench.run(spec), solverbench.open()]
    for shown in with_names:
        assert "<img" not in shown._repr_html_() and "&lt;img" in shown._repr_html_()
    with_names[-1].close()


@pytest.mark.parametrize(
    ("changes", "arguments", "words"),
    [
        ({"limits": {"time": "soon"}}, {}, "campaign: limits.time: "),
        ({"limits": {"time": None}}, {}, "campaign: limits.time: None cannot"),
        ({"seeds": {1, 2}}, {}, "campaign: seeds: a set has no order"),
        ({"algorithms": {"a": {"python": len}}}, {}, "algorithms.a.python: runs take a function from a file"),
        ({"algorithms": {1: {}}}, {}, "the key 1 is not text"),
        ({"analysis": {"alpha": 7}}, {}, "analysis.alpha"),
        ({}, {"slots": "2"}, "`slots`: '2' is not a whole number"),
        ({}, {"slots": 4000}, "pass `oversubscribe`"),
        ({}, {"out": "solver.sh/x"}, "`out`: solver.sh/x"),
        ({}, {"store": "solver.sh/x"}, "`store`: solver.sh/x"),
        ({}, {"store": "here", "cluster": "there.toml"}, "either `store` or `cluster`"),
        ({}, {"cluster": "absent.toml"}, "absent.toml"),
    ],
)
def test_bad_input_raises_our_error_and_names_no_option(project, changes, arguments, words):
    with pytest.raises(solverbench.InputError) as raised:
        solverbench.run(project.spec | changes, **arguments)
    assert words in str(raised.value) and "--" not in str(raised.value)
    assert not project.calls()


def test_an_error_holds_its_place():
    error = pickle.loads(pickle.dumps(solverbench.InputError(argument("out"), f"give {argument('store')}")))
    assert (error.place, error.message, str(error)) == ("out", "give `store`", "`out`: give `store`")
    assert error.spelled(lambda name: f"--{name}") == "--out: give --store"


def test_opening_nothing_makes_no_store(project):
    with pytest.raises(solverbench.InputError, match="holds no runs"):
        solverbench.open()
    assert not Path(".solverbench").exists()


def test_a_cluster_takes_a_dictionary_and_gives_its_runs(project, servers, tmp_path_factory, monkeypatch):
    with closing(Lab(servers, tmp_path_factory.mktemp("lab"))) as lab:
        lab.start("coordinator")
        lab.start("referee")
        lab.worker()
        monkeypatch.setenv("SOLVERBENCH_CLUSTER", str(lab.file))
        submission = solverbench.submit(project.spec)
        assert lab.cluster.database_url not in repr(submission)
        assert submission.wait().analysis.verdict.supported
        assert solverbench.run(project.spec, cluster=lab.file).id == submission.id
        for where in (None, lab.file):
            with solverbench.open(where) as store:
                assert store.runs(algorithm="b", instance="i0", output=True)["stdout"].tolist() == ["108\n"]
        lab.stop()
