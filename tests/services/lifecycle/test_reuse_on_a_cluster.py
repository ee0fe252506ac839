"""Read sets are checked where the runs happen, and the submitter's copy of a file is the reference."""

from contextlib import closing

import pytest

import solverbench
from solverbench.store import aside
from support.bench import Bench
from support.campaigns import wait_for
from support.cluster import Lab, await_log


@pytest.fixture
def lab(servers, tmp_path_factory):
    with closing(Lab(servers, tmp_path_factory.mktemp("lab"), lease=4)) as started:
        started.start("coordinator")
        started.start("referee")
        yield started


def join(lab, name, library):
    worker = lab.worker("--name", name, env={"LD_LIBRARY_PATH": str(library)})
    await_log(worker, "joined")
    return worker


def test_a_library_that_only_workers_have_is_checked_there_also_when_none_is_online(lab, tmp_path):
    bench = Bench(tmp_path)
    bench.linked("a", library := bench.library("lib", 1))
    worker = join(lab, "first", library)
    assert bench.run(cluster=lab.file) == ([1], 2)
    assert bench.run(cluster=lab.file) == ([1], 0) and bench.results.id == 1

    bench.library("lib", 2)
    (rerun,) = solverbench.submit(bench.save(), cluster=lab.file).reruns
    assert (rerun.files, rerun.cells) == ([f"{library}/libf.so"], 2)
    assert bench.run(cluster=lab.file) == ([2], 2) and "libf.so changed" in bench.exploratory

    worker.terminate()
    worker.wait()
    bench.library("lib", 1)
    waiting = solverbench.submit(bench.save(), cluster=lab.file)
    join(lab, "later", library)
    results = waiting.wait()
    assert set(results.runs["objective"]) == {1} and not results.analysis.protocol.changes
    assert {name.partition("#")[0] for name in results.runs["worker"]} == {"first"}


def test_a_worker_whose_copy_differs_steps_aside_and_the_others_go_on(lab, tmp_path, monkeypatch):
    bench = Bench(tmp_path, instances=12)
    bench.linked("a", library := bench.library("lib", 1))
    monkeypatch.setenv("LD_LIBRARY_PATH", str(library))
    join(lab, "odd", bench.library("other", 2))
    with pytest.raises(
        solverbench.SolverbenchError, match=r"odd cannot run a: the copy of .*libf.so differs"
    ):
        bench.run(cluster=lab.file)

    join(lab, "right", library)
    assert bench.run(cluster=lab.file) == ([1], 12)
    assert {name.partition("#")[0] for name in bench.results.runs["worker"]} == {"right"}
    assert wait_for(lambda: [one.worker for one in aside.of_campaign(lab.db, bench.results.id)]) == ["odd"]
    assert bench.run(cluster=lab.file) == ([1], 0)
