"""How busy a cluster keeps many slots, on how many connections to Postgres, and what a slot and a cell cost.

The cells only sleep, so one small machine can stand in for many. All else is real: `serve`, the workers, and each
slot's supervisor, with limits and observation. Connections are counted by the server, with the one that asks.
"""

import argparse
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
import psycopg
from harness import SOLVERBENCH, background, serving, timed, write_campaign

from solverbench.settings.cluster_file import Cluster

LOOK = """
SELECT (SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()),
       (SELECT count(*) FROM runs),
       EXISTS (SELECT FROM campaigns WHERE state = 'active')
"""
PROCESSES_A_SLOT = 3  # its guardian, tracer and supervisor
INSTANCES = 50
Parts = dict[str, list[psutil.Process]]


def start_workers(stack: ExitStack, cluster: Path, slots: int, each: int) -> list[psutil.Process]:
    """Returns once every slot has its processes."""
    workers = []
    for first in range(0, slots, each):
        folder, count = cluster.parent.parent / f"worker{first}", min(each, slots - first)
        folder.mkdir()
        words = ["--cluster", cluster, "--cache", folder, "--slots", count, "--oversubscribe"]
        started = stack.enter_context(background("worker", *words, log=folder / "log", ready="joined"))
        workers.append(psutil.Process(started.pid))
        while len(workers[-1].children(recursive=True)) <= PROCESSES_A_SLOT * count:
            time.sleep(0.5)
        print(f"{first + count} slots are up", flush=True)
    time.sleep(2)
    return workers


def parts_of(head: psutil.Process, workers: list[psutil.Process]) -> Parts:
    parts: Parts = {"Postgres": [], "rest of the head node": [head], "workers": [*workers], "supervisors": []}
    for process in head.children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            parts["Postgres" if process.name() == "postgres" else "rest of the head node"].append(process)
    for worker in workers:
        command = worker.cmdline()
        for process in worker.children(recursive=True):
            with suppress(psutil.NoSuchProcess):
                parts["workers" if process.cmdline() == command else "supervisors"].append(process)
    return parts


def cpu_seconds(parts: Parts) -> Counter[str]:
    """By each process's CPU clock, since /proc counts in hundredths of a second. Solvers are not included."""
    used = Counter[str]()
    for name, processes in parts.items():
        for process in processes:
            with suppress(OSError):
                used[name] += time.clock_gettime(~process.pid << 3 | 2)
    return used


def megabytes(processes: list[psutil.Process]) -> float:
    """With a page that several share counted once."""
    total = 0
    for process in processes:
        with suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total / 1e6


def follow(db: psycopg.Connection, cells: int) -> tuple[int, int]:
    """Until the campaign ends. Returns the most connections, and the least free memory."""
    peak, least, said = 0, psutil.virtual_memory().available, time.monotonic()
    while True:
        connections, done, active = db.execute(LOOK).fetchall()[0]
        peak, least = max(peak, connections), min(least, psutil.virtual_memory().available)
        if not active:
            return peak, least
        if time.monotonic() > said + 10:
            said, load = time.monotonic(), psutil.cpu_percent()
            print(f"{done} of {cells} cells, {connections} connections, machine {load:.0f}% busy", flush=True)
        time.sleep(0.25)


def busy(spans: list[tuple[float, float]], slots: int, start: float, end: float) -> float:
    return sum(max(0, min(b, end) - max(a, start)) for a, b in spans) / (slots * (end - start))


def print_busy(db: psycopg.Connection, slots: int, seconds: float, cells: int) -> None:
    rows = db.execute("SELECT finished_at - wall_time, finished_at, status FROM runs ORDER BY 1").fetchall()
    assert len(rows) == cells and {status for _, _, status in rows} == {"ok"}
    # Only the nominal length counts as busy, so a slow start of the solver counts against us.
    spans = [(start, start + seconds) for start, _, _ in rows]
    first, last = spans[0][0], max(end for _, end, _ in rows)
    steady = busy(spans, slots, spans[slots - 1][0], spans[-1][0])
    print(f"{cells} cells of {seconds:g} s on {slots} slots, in {last - first:.1f} s")
    print(f"busy from the first start to the last result: {busy(spans, slots, first, last):.1%}")
    print(f"busy from when every slot has begun until no cell is left to start: {steady:.1%}")
    print("cells started more than once:", db.execute("SELECT FROM cells WHERE attempts > 1").rowcount)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--slots", type=int, default=64)
    parser.add_argument("--each", type=int, default=64, help="slots of each worker")
    parser.add_argument("--seconds", type=float, default=2, help="of each cell")
    parser.add_argument("--rounds", type=int, default=20, help="cells for each slot")
    options = parser.parse_args()
    seeds = -(-options.slots * options.rounds // (2 * INSTANCES))
    cells, free = 2 * INSTANCES * seeds, psutil.virtual_memory().available
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        folder = Path(scratch)
        # `sleep` adds up its arguments, so the seed and the parameter are given as fractions of a microsecond.
        sleeper = {"command": f"sleep {options.seconds} 0.000000{{seed}} 0.000000{{n}}"}
        file = write_campaign(folder / "sleepers", sleeper, 2, INSTANCES, seeds)
        cluster, head = stack.enter_context(serving(folder))
        workers = start_workers(stack, cluster, options.slots, options.each)
        db = stack.enter_context(psycopg.connect(Cluster.load(cluster).libpq_url, autocommit=True))
        parts = parts_of(psutil.Process(head.pid), workers)
        before = cpu_seconds(parts)
        print(f"starting took {before.total():.0f} s of CPU time", flush=True)
        timed([*SOLVERBENCH, "submit", file, "--cluster", cluster], folder)
        connections, least_free = follow(db, cells)
        used = cpu_seconds(parts) - before
        print_busy(db, options.slots, options.seconds, cells)
        print(f"most connections to Postgres: {connections}")
        print(f"the machine's free memory fell by {(free - least_free) / 1e9:.1f} GB")
        for name, processes in parts.items():
            cpu, memory = 1000 * used[name] / cells, megabytes(processes) / options.slots
            print(f"{name:22} {cpu:6.2f} ms a cell {memory:6.1f} MB a slot", flush=True)
        for worker in workers:  # all at once
            worker.terminate()


if __name__ == "__main__":
    main()
