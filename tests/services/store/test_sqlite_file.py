import os
import subprocess
import sys
from contextlib import contextmanager

import pytest
import sqlalchemy as sa

from solverbench.api.databases import in_folder
from solverbench.errors import SolverbenchError
from solverbench.settings import presence
from solverbench.settings.file_systems import FileSystem, file_system_of
from solverbench.store import campaigns, sqlite_file
from support.campaigns import Project
from support.mounts import mounted
from support.programs import old_sqlite

# This Python was built for a newer SQLite, and so names functions that the old one lacks.
WITH_OLD_SQLITE = """
import os, sys
sys.setdlopenflags(os.RTLD_LAZY)
import sqlite3
sys.setdlopenflags(os.RTLD_NOW)
assert sqlite3.sqlite_version_info < (3, 31), sqlite3.sqlite_version
"""
WRITER = """
import sys, pathlib
from solverbench.store import campaigns
from solverbench.store.database import Database
with Database.embedded(pathlib.Path(sys.argv[1], "store.sqlite")) as db:
    db.time()
    print("open", flush=True)
    for _ in sys.stdin:
        for _ in range(40):
            with db.transaction():
                campaigns.save_document(db, 1, "count", str(int(campaigns.document(db, 1, "count")) + 1))
"""


def with_old_sqlite(script, folder):
    env = os.environ | {"LD_LIBRARY_PATH": str(old_sqlite())}
    command = [sys.executable, "-c", WITH_OLD_SQLITE + script]
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)


@contextmanager
def writer(folder):
    command = [sys.executable, "-c", WRITER, folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout.readline() == "open\n"
        yield process


def pragma(db, name):
    return db.scalar(sa.text(f"PRAGMA {name}"))


def test_a_campaign_is_raced_reported_and_deleted_with_an_old_sqlite(tmp_path):
    project = Project(tmp_path, test=3, tuning=6)
    project.spec["algorithms"]["a"] = project.algorithm("{kick}", grid={"kick": [0, 9]})
    project.spec["race"] = {"budget": 12}
    project.save()
    script = """
import solverbench
runs = solverbench.run("campaign.toml", slots=1).runs
print(sorted(runs[runs["phase"] == "test"]["objective"]))
with solverbench.open() as store:
    print(store.retry(status="ok")[1], store.cancel().state, len(store.delete("small")))
"""
    done = with_old_sqlite(script, tmp_path)
    assert done.stdout == "[101.0, 108.0, 201.0, 208.0, 301.0, 308.0]\n6 cancelled 1\n", done.stderr


def test_an_old_sqlite_with_nothing_in_its_place_is_refused_with_the_way_out(tmp_path):
    (tmp_path / ".solverbench").mkdir()
    (tmp_path / ".solverbench/store.sqlite").touch()
    script = 'sys.modules["pysqlite3"] = None\nfrom solverbench.cli.main import main\nmain(["status"])'
    said = with_old_sqlite(script, tmp_path).stderr
    assert (
        said.startswith("error: this Python has SQLite 3.30.1, a store needs 3.35") and "conda-forge" in said
    )


def test_the_kernel_is_asked_for_the_file_system_behind_a_link(tmp_path):
    with mounted(tmp_path / "export", tmp_path / "a - b") as home:
        (tmp_path / "link").symlink_to(home)
        found = file_system_of(tmp_path / "link" / "not" / "made")
        assert found.kind.startswith("fuse") and found.may_be_shared and "rw" in found.options
    assert not file_system_of(tmp_path).may_be_shared


def test_two_machines_whose_locks_reach_each_other_write_to_one_store(tmp_path):
    export = tmp_path / "export"
    with in_folder(export) as db:
        campaigns.save_document(db, 1, "count", "0")
        assert pragma(db, "journal_mode") == "wal"
    with (
        mounted(export, tmp_path / "login", shared_locks=True) as login,
        mounted(export, tmp_path / "node", shared_locks=True) as node,
        writer(node) as other,
        in_folder(login) as db,
    ):
        print(file=other.stdin, flush=True)
        for _ in range(40):
            with db.transaction():
                campaigns.save_document(db, 1, "count", str(int(campaigns.document(db, 1, "count")) + 1))
        other.communicate()
        assert (campaigns.document(db, 1, "count"), pragma(db, "integrity_check")) == ("80", "ok")
    with in_folder(export) as on_the_file_server:
        assert pragma(on_the_file_server, "journal_mode") == "persist"
    assert not list(export.glob("users/[!.]*")) and not list(export.glob("*-wal"))


def test_without_shared_locks_a_second_machine_is_refused_until_the_first_has_died(tmp_path, monkeypatch):
    export = tmp_path / "export"
    with mounted(export, tmp_path / "login") as login, mounted(export, tmp_path / "node") as node:
        project = Project(node, test=2)
        project.run("--slots", 1)
        assert [run["status"] for run in project.runs()] == ["ok"] * 4
        with writer(node / ".solverbench") as other:
            in_folder(node / ".solverbench").close()
            with pytest.raises(SolverbenchError, match=f"in use by process {other.pid} on .*do not reach"):
                in_folder(login / ".solverbench")
            other.kill()
        monkeypatch.setattr(presence, "SILENCE", 0.3)
        with in_folder(login / ".solverbench") as db:
            assert [one.state for one in campaigns.every(db)] == ["done"]
        # FUSE keeps a deleted file under a hidden name until the kernel has released it, a moment later.
        assert not list(export.glob(".solverbench/users/[!.]*"))


def test_two_nfs_mounts_of_one_machine_do_not_use_a_store_at_once(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite_file, "file_system_of", lambda _: FileSystem("nfs4", frozenset()))
    with (
        mounted(tmp_path / "export", tmp_path / "home", shared_locks=True) as home,
        mounted(tmp_path / "export", tmp_path / "again", shared_locks=True) as again,
    ):
        in_folder(home).close()
        with writer(home), pytest.raises(SolverbenchError, match="process .* through another mount"):
            in_folder(again)
        in_folder(again).close()
