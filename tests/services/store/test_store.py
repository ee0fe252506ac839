"""The store's promises, on SQLite and on Postgres."""

import hashlib
import math

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from solverbench.campaign.file.load import load_campaign
from solverbench.campaign.reads import Reads
from solverbench.errors import InputError, SolverbenchError
from solverbench.lifecycle import submission
from solverbench.results.study import load_study
from solverbench.store import (
    campaigns,
    cells,
    deletion,
    files,
    leases,
    plans,
    queue,
    read_sets,
    runs,
    schema,
    upgrade,
)
from solverbench.store.database import Outage
from solverbench.store.records import NewRun, RunOrigin
from solverbench_worker.reading.result import Result
from solverbench_worker.records.execution import Execution, Output
from solverbench_worker.records.read_set import ReadSet
from support.campaigns import Project

CLASS = "some-class"


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project", test=3)


def submit(db, project, hardware_class=CLASS):
    return submission.submit(db, load_campaign(project.save()), hardware_class, ship_instances=True)


def hold(db, seconds=60):
    return leases.Leases(db, 1, CLASS, seconds, 2)


def run_of(db, claim, result=None):
    program = plans.load(db, claim.campaign_id).algorithms[cells.get_setup(db, claim.setup_id).algorithm].code
    reads = Reads(program.program_id, ReadSet())
    read_sets.save(db, reads)
    for row in campaigns.every(db):
        read_sets.accept(db, row.id, [read_sets.Accepted(reads.id)])
    execution = Execution(("x",), wall_time=0.5, cpu_time=0.25, stdout=Output(b"\0\xff"))
    return NewRun(
        claim,
        "c",
        RunOrigin(claim.cap, None, 1, read_set_id=reads.id),
        execution,
        result or Result("ok", 1.0),
    )


def finish(db, campaign_id, result=None):
    """Do every cell that can be queued, and count them."""
    ids, held = queue.take(db, campaign_id, CLASS, 100), hold(db)
    for cell in ids:
        held.commit(cell, 1, run_of(db, held.claim(cell, 1), result))
    return len(ids)


def table(db, campaign_id):
    return load_study(db, campaigns.get(db, campaign_id), plans.load(db, campaign_id))


def count(db, name):
    return db.scalar(sa.select(sa.func.count()).select_from(schema.metadata.tables[name]))


def test_the_migrations_make_the_schema(db):
    assert upgrade.revision(db) == schema.REVISION
    with db.connection() as connection:
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []


def test_a_store_from_a_newer_release_is_refused(db):
    db.write(sa.text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(SolverbenchError, match="newer solverbench"):
        upgrade.migrate(db)


def test_a_failed_transaction_leaves_nothing(db, project):
    with pytest.raises(ZeroDivisionError), db.transaction():
        submit(db, project)
        raise ZeroDivisionError
    assert count(db, "campaigns") == count(db, "cells") == count(db, "chunks") == 0


def test_a_cell_is_claimed_once_and_only_by_its_class(db, project):
    (cell,) = queue.take(db, submit(db, project), CLASS, 1)
    assert leases.Leases(db, 2, "another-class", 60, 2).claim(cell, 7) is None
    assert hold(db).claim(cell, 1) is not None
    assert hold(db).claim(cell, 2) is None
    assert hold(db).claim(cell, 1) is not None, "a claim whose answer was lost can be repeated"


def test_a_connection_lost_under_a_claim_or_a_commit_is_an_outage_that_passes(db, project):
    campaign_id, held = submit(db, project), hold(db)
    (cell,) = queue.take(db, campaign_id, CLASS, 1)
    run = run_of(db, held.claim(cell, 1))
    for step in (lambda: held.claim(cell, 1), lambda: held.commit(cell, 1, run)):
        with db.driver() as driver:
            driver.close()
        with pytest.raises(Outage):
            step()
        step()
    assert count(db, "runs") == 1


def test_an_attempt_that_lost_its_lease_stores_nothing(db, project):
    campaign_id, slow = submit(db, project), hold(db, seconds=-1)
    (cell,) = queue.take(db, campaign_id, CLASS, 1)
    claim = slow.claim(cell, 1)
    assert leases.reap(db, 2) == 1 and queue.take(db, campaign_id, CLASS, 1) == [cell]
    hold(db).claim(cell, 2)
    assert leases.renew(db, [(cell, 1)], 60) == set() and leases.renew(db, [(cell, 1), (cell, 2)], 60) == {2}
    slow.commit(cell, 1, run_of(db, claim, Result("ok", 111.0)))
    for _ in range(2):
        hold(db).commit(cell, 2, run_of(db, claim, Result("ok", 222.0)))
    assert table(db, campaign_id).runs["objective"].tolist() == [222]


def test_what_was_committed_is_read_back_exactly(db, project):
    campaign_id = submit(db, project)
    measures = {"nodes": 1e21, "bound": -math.inf, "seed": 9.0}
    finish(
        db,
        campaign_id,
        Result("ok", 0.1 + 0.2, measures, [(0.1, None, math.inf), (0.2, 7, 0.1 + 0.2)], "a\0'b"),
    )
    study = table(db, campaign_id)
    run = study.runs.iloc[0]
    assert (run["objective"], run["nodes"], run["bound"], run["answer"]) == (
        0.1 + 0.2,
        1e21,
        -math.inf,
        "a'b",
    )
    assert (run["seed"], run["reported.seed"]) == (1, 9)
    assert study.trajectories([run["run"]])["objective"].tolist() == [math.inf, 0.1 + 0.2]
    assert runs.execution(db, int(run["run"])).stdout.data == b"\0\xff"


def test_runs_are_reused_by_content_within_a_hardware_class(db, project):
    first = submit(db, project)
    assert finish(db, first) == 6
    project.spec["seeds"] = [1, 2]
    assert finish(db, submit(db, project)) == 6
    assert queue.pending(db, submit(db, project, "another-class"), 100) == 12


def test_two_campaigns_under_way_run_a_shared_cell_once(db, project):
    first = submit(db, project)
    project.spec["name"] = "other"
    second = submit(db, project)
    ids = queue.take(db, first, CLASS, 100)
    assert queue.take(db, second, CLASS, 100) == []
    for cell in ids:
        hold(db).commit(cell, 1, run_of(db, hold(db).claim(cell, 1)))
    assert finish(db, second) == 0 and not cells.any_open(db, second) and count(db, "runs") == 6


def test_a_capped_run_is_never_reused_as_a_full_one(db, project):
    first = submit(db, project)
    db.write(sa.update(schema.cells).values(cap=1.0))
    finish(db, first, Result("capped"))
    project.spec["name"] = "other"
    assert finish(db, submit(db, project)) == 6


def test_deleting_keeps_what_another_campaign_uses(db, project):
    finish(db, first := submit(db, project))
    project.spec["name"] = "other"
    second = submit(db, project)
    deletion.delete(db, first)
    assert len(table(db, second).runs.dropna(subset="objective")) == 6 and count(db, "chunks") == 4
    deletion.delete(db, second)
    assert [count(db, name) for name in ("runs", "cells", "chunks", "setups", "documents")] == [
        0,
        0,
        0,
        0,
        1,
    ], "the store keeps its salt"


@pytest.mark.parametrize("size", [0, 5, files.CHUNK_BYTES, files.CHUNK_BYTES + 1])
def test_files_come_back_whole(db, tmp_path, size):
    data = (b"0123456" * size)[:size]
    (path := tmp_path / "file").write_bytes(data)
    digest = hashlib.sha256(data).hexdigest()
    files.upload(db, {digest: path})
    assert b"".join(files.download(db, digest)) == data and files.is_stored(db, digest)
    with pytest.raises(InputError, match="changed"):
        files.upload(db, {"0" * 64: path})
    assert not files.is_stored(db, "0" * 64)
