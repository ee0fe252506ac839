"""Every way to see a test result of an unfinished grid must be asked for, and is remembered."""

import contextlib
import shutil

import pytest

import solverbench
from solverbench.api.progress import Listener
from support.campaigns import Project

LOOKS = {
    "runs": lambda store, **how: store.runs("small", **how),
    "output": lambda store, **how: store.runs("small", algorithm="a", output=True, **how),
    "results": lambda store, **how: store.results(**how),
    "report": lambda store, **how: solverbench.report(out=None, **how),
    "export": lambda store, **how: solverbench.export(format="csv", **how),
}


class Interrupter(Listener):
    def update(self, now):
        if now.done >= 6:
            raise KeyboardInterrupt


@pytest.fixture(scope="module")
def interrupted(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("interrupted"), test=6, seeds=20, pause=0.05)
    with contextlib.chdir(project.folder), pytest.raises(KeyboardInterrupt):
        solverbench.run(project.spec, slots=1, oversubscribe=True, progress=Interrupter())
    return project


@pytest.fixture
def store(interrupted, tmp_path, monkeypatch):
    shutil.copytree(interrupted.folder, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SOLVERBENCH_CLUSTER", raising=False)
    with solverbench.open() as opened:
        yield opened


def is_exploratory(store):
    return bool(store.status().campaigns[0].exploratory)


@pytest.mark.parametrize("look", LOOKS.values(), ids=LOOKS)
def test_an_early_look_is_refused_unless_asked_for_and_then_remembered(store, look):
    with pytest.raises(solverbench.InputError, match="`provisional` shows what there is"):
        look(store)
    assert not is_exploratory(store)
    look(store, provisional=True)
    assert is_exploratory(store)


def test_runs_across_campaigns_leave_an_unfinished_one_unseen(store):
    assert store.runs(output=True, trajectories=True).empty and not is_exploratory(store)
    assert len(store.runs(provisional=True)) >= 6 and is_exploratory(store)


def test_logs_withhold_an_early_test_result(store):
    (log,) = store.logs(status="ok")
    assert (log.withheld, log.execution, log.outcome.objective) == (True, None, None)
    assert not is_exploratory(store)
    (log,) = store.logs(status="ok", provisional=True)
    assert float(log.execution.stdout_text) == log.outcome.objective and is_exploratory(store)


def test_points_and_animations_of_an_unfinished_grid_are_refused(store):
    for look in (lambda: list(store.points()), store.animate):
        with pytest.raises(solverbench.InputError, match="`provisional` shows what there is"):
            look()


def test_instances_that_were_looked_at_cannot_confirm_another_plan(store, interrupted):
    store.runs(provisional=True)
    other = interrupted.spec | {"name": "other", "seeds": [1]}
    assert "were reported on" in solverbench.run(other).analysis.protocol.changes[0]
