"""A raced campaign under random faults, on three workers in network namespaces, against an undisturbed run.

Needs root, iproute2 and nftables, and takes several minutes. It exits with 1 if anything was lost, counted twice,
decided differently or left running.
"""

import argparse
import csv
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil
import sqlalchemy as sa
import tomli_w
from chaos_faults import HEAD_FAULTS, Machine, worker_faults
from chaos_hosts import HEAD_ADDRESS, hosts, inside
from harness import SOLVERBENCH, timed

from solverbench.settings.cluster_file import Cluster
from solverbench.store import campaigns, counts
from solverbench.store.database import Database, Outage
from solverbench.store.schema import cells, runs

SEEDS, WORKERS, STALL = 5, 3, 300
PORTS = {"postgres": 25432, "redis": 26379, "web": 28000}
SOLVER = """#!/bin/sh
read value < "$1"
echo >> "$CALLS"
[ "$PAUSE" = 0 ] || sleep "$PAUSE"
echo $((value + $3 + (value * 7 + $2 * 13 + $3 * value * 11) % 101))
"""


def write_campaign(folder: Path, size: int, pause: float) -> Path:
    """`size` cells on the test grid, after a race of up to a tenth as many."""
    instances = size // (2 * SEEDS)
    for phase, numbers in (("test", range(instances)), ("tuning", range(instances, instances + 40))):
        (folder / phase).mkdir(parents=True)
        for number in numbers:
            (folder / phase / f"{number}.txt").write_text(f"{number}\n")
    (folder / "solver.sh").write_text(SOLVER)
    (folder / "solver.sh").chmod(0o755)
    solver = {
        "command": "./solver.sh {instance} {seed} {kick}",
        "env": {"CALLS": str(folder / "calls"), "PAUSE": f"{pause:g}"},
    }
    campaign = {
        "name": "chaos",
        "objective": "minimize",
        "seeds": SEEDS,
        "instances": {"test": "test/*.txt", "tuning": "tuning/*.txt"},
        "limits": {"time": 600},
        "algorithms": {
            "tuned": solver | {"grid": {"kick": list(range(1, 9))}},
            "plain": solver | {"params": {"kick": 12}},
        },
        "race": {"budget": max(100, size // 10)},
        "analysis": {"control": "tuned"},
    }
    (folder / "campaign.toml").write_text(tomli_w.dumps(campaign))
    return folder / "campaign.toml"


def strike(db: Database, head: Machine, workers: list[Machine], options: argparse.Namespace) -> Counter[str]:
    """Spread the faults over the campaign. They overlap, but a machine has one at a time."""
    rng, on_workers = random.Random(options.seed), worker_faults(PORTS["postgres"], PORTS["redis"])
    kinds = [*HEAD_FAULTS, *on_workers]
    deck = [kind for _ in range(options.faults) for kind in rng.sample(kinds, len(kinds))][: options.faults]
    due = sorted(rng.uniform(0, 0.9 * options.cells) for _ in deck)
    struck, ailing = Counter[str](), dict[Machine, Future[None]]()
    done, moved = 0, time.monotonic()
    with ThreadPoolExecutor(1 + len(workers)) as hands:
        while time.monotonic() < moved + STALL:
            time.sleep(0.1)
            with suppress(Outage):
                if not campaigns.active(db):
                    break
                if (now := counts.tally(db, 1)[0]["done"]) > done:
                    done, moved = now, time.monotonic()
            for machine in [machine for machine, fault in ailing.items() if fault.done()]:
                ailing.pop(machine).result()
            for kind in deck[: sum(count <= done for count in due)]:
                if well := [one for one in ([head] if kind in HEAD_FAULTS else workers) if one not in ailing]:
                    machine, seconds = rng.choice(well), rng.uniform(0.3, 3) * options.lease
                    ailing[machine] = hands.submit((HEAD_FAULTS | on_workers)[kind], machine, seconds)
                    print(f"at {done} cells: {kind} ({machine.log.stem})", file=sys.stderr)
                    struck[kind] += 1
                    deck.remove(kind)
                    del due[0]
        else:
            raise SystemExit(f"no cell has ended for {STALL} s")
    return struck


def outcome(out: Path) -> tuple[list[tuple[str, ...]], object]:
    keys = ("phase", "algorithm", "instance", "seed", "status", "objective")
    with (out / "runs.csv").open(newline="") as file:
        used = [
            tuple(run[key] for key in keys) for run in csv.DictReader(file) if run["used"].lower() == "true"
        ]
    report = json.loads((out / "report.json").read_text())
    race = report["races"]["tuned"]
    return used, (report["verdict"], report["pairs"], race["steps"], race["eliminations"], race["winner"])


def strays(folder: Path) -> list[psutil.Process]:
    """What still works in the folder once everything has been stopped, and given a moment to go."""
    found = [
        one
        for one in psutil.process_iter(["cwd", "cmdline"])
        if f"{one.info['cwd']}/".startswith(f"{folder}/")
    ]
    left = psutil.wait_procs(found, timeout=5)[1]
    for one in found:
        print("stray:" if one in left else "ended late:", *one.info["cmdline"], file=sys.stderr)
    return left


def run(folder: Path, options: argparse.Namespace) -> bool:
    (folder / "tmp").mkdir()
    os.environ["TMPDIR"] = str(folder / "tmp")
    cluster = folder / "head" / "cluster.toml"
    cluster.parent.mkdir()
    cluster.write_text(f"lease = {options.lease}\nqueue_grace = {options.lease / 3}\n")
    ports = [word for name, port in PORTS.items() for word in (f"--{name}-port", port)]
    serve = ("serve", "--dir", cluster.parent, "--listen", HEAD_ADDRESS, *ports)
    work = ("worker", "--cluster", cluster, "--slots", options.slots, "--oversubscribe", "--cache")
    head = Machine(options.hosts[0], folder / "head.log", "Ready", *serve)
    workers = [
        Machine(host, folder / f"worker{number}.log", "joined", *work, folder / f"cache{number}")
        for number, host in enumerate(options.hosts[1:], start=1)
    ]
    with ExitStack() as stack:
        for machine in (head, *workers):
            machine.start()
            stack.callback(lambda one=machine: (one.process.terminate(), one.process.wait()))
        file = write_campaign(folder / "shaken", options.cells, options.pause)
        timed([*SOLVERBENCH, "submit", file, "--cluster", cluster], folder)
        db, began = stack.enter_context(Database.of_cluster(Cluster.load(cluster))), time.monotonic()
        struck = strike(db, head, workers, options)
        seconds = time.monotonic() - began
        timed([*SOLVERBENCH, "report", "--cluster", cluster, "--out", "shaken/out", "--no-figures"], folder)
        ended = counts.tally(db, 1)[0]["done"]
        stored = db.scalar(sa.select(sa.func.count()).select_from(runs))
        retried = db.scalar(sa.select(sa.func.count()).where(cells.c.attempts > 1))
    left = strays(folder)
    calm = write_campaign(folder / "calm", options.cells, 0)
    timed(
        [*SOLVERBENCH, "run", calm, "--slots", 2, "--oversubscribe", "--out", "calm/out", "--no-figures"],
        folder,
    )
    (found, said), (expected, truth) = outcome(folder / "shaken" / "out"), outcome(folder / "calm" / "out")
    wrongs = {
        "results lost or different": len(set(expected) - set(found)),
        "cells counted twice": len(found) - len({one[:4] for one in found}),
        "results that the undisturbed run lacks": len(set(found) - set(expected)),
        "stored runs beyond one for each finished cell": abs(stored - ended),
        "verdicts or races that differ": int(said != truth),
        "stray processes": len(left),
        "faults that came too late": options.faults - struck.total(),
    }
    tested = sum(one[0] == "test" for one in found)
    print(
        f"{tested} test cells and {len(found) - tested} raced, with {struck.total()} faults, in {seconds:.0f} s"
    )
    print(", ".join(f"{count} {kind}" for kind, count in struck.most_common()))
    starts = (folder / "shaken" / "calls").stat().st_size
    print(f"{retried} cells needed another attempt; {starts} solvers were started for {stored} stored runs")
    for name, count in wrongs.items():
        print(f"{name}: {count}")
    return not any(wrongs.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cells", type=int, default=10_000, help="on the test grid")
    parser.add_argument("--faults", type=int, default=68)
    parser.add_argument("--slots", type=int, default=2, help="of each worker")
    parser.add_argument("--pause", type=float, default=0.05, help="seconds that each cell sleeps")
    parser.add_argument("--lease", type=float, default=5)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="a new folder in which to leave the logs and results")
    parser.add_argument("--hosts", nargs="+", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if not options.hosts:
        with hosts(WORKERS) as names:  # and go on from inside the head's namespace
            sys.exit(subprocess.call([*inside(names[0]), sys.executable, *sys.argv, "--hosts", *names]))
    with ExitStack() as stack:
        folder = (options.keep or Path(stack.enter_context(tempfile.TemporaryDirectory()))).resolve()
        folder.mkdir(exist_ok=True)
        sys.exit(0 if run(folder, options) else 1)


if __name__ == "__main__":
    main()
