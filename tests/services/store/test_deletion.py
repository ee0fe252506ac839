import os
import sqlite3
import subprocess
import threading
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sa

import solverbench
from solverbench.campaign.reads import Reads
from solverbench.store import campaigns, deletion, files, postgres_space, read_sets, schema, space
from solverbench.store.database import Database
from solverbench.store.records import CampaignState, Phase
from solverbench_worker.records.read_set import Entry, Kind, ReadSet
from support.bench import Bench
from support.cluster import enrol

MB = 10**6


def campaign(db, name, state=CampaignState.DONE):
    facts = {"hardware_class": "c", "threads": 1, "priority": 0, "changes": []}
    return campaigns.create(db, name=name, origin="", plan_hash=name, state=state, phase=Phase.TEST, **facts)


def add_runs(db, owners, count=300, size=10_000):
    """In turns, as when campaigns run side by side. Returns the outputs by id."""
    rows = [
        {"id": number + 1, "campaign_id": owners[number % len(owners)], "execution": os.urandom(size)}
        for number in range(count)
    ]
    same = {"key": b"", "reading": b"", "hardware_class": "c", "status": "ok", "wall_time": 1, "cpu_time": 1}
    same |= {"disturbed": False, "code_hash": "", "worker_id": 1, "finished_at": 0}
    db.write(sa.insert(schema.runs).values(same), rows)
    return {row["id"]: row["execution"] for row in rows if row["campaign_id"] == owners[-1]}


def outputs(db):
    return dict(map(tuple, db.rows(sa.select(schema.runs.c.id, schema.runs.c.execution))))


def another_connection(db, servers):
    if db.is_postgres:
        return Database(db.engine.url, db.name, servers.cluster.connect_args())
    return Database.embedded(Path(db.name))


def reads(*names):
    return Reads("program", ReadSet(tuple(Entry(f"/{name}", Kind.READ, "0" * 64) for name in sorted(names))))


def test_the_files_shrink_while_another_campaign_writes(db, servers, monkeypatch):
    monkeypatch.setattr(deletion, "RUNS_AT_ONCE", 120)
    monkeypatch.setattr(space, "PAGES_AT_ONCE", 300)
    doomed, running = campaign(db, "doomed"), campaign(db, "running", CampaignState.ACTIVE)
    kept = add_runs(db, [doomed, doomed, doomed, running])
    before, done, written = space.size(db), threading.Event(), []

    def write():
        with another_connection(db, servers) as other:
            while not done.wait(0.01):
                written.append(other.write(sa.update(schema.runs).where(schema.runs.c.id == 4).values(cap=1)))
        written.append("to the end")

    (writer := threading.Thread(target=write)).start()
    try:
        deletion.delete(db, doomed)
        assert space.give_back(db)
    finally:
        done.set()
        writer.join()
    assert before > 3 * MB and space.size(db) < 1.6 * MB
    assert outputs(db) == kept and set(written) == {1, "to the end"}


def test_an_older_file_that_is_slow_to_copy_shrinks_once_nothing_runs(tmp_path, monkeypatch):
    with closing(sqlite3.connect(tmp_path / "store.sqlite")) as older:
        older.execute("PRAGMA journal_mode=WAL")
    monkeypatch.setattr(space, "QUICK_TO_COPY", 0)
    with solverbench.open(tmp_path) as store:
        db = store._db
        kept = add_runs(db, [campaign(db, "doomed"), campaign(db, "kept")])
        enrol(db, "c")
        deletion.delete(db, 1)
        assert not space.give_back(db) and store.bytes_stored > 3 * MB
        db.write(sa.delete(schema.workers))
        space.catch_up(db)
        assert store.bytes_stored < 2 * MB and outputs(db) == kept and not space.is_owed(db)


@pytest.mark.parametrize("db", ["postgres"], indirect=True)
def test_postgres_waits_with_a_rewrite_that_would_hold_others_up(db, servers, monkeypatch):
    monkeypatch.setattr(postgres_space, "LOCK_PATIENCE", 0.02)
    doomed, running = campaign(db, "doomed"), campaign(db, "running", CampaignState.ACTIVE)
    kept = add_runs(db, [doomed, running])
    deletion.delete(db, doomed)
    with another_connection(db, servers) as reader, reader.transaction(write=False):
        outputs(reader)
        assert not space.give_back(db)
    monkeypatch.setattr(postgres_space, "LONGEST_HOLD_UP", 0.001)
    assert not space.give_back(db) and space.size(db) > 3 * MB
    db.write(sa.update(schema.campaigns).values(state=CampaignState.DONE))
    space.catch_up(db)
    assert space.size(db) < 2.5 * MB and outputs(db) == kept and not space.is_owed(db)


def test_a_read_set_stays_only_as_long_as_something_needs_it(db):
    first, second = campaign(db, "first"), campaign(db, "second")
    base, built_on_it, alone = reads(*"abcdef"), reads(*"abcdefg"), reads(*"xyz")
    for owner, one in ((first, base), (first, alone), (second, built_on_it)):
        read_sets.save(db, one)
        read_sets.accept(db, owner, [read_sets.Accepted(one.id)])
    deletion.delete(db, first)
    assert read_sets.load(db, [built_on_it.id, alone.id]) == {built_on_it.id: built_on_it}
    deletion.delete(db, second)
    assert not db.rows(sa.select(schema.read_sets))


def test_the_read_set_of_a_run_that_is_ending_in_a_paused_campaign_stays(db):
    doomed, paused = campaign(db, "doomed"), campaign(db, "paused", CampaignState.PAUSED)
    cell = {"setup_id": 1, "instance": 0, "seed": 1, "key": b"", "reading": b"", "position": 0}
    db.write(sa.insert(schema.cells).values(**cell, campaign_id=paused, state="running"))
    read_sets.save(db, not_yet_accepted := reads("a"))
    deletion.delete(db, doomed)
    assert read_sets.load(db, [not_yet_accepted.id]) == {not_yet_accepted.id: not_yet_accepted}


def test_a_file_that_goes_between_its_upload_and_its_link_is_stored_again(db, tmp_path):
    (path := tmp_path / "instance").write_bytes(b"")
    sources = {"e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855": path}
    first, second = campaign(db, "first"), campaign(db, "second")
    files.link(db, first, sources)
    deletion.delete(db, first)
    assert not files.is_stored(db, *sources)
    files.link(db, second, sources)
    assert files.is_stored(db, *sources)


def test_nothing_stays_but_what_was_reported_and_a_build_that_another_store_uses(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(cache := tmp_path / "cache"))
    bench = Bench(tmp_path)
    subprocess.run(["git", "init", "-q", bench.folder / "source"], check=True)
    outside = bench.write("../value", 1)
    bench.script("source/solve.in", f"cat {outside}")
    bench.spec["algorithms"]["a"] = {
        "source": {"git": "source"},
        "build": "cp solve.in solve",
        "command": "{build}/solve",
    }
    bench.algorithm("b", "echo 5")
    one, other = tmp_path / "one", tmp_path / "other"
    bench.run(store=one), bench.run(store=other)

    with solverbench.open(one) as store:
        store.delete("bench")
        left = {name for name, table in schema.metadata.tables.items() if store._db.rows(sa.select(table))}
        assert left == {"reported_plans", "reported_instances", "read_sets", "documents"}
        kinds = store._db.scalars(sa.select(schema.documents.c.kind))
        assert sorted(kind.split()[0] for kind in kinds) == ["salt", "verdicts"]
        (reported,) = store._db.scalars(sa.select(schema.reported_plans.c.read_set_ids))
        stored = store._db.rows(sa.select(schema.read_sets))
        assert {row.id for row in stored} == {
            *reported,
            *(row.base for row in stored if row.id in reported),
        } - {None}
    assert not list(one.glob("files/*")) and len(list(cache.glob("*/builds/*/tree"))) == 1
    with solverbench.open(other) as store:
        store.delete("bench")
    assert not list(cache.glob("*/builds/*/tree")) and not list(cache.glob("*/sources/*"))

    bench.write("../value", 2)
    bench.run(store=one)
    assert "value" in bench.exploratory
