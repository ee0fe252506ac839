"""Real processes are killed and frozen under a campaign, which must end as an undisturbed one does."""

import resource
import signal
import subprocess
import time

import psutil

from solverbench.store import campaigns, counts, workers
from solverbench.store.leaders import lead
from solverbench.store.schema import services
from support.campaigns import wait_for
from support.cluster import GATED_SOLVER, GatedProject, family, frozen

LEASE = 2
QUICK = {"lease": LEASE, "queue_grace": 0.5}


def goes_on(lab, project, campaign_id, runs=3):
    before = lab.count(campaign_id, "done")

    def advanced():
        # A ticket at a time, since a killed or withdrawn solver may take one and give no result.
        if project.solvers() and lab.count(campaign_id, "done") < before + runs:
            project.admit(1)
            time.sleep(0.1)
        return lab.count(campaign_id, "done") >= before + runs

    wait_for(advanced)


def victim(lab, project):
    """A solver that is waiting, with the processes from its worker down to it."""
    ours = {process.pid: process for process in lab.processes}

    def look():
        try:
            line = [(solver := project.solvers()[0]), *solver.parents()]
        except (IndexError, psutil.Error):
            return None
        tops = [index for index, process in enumerate(line) if process.pid in ours]
        return tops and line[tops[0] :: -1]

    time.sleep(0.2)  # for the tickets that are still about
    return wait_for(look)


def leader_and_standby(copies):
    def told_apart():
        standing_by = [copy for copy in copies if copy.log.read_text().endswith("standing by\n")]
        return len(standing_by) == 1 and sorted(copies, key=standing_by.count)

    return wait_for(told_apart)


def is_locked(folder):
    return subprocess.run(["flock", "--nonblock", folder, "true"]).returncode != 0


def is_taken_back(lab, campaign_id, faults):
    return wait_for(lambda: sum(cell.faults for cell in lab.cells(campaign_id)) > faults)


def test_a_workers_processes_are_killed_and_frozen(make_lab, race):
    lab = make_lab(**QUICK, max_attempts=10)
    for service in ("coordinator", "referee"):
        lab.start(service)
    lab.worker(), lab.worker()
    campaign_id = lab.submit(race)

    # Below the node come a pool, and the slot's guardian and supervisor.
    for depth, cause in (
        (2, "supervisor ended"),
        (-2, "supervisor ended"),
        (1, "pool died"),
        (0, "stopped"),
    ):
        goes_on(lab, race, campaign_id)
        race.await_solvers(2)
        line = victim(lab, race)
        before = {cell.id: cell.faults for cell in lab.cells(campaign_id)}
        line[depth].kill()
        wait_for(lambda: line[-1] not in race.solvers())  # noqa: B023
        blamed = wait_for(lambda: [c for c in lab.cells(campaign_id) if c.faults > before.get(c.id, 0)])  # noqa: B023
        assert cause in blamed[0].fault or "stopped answering" in blamed[0].fault
    lab.worker()

    goes_on(lab, race, campaign_id)
    race.await_solvers(2)
    line, faults = victim(lab, race), sum(cell.faults for cell in lab.cells(campaign_id))
    with frozen(*family(line[0])):
        is_taken_back(lab, campaign_id, faults)
        goes_on(lab, race, campaign_id, runs=6)
    wait_for(lambda: line[-1] not in race.solvers())  # its worker finds that the cell is no longer its own
    race.await_solvers(2)

    race.ends_undisturbed(lab.file)
    lab.stop()


def test_the_services_and_servers_are_killed_and_frozen(make_lab, race, servers):
    lab = make_lab(**QUICK, max_attempts=10)
    copies = {name: [lab.start(name), lab.start(name)] for name in ("coordinator", "referee")}
    lab.worker(slots=2)
    campaign_id = lab.submit(race)

    race.await_solvers(2)
    wait_for(lambda: lab.count(campaign_id, "queued"))
    psutil.Process(servers.redis.pid).kill()
    wait_for(servers.revive)
    goes_on(lab, race, campaign_id, runs=5)

    with frozen(psutil.Process(servers.redis.pid)):
        race.admit(2)
        wait_for(lambda: "waiting for  Redis" in lab.ask(race, "status").stdout)
    goes_on(lab, race, campaign_id)

    # An outage that outlasts the lease must cost no healthy run.
    running, calls = race.await_solvers(2), len(race.calls())
    servers.postgres.stop()
    lab.db.close()
    race.admit(1)
    (survivor,) = race.await_solvers(1)
    time.sleep(1.5 * LEASE)
    servers.postgres.start()
    race.await_solvers(2)
    time.sleep(1.5 * LEASE)
    assert survivor in running and survivor in race.solvers() and len(race.calls()) == calls + 1

    standby = {}
    for name, both in copies.items():
        leader, standby[name] = leader_and_standby(both)
        leader.kill()
    while not (record := campaigns.races_of(lab.db, campaign_id).get("tuned")) or record.blocks_used < 7:
        goes_on(lab, race, campaign_id, runs=1)
        time.sleep(0.1)
    assert lab.campaign(campaign_id).phase == "tuning"
    standby["referee"].kill()
    last = lab.start("referee")

    race.admit()
    wait_for(lambda: lab.campaign(campaign_id).state == "done")
    last.kill()  # while it draws the report
    lab.start("referee")
    race.ends_undisturbed(lab.file)
    wait_for(lambda: counts.has_report(lab.db, campaign_id))
    lab.stop()


def test_the_next_worker_removes_the_folders_of_a_killed_one_and_no_others(make_lab):
    lab = make_lab(**QUICK)
    temporary = lab.folder / "tmp"

    def worker_and_folders():
        before = set(temporary.glob("solverbench-*"))
        worker = lab.start("worker", "--slots", 1, "--oversubscribe", "--temporary-cache")
        wait_for(lambda: "joined" in worker.log.read_text())
        return worker, set(temporary.glob("solverbench-*")) - before

    (killed, left), (_, in_use) = worker_and_folders(), worker_and_folders()
    assert len(left) == len(in_use) == 2
    for folder in left:
        (folder / "instance").write_text("large")
    elsewhere = temporary / "solverbench-worker-of-another-machine"
    elsewhere.mkdir()
    (elsewhere / ".locked-on-0123456789abcdef-1").touch()
    killed.kill(), killed.wait()
    wait_for(lambda: not any(map(is_locked, left)))  # its pool follows it
    _, new = worker_and_folders()
    assert set(temporary.glob("solverbench-*")) == in_use | new | {elsewhere}
    lab.stop()
    assert list(temporary.glob("solverbench-*")) == [elsewhere]


def test_a_cell_that_kills_every_worker_is_lost_and_takes_no_other_with_it(make_lab, tmp_path):
    lab, project = make_lab(**QUICK, max_attempts=2), GatedProject(tmp_path, test=4)
    pid_file = lab.folder / "worker.pid"
    kill = f"sleep 0.3; read pid < {pid_file}; kill -9 $pid; sleep 600"
    poisoned = f'[ "$value $3" != "200 7" ] || {{ {kill}; }}\nread ticket'
    project.write("solver.sh", GATED_SOLVER.replace("read ticket", poisoned))
    lab.start("coordinator"), lab.start("referee")
    campaign_id, worker = lab.submit(project), None

    def finished():
        nonlocal worker
        if worker is None or worker.poll() is not None:
            wait_for(lambda: not lab.count(campaign_id, "running"))
            worker = lab.worker(slots=8)
            pid_file.write_text(f"{worker.pid}\n")
        if any(cell.faults == 2 for cell in lab.cells(campaign_id)):  # until then, all eight die together
            project.admit(1)
        return lab.campaign(campaign_id).state == "done"

    wait_for(finished, 200)
    lab.ask(project, "report", "--out", "out", "--no-figures")
    lost = [(run["algorithm"], run["instance"]) for run in project.runs() if run["status"] != "ok"]
    assert lost == [("b", "i1")] and len(project.runs()) == 8
    assert sum(call.endswith("200 1 7") for call in project.calls()) <= 3
    assert "provisional" in project.report()["verdict"]["text"].lower()
    assert "b on i1, seed 1: lost: its worker stopped answering" in lab.ask(project, "status").stdout
    lab.stop()


def test_a_long_cell_runs_once_while_short_ones_pass_it(make_lab, tmp_path):
    lab = make_lab(lease=3, queue_grace=0.2)
    slow, quick = (
        GatedProject(tmp_path / "slow", "slow", test=1),
        GatedProject(tmp_path / "quick", "quick", test=10),
    )
    slow.spec["algorithms"]["b"] = {"command": "echo 1"}
    quick.admit()
    lab.start("coordinator")
    first, second = lab.worker(), lab.worker()
    slow_id = lab.submit(slow)
    slow.await_solvers(1)
    began, quick_id = time.monotonic(), lab.submit(quick)
    wait_for(lambda: lab.count(quick_id, "done") == 20)
    # Its message was acknowledged at once, so no visibility timeout can send it again.
    with lab.cluster.redis() as redis:
        wait_for(lambda: not redis.hlen("unacked"))
    time.sleep(max(0, began + 7 - time.monotonic()))
    assert len(slow.calls()) == 1 and len(quick.calls()) == 20

    # SIGTERM hands it back at once, with no fault counted.
    holder = first if victim(lab, slow)[0].pid == first.pid else second
    holder.send_signal(signal.SIGTERM)
    assert holder.wait(60) == 0 and len(workers.present(lab.db)) == 1
    wait_for(lambda: len(slow.calls()) == 2)
    assert len(slow.solvers()) == 1 and not any(cell.faults for cell in lab.cells(slow_id))
    slow.admit()
    wait_for(lambda: lab.count(slow_id, "done") == 2)
    lab.stop()


def test_a_run_that_was_suspended_is_not_taken_for_a_timeout(make_lab, tmp_path):
    lab, project = make_lab(lease=12, queue_grace=0.5), GatedProject(tmp_path, test=1)
    project.spec["limits"] = {"time": 3}
    lab.start("coordinator")
    worker, campaign_id = lab.worker(), lab.submit(project)
    project.await_solvers(1)
    with frozen(*family(worker)):
        time.sleep(3.5)  # past the limit, but within the lease
    wait_for(lambda: len(project.calls()) > 1)
    project.admit()
    wait_for(lambda: lab.count(campaign_id, "done") == 2)
    assert [cell.status for cell in lab.cells(campaign_id)] == ["ok", "ok"]
    assert "suspended" in lab.cells(campaign_id)[0].fault


def test_a_worker_with_a_full_disk_loses_no_cell_and_says_so(make_lab, tmp_path):
    lab, project = make_lab(lease=1.5, queue_grace=0.5, max_attempts=1), GatedProject(tmp_path, test=2)
    project.write("solver.sh", GATED_SOLVER + "#" * 200_000, executable=True)
    project.admit()
    lab.start("coordinator")
    lead(lab.db, "referee", 1, 600)
    worker = lab.worker("--name", "cramped")
    (pool,) = wait_for(psutil.Process(worker.pid).children)
    wait_for(pool.children)
    roomy = pool.rlimit(resource.RLIMIT_FSIZE)
    pool.rlimit(resource.RLIMIT_FSIZE, (100_000, roomy[1]))

    campaign_id = lab.submit(project)
    wait_for(lambda: "disk full" in lab.ask(project, "workers").stdout)
    wait_for(lambda: "disk space on cramped" in lab.ask(project, "status").stdout)
    pool.rlimit(resource.RLIMIT_FSIZE, roomy)
    wait_for(lambda: lab.count(campaign_id, "done") == 4)
    assert {(cell.status, cell.faults) for cell in lab.cells(campaign_id)} == {("ok", 0)}
    assert [row.state for row in workers.present(lab.db)] == ["active"]


def test_a_worker_whose_cache_cannot_be_written_does_not_join(make_lab, tmp_path):
    lab, project = make_lab(), GatedProject(tmp_path)
    worker = lab.worker("--cache", project.folder / "solver.sh" / "cache")
    assert worker.wait(120) == 2 and "choose another --cache" in worker.log.read_text()
    assert not workers.present(lab.db)


def test_a_worker_of_another_version_is_refused(make_lab):
    lab = make_lab()
    lead(lab.db, "coordinator", 1, 600)
    lab.db.write(services.update().values(version="9.9.0"))
    worker = lab.worker()
    assert worker.wait(120) == 1
    assert "the cluster runs 9.9.0; install the cluster's version here" in worker.log.read_text()
    assert not workers.present(lab.db) and "Traceback" not in worker.log.read_text()
