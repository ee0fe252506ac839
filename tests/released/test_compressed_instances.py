"""0.1.0 knew a compressed instance by its compressed bytes, and passed it on as it was."""

import gzip
import hashlib
import sqlite3
from contextlib import closing

import pytest

from released.stores import FILES, SqliteStore

WORDS = ["run", FILES["raced"], "--slots", 1, "--oversubscribe", "--no-figures", "--out", "out"]


@pytest.fixture
def store(tmp_path, hardware_class, monkeypatch):
    """As if the test instances had been compressed from the start."""
    monkeypatch.delenv("HOLD", raising=False)
    store = SqliteStore(tmp_path, hardware_class)
    monkeypatch.setenv("CALLS", str(store.project.calls_file))
    edit(store, '"test/*.txt"', '"test/*.txt.gz"')
    with closing(sqlite3.connect(tmp_path / ".solverbench/store.sqlite")) as connection:
        for path in (tmp_path / "files/test").glob("*.txt"):
            plain, packed = path.read_bytes(), gzip.compress(path.read_bytes())
            path.with_suffix(".txt.gz").write_bytes(packed)
            hashes = [hashlib.sha256(data).hexdigest() for data in (plain, packed)]
            for table, column in (
                ("documents", "text"),
                ("reported_plans", "plan"),
                ("reported_instances", "sha256"),
            ):
                for pair in (hashes, [f'test/{path.name}"', f'test/{path.name}.gz"']):
                    connection.execute(f"UPDATE {table} SET {column} = replace({column}, ?, ?)", pair)
        connection.commit()
    return store


def edit(store, old, new):
    file = store.folder / FILES["raced"]
    file.write_text(file.read_text().replace(old, new))


def test_an_unchanged_campaign_keeps_its_cells_and_standing(store):
    store.ask(*WORDS)
    assert not store.project.calls() and store.project.report()["mode"] == "confirmatory"


def test_its_instances_stay_reported_once_they_are_unpacked(store):
    edit(store, "[instances]", "[instances]\ndecompress = true")
    store.ask(*WORDS)
    report = store.project.report()
    assert {run["status"] for run in store.project.runs()} == {"ok"} and report["mode"] == "exploratory"
    assert "6 of the 6 test instances" in str(report) and "the instances are now unpacked" in str(report)
    assert "instances were added" not in str(report)
