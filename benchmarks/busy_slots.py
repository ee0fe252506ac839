"""How busy a cluster keeps many slots: the share of slot time in which a solver is running.

The cells only sleep, so one small machine can stand in for many.
"""

import argparse
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import psutil
import sqlalchemy as sa
from harness import SOLVERBENCH, serving, timed, working, write_campaign

from solverbench.settings.cluster_file import Cluster
from solverbench.store import campaigns
from solverbench.store.database import Database
from solverbench.store.schema import runs


def busy(spans: list[tuple[float, float]], slots: int, start: float, end: float) -> float:
    return sum(max(0, min(b, end) - max(a, start)) for a, b in spans) / (slots * (end - start))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--slots", type=int, default=64)
    parser.add_argument("--seconds", type=float, default=2, help="of each cell")
    parser.add_argument("--rounds", type=int, default=20, help="cells for each slot")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        folder = Path(scratch)
        sleeper = {"command": f"sh -c 'sleep {options.seconds}' {{seed}} {{params}}"}
        file = write_campaign(folder / "sleepers", sleeper, 2, options.slots, max(1, options.rounds // 2))
        cluster, _ = stack.enter_context(serving(folder))
        worker = psutil.Process(working(stack, cluster, "--slots", options.slots, "--oversubscribe").pid)
        # Start-up is over when each slot has its pool child, guardian and supervisor.
        while len(worker.children(recursive=True)) <= 3 * options.slots:
            time.sleep(0.5)
        time.sleep(2)
        timed([*SOLVERBENCH, "submit", file, "--cluster", cluster], folder)
        db = stack.enter_context(Database.of_cluster(Cluster.load(cluster)))
        while campaigns.active(db):
            time.sleep(1)
        rows = db.rows(sa.select(runs.c.finished_at, runs.c.wall_time, runs.c.status))
    assert {row.status for row in rows} == {"ok"}
    # Only the nominal length counts as busy, so a slow start of the solver counts against us.
    spans = sorted(
        (row.finished_at - row.wall_time, row.finished_at - row.wall_time + options.seconds) for row in rows
    )
    first, last = spans[0][0], max(row.finished_at for row in rows)
    steady = busy(spans, options.slots, spans[options.slots - 1][0], spans[-1][0])
    print(f"{len(rows)} cells of {options.seconds:g} s on {options.slots} slots, in {last - first:.1f} s")
    print(f"busy from the first start to the last result: {busy(spans, options.slots, first, last):.1%}")
    print(f"busy from when every slot has begun until no cell is left to start: {steady:.1%}")


if __name__ == "__main__":
    main()
