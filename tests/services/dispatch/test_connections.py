"""A worker's slots share few connections, and their leases are none the weaker for it."""

import threading
from contextlib import ExitStack

import psutil
import psycopg
import pytest
import sqlalchemy as sa
from hypothesis import given
from hypothesis import strategies as st

from solverbench.campaign.file.load import load_campaign
from solverbench.dispatch.celery.pools import pool_count
from solverbench.lifecycle import submission
from solverbench.store import connections, leases, queue, workers
from solverbench.store.database import Outage
from solverbench.store.leaders import lead
from support.campaigns import Project, wait_for
from support.cluster import GatedProject, await_log

CLASS = "class-a"
OTHERS = (
    "SELECT count(*) - 1 FROM pg_stat_activity WHERE datname = current_database() AND usename IS NOT NULL"
)


def other_connections(lab):
    return lab.db.scalar(sa.text(OTHERS))


def limit_connections(lab, most):
    with lab.servers.postgres.admin() as admin:
        admin.execute(f"ALTER DATABASE {lab.db.engine.url.database} CONNECTION LIMIT {most}")


def running_cells(lab, folder, seconds):
    """Two, as pairs of a cell and its token."""
    campaign_id = submission.submit(lab.db, load_campaign(Project(folder).save()), CLASS, ship_instances=True)
    attempts = [(cell, leases.new_token(0)) for cell in queue.take(lab.db, campaign_id, CLASS, 2)]
    for attempt in attempts:
        assert leases.Leases(lab.db, 1, CLASS, seconds, 1).claim(*attempt)
    return campaign_id, attempts


@given(st.lists(st.integers(16, 512), min_size=1))
def test_workers_of_16_slots_or_more_need_a_connection_for_16_at_most(sizes):
    assert len(sizes) <= sum(map(pool_count, sizes)) <= sum(sizes) / 16


def test_a_killed_pool_takes_only_its_own_cells_and_a_drain_waits_for_all_pools(make_lab, tmp_path):
    lab, project = make_lab(lease=8), GatedProject(tmp_path, test=2)
    lab.start("coordinator")
    worker, campaign_id = lab.worker("--connections", 2, "--name", "two", slots=4), lab.submit(project)
    solvers = project.await_solvers(4)
    wait_for(lambda: other_connections(lab) == 2 + 2)  # the coordinator's, and the pools'

    killed, spared = psutil.Process(worker.pid).children()
    survivors = set(solvers) & set(spared.children(recursive=True))
    killed.kill()
    wait_for(lambda: len(project.calls()) == 6)
    assert len(survivors) == 2 and survivors < set(project.await_solvers(4))
    assert sorted(cell.faults for cell in lab.cells(campaign_id)) == [0, 0, 1, 1]

    lab.ask(project, "drain", "two")
    await_log(worker, "draining")
    project.admit(3)
    wait_for(lambda: len(psutil.Process(worker.pid).children()) == 1)
    project.admit(1)
    assert worker.wait(120) == 0 and not workers.present(lab.db)
    assert [cell.status for cell in lab.cells(campaign_id)] == ["ok"] * 4 and len(project.calls()) == 6
    lab.stop()


def test_a_lock_on_one_cell_holds_up_no_other_lease(make_lab, tmp_path):
    lab = make_lab()
    campaign_id, (locked, other) = running_cells(lab, tmp_path, seconds=60)
    waiting = "SELECT FROM pg_locks WHERE NOT granted AND %s = ANY(pg_blocking_pids(pid))"
    with psycopg.connect(lab.cluster.libpq_url) as admin:
        admin.execute("SELECT FROM cells WHERE id = %s FOR UPDATE", [locked[0]])
        slot = threading.Thread(target=leases.Leases(lab.db, 1, CLASS, 60, 1).hand_back, args=locked)
        slot.start()
        wait_for(lambda: admin.execute(waiting, [admin.info.backend_pid]).rowcount)
        with lab.db.or_spare(0.05) as db:
            assert leases.renew(db, [locked, other], 6000) == {locked[1], other[1]}
    slot.join()
    renewed = [cell.id for cell in lab.cells(campaign_id) if (cell.lease_until or 0) > lab.db.time() + 600]
    assert renewed == [other[0]]
    wait_for(lambda: other_connections(lab) == 0)


def test_a_worker_leaves_the_last_connections_to_others_and_joins_when_there_is_room(make_lab, tmp_path):
    lab = make_lab()
    for service in connections.SERVICES:
        lead(lab.db, service, 1, 600)
    limit_connections(lab, connections.FOR_COMMANDS)
    with pytest.raises(Outage, match="short of connections.*raise max_connections"):
        connections.await_turn(lab.db, patience=0)
    limit_connections(lab, 1 + connections.FOR_COMMANDS)
    worker = lab.worker(slots=2)
    await_log(worker, "is short of connections")
    wait_for(lambda: other_connections(lab) == 0)
    assert not workers.present(lab.db)
    limit_connections(lab, 3 + connections.FOR_COMMANDS)
    lab.await_workers(1)
    wait_for(lambda: (row := workers.present(lab.db)[0]).seen_at > row.joined_at + 1)
    assert other_connections(lab) == 1
    lab.stop()


@pytest.mark.parametrize(("is_full", "status"), [(True, None), (False, "lost")])
def test_a_lease_that_ends_while_the_server_is_full_costs_no_attempt(make_lab, tmp_path, is_full, status):
    lab = make_lab()
    campaign_id, (first, second) = running_cells(lab, tmp_path, seconds=-1)
    leases.Leases(lab.db, 1, CLASS, 60, 1).hand_back(*second)
    limit_connections(lab, 3)
    with ExitStack() as others:
        for _ in range(2 * is_full):
            others.enter_context(psycopg.connect(lab.cluster.libpq_url))
        assert leases.reap(lab.db, max_attempts=1) == 1
    (cell,) = [cell for cell in lab.cells(campaign_id) if cell.id == first[0]]
    assert (cell.state, cell.status) == ("pending" if is_full else "done", status)
