"""Two raced campaigns under random faults, with a pool, GPUs, two hardware classes and Slurm jobs.

Three workers run in network namespaces, and more as jobs of a real Slurm. It needs root, iproute2, nftables and
tests/install-programs.sh. It exits with 1 if anything was lost, counted twice, overdrawn, leaked, mixed, decided
differently or left running.
"""

import argparse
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
from typing import NamedTuple

import chaos_campaigns as plans
import chaos_checks as checks
import sqlalchemy as sa
from chaos_faults import (
    HEAD_FAULTS,
    TESTS,
    Fault,
    Machine,
    NothingToStrike,
    Slurm,
    slurm_faults,
    steering_faults,
    worker_faults,
)
from chaos_hosts import HEAD_ADDRESS, hosts, inside
from harness import SOLVERBENCH, timed

from solverbench.settings.cluster_file import Cluster
from solverbench.store import campaigns, counts
from solverbench.store.database import Database, Outage
from solverbench.store.records import CampaignState
from solverbench.store.schema import cells, runs
from solverbench.store.waiting import await_database

WORKERS, STALL = 3, 300
LICENSED_SHARE = 0.03  # of the cells, or more where that would end before most of the faults
LICENSED_A_FAULT = 10
PORTS = {"postgres": 25432, "redis": 26379, "web": 28000}
OLD_MACHINE = (
    "env",
    f"LOGNAME={plans.OLD}",
    sys.executable,
    str(TESTS / "support/other_processor.py"),
    "Old CPU",
)


class Target(NamedTuple):
    """A kind of fault, and the machines that it can strike."""

    kind: str
    fault: Fault
    machines: list[Machine]


def deal(targets: list[Target], count: int, rng: random.Random) -> list[Target]:
    """Each round holds every kind once, and then more for the workers, of which there are several."""
    deck: list[Target] = []
    again = [target for target in targets for _ in target.machines[1:]]
    while len(deck) < count:
        deck += rng.sample(targets, len(targets)) + rng.sample(again, len(again))
    return rng.sample(deck[:count], count)


def cells_done(db: Database) -> int | None:
    """None once every campaign is done."""
    every = campaigns.every(db)
    for campaign in every:
        if campaign.state == CampaignState.FAILED:
            raise SystemExit(f"{campaign.name} failed: {campaign.error}")
    if all(campaign.state == CampaignState.DONE for campaign in every):
        return None
    return sum(counts.tally(db, campaign.id)[0]["done"] for campaign in every)


def strike(db: Database, targets: list[Target], slow: Path, options: argparse.Namespace) -> Counter[str]:
    """Spread the faults over the campaigns. They overlap, but a machine has one at a time.

    While faults are overdue, the solvers slow down, so that none comes after the end.
    """
    rng, began = random.Random(options.seed), time.monotonic()
    deck = deal(targets, options.faults, rng)
    due = sorted(rng.uniform(0, 0.9 * options.cells) for _ in deck)
    struck, ailing = Counter[str](), dict[Machine, tuple[Target, Future[None]]]()
    done, moved = 0, began
    with ThreadPoolExecutor(WORKERS + 2) as hands:
        while time.monotonic() < moved + STALL:
            time.sleep(0.25)
            with suppress(Outage):
                if (now := cells_done(db)) is None:
                    break
                if now > done:
                    done, moved = now, time.monotonic()
            for machine in [machine for machine, (_, fault) in ailing.items() if fault.done()]:
                target, fault = ailing.pop(machine)
                try:
                    fault.result()
                    struck[target.kind] += 1
                except NothingToStrike:
                    deck.insert(0, target)
                    due.insert(0, done)
            for target in deck[: sum(count <= done for count in due)]:
                if well := [one for one in target.machines if one not in ailing]:
                    machine, seconds = rng.choice(well), rng.uniform(0.3, 4) * options.lease
                    ailing[machine] = target, hands.submit(target.fault, machine, seconds)
                    when = f"{time.monotonic() - began:.0f} s, {done} cells"
                    print(f"at {when}: {target.kind} ({machine.log.stem})", file=sys.stderr)
                    deck.remove(target)
                    del due[0]
            if due and done > min(due[0] + 0.2 * options.cells, 0.9 * options.cells):
                slow.touch()
            else:
                slow.unlink(missing_ok=True)
        else:
            raise SystemExit(f"no cell has ended for {STALL} s")
    return struck + Counter(target.kind for target, fault in ailing.values() if not fault.exception())


def start_cluster(stack: ExitStack, folder: Path, options: argparse.Namespace) -> list[Machine]:
    """The head, the workers and the scaler. The last worker is of another class, and each has a declared GPU."""
    cluster = folder / "head" / "cluster.toml"
    cluster.parent.mkdir()
    cluster.write_text(f"lease = {options.lease}\nqueue_grace = {options.lease / 3}\n")
    ports = [word for name, port in PORTS.items() for word in (f"--{name}-port", port)]
    serve = (
        "serve",
        "--dir",
        cluster.parent,
        "--listen",
        HEAD_ADDRESS,
        "--pool",
        f"licence={plans.SEATS}",
        *ports,
    )
    scale = (
        "scale",
        "--slurm",
        "--cluster",
        cluster,
        "--max-jobs",
        options.jobs,
        "--idle",
        "30s",
        "--has",
        "gpu=1",
    )
    in_jobs = ("--dir", folder / "jobs", "--worker-options=--oversubscribe")
    machines = [Machine(options.hosts[0], folder / "head.log", "Ready", *serve)]
    work = ("worker", "--cluster", cluster, "--slots", options.slots, "--oversubscribe", "--has", "gpu=1")
    for number, host in enumerate(options.hosts[1:], start=1):
        words, program = (
            (*work, "--cache", folder / f"cache{number}"),
            OLD_MACHINE if number == WORKERS else SOLVERBENCH,
        )
        machines.append(Machine(host, folder / f"worker{number}.log", "joined", *words, program=program))
    if options.jobs:
        machines.append(Machine(options.hosts[0], folder / "scaler.log", "\n", *scale, *in_jobs))
    for machine in machines:
        machine.start()
        stack.callback(lambda one=machine: (one.process.terminate(), one.process.wait()))
    return machines


def write_campaigns(folder: Path, options: argparse.Namespace, calm: bool) -> dict[Path, int]:
    """Each file, with its number of test instances. Calm ones have the same races, and small grids."""
    log, licensed_cells = (
        folder / "log",
        max(int(options.cells * LICENSED_SHARE), options.faults * LICENSED_A_FAULT),
    )
    log.mkdir(parents=True)
    few = plans.instances_for(0 if calm else licensed_cells, 3)
    many = plans.instances_for(0 if calm else options.cells - few * 3 * plans.SEEDS + 2 * plans.SEEDS - 1, 2)
    return {
        plans.plain(folder / "plain", log, many, max(100, options.cells // 100)): many,
        plans.licensed(folder / "licensed", log, few, 100, 0 if calm else options.hold): few,
    }


def shake(folder: Path, files: dict[Path, int], options: argparse.Namespace) -> dict[str, int]:
    """Run the campaigns under faults, and write their reports."""
    cluster, log = folder / "head" / "cluster.toml", folder / "shaken" / "log"
    with ExitStack() as stack:
        if slurm := options.jobs and stack.enter_context(Slurm(folder / "slurm", cpus=options.jobs)):
            os.environ.update(slurm.env)
        head, *others = start_cluster(stack, folder, options)
        for file in files:
            timed([*SOLVERBENCH, "submit", file, "--cluster", cluster], folder)
        db, for_steering = (stack.enter_context(Database.of_cluster(Cluster.load(cluster))) for _ in range(2))
        groups = [
            (HEAD_FAULTS | steering_faults(for_steering, len(files)), [head]),
            (worker_faults(PORTS["postgres"], PORTS["redis"]), others[:WORKERS]),
            (slurm_faults(slurm) if slurm else {}, others[WORKERS:]),
        ]
        targets = [
            Target(kind, fault, machines) for faults, machines in groups for kind, fault in faults.items()
        ]
        began = time.monotonic()
        struck = strike(db, targets, log / "slow", options)
        print(f"{struck.total()} faults in {time.monotonic() - began:.0f} s:", end=" ")
        print(", ".join(f"{count} {kind}" for kind, count in struck.most_common()), flush=True)
        leaked = not whole_pool_is_free(db, folder, cluster)
        for number, file in enumerate(files, start=1):
            out = ("--out", file.parent / "out", "--no-figures")
            timed([*SOLVERBENCH, "report", number, "--cluster", cluster, *out], folder)
        doubled = doubled_runs(db)
        stored = db.scalar(sa.select(sa.func.count()).select_from(runs))
        retried = db.scalar(sa.select(sa.func.count()).where(cells.c.attempts > 1))
    starts, seats = (log / "starts").stat().st_size, len(checks.lines_of(log / "taken"))
    print(f"{starts} solvers were started for {stored} stored runs, and checked out {seats} seats")
    print(f"{retried} cells needed another attempt", flush=True)
    return {
        "runs stored twice, or for no finished cell": doubled,
        "pools with a leaked seat": int(leaked),
        "faults that came too late": options.faults - struck.total(),
    }


def doubled_runs(db: Database) -> int:
    """An instance that moves from a lost class runs again on another, which doubles nothing."""
    twice = sa.select(runs.c.key).group_by(runs.c.key, runs.c.hardware_class).having(sa.func.count() > 1)
    its_cell = sa.and_(cells.c.id == runs.c.id, cells.c.run_id == runs.c.id, cells.c.state == "done")
    stray = sa.select(runs.c.id).select_from(runs.outerjoin(cells, its_cell)).where(cells.c.id.is_(None))
    return sum(db.scalar(sa.select(sa.func.count()).select_from(one.subquery())) for one in (twice, stray))


def whole_pool_is_free(db: Database, folder: Path, cluster: Path) -> bool:
    file = plans.whole_pool(folder / "shaken" / "whole", folder / "shaken" / "log")
    timed([*SOLVERBENCH, "submit", file, "--cluster", cluster], folder)
    deadline = time.monotonic() + STALL
    while await_database(db, cells_done) is not None:
        if time.monotonic() > deadline:
            return False
        time.sleep(0.25)
    return True


def run(folder: Path, options: argparse.Namespace) -> bool:
    (folder / "tmp").mkdir()
    os.environ.update(TMPDIR=str(folder / "tmp"), SOLVERBENCH_LOCK_DIR=str(folder / "locks"))
    os.environ.pop("CUDA_VISIBLE_DEVICES", None)
    shaken = write_campaigns(folder / "shaken", options, calm=False)
    wrongs = Counter(shake(folder, shaken, options))
    wrongs.update(checks.of_witnesses(folder / "shaken" / "log"))
    wrongs["stray processes"] = len(checks.strays(folder))
    here = (
        "--slots",
        2,
        "--oversubscribe",
        "--has",
        "gpu=1",
        "--pool",
        f"licence={plans.SEATS}",
        "--no-figures",
    )
    for file, calm in zip(shaken, write_campaigns(folder / "calm", options, calm=True), strict=True):
        timed([*SOLVERBENCH, "run", calm, *here, "--out", calm.parent / "out"], folder)
        wrongs.update(checks.of_campaign(file.parent / "out", calm.parent / "out", shaken[file]))
        phases = Counter(run["phase"] for run in checks.used_runs(file.parent / "out"))
        print(f"{file.parent.name}: {phases['test']} test cells and {phases['tuning']} raced")
    for name, count in wrongs.items():
        print(f"{name}: {count}")
    return not any(wrongs.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cells", type=int, default=100_000, help="on the test grids")
    parser.add_argument("--faults", type=int, default=300)
    parser.add_argument("--slots", type=int, default=3, help="of each worker")
    parser.add_argument("--jobs", type=int, default=2, help="Slurm jobs at a time; 0 does without Slurm")
    parser.add_argument("--hold", type=float, default=0.2, help="seconds for which a solver keeps its seats")
    parser.add_argument("--lease", type=float, default=2)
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
