"""A Postgres as an administrator has set it up either works, or is refused at the start with the way out."""

import runpy
import subprocess
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

import psycopg
import pytest
import sqlalchemy as sa

from solverbench.api import databases
from solverbench.errors import SolverbenchError
from solverbench.hosting.servers import postgres
from solverbench.hosting.servers.account import Account
from solverbench.store import campaigns, connections, upgrade
from solverbench.store.database import Database, Outage
from solverbench.store.refusals import Cause, diagnose
from solverbench.store.waiting import await_database
from support.campaigns import Project
from support.pgbouncer import pgbouncer
from support.servers import fresh_cluster

TEXT = "größer † 解 🙂"


def administer(servers, cluster, *statements):
    with servers.postgres.admin() as admin:
        for statement in statements:
            admin.execute(statement.format(cluster.database_url.rpartition("/")[2]))


def in_encoding(servers, encoding):
    cluster = fresh_cluster(servers)
    made = f"CREATE DATABASE {{}} OWNER solverbench ENCODING '{encoding}' TEMPLATE template0"
    administer(servers, cluster, "DROP DATABASE {}", made)
    return cluster


def altered(cluster, old, new):
    return replace(cluster, database_url=cluster.database_url.replace(old, new))


def password_of(cluster):
    return sa.make_url(cluster.database_url).password


def cause_of(cluster):
    return diagnose(Database.of_cluster(cluster).libpq_parameters())


def test_a_race_ends_as_usual_behind_pgbouncer_on_a_database_in_sql_ascii(make_lab, servers, tmp_path):
    lab, project = make_lab(), Project(tmp_path / "project", test=6, tuning=6)
    project.write("solver.sh", f'#!/bin/sh\nread value < "$1"\necho "{TEXT}" >&2\necho $((value + $3))\n')
    project.write("test/größer†.txt", "5\n")
    project.spec["algorithms"]["a"] = project.algorithm("{kick}", grid={"kick": [0, 1, 2]})
    project.spec["race"] = {"budget": 18}
    with pgbouncer(in_encoding(servers, "SQL_ASCII"), tmp_path) as pooled:
        pooled.write(lab.file)
        lab.start("coordinator"), lab.start("referee"), lab.worker(slots=2)  # all three find it empty
        lab.ask(project, "submit", project.save(), "--out", "out", "--no-figures")
        used = [run for run in project.runs() if run["used"].lower() == "true"]  # not those run ahead in vain
        tested = [run for run in used if run["phase"] == "test"]
        assert len(used) > len(tested) == 14 and {run["status"] for run in used} == {"ok"}
        assert {float(run["objective"]) for run in tested if run["instance"] == "größer†"} == {5, 12}
        assert TEXT in lab.ask(project, "logs", "--algorithm", "b", "--instance", "größer†").stdout
        lab.ask(project, "delete", "small", "--yes")
        assert "cannot be used" not in lab.logs()
        lab.stop()


def test_nothing_is_left_on_the_connections_that_a_pooler_lends(servers, tmp_path):
    shown = sa.text("SELECT current_setting('idle_in_transaction_session_timeout')")
    with pgbouncer(fresh_cluster(servers), tmp_path, default_pool_size=1) as pooled:
        for _ in range(2):  # the second client would prepare its statements under the same names
            with databases.of_cluster(pooled) as db:
                assert [db.scalar(shown) for _ in range(10)] == ["0"] * 10
                with db.transaction():
                    assert db.scalar(shown) == "1min"
                assert not db.rows(sa.text("SELECT * FROM pg_prepared_statements"))
                assert connections.free(db) is None
        assert cause_of(altered(pooled, password_of(pooled), "wrong")) is Cause.UNEXPLAINED


def test_a_backup_through_a_pooler_is_refused(servers, tmp_path):
    save = runpy.run_path(str(Path(__file__).parents[3] / "deploy" / "backup.py"))["save"]
    with (
        pgbouncer(fresh_cluster(servers), tmp_path) as pooled,
        pytest.raises(SolverbenchError, match="the address of Postgres itself"),
    ):
        save(pooled, tmp_path / "dump")


def test_a_pooler_that_allows_no_transactions_is_refused(servers, tmp_path):
    with (
        pgbouncer(fresh_cluster(servers), tmp_path, pool_mode="statement") as pooled,
        pytest.raises(SolverbenchError, match="set pool_mode = transaction"),
    ):
        databases.of_cluster(pooled)


def test_a_servers_defaults_alter_no_number_and_no_transaction(servers, tmp_path):
    cluster = fresh_cluster(servers)
    defaults = (
        "extra_float_digits = 0",
        "default_transaction_isolation = serializable",
        "client_encoding = LATIN1",
    )
    administer(servers, cluster, *(f"ALTER DATABASE {{}} SET {default}" for default in defaults))
    with databases.of_cluster(cluster) as db:
        assert not db.is_pooled
        assert db.scalar(sa.text("SELECT 0.1::float8 + 0.2::float8")) == 0.1 + 0.2
        assert db.scalar(sa.select(sa.literal(TEXT))) == TEXT
        with db.transaction():
            assert db.scalar(sa.text("SHOW transaction_isolation")) == "read committed"
    with pgbouncer(cluster, tmp_path) as pooled, pytest.raises(SolverbenchError, match="would round"):
        databases.of_cluster(pooled)


def test_sql_ascii_keeps_any_text(servers):
    with databases.of_cluster(in_encoding(servers, "SQL_ASCII")) as db:
        campaigns.save_document(db, 1, "note", TEXT)
        assert campaigns.document(db, 1, "note") == TEXT


@pytest.mark.parametrize("encoding", ["LATIN1", "EUC_JP"])
def test_an_encoding_that_would_lose_text_is_refused_before_anything_is_stored(servers, encoding):
    cluster = in_encoding(servers, encoding)
    with pytest.raises(SolverbenchError, match=f"has the encoding {encoding}.*ENCODING 'UTF8'"):
        databases.of_cluster(cluster)
    with Database.of_cluster(cluster) as db:
        assert upgrade.revision(db) is None


def test_a_role_that_may_make_no_tables_is_told_so(servers):
    cluster = fresh_cluster(servers)
    with psycopg.connect(cluster.libpq_url) as owner:
        owner.execute("REVOKE CREATE ON SCHEMA public FROM PUBLIC, pg_database_owner")
    with pytest.raises(SolverbenchError, match="the role must own its database"):
        databases.of_cluster(cluster)


@contextmanager
def speaking_german(server, **settings):
    """In Latin-1, so that its messages to a client that it refuses are not even UTF-8."""
    locale = server.home.path / "de_DE"
    if not locale.exists():
        subprocess.run(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", locale], check=True, umask=0o022)
    options = server.home.account.options()
    options["env"]["LOCPATH"] = server.home.seen(".")
    try:
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(Account, "options", lambda _: options)
            patch.setattr(postgres, "SETTINGS", postgres.SETTINGS | {"lc_messages": "de_DE"} | settings)
            server.stop()
            server.start()
        yield
    finally:
        server.stop()
        server.start()


def test_refusals_are_told_from_outages_in_any_language(servers, tmp_path):
    cluster = fresh_cluster(servers)
    with speaking_german(servers.postgres, max_connections="12"), ExitStack() as held:
        refused = {
            "Passwort-Authentifizierung": altered(cluster, password_of(cluster), "wrong"),
            "existiert nicht": altered(cluster, "/test_", "/absent_"),
            "no password": altered(cluster, f":{password_of(cluster)}", ""),
            "no_such_option": replace(cluster, database_url=f"{cluster.database_url}?no_such_option=1"),
            "SSL": replace(cluster, database_url=f"{cluster.database_url}?sslmode=require"),
        }
        for words, wrong in refused.items():
            with pytest.raises(Outage, match=words):
                await_database(Database.of_cluster(wrong), Database.time)  # which would wait for ever

        db = held.enter_context(databases.of_cluster(cluster))
        for _ in range(connections.free(db)):
            held.enter_context(psycopg.connect(cluster.libpq_url))
        assert cause_of(cluster) is Cause.FULL
        with pytest.raises(Outage, match=r"Verbindung.*out of connections: raise max_connections"):
            await_database(Database.of_cluster(cluster), Database.time, patience=0)

        held.close()
        servers.postgres.stop()
        assert cause_of(cluster) is Cause.PASSING
