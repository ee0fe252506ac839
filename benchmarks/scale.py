"""A million cells on Postgres: submitting them, `status`, memory, and the cost of a cell as the store fills."""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import psutil
import psycopg
from harness import SOLVERBENCH, TRIVIAL, serving, timed, working, write_campaign

from solverbench.settings.cluster_file import Cluster
from solverbench.store.schema import runs

# Running a million cells takes over an hour, so the store is filled with copies of a real run.
COPIED = ", ".join(column.name for column in runs.c if column.name not in ("id", "key"))
FILL = f"""
WITH filled AS (
    UPDATE cells SET state = 'done', status = 'ok', run_id = id, attempts = 1
    WHERE id IN (SELECT id FROM cells WHERE state = 'pending' AND campaign_id = 1 ORDER BY position LIMIT %s)
    RETURNING id, key
)
INSERT INTO runs (id, key, {COPIED})
SELECT filled.id, filled.key, {COPIED}
FROM filled, (SELECT * FROM runs LIMIT 1) AS model
"""


def stored(db: psycopg.Connection) -> int:
    return db.execute("SELECT count(*) FROM runs").fetchall()[0][0]


def with_peak(command: list[object], folder: Path) -> tuple[float, float]:
    """Seconds, and peak megabytes."""
    start = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6


def observe(db: psycopg.Connection, cluster: Cluster, coordinator: psutil.Process, seconds: float) -> float:
    before, start = stored(db), db.execute("SELECT date_part('epoch', now())").fetchall()[0][0]
    time.sleep(seconds)
    query = "SELECT count(*) FROM runs WHERE campaign_id = 1 AND finished_at BETWEEN %s AND %s"
    each = 1000 * seconds / db.execute(query, (start, start + seconds)).fetchall()[0][0]
    print(
        f"{before:>9,} runs stored: {each:.2f} ms a cell, Redis {cluster.redis().info()['used_memory'] / 1e6:.1f} MB, "
        f"coordinator {coordinator.memory_info().rss / 1e6:.0f} MB"
    )
    return each


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--instances", type=int, default=5000, help="each gives 200 cells")
    parser.add_argument("--seconds", type=float, default=30, help="for each measure of the cost of a cell")
    options = parser.parse_args()
    cells = 200 * options.instances
    with (
        tempfile.TemporaryDirectory() as name,
        serving(folder := Path(name)) as (file, _),
        ExitStack() as stack,
    ):
        cluster, flag = Cluster.load(file), ["--cluster", file]
        db = stack.enter_context(psycopg.connect(cluster.libpq_url, autocommit=True))
        pid = (folder / "serve.log").read_text().partition("the coordinator is process ")[2].split()[0]
        coordinator = psutil.Process(int(pid))
        working(stack, file, "--slots", 2)
        campaign = write_campaign(folder / "million", TRIVIAL["command"], 20, options.instances, 10)
        seconds, peak = with_peak([*SOLVERBENCH, "submit", campaign, *flag], folder)
        print(f"submit {cells:,} cells: {seconds:.1f} s, {peak:.0f} MB")
        costs = []
        for target in (cells // 100, cells - int(options.seconds * 1500)):
            while not stored(db):
                time.sleep(0.2)
            timed([*SOLVERBENCH, "pause", *flag], folder)
            db.execute(FILL, (max(0, target - stored(db)),))
            db.execute("VACUUM ANALYZE cells, runs")  # as autovacuum would have done on the way
            status = statistics.median(timed([*SOLVERBENCH, "status", *flag], folder) for _ in range(5))
            print(f"status: {status:.2f} s")
            timed([*SOLVERBENCH, "resume", *flag], folder)
            time.sleep(5)
            costs.append(observe(db, cluster, coordinator, options.seconds))
        print(f"the full store costs {costs[1] / costs[0]:.2f} times as much for each cell")
        timed([*SOLVERBENCH, "cancel", *flag], folder)
        time.sleep(1)
        db.execute(FILL, (cells,))
        for words in (["report", "--no-figures", "--out", "out"], ["export"]):
            seconds, peak = with_peak([*SOLVERBENCH, *words, "--provisional", *flag], folder)
            print(f"{words[0]}: {seconds:.0f} s, {peak:.0f} MB")


if __name__ == "__main__":
    main()
