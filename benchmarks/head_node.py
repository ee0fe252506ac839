"""What a cell and a slot cost the head node, and so how many slots it can feed.

A worker with many slots runs cells that only sleep. The CPU time of each part of the head node is read before and
after a stretch of steady work. With --candidates the cells are those of one large race.
"""

import argparse
import tempfile
import time
import tomllib
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
import psycopg
import tomli_w
from harness import SOLVERBENCH, serving, timed, working, write_campaign

from solverbench.settings.cluster_file import Cluster

# Each run's share of the stretch of time, counted from the solver's start to its end.
BUSY = """
SELECT count(*) FILTER (WHERE finished_at BETWEEN %(start)s AND %(end)s),
       sum(greatest(0, least(finished_at, %(end)s) - greatest(finished_at - wall_time, %(start)s)))
FROM runs
"""


def parts(head: psutil.Process, log: str) -> dict[str, list[psutil.Process]]:
    found = {
        name: [psutil.Process(int(log.partition(f"the {name} is process ")[2].split()[0]))]
        for name in ("coordinator", "referee")
    }
    everything = head.children(recursive=True)
    return found | {
        name: [one for one in everything if name.lower() in one.name()] for name in ("Redis", "Postgres")
    }


def cpu_seconds(groups: dict[str, list[psutil.Process]]) -> Counter[str]:
    used = Counter[str]()
    for name, processes in groups.items():
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                used[name] += sum(process.cpu_times()[:2])
    return used


def as_race(file: Path, seconds: float, candidates: int) -> None:
    """Costs that are mostly noise, so that the race stays large and tests after every block."""
    solver = file.with_name("solver.sh")
    solver.write_text(
        f'#!/bin/sh\nsleep {seconds}\necho $(( $(echo "$*" | cksum | cut -d" " -f1) % 1000 + $1 / 20 ))\n'
    )
    solver.chmod(0o755)
    spec = tomllib.loads(file.read_text())
    spec |= {
        "objective": "minimize",
        "seeds": 1,
        "instances": {"tuning": "instances/*.txt"},
        "algorithms": {
            "a": {"command": "./solver.sh {x} {seed} {instance}", "grid": {"x": list(range(candidates))}}
        },
        "race": {"first_test": 2},
        "analysis": {},
    }
    file.write_text(tomli_w.dumps(spec))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--slots", type=int, default=64)
    parser.add_argument("--cell", type=float, default=1, help="seconds")
    parser.add_argument("--seconds", type=float, default=30, help="of steady work to measure")
    parser.add_argument(
        "--settle", type=float, default=15, help="seconds to wait once every slot has started"
    )
    parser.add_argument("--candidates", type=int)
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as name,
        serving(folder := Path(name)) as (file, head),
        ExitStack() as stack,
    ):
        db = stack.enter_context(psycopg.connect(Cluster.load(file).libpq_url, autocommit=True))
        working(stack, file, "--slots", options.slots, "--oversubscribe")
        sleeper = {"command": f"sh -c 'exec sleep {options.cell}' {{params}}"}
        campaign = write_campaign(folder / "sleep", sleeper, 2, 100, 500)
        if options.candidates:
            as_race(campaign, options.cell, options.candidates)
        timed([*SOLVERBENCH, "submit", campaign, "--cluster", file], folder)
        connections = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()"
        while db.execute("SELECT FROM cells WHERE state IN ('running', 'done')").rowcount < options.slots:
            time.sleep(0.5)
        time.sleep(options.settle)
        groups = parts(psutil.Process(head.pid), (folder / "serve.log").read_text())
        before, start = cpu_seconds(groups), time.time()
        time.sleep(options.seconds)
        used, end = cpu_seconds(groups) - before, time.time()
        time.sleep(options.cell + 2)
        cells, busy = db.execute(BUSY, {"start": start, "end": end}).fetchall()[0]
        print(
            f"{options.slots} slots of {options.cell:g} s cells: {cells / (end - start):.1f} cells a second"
        )
        print(f"slots busy: {100 * busy / (end - start) / options.slots:.1f}%")
        for part in groups:
            print(
                f"{part:12} {used[part] / (end - start):.3f} cores, {1000 * used[part] / cells:.2f} ms a cell"
            )
        memory = sum(one.memory_full_info().uss for one in groups["Postgres"] if one.is_running())
        count = db.execute(connections).fetchall()[0][0]
        print(f"{count} connections to Postgres, {memory / count / 1e6:.1f} MB each")
        for (race,) in db.execute("SELECT race FROM races"):
            print(f"race: {race['blocks_used']} blocks, {len(race['survivors'])} candidates left")


if __name__ == "__main__":
    main()
