"""Write the files in this folder, with solverbench 0.1.0. They are a record, so there is no need to run it again.

Run it with the Python that has 0.1.0, under a neutral host name, and with pg_dump on the PATH:

    unshare --uts sh -c 'hostname laptop && python write.py'

A Postgres campaign is run from the same files as its SQLite namesake, so both must end as `expected/` says.
"""

import csv
import gzip
import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import tempfile
import time
import tomllib
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

HERE = Path(__file__).resolve().parent
WORK = Path("/tmp/campaigns")
FINISHED = ["files/raced.toml", "functions/functions.toml"]
STOPPED_AFTER = {"files/half-confirmed.toml": 10, "functions/half-raced.toml": 10}


def start(folder, *words, **env):
    command = [sys.executable, "-m", "solverbench", *map(str, words)]
    env = os.environ | {"SOLVERBENCH_LOCK_DIR": tempfile.mkdtemp(dir=WORK)} | env
    return subprocess.Popen(command, cwd=folder, env=env, stdout=subprocess.PIPE, text=True)


def call(folder, *words):
    process = start(folder, *words)
    output = process.communicate()[0]
    assert process.returncode == 0, words
    return output


def wait_for(condition):
    deadline = time.monotonic() + 200
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def interrupt_after(runs, folder, *words):
    """The solver hangs in the next run, which is when the command is stopped."""
    calls = folder / "calls"
    calls.write_text("")
    process = start(folder, *words, CALLS=str(calls), HOLD=str(runs))
    wait_for(lambda: len(calls.read_text().split()) > runs)
    process.send_signal(signal.SIGINT if words[0] == "run" else signal.SIGTERM)
    process.wait()


def save(name, data):
    (HERE / name).parent.mkdir(exist_ok=True)
    (HERE / name).write_bytes(gzip.compress(data, mtime=0))


def results(folder, name):
    with (folder / f"{name}-results/runs.csv").open(newline="") as file:
        runs = list(csv.DictReader(file))
    return {"runs": runs, "report": json.loads((folder / f"{name}-results/report.json").read_text())}


def write_sqlite():
    folder = shutil.copytree(HERE / "campaigns", WORK / "laptop")
    options = ["--slots", 1, "--no-figures"]
    for file in FINISHED:
        call(folder, "run", file, *options)
    for file, runs in STOPPED_AFTER.items():
        interrupt_after(runs, folder, "run", file, *options)
    status = json.loads(call(folder, "status", "--json"))
    (store,) = (folder / ".solverbench").glob("*.sqlite")
    with closing(sqlite3.connect(store)) as connection:
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    save(f"{store.name}.gz", store.read_bytes())
    for file in FINISHED:
        name = Path(file).stem
        call(folder, "export", name, "--out", HERE / f"{name}.zip", "--inputs", "--outputs")
    for file in STOPPED_AFTER:
        call(folder, "run", file, *options)
    save_expected("sqlite", folder, status)


def write_postgres():
    folder = shutil.copytree(HERE / "campaigns", WORK / "cluster")
    file = WORK / "head/cluster.toml"
    cluster = ["--cluster", file]
    join = ["worker", "--slots", 1, "--oversubscribe", "--cache", WORK / "cache", *cluster]
    running = [start(folder, "serve", "--dir", file.parent)]
    try:
        wait_for(file.exists)
        running.append(start(folder, *join))
        for campaign in FINISHED:
            call(folder, "submit", campaign, "--wait", "--no-figures", *cluster)
        running[-1].terminate()
        running.pop().wait()
        for campaign, runs in STOPPED_AFTER.items():
            call(folder, "submit", campaign, *cluster)
            interrupt_after(runs, folder, *join)
            if campaign.startswith("files"):  # the other is left active
                call(folder, "pause", Path(campaign).stem, *cluster)
        status = json.loads(call(folder, "status", "--json", *cluster))
        save("postgres.sql.gz", dump(tomllib.loads(file.read_text())["database_url"]))
        running.append(start(folder, *join))
        for campaign in STOPPED_AFTER:
            call(folder, "submit", campaign, "--wait", "--no-figures", *cluster)
        save_expected("postgres", folder, status)
    finally:
        for process in reversed(running):
            process.terminate()
            process.wait()


def dump(url):
    """Plain SQL, without the commands that only psql knows."""
    command = ["pg_dump", "--inserts", "--no-owner", "--no-privileges", url.replace("+psycopg", "")]
    lines = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout.splitlines(keepends=True)
    return b"".join(line for line in lines if not line.startswith((b"\\restrict", b"\\unrestrict")))


def save_expected(kind, folder, status):
    names = [Path(file).stem for file in [*FINISHED, *STOPPED_AFTER]]
    ends = {name: results(folder, name) for name in names}
    save(f"expected/{kind}.json.gz", json.dumps({"status": status, "ends": ends}, indent=1).encode())


if __name__ == "__main__":
    WORK.mkdir()
    assert "0.1.0" in call(WORK, "--version")
    with ThreadPoolExecutor() as pool:
        for job in [pool.submit(write_sqlite), pool.submit(write_postgres)]:
            job.result()
    shutil.rmtree(WORK)
