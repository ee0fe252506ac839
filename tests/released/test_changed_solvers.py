"""0.1.0 observed no run, but what it did know of a solver still decides whether its runs are reused."""

import hashlib
import json
import sqlite3
from contextlib import closing

import pytest

from released.stores import FILES, SqliteStore


@pytest.fixture
def store(tmp_path, hardware_class, monkeypatch):
    monkeypatch.delenv("HOLD", raising=False)
    opened = SqliteStore(tmp_path, hardware_class)
    monkeypatch.setenv("CALLS", str(opened.project.calls_file))
    return opened


def name_a_data_file(store, data):
    """As if its solver had mentioned this file by its absolute path."""
    with closing(sqlite3.connect(store.folder / ".solverbench/store.sqlite")) as connection:
        for table, column, chosen in (
            ("documents", "text", "kind = 'plan'"),
            ("reported_plans", "plan", "1"),
        ):
            for row, text in connection.execute(
                f"SELECT rowid, {column} FROM {table} WHERE {chosen}"
            ).fetchall():
                plan = json.loads(text)
                for algorithm in plan["algorithms"].values():
                    algorithm["code"]["outside"] = {str(data): hashlib.sha256(data.read_bytes()).hexdigest()}
                connection.execute(
                    f"UPDATE {table} SET {column} = ? WHERE rowid = ?", (json.dumps(plan), row)
                )
        connection.commit()


def test_a_file_that_0_1_hashed_runs_the_solver_again_unless_it_is_declared_harmless(store):
    data = store.project.write("data", "1")
    name_a_data_file(store, data)
    data.write_text("2")
    words = ["run", FILES["raced"], "--slots", 1, "--no-figures", "--out", "out"]
    store.ask(*words, "--keep-despite", data)
    assert not store.project.calls() and store.project.report()["mode"] == "confirmatory"
    said = store.ask(*words).stderr
    assert f"{data} changed, so" in said
    assert store.project.calls() and store.project.report()["mode"] == "exploratory"


def test_a_renamed_algorithm_keeps_the_runs_and_the_standing_of_0_1(store):
    file = store.folder / FILES["raced"]
    (name, *_) = store.recorded["ends"]["raced"]["report"]["races"]
    file.write_text(file.read_text().replace(name, "renamed"))
    runs, report = store.finish(file, "out")
    assert not store.project.calls() and report["mode"] == "confirmatory"
    assert "renamed" in {run["algorithm"] for run in runs}
